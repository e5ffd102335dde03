"""Gives each kernel the parameters and arrays that it names, and notes what it does to them."""

import functools
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.assemble.attributes import Attributes, of_mechanism, of_part
from neurosim.assemble.catalogue import Entry
from neurosim.assemble.state import CLOCK, LEARNING, SHARE, State
from neurosim.compiler import source, usage
from neurosim.compiler.effects import Path
from neurosim.compiler.source import Function, Source
from neurosim.compiler.steps import Step
from neurosim.describe.mechanism import PHASE_STAGES, Fed, Mechanism, Site, Timing
from neurosim.describe.network import Network
from neurosim.describe.parts import Layer, Part, Projection
from neurosim.errors import UnknownNameError, ValidationError


@dataclass(eq=False)
class BoundKernel:
    """A kernel at one site and stage. The five sets of variables are as in `effects.Usage`."""

    site: Site
    mechanism: Mechanism
    code: Source
    stage: str
    phases: frozenset[int] | None
    """The numbers of the phases that it runs in, or None for all."""
    parallel: bool
    arguments: Mapping[str, Attributes]
    values: dict[Path, Any]
    """What each attribute that it names stands for: a constant, a variable, or a list of those."""
    reads: set[Entry]
    rereads: set[Entry]
    sets: set[Entry]
    adds: set[Entry]
    updates: set[Entry]
    named: set[Entry]
    """All the variables that it mentions."""
    step: Step = field(init=False)
    sums: list[Step] = field(init=False, default_factory=list)
    """Steps that must follow it, to add up the variables of which it has a share."""

    @property
    def function(self) -> Function:
        return self.code.function

    @property
    def label(self) -> str:
        return _label(self.site, self.mechanism, self.function)

    @property
    def name(self) -> str:
        return self.label.partition(" ")[0]

    @functools.cached_property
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
    clock = Attributes("the clock", cells, cells.get)
    parts = {p.name: of_part(state, p, dead.get(p.name)) for p in state.network.parts}
    bound, read = [], functools.cache(source.read)
    for site, mechanism in state.network.sites():
        arguments = {"self": of_mechanism(state, site, mechanism), "clock": clock}
        arguments |= {name: parts[part.name] for name, part in _neighbours(site, mechanism).items()}
        for function, timing in mechanism.kernels():
            if timing.when and not mechanism.value(timing.when, site):
                continue
            for name in _arguments(function):
                if name not in arguments:
                    arguments[name] = parts[
                        _part_named(name, site, mechanism, function, arguments).name
                    ]
            bound.append(_resolved(state, site, mechanism, read(function), timing, arguments))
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


def _resolved(
    state: State,
    site: Site,
    mechanism: Mechanism,
    code: Source,
    timing: Timing,
    arguments: Mapping[str, Attributes],
) -> BoundKernel:
    label, named = _label(site, mechanism, code.function), timing.phases(mechanism)
    phases = None if named is None else _phase_numbers(state.network, named, label)
    schedule = state.network.schedule
    if timing.stage in PHASE_STAGES and not all(phase.runs(site.part) for phase in schedule):
        awake = frozenset(n for n, phase in enumerate(schedule) if phase.runs(site.part))
        phases = awake if phases is None else phases & awake
    used = usage.of(code, label)
    found: dict[Path, Any] = {(name,): arguments[name] for name in _arguments(code.function)}
    for path in sorted(used.names | used.guesses):  # a group comes before its members
        holder, name = found.get(path[:-1]), path[-1]
        if not isinstance(holder, Attributes):  # such as an array's `shape`
            continue
        value = holder.look_up(name) if name in holder.names else None
        if path in used.guesses and isinstance(value, Attributes):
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

    held: dict[Path, Any] = {
        path: {*value} if isinstance(value, list) else {value}
        for path, value in found.items()
        if isinstance(value, Entry | list)
    }

    def variables(paths: set[Path]) -> set[Entry]:
        # A path may go on past a variable, as to its `flat`.
        return set().union(*[held.get(path) or held.get(path[:-1]) or () for path in paths])

    values: dict[Path, Any] = {
        path: {} if isinstance(each, Attributes) else each for path, each in found.items()
    }
    return BoundKernel(
        site,
        mechanism,
        code,
        timing.stage,
        phases,
        timing.parallel,
        arguments,
        values,
        variables(used.reads),
        variables(used.rereads),
        variables(used.sets),
        variables(used.adds),
        variables(used.updates),
        set().union(*held.values()),
    )


def _phase_numbers(network: Network, names: tuple[str, ...], label: str) -> frozenset[int]:
    scheduled = [name for phase in network.schedule for name in phase.names]
    if absent := sorted({*names} - {*scheduled}):
        raise UnknownNameError(
            f"{label} needs a phase whose name or role the schedule lacks:", absent[0], scheduled
        )
    return frozenset(map(network.phase_number, names))


def _give_step(state: State, kernel: BoundKernel, setters: Mapping[Entry, list[str]]) -> None:
    def array(entry: Entry) -> NDArray[Any]:
        whole = state.arrays[entry.address]
        if not entry.variable.summed:
            return whole
        return state.shares.get(entry.address + SHARE + kernel.site.address, whole)

    values = kernel.values.copy()
    for path, value in values.items():
        if type(value) is Entry:
            values[path] = array(value)
        elif type(value) is list:
            values[path] = list(map(array, value))
    # A user's kernel may write in ways that go unseen.
    writes = list(map(array, kernel.writes)) if source.is_built_in(kernel.function) else None
    kernel.step = Step(kernel.code, values=values, label=kernel.label, writes=writes)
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
    arguments: Mapping[str, Attributes],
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
