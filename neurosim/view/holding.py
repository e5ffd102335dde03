"""Works out what each stripe holds, and since when."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.plot.gates import SAME, Gates
from neurosim.plot.samples import Samples

Span = tuple[int, int, str]
"""From a Go to the next one, or to when the stripe empties, with the label of the Go's trial."""


def holdings(samples: Samples, signal: str, gates: Gates) -> list[list[Span]]:
    """Return the spans of each gate's stripe, or none if the recording does not show the stripe."""
    count = len(gates.names)
    strength = _strength(samples, signal, count)
    if strength is None:
        return [[] for _ in range(count)]
    return [
        _spans(samples, gates.go[:, stripe], gates.nogo[:, stripe], strength[:, stripe] > SAME)
        for stripe in range(count)
    ]


def _strength(samples: Samples, signal: str, count: int) -> NDArray[Any] | None:
    """Return the total activity of each gate's pool, in the layers that read the gates."""
    readers = {link["target"] for link in samples.outline["links"] if link["source"] == signal}
    recorded = samples.by_variable.get("act", {})
    totals = [
        np.nansum(values, axis=(-2, -1)).reshape(samples.count, math.prod(values.shape[1:-2]))
        for layer in samples.outline["layers"]
        if layer["name"] in readers and (values := recorded.get(layer["name"])) is not None
    ]
    if sum(each.shape[1] for each in totals) == count:
        return np.hstack(totals)
    return next((each for each in totals[::-1] if each.shape[1] == count), None)


def _spans(samples: Samples, go: Any, nogo: Any, active: Any) -> list[Span]:
    """Activity dips as a trial starts, so a stripe is judged just before the trial's decision."""
    spans: list[Span] = []
    start, label, held_to = 0, "earlier", 0
    edges = samples.trial_edges.tolist()
    for trial, (first, end) in enumerate(itertools.pairwise(edges)):
        decided = first + np.flatnonzero(go[first:end] | nogo[first:end])
        opened = decided[go[decided]].tolist()
        judged = max(first, decided[0] - 1) if len(decided) else end - 1
        if held_to >= first and active[judged]:
            held_to = opened[0] if opened else end
            spans = spans[:-1] if spans and spans[-1][0] == start else spans
            spans.append((start, held_to, label))
        if opened:
            start, held_to = opened[-1], end
            label = samples.trial_labels[trial] or f"trial {trial + 1}"
    return spans
