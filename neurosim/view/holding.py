"""Works out what each stripe holds, and since when."""

import itertools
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
    links, recorded = samples.outline["links"], samples.by_variable.get("act", {})
    readers = {link["target"] for link in links if link["source"] == signal}
    senders = {link["source"] for link in links if link["target"] == signal}
    layers = samples.outline["layers"]
    totals = [
        np.nansum(recorded[layer["name"]], axis=(-2, -1))
        for layer in layers
        if layer["name"] in readers and layer["name"] in recorded
    ]
    while totals and sum(each[0].size for each in totals) != count:
        del totals[0]  # the Matrix may read the gates too, and comes before the stripes
    if not totals:
        return None
    # Layers lie side by side under the grid of gates, as maintenance and output do in Emergent.
    rows = next((each["shape"][0] for each in layers if each["name"] in senders), 1)
    rows = rows if all(each.shape[1:2] == (rows,) for each in totals) else 1
    grids = [each.reshape(samples.count, rows, -1) for each in totals]
    return np.concatenate(grids, axis=2).reshape(samples.count, count)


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
    # No later trial shows whether the last Go lasts, so go by what the stripe has done before.
    if spans and start > spans[-1][0] and start >= edges[-2] and active[-1]:
        spans.append((start, samples.count, label))
    return spans
