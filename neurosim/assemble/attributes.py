"""What a kernel finds on each of its arguments: parameters, sizes and variables."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.assemble import memory
from neurosim.assemble.state import State
from neurosim.describe.mechanism import Fed, Mechanism, Reference, Site
from neurosim.describe.parameters import Parameters
from neurosim.describe.parts import Layer, Part, Projection, Signal


class Attributes:
    """The attributes of one argument or group. Only those that some kernel names are worked out."""

    def __init__(self, owner: str, names: Any, compute: Callable[[str], Any]) -> None:
        self.owner, self.names, self.compute = owner, names, compute
        self._known: dict[str, Any] = {}

    def look_up(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = self.compute(name)
        return self._known[name]


def of_mechanism(state: State, site: Site, mechanism: Mechanism) -> Attributes:
    def look_up(name: str) -> Any:
        if name in mechanism.variables():
            return state.catalogue.entries[f"{site.address}.{name}"]
        return _plain(state, mechanism.value(name, site))

    return Attributes(type(mechanism).__name__, _attributes(type(mechanism)), look_up)


def of_part(state: State, part: Part, dead: NDArray[np.bool_] | None) -> Attributes:
    facts: dict[str, Any] = {name: Reference(part, name) for name in state.catalogue.names(part)}
    if isinstance(part, Projection):
        synapses = state.synapses[part.name]
        facts |= synapses._asdict() | {"size": synapses.size, "contiguous": synapses.contiguous}
        facts |= dict.fromkeys(["scale", "relative"])
    elif isinstance(part, Layer):
        facts |= {"size": part.size, "pools": part.pools, "pool_size": part.pool_size}
        alive = np.ones(part.size, np.float32) - (np.float32(0) if dead is None else dead)
        facts = memory.copied({"alive": alive}) | {"lesioned": dead is not None} | facts
        if part.grows:
            index = state.growing.index(part)
            facts["live"] = state.live[index : index + 1]

    def look_up(name: str) -> Any:
        return _plain(state, getattr(part, name) if facts[name] is None else facts[name])

    return Attributes(part.name, facts, look_up)


def _plain(state: State, value: Any) -> Any:
    """Return a constant as a Step takes it, a variable's entry, or None for what cannot be held."""
    if isinstance(value, (float, int, np.number, np.bool_, Fed)):
        return value
    if isinstance(value, Reference):
        return state.catalogue.of(*value)
    if isinstance(value, Signal):
        return state.catalogue.entries[value.name]
    if isinstance(value, Parameters) and not isinstance(value, Part):
        kind = type(value)
        return Attributes(
            kind.__name__, _attributes(kind), lambda n: _plain(state, getattr(value, n))
        )
    if isinstance(value, (tuple, list)):
        if value and all(isinstance(each, Reference) for each in value):
            return [state.catalogue.of(*each) for each in value]
        value = np.array(value)
        value = value.astype(np.float32) if value.dtype == np.float64 else value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value if value.flags.c_contiguous else value.copy()
    return None


@functools.lru_cache(maxsize=1000)
def _attributes(cls: Any) -> list[str]:
    """Return its parameters, and the properties, variables and constants that it adds."""
    added = set(dir(cls)) - set(dir(Mechanism)) - cls.fields().keys()
    public = [name for name in sorted(added) if not name.startswith("_")]
    return [*cls.fields(), *(name for name in public if not callable(getattr(cls, name)))]
