"""Activity against time, with trials, gate decisions and signals on the same axis."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from numpy.typing import NDArray

from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError
from neurosim.plot import style
from neurosim.plot.bands import GAP, MOST_NAMED_ROWS, ROW, WIDTH, Bands
from neurosim.plot.gates import gates_in
from neurosim.plot.samples import Recorded, Samples, pick, unit_labels

TRACK = 0.3
"""Inches."""
MOST_LINES = 6


def raster(
    data: Recorded,
    *,
    variable: str | None = None,
    layers: Sequence[str] | None = None,
    signals: Sequence[str] | None = None,
    trials: slice | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a row per unit against time, with each stripe's Go and NoGo, and the other signals.

    Args:
        data: A recording of cycles, phases or trials.
        variable: By default "act", or else the first one recorded.
        layers: From top to bottom. By default all, in the order in which activity flows.
        signals: Signals, or other variables that are not per unit. By default, all.
        trials: Positions among the recorded trials, such as `slice(0, 8)`. By default, all.
        ax: Where to draw. By default, a new figure.
    """
    samples, first = _chosen(Samples(data), trials)
    variable = samples.variable(variable) if samples.by_variable or variable or layers else ""
    shown = samples.layers(variable, layers) if variable else {}
    gates = gates_in(samples)
    if signals is None:
        pulses = [each.pulse for each in gates.values()]
        signals = [name for name in samples.tracks if name not in pulses]
    tracks = pick(samples.tracks, signals, "This recording has no signal")
    gates = {name: each for name, each in gates.items() if name in tracks}
    wide = {n: v[:, None] for n, v in tracks.items() if v.shape[1] > MOST_LINES and n not in gates}
    others = [name for name in tracks if name not in gates]
    images, order = shown | wide, [*shown, *others]
    links = {(link["source"], link["target"]) for link in samples.outline["links"]}
    for name in gates:  # just above the first layer that they act on, or else below all layers
        below = [layer for layer in shown if (name, layer) in links] + others
        order.insert(order.index(below[0]) if below else len(order), name)
    if not order:
        raise ValidationError("There is nothing to draw: name some layers or signals.")
    labels = {name: unit_labels(samples.outline, name, v[0].size) for name, v in shown.items()}
    heights = dict.fromkeys(order, TRACK)
    heights |= {name: 1.4 * ROW * len(each.names) for name, each in gates.items()}
    heights |= {n: _height(v[0], labels.get(n), len(images)) for n, v in images.items()}
    bands = Bands(style.axes(ax, WIDTH, sum(heights.values()) + GAP * len(order) + 1.1), samples)
    scale = style.scale_of(images)
    for name in order:
        if name in gates:
            bands.decisions(gates[name], heights[name])
        elif name in images:
            bands.image(images[name], heights[name], labels.get(name), scale, name)
            if any((signal, name) in links for signal in gates):
                bands.holds(images[name], heights[name])
        else:
            bands.lines(tracks[name], heights[name])
        bands.close(name + (scale.note(name) if name in images else ""), heights[name])
    bands.finish(first)
    if images:
        style.colour_bar(bands.ax, scale, "value" if wide else variable, pad=0.015)
    return bands.ax


def _chosen(samples: Samples, trials: slice | None) -> tuple[Samples, int]:
    if checked(trials, slice | None, "trials") is None:
        return samples, 0
    kept = range(samples.trial_count)[trials]  # type: ignore[index]
    if not kept or kept.step != 1:
        raise ValidationError(
            f"{trials} is not a run of the {samples.trial_count} trials that were recorded."
        )
    times = slice(samples.trial_edges[kept.start], samples.trial_edges[kept.stop])
    return Samples(samples.data.isel(time=times)), kept.start


def _height(sample: NDArray[Any], labels: list[str] | None, bands: int) -> float:
    if labels and len(labels) <= MOST_NAMED_ROWS:
        return max(ROW * len(labels), 0.2)
    return max(min(0.5 * math.sqrt(sample.size / bands), ROW * sample.size, 1.6 + 2 / bands), 0.2)
