"""A recording: compiled code fills its buffers, which it empties into a store."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from neurosim.assemble import growth, memory
from neurosim.assemble.state import CYCLE, EPOCH, PHASE, ROW, TRIAL, State
from neurosim.compiler.steps import Step
from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError
from neurosim.record.dataset import STAMP, STAMPS, to_dataset
from neurosim.record.stores import DiskStore, MemoryStore

if TYPE_CHECKING:
    import xarray

BUFFER_BYTES = 2**20
"""A recording that keeps all hands full buffers to its store. Any other reuses them."""
LABEL = STAMP.index("label")
LIVE = ":live"


def copy_out(row: int, variable: Any, rows: Any) -> None:
    for i in range(len(variable)):
        rows[row, i] = variable[i]


def stamp(
    clock: Any, stamps: Any, filled: Any, phases: Any, cycles_ago: int, phases_ago: int
) -> None:
    row = filled[0]
    stamps[row, 0], stamps[row, 1] = clock[EPOCH], clock[TRIAL]
    stamps[row, 2], stamps[row, 3] = phases[clock[PHASE] - phases_ago], clock[CYCLE] - cycles_ago
    stamps[row, LABEL] = clock[ROW]  # until Python puts the trial's label there
    filled[0] += 1


class Recording:
    """Samples of some variables. `Simulator.record` starts one."""

    def __init__(
        self,
        state: State,
        addresses: Sequence[str],
        every: str,
        last: int | None,
        to: str | os.PathLike[str] | None,
        detach: Callable[[Recording], None],
    ) -> None:
        self.every = checked(every, Literal["cycle", "phase", "trial"], "every")
        self.last = checked(last, int | None, "last", low=1)
        if not addresses:
            raise ValidationError("Name what to record, as in sim.record('Hidden.act').")
        matches = (entry for pattern in addresses for entry in state.catalogue.match(pattern))
        self._names = {entry.address: state.catalogue.short_address(entry) for entry in matches}
        if taken := self._names.keys() & {*STAMP, "time"}:
            raise ValidationError(
                f"Recordings have a coordinate {min(taken)!r}. Rename that signal."
            )
        self._detach: Callable[[Recording], None] | None = detach
        self._labels: dict[str, int] = {}
        self._phases: dict[str, int] = {}
        self._filled, self._labelled = np.zeros(1, np.int64), 0
        self._keeps_all = to is None and last is None
        self.attach(state)
        if to is not None and last:
            raise ValidationError("A recording on disk keeps every sample, so it takes no `last`.")
        self._store = MemoryStore(last) if to is None else DiskStore(Path(to))
        if to is not None:
            self._empty_buffers()  # so that the folder opens before the first sample

    @property
    def data(self) -> xarray.Dataset:
        """What has been recorded so far, with one data variable per address."""
        self._empty_buffers()
        return to_dataset(self._header(), self._store.read())

    def __getitem__(self, address: str) -> xarray.DataArray:
        entry = self._state.catalogue.find(address)
        if entry.address not in self._names:
            raise ValidationError(f"{address} is not among {', '.join(self._names.values())}.")
        return self.data[self._names[entry.address]]

    def stop(self) -> None:
        """Take no more samples. Those taken stay."""
        if self._detach:
            self._empty_buffers()
            self._detach(self)
            self._detach = None

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        count = self._store.count + int(self._filled[0])
        return (
            f"<Recording of {', '.join(self._names.values())}: "
            f"{min(count, self.last or count):,} samples, one per {self.every}>"
        )

    # What the simulator calls

    def check(self, state: State) -> None:
        """Refuse a changed network in which the samples so far could not be continued."""
        for old in self.entries:
            new = state.catalogue.entries.get(old.address)
            if not new or (new.shape != old.shape and not growth.touches_growth(old.part)):
                raise ValidationError(
                    f"{self._names[old.address]} is being recorded, and a change to the network "
                    "has removed or reshaped it. Stop the recording, or undo the change."
                )

    def attach(self, state: State) -> None:
        """Take samples from this state from now on."""
        entries = [state.catalogue.find(address) for address in self._names]
        if self._filled[0]:
            self._empty_buffers()
        self._state, self.entries, schedule = state, entries, state.network.schedule
        per_trial = {"trial": 1, "phase": len(schedule)}.get(self.every)
        self._most_per_trial = per_trial or sum(phase.cycles for phase in schedule)
        self._surely_per_trial = per_trial or (
            1 if state.network.may_end_early else self._most_per_trial
        )
        self._sample_bytes = 8 * len(STAMP) + sum(state.arrays[e.address].nbytes for e in entries)
        self._require_memory(self._most_per_trial)
        self._phase_codes = np.array(
            [self._phases.setdefault(phase.name, len(self._phases)) for phase in schedule]
        )
        self.steps = [Step(*call) for call in self._new_buffers()]

    def _new_buffers(self) -> list[tuple[Any, ...]]:
        """Allocate them, and return the kernels and arguments that fill them."""
        size = BUFFER_BYTES * (8 if self._keeps_all else 1)  # fresh memory is cheaper in bulk
        trials = max(1, size // (self._sample_bytes * self._most_per_trial))
        rows = trials * self._most_per_trial
        wanted = {e.address: ((rows, e.size), e.variable.dtype) for e in self.entries}
        if any(growth.touches_growth(entry.part) for entry in self.entries):
            wanted[LIVE] = (rows, len(self._state.live)), np.int64
        self._buffers = {address: np.empty(*kind) for address, kind in wanted.items()}
        self._stamps = np.empty((rows, len(STAMP)), np.int64)
        arrays = self._state.arrays | {LIVE: self._state.live}
        lag = int(self.every != "cycle"), int(self.every == "trial")  # the clock has moved on
        return [
            *(
                (copy_out, self._filled[0, ...], arrays[a].ravel(), self._buffers[a])
                for a in wanted
            ),
            (stamp, self._state.clock, self._stamps, self._filled, self._phase_codes, *lag),
        ]

    def expect(self, trials: int) -> None:
        """Refuse now if the samples of so many more trials would not fit in memory."""
        if isinstance(self._store, MemoryStore):
            samples = self._store.count + trials * self._surely_per_trial
            self._require_memory(min(samples, self.last or samples))

    def make_room(self) -> int:
        """Return how many trials the buffers can take, after emptying them if that is none."""
        if len(self._stamps) - self._filled[0] < self._most_per_trial:
            self.expect(1)
            self._empty_buffers()
        return int(len(self._stamps) - self._filled[0]) // self._most_per_trial

    def label_new_rows(self, labels: Sequence[str]) -> None:
        """Give the samples since the last call the labels of their rows in the batch."""
        codes = np.array([self._labels.setdefault(str(each), len(self._labels)) for each in labels])
        rows = self._stamps[self._labelled : self._filled[0], LABEL]
        rows[:] = codes[rows]
        self._labelled = int(self._filled[0])
        if isinstance(self._store, DiskStore):
            self._empty_buffers()

    def _require_memory(self, samples: int) -> None:
        memory.require_memory(
            samples * self._sample_bytes,
            f"A recording of {samples:,} samples of {', '.join(self._names.values())}",
            "Record less, keep only the `last` samples, or stream them `to` a folder.",
            share=0.4,  # reading the data makes a copy
        )

    def _empty_buffers(self) -> None:
        end = int(self._filled[0])
        rows = slice(max(0, end - (self.last or end)), end)
        chunk = {STAMPS: self._stamps[rows]}
        for entry in self.entries:
            samples = self._buffers[entry.address][rows]
            chunk[self._names[entry.address]] = (
                growth.as_they_grew(self._state, entry, samples, self._buffers[LIVE][rows])
                if growth.touches_growth(entry.part)
                else growth.as_seen(self._state, entry, samples)
            )
        hand_over = self._keeps_all and 2 * end > len(self._stamps)
        copy = isinstance(self._store, MemoryStore) and not hand_over
        self._store.append({k: v.copy() for k, v in chunk.items()} if copy else chunk, self._header)
        self._filled[0] = self._labelled = 0
        if hand_over:
            for step, (_, *arguments) in zip(self.steps, self._new_buffers(), strict=True):
                step.rebind(*arguments)

    def _header(self) -> dict[str, Any]:
        outline = self._state.network.outline()
        for layer, described in zip(self._state.network.layers, outline["layers"], strict=True):
            described["shape"][-1] = self._state.live_units(layer)
        return {
            "network": outline,
            "every": self.every,
            "labels": list(self._labels),
            "phases": list(self._phases),
            "layers": {self._names[e.address]: e.layer.name for e in self.entries if e.layer},
        }
