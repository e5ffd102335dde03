"""The bands of a raster: images of layers, rows of gate decisions, and lines of signals."""

import itertools
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.transforms import offset_copy
from numpy.typing import NDArray

from neurosim.plot import style
from neurosim.plot.gates import Gates, held_spans, pool_word
from neurosim.plot.samples import Samples
from neurosim.plot.style import GO, INK, MUTED, NEGATIVE, POSITIVE, RULE, plain

ROW, GAP, WIDTH, LETTER = 0.125, 0.11, 11.0, 0.075
"""Inches."""
MOST_NAMED_ROWS, MOST_NAMED_TRIALS = 24, 60
MOST_COLUMNS, ROWS_PER_INCH = 2500, 100


class Bands:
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
            rows = _averaged(values.reshape(-1, units), MOST_COLUMNS).T
            self.ax.imshow(
                _averaged(rows, int(ROWS_PER_INCH * height)) / scale.factors[name],
                extent=(0, self.samples.count, self.top + height, self.top),
                **scale.look,
                aspect="auto",
                interpolation="nearest",
            )
        if labels and units <= MOST_NAMED_ROWS:
            self._name_rows(labels, height)
        elif 1 < pools <= height / (0.85 * ROW):
            word = pool_word(self.samples.outline)
            self._name_rows([f"{word} {n + 1}" for n in range(pools)], height)
        elif height > 3 * ROW and units > 1:
            self.row_names |= {self.top + 0.05: "unit 0", self.top + height - 0.05: f"{units - 1}"}
            if units > ROWS_PER_INCH * height:
                self.row_names[self.top + height / 2] = "averaged"
        if 1 < pools < min(units, height / 0.04):
            borders = self.top + height * np.arange(1, pools) / pools
            self.ax.hlines(borders, 0, self.samples.count, MUTED, lw=0.6)

    def holds(self, values: NDArray[Any], height: float) -> None:
        """Frame each stretch of trials through which a stripe keeps its pattern."""
        each = height / math.prod(values.shape[1:-2])
        if self.samples.trial_count <= MOST_NAMED_TRIALS and each > ROW and values.size:
            for pool, start, end in held_spans(self.samples, values):
                frame = Rectangle((start, self.top + pool * each), end - start, each, zorder=3)
                frame.set(facecolor=(GO, 0.09), edgecolor=GO, linewidth=1.6, clip_on=False)
                self.legend["holds its pattern"] = self.ax.add_patch(frame)

    def decisions(self, gates: Gates, height: float) -> None:
        rows = self._name_rows(gates.names, height)
        size = float(np.clip(300 / max(1, (gates.go | gates.nogo).any(axis=1).sum()), 2, 8))
        looks: dict[str, Any] = {
            "Go": {"marker": "^", "color": GO, "ms": size, "mew": 0},
            "NoGo": {"marker": "x", "color": NEGATIVE, "ms": 0.5 * size},
        }
        for (name, look), mask in zip(looks.items(), (gates.go, gates.nogo), strict=True):
            times, stripes = np.nonzero(mask)
            (self.legend[name],) = self.ax.plot(
                times + 0.5, rows[stripes], ls="", label=name, **look
            )
        if self.samples.trial_count <= MOST_NAMED_TRIALS:
            for y, go, nogo in zip(rows, gates.go.T, gates.nogo.T, strict=True):
                self._waits(y, np.flatnonzero(go), np.flatnonzero(nogo))

    def _waits(self, y: float, go: NDArray[Any], nogo: NDArray[Any]) -> None:
        """Mark where a stripe stayed shut through later trials, and name the trial it let in."""
        edges, bars = self.samples.trial_edges, []
        for start, end in itertools.pairwise([*go, self.samples.count]):
            trial = int(np.searchsorted(edges, start, "right")) - 1
            shut = nogo[(nogo >= edges[trial + 1]) & (nogo < end)]
            if len(shut):
                bars.append((start + 0.5, end - start - 0.5))
                label, first = self.samples.trial_labels[trial], nogo[nogo > start][0]
                if self._inches(first - start) > 0.8 * LETTER * len(label) + 0.12:
                    look: Any = {"size": 7.5, "color": "#00543d", "va": "center_baseline"}
                    self.ax.annotate(
                        plain(label), (start + 0.5, y), (6, 0), textcoords="offset points", **look
                    )
        if bars:
            look = {"color": "#cdeee2", "lw": 0, "zorder": 1.6}
            self.legend["shut since that Go"] = self.ax.broken_barh(
                bars, (y - 0.6 * ROW, 1.2 * ROW), **look
            )

    def lines(self, values: NDArray[Any], height: float) -> None:
        low, high = style.finite_range(values)
        per_unit = height / (high - low or 1)
        zero, curves = self.top + height + low * per_unit, _averaged(values, MOST_COLUMNS)
        x = np.linspace(0, self.samples.count, len(curves) + 1).repeat(2)[1:-1]
        for curve, colour in zip(curves.T, style.SERIES, strict=False):
            y = zero - per_unit * curve.repeat(2)
            self.ax.plot(x, y, color=colour, lw=0.9)
            if values.shape[1] == 1:
                self.ax.fill_between(x, zero, np.minimum(y, zero), color=POSITIVE, alpha=0.3, lw=0)
                self.ax.fill_between(x, zero, np.maximum(y, zero), color=NEGATIVE, lw=0)
        for value, y in {high: self.top + 0.03, low: self.top + height - 0.03}.items():
            self.row_names[y] = f"{value:.2g}" if abs(value) < 10 else f"{value:,.0f}"

    def close(self, title: str, height: float) -> None:
        self.titles[self.top + height / 2] = title
        self.top += height + GAP

    def finish(self, first_trial: int) -> None:
        ax = self.ax
        ax.set(xlim=(0, self.samples.count), ylim=(self.top - GAP / 2, -GAP / 2))
        ax.set_yticks(list(self.row_names), map(plain, self.row_names.values()), size=7.5, c=MUTED)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        indent = 10 + 4.3 * max(map(len, self.row_names.values()), default=0)
        beside = offset_copy(ax.get_yaxis_transform(), ax.figure, -indent, units="points")  # type: ignore[arg-type]
        for y, title in self.titles.items():
            ax.text(
                0,
                y,
                plain(title),
                transform=beside,
                size=9,
                weight="bold",
                c=INK,
                ha="right",
                va="center",
            )
        ax.set_xlabel(
            f"time ({self.samples.data.attrs.get('every', 'sample')}s)", size=9, loc="left"
        )
        ax.locator_params(axis="x", integer=True)
        if self.samples.trial_count <= MOST_NAMED_TRIALS:
            self._name_trials(first_trial)
        if self.legend:
            below = offset_copy(ax.transAxes, ax.figure, y=-16, units="points")  # type: ignore[arg-type]
            place = {"loc": "upper right", "bbox_to_anchor": (1, 0), "bbox_transform": below}
            style.legend(ax, self.legend, ncols=4, borderaxespad=0, handlelength=1.2, **place)

    def _name_trials(self, first: int) -> None:
        edges = self.samples.trial_edges
        self.ax.vlines(edges[1:-1], -GAP / 2, self.top, RULE, lw=0.6, zorder=1.5)
        names = [
            text or f"trial {first + n + 1}" for n, text in enumerate(self.samples.trial_labels)
        ]
        letters = self._inches(np.diff(edges)) / LETTER - 0.7
        wrapped = [
            textwrap.wrap(name, max(1, int(room)), break_long_words=False, break_on_hyphens=False)
            for name, room in zip(names, letters, strict=True)
        ]
        longest = np.array([max(map(len, lines), default=0) for lines in wrapped])
        crowding = (longest / np.maximum(letters, 0.1)).max()
        names = names if crowding > 1.3 else ["\n".join(lines) for lines in wrapped]
        look: Any = (
            {"rotation": 90, "size": 8} if crowding > 1.3 else {"size": 9 / max(crowding, 1)}
        )
        for x, name in zip((edges[1:] + edges[:-1]) / 2, names, strict=True):
            self.ax.text(x, -GAP / 2, plain(name), c=INK, ha="center", va="bottom", **look)

    def _name_rows(self, names: Sequence[str], height: float) -> NDArray[np.float64]:
        rows = self.top + height * (np.arange(len(names)) + 0.5) / len(names)
        self.row_names |= dict(zip(rows.tolist(), names, strict=True))
        return rows

    def _inches(self, samples: Any) -> Any:
        """About how wide so many samples will be."""
        return samples / self.samples.count * self.ax.bbox.width / self.ax.figure.dpi


def _averaged(rows: NDArray[Any], most: int) -> NDArray[Any]:
    """Average neighbouring rows where there are more than a figure has pixels for."""
    if len(rows) <= most:
        return rows
    edges = np.linspace(0, len(rows), most + 1).astype(int)
    return np.add.reduceat(rows, edges[:-1], dtype=np.float32) / np.diff(edges)[:, None]
