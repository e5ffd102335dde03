"""Gives kernels a changed number in place, by working out again only what was made from it."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neurosim.assemble.binding import BoundKernel
from neurosim.assemble.catalogue import shape_of
from neurosim.assemble.state import State
from neurosim.describe.changes import Change, groups_in
from neurosim.describe.mechanism import OPENING_STAGES, Mechanism, Site
from neurosim.describe.parameters import Parameters
from neurosim.describe.watching import Read, Watch, watched


@dataclass(eq=False)
class _Dependent:
    """A value made from parameters. One that no kernel holds shapes the program, and must stay."""

    compute: Callable[[], Any]
    path: tuple[str, ...] = ()
    kernels: list[BoundKernel] = field(default_factory=list)
    value: Any = None


class Patcher:
    """Watches the numbers in a state's network from now on, to know what reads each."""

    def __init__(self, state: State, kernels: Sequence[BoundKernel]) -> None:
        self._watch = Watch()
        self._dependents: dict[Read, dict[_Dependent, None]] = {}
        self._used_up: set[Read] = set()
        network = state.network
        groups = [group for part in network.parts for group in groups_in(part.values())]
        if any(_remembers(type(group)) for group in groups):
            return
        for group in [*groups, *network.projections]:
            self._watch.start(group, [k for k, v in group.values().items() if _is_numeric(v)])
        for site, mechanism in network.sites():
            self._used_up |= {(id(mechanism), name) for name in mechanism.used_up()}
            for compute in _structure(site, mechanism):
                dependent = _Dependent(compute)
                dependent.value = self._evaluate(dependent)
        shared: dict[Any, _Dependent] = {}
        for kernel, path in ((each, path) for each in kernels for path in each.constants()):
            if (key := (kernel.site.address, path)) not in shared:
                shared[key] = _Dependent(functools.partial(kernel.afresh, path), path)
                shared[key].value = self._evaluate(shared[key])
            shared[key].kernels.append(kernel)

    def _evaluate(self, dependent: _Dependent) -> Any:
        value, reads = self._watch.reads_of(dependent.compute)
        for read in reads:
            self._dependents.setdefault(read, {})[dependent] = None
        return value

    def patch(self, changes: Sequence[Change], in_trial: bool) -> bool:
        """Take in all the changes and return True, or else none, since they need a new build."""
        reads = [(id(change.group), change.name) for change in changes]
        places = [watched(change.group) if change.group else {} for change in changes]
        for change, read, place in zip(changes, reads, places, strict=True):
            is_known = change.name in place and read in self._dependents
            if (
                not is_known
                or change.fixed
                or read in self._used_up
                or not _is_numeric(change.value)
            ):
                return False
        before = [dict(place) for place in places]
        for change, place in zip(changes, places, strict=True):
            place[change.name] = change.value
        dependents = {each: None for read in reads for each in self._dependents[read]}
        if (values := self._new_values(list(dependents), in_trial)) is None:
            for place, earlier in zip(places, before, strict=True):
                place.update(earlier)
            return False
        for dependent, value in values.items():
            dependent.value = value
            for kernel in dependent.kernels:
                kernel.values[dependent.path] = value
                kernel.step.patch(dependent.path, value)
        return True

    def _new_values(
        self, dependents: list[_Dependent], in_trial: bool
    ) -> dict[_Dependent, Any] | None:
        changed = {}
        for dependent in dependents:
            try:
                value = self._evaluate(dependent)
            except Exception:  # a new build says what is wrong
                return None
            if _is_same(value, dependent.value):
                continue
            stages = {kernel.stage for kernel in dependent.kernels}
            is_late = in_trial and stages & {*OPENING_STAGES, "change"}
            if is_late or not stages or not _fits(value, dependent.value):
                return None
            changed[dependent] = value
        return changed if any(each.kernels for each in dependents) else None


def _structure(site: Site, mechanism: Mechanism) -> Iterator[Callable[[], Any]]:
    yield functools.partial(mechanism.check, site)
    yield lambda: getattr(mechanism, "pattern_range", None)
    yield lambda: [shape_of(each, mechanism, site) for each in mechanism.variables().values()]
    yield lambda: [
        (timing.phases(mechanism), timing.when and bool(mechanism.value(timing.when, site)))
        for _, timing in mechanism.kernels()
    ]


@functools.cache
def _remembers(kind: type[Parameters]) -> bool:
    """Whether it caches values of its own, which a change in place would leave stale."""
    members = [each for base in kind.__mro__ for each in vars(base).values()]
    return any(
        isinstance(each, functools.cached_property)
        or hasattr(getattr(each, "fget", each), "cache_info")
        for each in members
    )


def _is_numeric(value: Any) -> bool:
    is_row = type(value) is tuple and bool(value)
    return all(type(each) is float for each in value) if is_row else type(value) is float


def _fits(new: Any, old: Any) -> bool:
    if isinstance(new, np.ndarray) and isinstance(old, np.ndarray):
        return (new.shape, new.dtype) == (old.shape, old.dtype)
    return isinstance(new, float | np.floating) and isinstance(old, float | np.floating)


def _is_same(new: Any, old: Any) -> bool:
    if isinstance(new, np.ndarray) or isinstance(old, np.ndarray):
        return _fits(new, old) and new.tobytes() == old.tobytes()
    return type(new) is type(old) and bool(new == old)
