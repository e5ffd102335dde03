"""What a change to a running network's description leaves standing, and what it must redo."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.assemble.binding import BoundKernel
from neurosim.assemble.catalogue import Catalogue, Entry
from neurosim.assemble.state import IN_TRIAL, TRIAL, Snapshot, State
from neurosim.describe.mechanism import OPENING_STAGES
from neurosim.describe.network import Network
from neurosim.errors import SimulationError, ValidationError

Place = tuple[str, type]
"""A site's address, and the kind of mechanism there."""


def kept(state: State, kernels: Sequence[BoundKernel], network: Network) -> Snapshot:
    """Return the state, less the variables that the changed network starts afresh."""
    network = network.own_copy()
    network.drawn_counts = state.network.drawn_counts
    for layer, room in zip(state.growing, state.room, strict=True):
        network[layer.name].resize(int(room))
    entries = Catalogue(network).entries
    places = {(site.address, type(mechanism)) for site, mechanism in network.sites()}
    abandoned = {
        entry.address
        for kernel in kernels
        if _place(kernel) not in places
        for entry in kernel.sets
        if not (kernel.owns(entry) or entry.variable.is_learned or entry.variable.activity)
        and entry.name not in kernel.mechanism.overrides
    }
    return {
        address: array
        for address, array in state.snapshot().items()
        if address not in abandoned
        and (address not in entries or not _is_outdated(state, array, entries[address]))
    }


def _is_outdated(state: State, array: NDArray[Any], new: Entry) -> bool:
    """Whether it has another shape or type now, or still holds a former initial value."""
    if (array.shape, array.dtype) != (new.stored_shape, new.variable.dtype):
        return True
    old, clock = state.catalogue.entries[new.address], state.clock
    if clock[TRIAL] or clock[IN_TRIAL] or not isinstance(old.variable.initial, str):
        return False
    return bool((array == old.initial).all())


def refuse_used_up(before: Network, after: Network) -> None:
    earlier = {(site.address, type(each)): each for site, each in before.sites()}
    for site, mechanism in after.sites():
        old = earlier.get((site.address, type(mechanism)), mechanism)
        for name in mechanism.used_up():
            if getattr(old, name) != getattr(mechanism, name):
                raise ValidationError(
                    f"{site.address}.{name} only acts until the first trial, which is past. Undo "
                    "the change, or build a new Simulator."
                )


def catching_up(
    before: Sequence[BoundKernel], after: Sequence[BoundKernel], changes: Sequence[str]
) -> list[BoundKernel]:
    """Return the kernels that make `changes` act on the trial under way, or refuse them."""
    old, new = _by_place(before), _by_place(after)
    too_late = [
        kernel
        for place in old.keys() - new.keys()
        for kernel in old[place]
        if not all(map(kernel.owns, kernel.writes))
        and (kernel.stage in OPENING_STAGES or kernel.site.slot == "transmission")
    ]
    due = []
    for place, kernels in new.items():
        opening = [each for each in kernels if each.stage in OPENING_STAGES]
        adjusting = [each for each in kernels if each.stage == "change"]
        if place not in old:
            due += adjusting or opening
            continue
        earlier = {(each.function, each.stage): each for each in old[place]}
        covered = {path for each in adjusting for path in each.values}
        due += [each for each in adjusting if _differences(earlier, each)]
        too_late += [each for each in opening if _differences(earlier, each) - covered]
    if too_late:
        raise SimulationError(
            f"The change to {', '.join(changes[:3]) or 'a constant'} cannot act on the trial under "
            f"way, since {too_late[0].label} ran at its start. Undo it until finish_trial(), or "
            "drop the trial with reset_activity()."
        )
    return due


def _place(kernel: BoundKernel) -> Place:
    return kernel.site.address, type(kernel.mechanism)


def _by_place(kernels: Sequence[BoundKernel]) -> dict[Place, list[BoundKernel]]:
    found: dict[Place, list[BoundKernel]] = {}
    for kernel in kernels:
        found.setdefault(_place(kernel), []).append(kernel)
    return found


def _differences(earlier: dict[Any, BoundKernel], kernel: BoundKernel) -> set[tuple[str, ...]]:
    """Return the paths of the values that it has been given anew."""
    old = earlier.get((kernel.function, kernel.stage))
    if old is None:
        return set(kernel.values)
    if old.step.source.digest != kernel.step.source.digest:
        return {("its code",)}
    return {
        path
        for path, value in kernel.values.items()
        if path[0] != "clock" and _comparable(value) != _comparable(old.values.get(path))
    }


def _comparable(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_comparable, value))
    if isinstance(value, Entry):
        return value.address
    return value if isinstance(value, dict | None) else np.asarray(value).tobytes()
