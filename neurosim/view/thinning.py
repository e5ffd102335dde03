"""Chooses what a page has room for, and words what it leaves out."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from neurosim.plot.gates import gates_in
from neurosim.plot.samples import Samples

STRIDES = (2, 3, 5, 10)
Key = TypeVar("Key")


def fitting(sizes: Mapping[Key, int], room: float) -> list[Key]:
    """Return the keys, in their order, of those that still fit when their turn comes."""
    kept = []
    for key, size in sizes.items():
        if size <= room:
            kept.append(key)
            room -= size
    return kept


def left_out(what: str, names: list[str]) -> list[str]:
    listed = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
    return [f"Too large for a page, and left out: {what} {listed}."] if names else []


def times_within(samples: Samples, most: int) -> tuple[NDArray[Any], list[str]]:
    """Skip cycles, but no end of a phase or gate decision. If need be, drop the earliest trials."""
    times, changes = np.arange(samples.count), []
    if samples.count <= most:
        return times, []
    needed = samples.phase_ends.copy()
    for gates in gates_in(samples).values():
        needed |= (gates.go | gates.nogo).any(axis=1)
    for stride in STRIDES:
        times = np.flatnonzero(needed | (samples.cycle % stride == 0))
        if len(times) <= most:
            break
    if len(times) < samples.count:
        changes.append(f"one cycle in {stride}, with each end of a phase and gate decision")
    if len(times) > most:
        first = np.searchsorted(samples.trial_edges, times[-most])
        if first < samples.trial_count:
            times = times[times >= samples.trial_edges[first]]
            changes.append(
                f"the last {samples.trial_count - first:,} of {samples.trial_count:,} trials"
            )
        else:
            times = times[-most:]
            changes.append("the end of the last trial")
    kept = f"{len(times):,} of {samples.count:,} samples"
    return times, [f"Thinned to fit a page. It shows {kept}: {'; '.join(changes)}."]
