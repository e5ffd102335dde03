"""Gives each kernel the parameters and arrays that it reads."""

import functools
import inspect
from collections.abc import Callable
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

Offer = dict[str, Callable[[], Any]]
"""What an argument has to offer, by attribute. Only what a kernel reads is worked out."""


@dataclass(frozen=True)
class BoundKernel:
    site: Site
    stage: str
    phases: tuple[str, ...] | None
    step: Step


def bind(state: State) -> list[BoundKernel]:
    """Return every kernel that is switched on, in update order."""
    phase_names = [phase.name for phase in state.network.schedule]
    bound = []
    for site, mechanism in state.network.sites():
        for function, timing in mechanism.kernels():
            if timing.when and not mechanism.value(timing.when, site):
                continue
            label = f"{type(mechanism).__name__}.{function.__name__} at {site.address}"
            phases = timing.phases(mechanism)
            for name in phases or ():
                if name not in phase_names:
                    raise UnknownNameError(
                        f"{label} needs a phase that the schedule lacks:", name, phase_names
                    )
            step = Step(function, *_arguments(state, site, mechanism, function, label), label=label)
            bound.append(BoundKernel(site, timing.stage, phases, step))
    return bound


def _arguments(
    state: State, site: Site, mechanism: Mechanism, function: source.Function, label: str
) -> list[dict[str, Any]]:
    certain, possible = source.attributes_read(function)
    arguments = []
    for argument, names in certain.items():
        owner, offer = _offer(state, site, mechanism, argument, label)
        for name in sorted(names - offer.keys()):
            raise UnknownNameError(f"{label} reads from {owner}, which has no", name, offer)
        values = {name: _plain(state, offer[name]()) for name in names | possible & offer.keys()}
        for name in sorted(name for name in names if values[name] is None):
            raise ValidationError(
                f"{label} reads {argument}.{name}, but a kernel can only read numbers, switches, "
                "arrays, signals and groups of parameters."
            )
        arguments.append({name: value for name, value in values.items() if value is not None})
    return arguments


def _offer(
    state: State, site: Site, mechanism: Mechanism, argument: str, label: str
) -> tuple[str, Offer]:
    part = site.part
    if argument == "self":
        names = [*mechanism.fields(), *_own_attributes(type(mechanism))]
        offer: Offer = {name: functools.partial(mechanism.value, name, site) for name in names}
        for name in mechanism.variables():
            offer[name] = functools.partial(state.arrays.get, f"{site.address}.{name}")
        return type(mechanism).__name__, offer
    if argument == "clock":
        cells = {name: state.clock[index, ...] for index, name in enumerate(CLOCK[: LEARNING + 1])}
        return "the clock", _constants(cells)
    neighbours = {"layer" if isinstance(part, Layer) else "signal": part}
    if isinstance(part, Projection):
        neighbours = {"projection": part, "sender": part.sender, "receiver": part.receiver}
    other = neighbours.get(argument)
    if other is None and hasattr(mechanism, argument):
        other = mechanism.value(argument, site)
    if not isinstance(other, Part):
        held = [name for name, value in mechanism.values().items() if isinstance(value, Part)]
        known = ["self", "clock", *neighbours, *held]
        raise UnknownNameError(f"{label} cannot have the argument", argument, known)
    return other.name, _offer_of_part(state, other)


def _offer_of_part(state: State, part: Part) -> Offer:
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
    return _constants(facts)


def _constants(values: dict[str, Any]) -> Offer:
    return {name: functools.partial(values.get, name) for name in values}


def _plain(state: State, value: Any) -> Any:
    """Return the value as a Step takes it, or None if compiled code cannot hold it."""
    if isinstance(value, bool | int | float | np.number | np.bool_):
        return value
    if isinstance(value, Reference):
        return state.arrays[state.catalogue.of(*value).address]
    if isinstance(value, Signal):
        return state.arrays[value.name]
    if isinstance(value, Parameters) and not isinstance(value, Part):
        names = [*value.fields(), *_own_attributes(type(value))]
        members = {name: _plain(state, getattr(value, name)) for name in names}
        return {name: member for name, member in members.items() if member is not None}
    if isinstance(value, tuple | list):
        value = np.array(value)
        value = value.astype(np.float32) if value.dtype == np.float64 else value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return np.require(value, requirements="C")
    return None


@functools.cache
def _own_attributes(cls: type) -> list[str]:
    """Return the properties, derived values and class constants that a subclass adds."""
    names = set(dir(cls)) - set(dir(Mechanism)) - cls.fields().keys()  # type: ignore[attr-defined]
    return [n for n in sorted(names) if n[0] != "_" and not inspect.isroutine(getattr(cls, n))]
