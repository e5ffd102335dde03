"""Buffers through which a batch of trials enters compiled code, and its results come back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.assemble import contracts, growth
from neurosim.assemble.binding import BoundKernel
from neurosim.assemble.catalogue import Entry
from neurosim.assemble.state import ROW, State
from neurosim.compiler.steps import Step
from neurosim.describe.parts import Layer, Signal
from neurosim.errors import UnknownNameError, ValidationError
from neurosim.record.recording import copy_out

BATCH_BYTES, BATCH_TRIALS = 2**21, 4096
LARGEST = float(np.finfo(np.float32).max)


def feed_layer(row: int, rows: Any, present: Any, pattern: Any, given: Any) -> None:
    given[0] = present[row]
    for i in range(len(pattern)):
        pattern[i] = rows[row, i] if present[row] else 0


def feed_signal(row: int, rows: Any, present: Any, pattern: Any, given: Any, rest: float) -> None:
    """`rest` takes the place of the last trial's pattern, unless it is NaN."""
    if present[row] or (given[0] and not np.isnan(rest)):
        for i in range(len(pattern)):
            pattern[i] = rows[row, i] if present[row] else rest
    given[0] = present[row]


class Staging:
    """Any signal takes patterns, and so does a layer with the variables `pattern` and `given`."""

    def __init__(
        self, state: State, kernels: Sequence[BoundKernel], results: Sequence[Entry]
    ) -> None:
        self.state, self._kernels, self.results = state, kernels, results
        catalogue = state.catalogue
        self.inputs: dict[str, Entry] = {
            part.name: catalogue.find(part.name)
            if isinstance(part, Signal)
            else catalogue.of(part, "pattern")
            for part in state.network.parts
            if isinstance(part, Signal)
            or (isinstance(part, Layer) and {"pattern", "given"} <= {*catalogue.names(part)})
        }
        width = sum(entry.size for entry in [*self.inputs.values(), *results])
        self.capacity = int(np.clip(BATCH_BYTES // (4 * width + 1), 1, BATCH_TRIALS))
        self._present = np.zeros((len(self.inputs), self.capacity), np.uint8)
        self._buffers: dict[str, tuple[NDArray[Any], NDArray[Any]]] = {}
        self._ranges = {
            name: np.clip(
                getattr(e.mechanism, "pattern_range", (-np.inf, np.inf)), -LARGEST, LARGEST
            ).tolist()
            for name, e in self.inputs.items()
        }
        self._accepted: set[tuple[str, tuple[int, ...]]] = set()
        self._heeded: set[str] = set()
        self.feeds: dict[str, Step] = {}
        row = state.clock[ROW, ...]
        for present, (name, entry) in zip(self._present, self.inputs.items(), strict=True):
            rows = np.zeros((self.capacity, entry.size), np.float32)
            self._buffers[name] = rows, present
            target = state.arrays[entry.address].reshape(-1)
            arrays = row, rows, present, target, state.arrays[self._given(entry).address]
            if isinstance(entry.part, Signal):
                rest = np.nan if entry.part.lasting else entry.part.initial
                self.feeds[name] = Step(feed_signal, *arrays, rest)
            else:
                self.feeds[name] = Step(feed_layer, *arrays)
        self.outputs = [np.zeros((self.capacity, e.size), e.variable.dtype) for e in results]
        self.collects = [
            Step(copy_out, row, state.arrays[entry.address].reshape(-1), rows)
            for entry, rows in zip(results, self.outputs, strict=True)
        ]

    def _given(self, entry: Entry) -> Entry:
        catalogue, part = self.state.catalogue, entry.part
        is_signal = isinstance(part, Signal)
        return catalogue.find(f"{part.name}.given") if is_signal else catalogue.of(part, "given")

    def check(self, name: str, shape: tuple[int, ...] | None) -> None:
        """Refuse a pattern unless it has the layer's shape, or is flat with one value per unit."""
        if name not in self.inputs:
            if name in self.state.network:
                raise ValidationError(
                    f"{name} takes no patterns. These do: {', '.join(self.inputs)}."
                )
            raise UnknownNameError("No layer or signal takes the pattern", name, self.inputs)
        if shape is None or (name, shape) in self._accepted:
            return
        entry = self.inputs[name]
        if name not in self._heeded and (
            kernel := contracts.overwriter(self._kernels, entry, self._given(entry))
        ):
            raise ValidationError(
                f"{kernel.label} would overwrite a pattern for {name}. Drop the pattern, or hold "
                "the value with sim.clamp. A mechanism that is to yield to patterns reads `given`."
            )
        self._heeded.add(name)
        wanted = entry.shape
        if entry.layer and entry.layer.grows:
            wanted = growth.live_shape(self.state, entry.layer)
        size = int(np.prod(wanted))
        if shape != wanted and _squeezed(shape) not in (_squeezed(wanted), (size,)):
            hint = " Transpose it." if _squeezed(shape) == _squeezed(wanted)[::-1] else ""
            raise ValidationError(
                f"A pattern for {name} needs the shape {wanted}, or {size} values in "
                f"a row, but has the shape {shape}.{hint}"
            )
        if not growth.touches_growth(entry.part):
            self._accepted.add((name, shape))

    def check_values(self, name: str, values: NDArray[np.float32]) -> None:
        part, (low, high) = self.inputs[name].part, self._ranges[name]
        if isinstance(part, Signal) and part.flag and (odd := values[values != (values > 0)]).size:
            raise ValidationError(f"{name} is on or off, so it takes 0 or 1, not {odd[0]:g}.")
        if np.count_nonzero((values >= low) & (values <= high)) == values.size:
            return
        if not np.isfinite(values).all():
            raise ValidationError(f"The pattern for {name} has a missing or infinite value.")
        raise ValidationError(
            f"{name} takes values from {low:.3g} to {high:.3g}, but its patterns go from "
            f"{values.min():g} to {values.max():g}. Rescale them, or widen what the layer takes."
        )

    def role_codes(self, name: str, roles: NDArray[np.str_]) -> NDArray[np.uint8]:
        """Return what `given` is to hold: 2 for the first of a mechanism's `roles`, and so on."""
        known = getattr(self.inputs[name].mechanism, "roles", ())
        if not known:
            raise ValidationError(
                f"{name} has one role for good. Use a layer that takes roles, such as "
                "leabra.Visible."
            )
        if unknown := set(roles.tolist()).difference(known):
            raise UnknownNameError(f"{name} has no role", min(unknown), known)
        return np.array([2 + known.index(role) for role in roles], np.uint8)

    def load(
        self, patterns: Mapping[str, NDArray[Any]], given: Mapping[str, Any], rows: slice
    ) -> None:
        """Stage some rows of checked patterns."""
        count = rows.stop - rows.start
        self._present[:, :count] = 0
        for name, values in patterns.items():
            buffer, present = self._buffers[name]
            present[:count] = given[name][rows]
            self._place(name, buffer[:count], values[rows])

    def load_one(self, patterns: Mapping[str, Any]) -> None:
        """Check and stage a single trial."""
        self._present[:, 0] = 0
        for name, pattern in patterns.items():
            if pattern is None and name in self.inputs:
                continue
            try:
                values = np.asarray(pattern, np.float32)
            except (TypeError, ValueError) as error:
                raise ValidationError(f"The pattern for {name} must be numbers: {error}") from None
            self.check(name, values.shape)
            self.check_values(name, values)
            buffer, present = self._buffers[name]
            present[0] = 1
            self._place(name, buffer[:1], values)

    def _place(self, name: str, buffer: NDArray[Any], values: NDArray[Any]) -> None:
        if values.size != buffer.size:  # a growing layer, with room to spare
            layer = self.state.network[name]
            buffer = buffer.reshape(-1, layer.shape[-1])[:, : self.state.live_units(layer)]
        buffer[...] = values.reshape(buffer.shape)


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(length for length in shape if length != 1) or (1,)
