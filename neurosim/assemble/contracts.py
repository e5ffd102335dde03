"""Refuses a network in which a mechanism's work, or a setting, would be lost."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

from neurosim.assemble.binding import BoundKernel, sharers
from neurosim.assemble.catalogue import Catalogue, Entry
from neurosim.describe.mechanism import STAGES
from neurosim.describe.network import Network
from neurosim.describe.parts import Projection
from neurosim.describe.watching import Watch
from neurosim.errors import ValidationError

_MEANT = "If that is meant, name the variable in the `overrides` of its class."


def check(kernels: list[BoundKernel], catalogue: Catalogue) -> None:
    faults = itertools.chain(
        _broken_schedule(catalogue.network),
        _unheard_writes(kernels, catalogue),
        _rival_setters(kernels, catalogue),
        _erased_inputs(kernels, catalogue),
        _idle_strengths(kernels, catalogue),
        _ignored_scales(kernels, catalogue),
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
    return None in (one.phases, other.phases) or bool(one.phases & other.phases)  # type: ignore[operator]


def _broken_schedule(network: Network) -> Iterator[str]:
    roles = [name for phase in network.schedule for name in phase.names]
    if {"minus", "plus"} <= {*roles} and (
        network.phase_number("plus") <= network.phase_number("minus")
    ):
        yield "The plus phase must come after the minus phase, or the answer would see its target."
    stops = [phase.until for phase in network.schedule] + [s for s in network.signals if s.ends]
    for signal in filter(None, stops):
        if signal.size != 1:
            yield f"A signal that ends a phase has one value, but {signal.name} has {signal.size}."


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
    usual = {"scale": 1, "relative": 1, "scale_by": {}, "relative_by": {}}
    for projection in catalogue.network.projections:
        given = [name for name, value in usual.items() if getattr(projection, name) != value]
        if given and (idle := _unread(kernels, projection, given)):
            yield (
                f"{projection.name}.{min(idle)} would have no effect, since no mechanism of that "
                "projection uses it. Leave it as it was. To cut the projection, use sim.lesion."
            )


def _ignored_scales(kernels: list[BoundKernel], catalogue: Catalogue) -> Iterator[str]:
    for kernel, entry in ((each, entry) for each in kernels for entry in each.writes):
        scales = catalogue.entries.get(f"{entry.address}_scale") if entry.is_weight else None
        if scales and scales not in kernel.reads:
            yield (
                f"{kernel.label} changes {entry.address} without regard to its `wt_scale`. Use a "
                "rule that keeps to scales, such as XCAL or CHL, or a pattern without them."
            )


def _unread(kernels: list[BoundKernel], projection: Projection, names: list[str]) -> set[str]:
    own = [kernel for kernel in kernels if kernel.site.part is projection]
    watch, unread = Watch(), set(names)
    watch.start(projection, names)
    try:
        for kernel, path in ((each, path) for each in own + kernels for path in each.constants()):
            unread -= {name for _, name in watch.reads_of(partial(kernel.afresh, path))[1]}
            if not unread:
                break
    finally:
        watch.stop(projection)
    return unread
