"""Gives each kernel the parameters and arrays that it reads."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurosim.build import source
from neurosim.build.state import CLOCK, LEARNING, State
from neurosim.build.steps import Step
from neurosim.describe.mechanism import Mechanism, Reference, Site
from neurosim.describe.parameters import Parameters
from neurosim.describe.parts import Layer, Part, Projection, Signal
from neurosim.errors import UnknownNameError, ValidationError


@dataclass(frozen=True)
class BoundKernel:
    site: Site
    stage: str
    phases: tuple[str, ...] | None
    parallel: bool
    step: Step


def bind(state: State) -> list[BoundKernel]:
    """Return every kernel that is switched on, in update order."""
    phase_names = [phase.name for phase in state.network.schedule]
    cells = {name: state.clock[index, ...] for index, name in enumerate(CLOCK[: LEARNING + 1])}
    clock = _Offer(state, "the clock", cells, cells.get)
    parts = {part.name: _offer_of_part(state, part) for part in state.network.parts}
    bound = []
    for site, mechanism in state.network.sites():
        offers = {"self": _offer_of_mechanism(state, site, mechanism), "clock": clock}
        offers |= {name: parts[part.name] for name, part in _neighbours(site, mechanism).items()}
        for function, timing in mechanism.kernels():
            if timing.when and not mechanism.value(timing.when, site):
                continue
            label = f"{type(mechanism).__name__}.{function.__name__} at {site.address}"
            phases = timing.phases(mechanism)
            for name in sorted({*(phases or ())} - {*phase_names}):
                raise UnknownNameError(
                    f"{label} needs a phase that the schedule lacks:", name, phase_names
                )
            certain, possible = source.read(function).attributes()
            arguments = []
            for argument, names in certain.items():
                if argument not in offers:
                    held = mechanism.value(argument, site) if hasattr(mechanism, argument) else None
                    if not isinstance(held, Part):
                        raise UnknownNameError(
                            f"{label} cannot have the argument", argument, offers
                        )
                    offers[argument] = parts[held.name]
                arguments.append(offers[argument].take(names, possible, label))
            step = Step(function, *arguments, label=label)
            bound.append(BoundKernel(site, timing.stage, phases, timing.parallel, step))
    return bound


class _Offer:
    """The attributes of one argument. Only those that some kernel reads are worked out."""

    def __init__(
        self, state: State, owner: str, names: Iterable[str], look_up: Callable[[str], Any]
    ) -> None:
        self._owner, self._names = owner, {*names}
        self._state, self._look_up = state, look_up
        self._values: dict[str, Any] = {}

    def take(self, certain: set[str], possible: set[str], label: str) -> dict[str, Any]:
        for name in sorted(certain - self._names):
            raise UnknownNameError(
                f"{label} reads from {self._owner}, which has no", name, sorted(self._names)
            )
        wanted = certain | possible & self._names
        for name in wanted - self._values.keys():
            self._values[name] = _plain(self._state, self._look_up(name))
        for name in sorted(name for name in certain if self._values[name] is None):
            raise ValidationError(
                f"{label} reads {name} from {self._owner}, but a kernel can only read numbers, "
                "switches, arrays, signals and groups of parameters."
            )
        return {name: self._values[name] for name in wanted if self._values[name] is not None}


def _neighbours(site: Site, mechanism: Mechanism) -> dict[str, Part]:
    part = site.part
    held = {name: each for name, each in mechanism.values().items() if isinstance(each, Part)}
    if isinstance(part, Projection):
        return held | {"projection": part, "sender": part.sender, "receiver": part.receiver}
    return held | {"layer" if isinstance(part, Layer) else "signal": part}


def _offer_of_mechanism(state: State, site: Site, mechanism: Mechanism) -> _Offer:
    def look_up(name: str) -> Any:
        if name in mechanism.variables():
            return state.arrays[f"{site.address}.{name}"]
        return mechanism.value(name, site)

    return _Offer(state, type(mechanism).__name__, _attributes(type(mechanism)), look_up)


def _offer_of_part(state: State, part: Part) -> _Offer:
    facts: dict[str, Any] = {name: Reference(part, name) for name in state.catalogue.names(part)}
    if isinstance(part, Projection):
        synapses = state.synapses[part.name]
        facts |= synapses._asdict() | {"size": synapses.size, "contiguous": synapses.contiguous}
        facts |= {"scale": part.scale, "relative": part.relative}
    elif isinstance(part, Layer):
        facts |= {"size": part.size, "pools": part.pools, "pool_size": part.pool_size}
        if part.grows:
            index = state.growing.index(part)
            facts["live"] = state.live[index : index + 1]
    return _Offer(state, part.name, facts, facts.get)


def _plain(state: State, value: Any) -> Any:
    """Return the value as a Step takes it, or None if compiled code cannot hold it."""
    if isinstance(value, (float, int, np.number, np.bool_)):
        return value
    if isinstance(value, Reference):
        return state.arrays[state.catalogue.of(*value).address]
    if isinstance(value, Signal):
        return state.arrays[value.name]
    if isinstance(value, Parameters) and not isinstance(value, Part):
        members = {name: _plain(state, getattr(value, name)) for name in _attributes(type(value))}
        return {name: member for name, member in members.items() if member is not None}
    if isinstance(value, (tuple, list)):
        value = np.array(value)
        value = value.astype(np.float32) if value.dtype == np.float64 else value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value if value.flags.c_contiguous else value.copy()
    return None


@functools.cache
def _attributes(cls: Any) -> list[str]:
    """Return its parameters, and the properties, variables and constants that it adds."""
    added = set(dir(cls)) - set(dir(Mechanism)) - cls.fields().keys()
    public = [name for name in sorted(added) if not name.startswith("_")]
    return [*cls.fields(), *(name for name in public if not callable(getattr(cls, name)))]
