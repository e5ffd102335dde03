"""Activity against time, with trials, gate decisions and signals on the same axis."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy
from numpy.typing import NDArray

from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError
from neurosim.plot import style
from neurosim.plot.samples import Gates, Recorded, Samples, pick, unit_labels
from neurosim.plot.style import GO, INK, MUTED, NEGATIVE, POSITIVE, RULE, plain

ROW, TRACK, GAP, WIDTH = 0.135, 0.36, 0.11, 11.0
"""Inches."""
MOST_NAMED_ROWS, MOST_NAMED_TRIALS, MOST_LINES, MOST_PIXELS = 24, 60, 6, 3000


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
    gates = samples.gates()
    if signals is None:
        timers = [each.timer for each in gates.values()]
        signals = [name for name in samples.tracks if name not in timers]
    tracks = pick(samples.tracks, signals, "This recording has no signal")
    gates = {name: each for name, each in gates.items() if name in tracks}
    wide = {n: v[:, None] for n, v in tracks.items() if v.shape[1] > MOST_LINES and n not in gates}
    images, order = shown | wide, [*shown, *(name for name in tracks if name not in gates)]
    for name in gates:  # above the first layer that comes after them in the flow
        later = samples.order[samples.order.index(name) :]
        order.insert(next((i for i, n in enumerate(shown) if n in later), len(shown)), name)
    if not order:
        raise ValidationError("There is nothing to draw: name some layers or signals.")
    labels = {name: unit_labels(samples.outline, name, v[0].size) for name, v in shown.items()}
    heights = dict.fromkeys(order, TRACK)
    heights |= {name: 1.2 * ROW * len(each.names) for name, each in gates.items()}
    heights |= {n: _height(v[0], labels.get(n), len(images)) for n, v in images.items()}
    bands = _Bands(style.axes(ax, WIDTH, sum(heights.values()) + GAP * len(order) + 1.1), samples)
    scale = style.scale_of(images)
    for name in order:
        if name in gates:
            bands.decisions(gates[name], heights[name])
        elif name in images:
            bands.image(images[name], heights[name], labels.get(name), scale, name)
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
    return max(min(0.5 * math.sqrt(sample.size / bands), ROW * sample.size, 3.5), 0.2)


class _Bands:
    """Stacks bands down one pair of axes, in which x counts samples and y is in inches."""

    def __init__(self, ax: Axes, samples: Samples) -> None:
        self.ax, self.samples, self.top = ax, samples, 0.0
        self.row_names: dict[float, str] = {}
        self.titles: dict[float, str] = {}
        self.legend: dict[str, Any] = {}

    def image(
        self, values: Any, height: float, labels: list[str] | None, scale: style.Scale, name: str
    ) -> None:
        units, pools = values[0].size, math.prod(values.shape[1:-2])
        if units:
            self.ax.imshow(
                _averaged(_averaged(values.reshape(-1, units)).T) / scale.factors[name],
                extent=(0, self.samples.count, self.top + height, self.top),
                cmap=scale.colours.cmap,
                norm=scale.colours.norm,
                aspect="auto",
                interpolation="nearest" if max(units / height, len(values) / 10) < 100 else None,
            )
        if labels and units <= MOST_NAMED_ROWS:
            self._name_rows(labels, height)
        elif 1 < pools <= height / (0.8 * ROW):
            self._name_rows([f"stripe {n + 1}" for n in range(pools)], height)
        elif height > 3 * ROW and units > 1:
            self.row_names |= {self.top + 0.05: "unit 0", self.top + height - 0.05: f"{units - 1}"}
        if 1 < pools < min(units, height / 0.04):
            borders = self.top + height * np.arange(1, pools) / pools
            self.ax.hlines(borders, 0, self.samples.count, MUTED, lw=0.6)

    def decisions(self, gates: Gates, height: float) -> None:
        rows = self._name_rows(gates.names, height)
        self.ax.hlines(rows, 0, self.samples.count, style.BLANK, lw=1, zorder=0)
        size = float(np.clip(260 / max(1, (gates.go | gates.nogo).any(axis=1).sum()), 2, 7))
        for name, mask, look in [
            ("Go", gates.go, {"marker": "^", "color": GO, "ms": size, "mew": 0}),
            ("NoGo", gates.nogo, {"marker": "x", "color": NEGATIVE, "ms": 0.55 * size}),
        ]:
            times, stripes = np.nonzero(mask)
            (self.legend[name],) = self.ax.plot(
                times + 0.5, rows[stripes], ls="", label=name, **look
            )

    def lines(self, values: NDArray[Any], height: float) -> None:
        low, high = style.finite_range(values)
        per_unit = height / (high - low or 1)
        zero, curves = self.top + height + low * per_unit, _averaged(values)
        x = np.linspace(0, self.samples.count, len(curves) + 1).repeat(2)[1:-1]
        self.ax.hlines(zero, 0, self.samples.count, RULE, lw=0.6)
        for curve, colour in zip(curves.T, style.SERIES, strict=False):
            y = zero - per_unit * curve.repeat(2)
            if values.shape[1] > 1:
                self.ax.plot(x, y, color=colour, lw=1)
            else:
                self.ax.fill_between(x, zero, np.minimum(y, zero), color=POSITIVE, lw=0)
                self.ax.fill_between(x, zero, np.maximum(y, zero), color=NEGATIVE, lw=0)
        self.row_names[self.top + height - 0.03] = f"{low:.2g}"
        if high > low:
            self.row_names[self.top + 0.03] = f"{high:.2g}" if high < 100 else f"{high:.0f}"

    def close(self, title: str, height: float) -> None:
        self.titles[self.top + height / 2] = title
        self.top += height + GAP

    def _name_rows(self, names: Sequence[str], height: float) -> NDArray[np.float64]:
        rows = self.top + height * (np.arange(len(names)) + 0.5) / len(names)
        self.row_names |= dict(zip(rows.tolist(), names, strict=True))
        return rows

    def finish(self, first_trial: int) -> None:
        ax, samples, edges = self.ax, self.samples, self.samples.trial_edges
        ax.set(xlim=(0, samples.count), ylim=(self.top - GAP / 2, -GAP / 2))
        ax.set_yticks(list(self.row_names), map(plain, self.row_names.values()), size=7.5, c=MUTED)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        indent = 10 + 4.6 * max(map(len, self.row_names.values()), default=0)
        beside = offset_copy(ax.get_yaxis_transform(), ax.figure, -indent, units="points")
        for y, title in self.titles.items():
            look = {"size": 9, "weight": "bold", "color": INK, "ha": "right", "va": "center"}
            ax.text(0, y, plain(title), transform=beside, **look)
        every = samples.data.attrs.get("every", "sample")
        ax.set_xlabel(
            f"{every}s from the start of the {'first trial shown' if first_trial else 'recording'}",
            size=9,
        )
        ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        if samples.trial_count <= MOST_NAMED_TRIALS:
            ax.vlines(edges[1:-1], -GAP / 2, self.top, RULE, lw=0.6)
            names = [
                text or f"trial {first_trial + n + 1}"
                for n, text in enumerate(samples.trial_labels)
            ]
            crowded = 0.08 * max(map(len, names)) * len(names) > WIDTH - 2.5
            look = {
                "rotation": 90 * crowded,
                "size": 9 - 1.5 * crowded,
                "ha": "center",
                "va": "bottom",
            }
            for x, name in zip((edges[1:] + edges[:-1]) / 2, names, strict=True):
                ax.text(x, -GAP / 2, plain(name), color=INK, **look)
        if self.legend:
            place = {"loc": "upper right", "bbox_to_anchor": (0, 0), "ncols": 2, "frameon": False}
            ax.legend(
                handles=self.legend.values(),
                fontsize=9,
                handletextpad=0,
                columnspacing=0.6,
                **place,
            )


def _averaged(rows: NDArray[Any]) -> NDArray[Any]:
    """Average neighbouring rows where there are more than a figure has pixels for."""
    if len(rows) <= MOST_PIXELS:
        return rows
    edges = np.linspace(0, len(rows), MOST_PIXELS + 1).astype(int)
    return np.add.reduceat(rows, edges[:-1], dtype=np.float32) / np.diff(edges)[:, None]
