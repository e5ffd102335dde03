"""Gives each kernel the parameters and arrays that it names, and notes what it does to them."""

import functools
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.assemble import memory
from neurosim.assemble.catalogue import Entry
from neurosim.assemble.state import CLOCK, LEARNING, SHARE, State
from neurosim.compiler import usage
from neurosim.compiler.effects import Path
from neurosim.compiler.source import Function
from neurosim.compiler.steps import Step
from neurosim.describe.mechanism import PHASE_STAGES, Fed, Mechanism, Reference, Site, Timing
from neurosim.describe.parameters import Parameters
from neurosim.describe.parts import Layer, Part, Projection, Signal
from neurosim.errors import UnknownNameError, ValidationError


@dataclass(eq=False)
class BoundKernel:
    """A kernel at one site and stage. The five sets of variables are as in `effects.Usage`."""

    site: Site
    mechanism: Mechanism
    function: Function
    stage: str
    phases: frozenset[int] | None
    """The numbers of the phases that it runs in, or None for all."""
    parallel: bool
    arguments: Mapping[str, "_Attributes"]
    values: dict[Path, Any]
    """What each attribute that it names stands for: a constant, a variable, or a list of those."""
    reads: set[Entry]
    rereads: set[Entry]
    sets: set[Entry]
    adds: set[Entry]
    updates: set[Entry]
    step: Step = field(init=False)
    sums: list[Step] = field(init=False, default_factory=list)
    """Steps that must follow it, to add up the variables of which it has a share."""

    @property
    def label(self) -> str:
        return _label(self.site, self.mechanism, self.function)

    @property
    def name(self) -> str:
        return self.label.partition(" ")[0]

    @property
    def writes(self) -> set[Entry]:
        return self.sets | self.adds | self.updates

    def constants(self) -> list[Path]:
        """Return the paths of the values that are worked out from parameters."""
        own = self.mechanism.variables()
        return [
            path
            for path, value in self.values.items()
            if not isinstance(value, dict)
            and (path[1] not in own if path[0] == "self" else path[1] in ("scale", "relative"))
        ]

    def afresh(self, path: Path) -> Any:
        """Work out one of the values again, from the parameters as they now stand."""
        found: Any = self.arguments[path[0]]
        for name in path[1:]:
            found = found.compute(name)
        return found

    def owns(self, entry: Entry) -> bool:
        return entry.site is not None and entry.site[1:] == self.site[1:]


def bind(
    state: State, dead: Mapping[str, NDArray[np.bool_]], held: Collection[str]
) -> list[BoundKernel]:
    """Return every kernel that is switched on, in update order.

    `dead` marks lesioned units, and `held` has the addresses of clamped variables.
    """
    cells = {name: state.clock[index, ...] for index, name in enumerate(CLOCK[: LEARNING + 1])}
    clock = _Attributes("the clock", cells, cells.get)
    parts = {p.name: _part_attributes(state, p, dead.get(p.name)) for p in state.network.parts}
    bound = []
    for site, mechanism in state.network.sites():
        arguments = {"self": _mechanism_attributes(state, site, mechanism), "clock": clock}
        arguments |= {name: parts[part.name] for name, part in _neighbours(site, mechanism).items()}
        for function, timing in mechanism.kernels():
            if timing.when and not mechanism.value(timing.when, site):
                continue
            for name in _arguments(function):
                if name not in arguments:
                    arguments[name] = parts[
                        _part_named(name, site, mechanism, function, arguments).name
                    ]
            bound.append(_resolved(state, site, mechanism, function, timing, arguments))
    _settle_what_is_fed(state, bound, held)
    setters = sharers(bound)
    state.divide({entry.address: sites for entry, sites in setters.items()})
    for kernel in bound:
        _give_step(state, kernel, setters)
    return bound


def _settle_what_is_fed(state: State, kernels: list[BoundKernel], held: Collection[str]) -> None:
    written = {entry for kernel in kernels for entry in kernel.writes if not kernel.owns(entry)}
    state.unfed.clear()
    for kernel in kernels:
        for path, value in kernel.values.items():
            if isinstance(value, Fed):
                entry = state.catalogue.entries[f"{kernel.site.address}.{value.variable}"]
                is_at_rest = (state.arrays[entry.address] == entry.initial).all()
                # A number, not a switch: it needs no compiling, and a fused cycle folds it away.
                kernel.values[path] = int(
                    entry in written or entry.address in held or not is_at_rest
                )
                state.unfed |= set() if kernel.values[path] else {entry.address}


def sharers(kernels: list[BoundKernel]) -> dict[Entry, list[str]]:
    """Return, for each summed variable, the sites of the other mechanisms that set it."""
    found: dict[Entry, dict[str, None]] = {}
    for kernel in kernels:
        for entry in kernel.sets:
            if entry.variable.summed and not kernel.owns(entry):
                found.setdefault(entry, {})[kernel.site.address] = None
    return {entry: list(sites) for entry, sites in found.items()}


def add_up(total: Any, shares: Any) -> None:
    for i in range(len(total)):
        total[i] = 0
    for share in shares:
        for i in range(len(total)):
            total[i] += share[i]


class _Attributes:
    """The attributes of one argument or group. Only those that some kernel names are worked out."""

    def __init__(self, owner: str, names: Any, compute: Callable[[str], Any]) -> None:
        self.owner, self.names, self.compute = owner, names, compute
        self._known: dict[str, Any] = {}

    def look_up(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = self.compute(name)
        return self._known[name]


def _resolved(
    state: State,
    site: Site,
    mechanism: Mechanism,
    function: Function,
    timing: Timing,
    arguments: Mapping[str, _Attributes],
) -> BoundKernel:
    label, named = _label(site, mechanism, function), timing.phases(mechanism)
    scheduled = [name for phase in state.network.schedule for name in phase.names]
    if absent := sorted({*(named or ())} - {*scheduled}):
        raise UnknownNameError(
            f"{label} needs a phase whose name or role the schedule lacks:", absent[0], scheduled
        )
    phases = None if named is None else frozenset(map(state.network.phase_number, named))
    schedule = state.network.schedule
    if timing.stage in PHASE_STAGES and not all(phase.runs(site.part) for phase in schedule):
        awake = frozenset(n for n, phase in enumerate(schedule) if phase.runs(site.part))
        phases = awake if phases is None else phases & awake
    used = usage.of(function, label)
    found: dict[Path, Any] = {(name,): arguments[name] for name in _arguments(function)}
    for path in sorted(used.names | used.guesses):  # a group comes before its members
        holder, name = found.get(path[:-1]), path[-1]
        if not isinstance(holder, _Attributes):  # such as an array's `shape`
            continue
        value = holder.look_up(name) if name in holder.names else None
        if path in used.guesses and isinstance(value, _Attributes):
            members = {(*path, each): value.look_up(each) for each in value.names}
            found |= {member: each for member, each in members.items() if each is not None}
        if value is not None:
            found[path] = value
        elif path in used.names and name not in holder.names:
            raise UnknownNameError(
                f"{label} reads from {holder.owner}, which has no", name, sorted(holder.names)
            )
        elif path in used.names:
            raise ValidationError(
                f"{label} reads {name} from {holder.owner}, but a kernel can only read numbers, "
                "switches, arrays, signals and groups of parameters."
            )

    def variables(paths: set[Path]) -> set[Entry]:
        # A path may go on past a variable, as to its `flat`.
        held = (found.get(path, found.get(path[:-1])) for path in paths)
        each = (item for one in held for item in (one if isinstance(one, list) else [one]))
        return {item for item in each if isinstance(item, Entry)}

    effects = map(variables, (used.reads, used.rereads, used.sets, used.adds, used.updates))
    values: dict[Path, Any] = {
        path: {} if isinstance(each, _Attributes) else each for path, each in found.items()
    }
    return BoundKernel(
        site,
        mechanism,
        function,
        timing.stage,
        phases,
        timing.parallel,
        arguments,
        values,
        *effects,
    )


def _give_step(state: State, kernel: BoundKernel, setters: Mapping[Entry, list[str]]) -> None:
    def array(entry: Entry) -> NDArray[Any]:
        share = entry.address + SHARE + kernel.site.address
        return state.shares.get(share, state.arrays[entry.address])

    groups: dict[Path, dict[str, Any]] = {(): {}}
    for path, value in kernel.values.items():
        if isinstance(value, dict):
            value = groups[path] = {}
        elif isinstance(value, Entry | list):
            value = array(value) if isinstance(value, Entry) else list(map(array, value))
        groups[path[:-1]][path[-1]] = value
    kernel.step = Step(kernel.function, *groups[()].values(), label=kernel.label)
    for entry in kernel.writes:
        if array(entry) is not (total := state.arrays[entry.address]):
            shares = [state.shares[entry.address + SHARE + site] for site in setters[entry]]
            kernel.sums.append(Step(add_up, total, shares, label=f"add_up at {entry.address}"))


def _label(site: Site, mechanism: Mechanism, function: Function) -> str:
    return f"{type(mechanism).__name__}.{function.__name__} at {site.address}"


def _arguments(function: Function) -> tuple[str, ...]:
    return function.__code__.co_varnames[: function.__code__.co_argcount]


def _part_named(
    name: str,
    site: Site,
    mechanism: Mechanism,
    function: Function,
    arguments: Mapping[str, _Attributes],
) -> Part:
    held = mechanism.value(name, site) if hasattr(mechanism, name) else None
    if not isinstance(held, Part):
        label = _label(site, mechanism, function)
        raise UnknownNameError(f"{label} cannot have the argument", name, arguments)
    return held


def _neighbours(site: Site, mechanism: Mechanism) -> dict[str, Part]:
    part = site.part
    held = {name: each for name, each in mechanism.values().items() if isinstance(each, Part)}
    if isinstance(part, Projection):
        return held | {"projection": part, "sender": part.sender, "receiver": part.receiver}
    return held | {"layer" if isinstance(part, Layer) else "signal": part}


def _mechanism_attributes(state: State, site: Site, mechanism: Mechanism) -> _Attributes:
    def look_up(name: str) -> Any:
        if name in mechanism.variables():
            return state.catalogue.entries[f"{site.address}.{name}"]
        return _plain(state, mechanism.value(name, site))

    return _Attributes(type(mechanism).__name__, _attributes(type(mechanism)), look_up)


def _part_attributes(state: State, part: Part, dead: NDArray[np.bool_] | None) -> _Attributes:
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

    return _Attributes(part.name, facts, look_up)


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
        return _Attributes(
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
