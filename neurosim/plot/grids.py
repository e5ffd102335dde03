"""Every layer in its true shape: at the ends of phases, or moving through a trial."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes

from neurosim.describe.parameters import checked
from neurosim.plot import style
from neurosim.plot.cells import Grid, sheet
from neurosim.plot.samples import Recorded, Samples, pick, starts_at_bottom, unit_labels
from neurosim.plot.style import INK, MUTED, plain

WIDTH, GAP, BETWEEN_PHASES, TITLE, CAPTION, LETTER = 10.0, 0.5, 0.22, 0.22, 0.2, 0.078
"""Inches."""
SMALLEST_LABELLED_CELL, FEW_UNITS = 0.1, 150


def activations(
    data: Recorded,
    trial: int = -1,
    *,
    variable: str | None = None,
    layers: Sequence[str] | None = None,
    phases: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each layer as it stood at the end of some phases of one trial, side by side.

    Args:
        data: A recording.
        trial: A position among the recorded trials. By default, the last.
        variable: By default "act", or else the first one recorded.
        layers: By default, all that were recorded.
        phases: By default minus and plus, or else the trial's last two.
        ax: Where to draw. By default, a new figure.
    """
    samples = Samples(data)
    span = samples.trial(trial)
    ends = {str(samples.phase[time]): time for time in range(span.start, span.stop)}
    usual = ["minus", "plus"] if ends.keys() >= {"minus", "plus"} else list(ends)[-2:]
    ends = pick(ends, phases or usual, "The samples of this trial have no phase")
    ax, _ = _draw(samples, list(ends.values()), list(ends), variable, layers, ax)
    style.title(ax, samples.trial_title(trial))
    return ax


def settling(
    data: Recorded,
    trial: int = -1,
    *,
    variable: str | None = None,
    layers: Sequence[str] | None = None,
    step: int = 2,
    ax: Axes | None = None,
) -> FuncAnimation:
    """Animate a trial, with a frame for every `step` samples. The rest is as in `activations`.

    Use the result's `save("trial.gif")`, or end a notebook's cell with it.
    """
    samples = Samples(data)
    span = samples.trial(trial)
    times = list(range(span.start, span.stop))[:: -checked(step, int, "step", low=1)][::-1]
    ax, show = _draw(samples, times, [""], variable, layers, ax)

    def frame(index: int) -> Any:
        show([index])
        moment = f"{samples.phase[times[index]]}, cycle {samples.cycle[times[index]]}"
        return [style.title(ax, f"{samples.trial_title(trial)}   {moment}")]

    frame(0)
    return _Movie(ax.figure, frame, len(times), interval=80)  # type: ignore[arg-type]


class _Movie(FuncAnimation):
    def _repr_html_(self) -> str:
        pyplot.close(self._fig)  # type: ignore[attr-defined]  # Or a still shows below the player.
        return self.to_jshtml()


def _draw(
    samples: Samples,
    times: list[int],
    captions: list[str],
    variable: str | None,
    names: Sequence[str] | None,
    ax: Axes | None,
) -> tuple[Axes, Callable[[Sequence[int]], None]]:
    """Draw each layer once per caption. Return a function that puts some of `times` on show."""
    variable = samples.variable(variable)
    layers = {name: rows[times] for name, rows in samples.layers(variable, names).items()}
    scale, panels = style.scale_of(layers), len(captions)
    labels = {name: unit_labels(samples.outline, name, v[0].size) for name, v in layers.items()}
    cell = 0.25 if sum(values[0].size for values in layers.values()) < FEW_UNITS else 0.15
    grids = {
        name: _grid(
            values.shape[1:], cell, labels[name], panels, starts_at_bottom(samples.outline, name)
        )
        for name, values in layers.items()
    }
    least = 0.8 * LETTER * max(map(len, captions))
    pitches = {name: max(grids[name].size[0], least) + BETWEEN_PHASES for name in layers}
    titles = {name: name + scale.note(name) for name in layers}
    corners, size = _shelved(
        [
            (max(panels * pitches[n] - BETWEEN_PHASES, LETTER * len(titles[n])), grids[n].size[1])
            for n in layers
        ]
    )
    ax = style.axes(ax, max(size[0], 3) + 1.2, max(size[1], 1.4) + 0.5)
    drawn = []
    for (name, grid), (x, y) in zip(grids.items(), corners, strict=True):
        ax.text(x, y - 0.05, plain(titles[name]), size=9, weight="bold", color=INK, va="bottom")
        for panel, caption in enumerate(captions):
            corner = np.array([x + panel * pitches[name], y])
            mesh = grid.draw(ax, corner, layers[name][panel], scale)
            legible = grid.cell[0] >= SMALLEST_LABELLED_CELL and labels[name]
            drawn.append((name, panel, mesh, legible and grid.label(ax, corner, labels[name])))
            ax.text(corner[0], y + grid.size[1] + 0.04, plain(caption), size=8, c=MUTED, va="top")
    sheet(ax, max(size[0], 3), max(size[1], 1.4))
    style.colour_bar(ax, scale, variable)

    def show(indices: Sequence[int]) -> None:
        for name, panel, mesh, letters in drawn:
            values = layers[name][indices[panel]] / scale.factors[name]
            mesh.set_array(grids[name].mosaic(values))
            if letters:
                dark = np.abs(values.ravel()) > 0.55 * scale.colours.get_clim()[1]
                letters.set_facecolor(np.where(dark, "white", INK).tolist())

    show(range(panels))
    return ax, show


def _grid(
    shape: tuple[int, ...], cell: float, labels: list[str], panels: int, from_bottom: bool
) -> Grid:
    longest = max(map(len, labels), default=0)
    grid = Grid.within(
        shape, 0.25 if labels else cell, WIDTH / panels - BETWEEN_PHASES, 2.6, from_bottom
    )
    room = (WIDTH / panels - BETWEEN_PHASES) / grid.size[0]
    grid.cell[0] *= min(max(1, 0.26 * min(longest, 10)), room)
    return grid


def _shelved(sizes: list[tuple[float, float]]) -> tuple[list[tuple[float, float]], list[float]]:
    """Place blocks from left to right, in rows. Return their corners and the size of it all."""
    corners, x, y, extent = [], 0.0, TITLE, [0.0, 0.0]
    for width, height in sizes:
        if x and x + width > WIDTH:
            x, y = 0, extent[1] + 0.1 + TITLE
        corners.append((x, y))
        extent = [max(extent[0], x + width), max(extent[1], y + height + CAPTION)]
        x += width + GAP
    return corners, extent
