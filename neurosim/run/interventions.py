"""Clamps, lesions and frozen weights: changes to a run that leave its description alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim.assemble import contracts, growth
from neurosim.assemble.binding import BoundKernel
from neurosim.assemble.catalogue import Entry
from neurosim.assemble.state import State
from neurosim.compiler.steps import Step
from neurosim.describe.mechanism import OPENING_STAGES
from neurosim.describe.parts import Layer, Part, Projection, Signal
from neurosim.errors import ValidationError
from neurosim.run import access


def hold(variable: Any, values: Any) -> None:
    for i in range(len(variable)):
        variable[i] = variable[i] if np.isnan(values[i]) else values[i]


def hold_grown(variable: Any, values: Any, live: Any, room: int) -> None:
    for pool in range(len(variable) // room):
        for i in range(pool * room, pool * room + live[0]):
            variable[i] = variable[i] if np.isnan(values[i]) else values[i]


def set_aside(variable: Any, places: Any, kept: Any) -> None:
    for n in range(len(places)):
        kept[n] = variable[places[n]]


def put_back(variable: Any, places: Any, kept: Any) -> None:
    for n in range(len(places)):
        variable[places[n]] = kept[n]


@dataclass
class Interventions:
    """Arrays span a growing layer's room. Its last place stands for all the units still to come."""

    held: dict[str, NDArray[np.float32]] = field(default_factory=dict)
    """For a variable's full address, the value that each element is held at. NaN is free."""
    cut: set[str] = field(default_factory=set)
    """Projections that neither transmit nor learn."""
    frozen: set[str] = field(default_factory=set)
    """Projections that do not learn."""
    dead: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    """For a layer, its lesioned units. They are silent, and keep what they had learned."""

    def clamp(
        self,
        state: State,
        kernels: Sequence[BoundKernel],
        address: str,
        values: ArrayLike,
        units: ArrayLike | None,
    ) -> None:
        entry = state.catalogue.find(address)
        _require_holdable(entry, address)
        if kernel := contracts.working_values(kernels).get(entry):
            raise ValidationError(
                f"A clamp on {address} would have no effect: {kernel.label} works it out and uses "
                "it in one step. Clamp a variable that it is worked out from, or set a parameter."
            )
        if entry.is_weight:
            access.refuse_while_settling(state, f"clamp {address}")
        chosen = _chosen(units, growth.positions(state, entry), address)
        if units is None and np.isscalar(values):
            chosen = np.arange(entry.size)  # with any units that are still to grow
        if (dead := self._silenced(entry)) is not None and chosen.size and dead[chosen].all():
            raise ValidationError(
                f"Those units of {entry.part.name} are lesioned. Release it first."
            )
        wanted = access.fitted(values, chosen.shape, address)
        wanted = wanted.astype(np.float32).ravel()
        levels = dict.fromkeys(state.catalogue.with_companions(entry), wanted)
        for each in levels:
            if each is not entry and each.variable.follows:
                leader = state.unscaled(entry, wanted, chosen)
                levels[each] = np.asarray(each.variable.follows[1](each.mechanism, leader))
        for each, level in levels.items():
            held = self.held.setdefault(each.address, np.full(each.size, np.nan, np.float32))
            held[chosen.ravel()] = level
        self.impose(state, levels)

    def lesion(
        self, state: State, kernels: Sequence[BoundKernel], part: Part, units: ArrayLike | None
    ) -> None:
        if isinstance(part, Projection):
            self._cut(state, kernels, part, units)
        elif isinstance(part, Signal):
            is_stop = part.ends or any(phase.until is part for phase in state.network.schedule)
            if not is_stop and not any(state.catalogue.find(part.name) in k.reads for k in kernels):
                raise ValidationError(
                    f"No mechanism reads {part.name}, so a lesion would change nothing. To hold "
                    "it at 0 all the same, use sim.clamp."
                )
            self.clamp(state, kernels, part.name, 0, units)
        elif isinstance(part, Layer):
            activity = [e for e in state.catalogue.of_part(part) if e.variable.activity]
            if not activity:
                raise ValidationError(f"{part.name} has no variable declared with activity=True.")
            for entry in activity:
                _require_holdable(entry, state.catalogue.short_address(entry))
            every = np.arange(part.size).reshape(part.shape)
            grown = every if units is None else every[..., : state.live_units(part)]
            if (chosen := _chosen(units, grown, part.name)).size:
                self.dead.setdefault(part.name, np.zeros(part.size, bool))[chosen] = True
                self.impose(state, activity)

    def _cut(
        self, state: State, kernels: Sequence[BoundKernel], part: Part, units: ArrayLike | None
    ) -> None:
        if units is not None:
            raise ValidationError("A projection is cut whole. Lesion its layer's units instead.")
        access.refuse_while_settling(state, f"cut {part.name}")
        self.cut.add(part.name)
        for kernel in kernels:  # or what it last gave would stand for good
            if kernel.site.part is part and not self.allows(kernel):
                state.rest(e for e in kernel.writes if kernel.owns(e) or e not in kernel.adds)

    def without(self, state: State, name: str | None) -> "Interventions":
        """Return what is left after releasing a variable or a part, or with None, everything."""
        undone = {*self.held, *self.cut, *self.frozen, *self.dead}
        if name in state.network:
            undone = {each for each in undone if each.partition(".")[0] == name}
        elif name is not None:
            entries = state.catalogue.with_companions(entry := state.catalogue.find(name))
            silenced = {entry.part.name} if entry.variable.activity else set()
            undone = undone & {each.address for each in entries} or undone & silenced
        if name is not None and not undone:
            raise ValidationError(f"{name} is not clamped, lesioned or frozen.")
        for projection in self.cut & undone:
            access.refuse_while_settling(state, f"restore {projection}")
        held = {address: each for address, each in self.held.items() if address not in undone}
        dead = {layer: each for layer, each in self.dead.items() if layer not in undone}
        return Interventions(held, self.cut - undone, self.frozen - undone, dead)

    def enlarged(self, old: State, new: State) -> "Interventions":
        """Return the same interventions for a state whose growing layers have more room."""
        entries = old.catalogue.entries
        held = {a: growth.widened(old, new, entries[a], each) for a, each in self.held.items()}
        dead = {}
        for name, mask in self.dead.items():
            rows = mask.reshape(-1, old.network[name].shape[-1])
            extra = new.network[name].shape[-1] - rows.shape[1]
            dead[name] = np.pad(rows, [(0, 0), (0, extra)], mode="edge").ravel()
        return Interventions(held, self.cut, self.frozen, dead)

    def allows(self, kernel: BoundKernel) -> bool:
        part = kernel.site.part
        if part.name in self.cut:  # it stays ready, to be restored before a trial's first cycle
            own = all(kernel.owns(e) and not e.variable.is_learned for e in kernel.writes)
            return kernel.stage in OPENING_STAGES and own and kernel.site.slot != "rule"
        learns = kernel.site.slot == "rule" or kernel.stage == "learn"
        return not (learns and isinstance(part, Projection) and self._is_still(part))

    def holds(self, state: State) -> dict[int, Step]:
        """Return the steps that restore held variables, by the memory address of each."""
        steps = {}
        for entry in state.catalogue.entries.values() if self.held or self.dead else ():
            if (values := self._levels(entry)) is not None:
                variable = state.arrays[entry.address].reshape(-1)
                if entry.layer and entry.layer.grows:  # kernels count on the spare room as it is
                    live = state.live[state.growing.index(entry.layer) :]
                    step = Step(hold_grown, variable, values, live, entry.layer.shape[-1])
                else:
                    step = Step(hold, variable, values)
                steps[variable.ctypes.data] = step
        return steps

    def guards(self, state: State, entry: Entry) -> tuple[Step, Step] | None:
        """Return steps for before and after a kernel, which keep what is not to be unlearned."""
        places = self._spared(state, entry) if entry.variable.is_learned and entry.size else ()
        if not len(places):
            return None
        variable = state.arrays[entry.address].reshape(-1)
        arrays = variable, np.asarray(places, np.uint32), np.empty(len(places), variable.dtype)
        return Step(set_aside, *arrays), Step(put_back, *arrays)

    def _spared(self, state: State, entry: Entry) -> Any:
        part = entry.part
        if entry.is_weight and part.name in self.frozen | self.cut:
            return np.arange(entry.size)
        if entry.variable.scope != "synapse":
            return np.flatnonzero(self.dead.get(entry.layer.name, ())) if entry.layer else ()
        ends = [self.dead.get(end.name) for end in (part.sender, part.receiver)]
        if all(dead is None for dead in ends):
            return ()
        units = state.synapses[part.name].pairs()
        masks = [dead[each] for dead, each in zip(ends, units, strict=True) if dead is not None]
        return np.flatnonzero(np.logical_or.reduce(masks))

    def _is_still(self, projection: Projection) -> bool:
        ends = (self.dead.get(end.name, False) for end in (projection.sender, projection.receiver))
        return projection.name in self.frozen or any(map(np.all, ends))

    def _silenced(self, entry: Entry) -> NDArray[np.bool_] | None:
        dead = self.dead.get(entry.part.name) if entry.variable.activity else None
        if dead is None or entry.size == len(dead):
            return dead
        groups = entry.size if entry.variable.scope == "pool" else 1
        return np.broadcast_to(dead.reshape(groups, -1).all(axis=1), entry.size)

    def _levels(self, entry: Entry) -> NDArray[np.float32] | None:
        values, dead = self.held.get(entry.address), self._silenced(entry)
        if values is not None and (values.shape, values.dtype) != ((entry.size,), np.float32):
            raise ValidationError(f"The clamp on {entry.address} no longer fits it. Release it.")
        if dead is None:
            return values
        return np.where(dead, 0, np.nan if values is None else values).astype(np.float32)

    def impose(self, state: State, entries: Iterable[Entry]) -> None:
        """Give these variables the values that they are held at."""
        for entry in entries if self.held or self.dead else ():
            if (values := self._levels(entry)) is not None:
                places = growth.positions(state, entry).ravel()
                places = places[~np.isnan(values[places])]
                state.arrays[entry.address].reshape(-1)[places] = values[places]


def _require_holdable(entry: Entry, address: str) -> None:
    if entry.is_scale:
        raise ValidationError(f"{address} never changes by itself. Set it instead.")
    if np.dtype(entry.variable.dtype).kind != "f":
        raise ValidationError(f"{address} cannot be held: it is not a real number.")


def _chosen(units: ArrayLike | None, places: NDArray[Any], address: str) -> NDArray[Any]:
    """Return the places of some units, as users count them."""
    if units is None:
        return places
    try:
        chosen = places.ravel()[np.ravel(units) if np.size(units) else []]
    except IndexError as error:
        known = f"the units 0 to {places.size - 1}" if places.size else "no units yet"
        raise ValidationError(f"{address} has {known}: {error}.") from None
    if len(np.unique(chosen)) < len(chosen):
        raise ValidationError("`units` names a unit twice. A mask must hold True and False.")
    return chosen
