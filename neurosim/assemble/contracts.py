"""Refuses a network in which a mechanism's work, or a setting, would be lost."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from neurosim.assemble.binding import BoundKernel, sharers
from neurosim.assemble.catalogue import Catalogue, Entry
from neurosim.describe.mechanism import STAGES
from neurosim.describe.parts import Projection
from neurosim.errors import ValidationError

_MEANT = "If that is meant, name the variable in the `overrides` of its class."


def check(kernels: list[BoundKernel], catalogue: Catalogue) -> None:
    faults = itertools.chain(
        _unheard_writes(kernels, catalogue),
        _rival_setters(kernels, catalogue),
        _erased_inputs(kernels, catalogue),
        _idle_strengths(kernels, catalogue),
    )
    if fault := next(faults, None):
        raise ValidationError(fault)


def working_values(kernels: Sequence[BoundKernel]) -> dict[Entry, BoundKernel]:
    """Return the variables that are only ever read by a kernel that has just set them."""
    read = set().union(*(kernel.reads for kernel in kernels))
    return {
        entry: kernel
        for kernel in kernels
        for entry in kernel.rereads - read
        if kernel.owns(entry) and not (entry.variable.activity or entry.variable.logged)
    }


def overwriter(kernels: Sequence[BoundKernel], entry: Entry, given: Entry) -> BoundKernel | None:
    """Return a kernel that would overwrite a pattern without asking whether it was given."""
    asking = {kernel.site.address for kernel in kernels if given in kernel.reads}
    setters = (kernel for kernel in kernels if entry in kernel.sets - kernel.reads)
    return next((kernel for kernel in setters if kernel.site.address not in asking), None)


def _outside_writes(kernel: BoundKernel) -> Iterator[Entry]:
    for entry in sorted(kernel.writes, key=lambda entry: entry.address):
        if not kernel.owns(entry) and entry.name not in kernel.mechanism.overrides:
            yield entry


def _replaces(kernel: BoundKernel, entry: Entry) -> bool:
    return entry in kernel.sets and entry not in kernel.reads


def _overlap(one: BoundKernel, other: BoundKernel) -> bool:
    return None in (one.phases, other.phases) or bool({*one.phases} & {*other.phases})  # type: ignore[misc]


def _unheard_writes(kernels: list[BoundKernel], catalogue: Catalogue) -> Iterator[str]:
    working = working_values(kernels)
    for kernel in kernels:
        for entry in _outside_writes(kernel):
            start = f"{kernel.label} changes {catalogue.short_address(entry)}"
            if entry.mechanism and entry.name in entry.mechanism.unused:
                yield f"{start}, which has no effect on a {type(entry.mechanism).__name__}."
            if entry in working:
                yield f"{start}, which {working[entry].label} works out anew before it is used."
            for follower in catalogue.followers(entry):
                if not kernel.owns(follower) and follower not in kernel.writes:
                    yield (
                        f"{start}, which {type(follower.mechanism).__name__} works out from its "
                        f"{follower.name}. Change {follower.name} as well."
                    )


def _rival_setters(kernels: list[BoundKernel], catalogue: Catalogue) -> Iterator[str]:
    shared = sharers(kernels)
    setters: dict[Entry, list[BoundKernel]] = {}
    for kernel in kernels:
        for entry in _outside_writes(kernel):
            name, sites = catalogue.short_address(entry), shared.get(entry, [])
            if len(sites) > 1 and kernel.site.address not in sites:
                yield (
                    f"{kernel.label} adds to {name}, the sum of what {' and '.join(sites)} "
                    "set. Have it set the variable too, and it gets a share of its own."
                )
            if not sites and _replaces(kernel, entry):
                for other in setters.setdefault(entry, []):
                    if other.site.address != kernel.site.address and _overlap(kernel, other):
                        yield (
                            f"{other.label} and {kernel.label} both set {name}, so one would undo "
                            f"the other. Remove one of them. {_MEANT}"
                        )
                setters[entry].append(kernel)


def _erased_inputs(kernels: list[BoundKernel], catalogue: Catalogue) -> Iterator[str]:
    unread: dict[Entry, BoundKernel] = {}
    for kernel in sorted(kernels, key=lambda kernel: STAGES.index(kernel.stage)):
        for entry in kernel.reads:
            unread.pop(entry, None)
        for entry in _outside_writes(kernel) if kernel.stage != "change" else ():
            earlier = unread.get(entry, kernel)
            if not _replaces(kernel, entry):
                unread[entry] = kernel
            elif earlier.site.address != kernel.site.address and _overlap(kernel, earlier):
                yield (
                    f"{kernel.label} sets {catalogue.short_address(entry)}, and so erases what "
                    f"{earlier.label} has added. Add to it instead. {_MEANT}"
                )


def _idle_strengths(kernels: list[BoundKernel], catalogue: Catalogue) -> Iterator[str]:
    for projection in catalogue.network.projections:
        for name in ("scale", "relative"):
            if getattr(projection, name) != 1 and not _is_heeded(kernels, projection, name):
                yield (
                    f"{projection.name}.{name} would have no effect, since no mechanism of that "
                    "projection uses it. Leave it at 1. To cut the projection, use sim.lesion."
                )


def _is_heeded(kernels: list[BoundKernel], projection: Projection, name: str) -> bool:
    """Whether a kernel names it, or else a NaN in its place reaches a value that one names."""
    own = [kernel for kernel in kernels if kernel.site.part is projection]
    value = getattr(projection, name)
    vars(projection)[name] = math.nan
    try:
        return any(
            path[1:] == (name,) if path[0] != "self" else _differs(kernel, path)
            for kernel in own + kernels
            for path in kernel.values
            if len(path) == 2 and (path[0] != "projection" or kernel in own)
        )
    finally:
        vars(projection)[name] = value


def _differs(kernel: BoundKernel, path: tuple[str, ...]) -> bool:
    before: Any = kernel.values[path]
    if path[1] in kernel.mechanism.fields() or isinstance(before, Entry | list | dict):
        return False
    try:
        now = kernel.mechanism.value(path[1], kernel.site)
    except (ValueError, ArithmeticError):
        return True
    return not np.allclose(now, before, rtol=1e-6, atol=0, equal_nan=True)
