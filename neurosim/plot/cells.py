"""Draws a layer as a grid of cells in its true shape."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from numpy.typing import NDArray

from neurosim.describe.parts import four_axes
from neurosim.plot.style import INK, MUTED, RULE, Scale, plain

CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
NARROWEST = 0.06
"""Inches. A row of pools wraps before its cells get narrower."""
MOST_SHAPES = 4000
"""Beyond this many cells, a PDF or SVG gets an image in their place."""


@dataclass
class Grid:
    """The geometry of a layer, in inches, with y pointing down."""

    shape: tuple[int, ...]
    """Pool rows, pool columns, rows, columns."""
    cell: NDArray[np.float64]
    """A cell's width and height."""
    pools: int
    """Fewer than the shape has room for, if a long row of them was wrapped."""
    flipped: tuple[int, ...] = ()
    """The axes of the shape that count from the bottom."""

    @classmethod
    def within(
        cls,
        shape: Sequence[int],
        cell: float,
        width: float,
        height: float,
        from_bottom: bool = False,
    ) -> "Grid":
        """Shrink the cells to fit. Those of a long, flat layer stay tall enough to see."""
        shape = four_axes(shape)
        pools = shape[0] * shape[1]
        # A wrapped row of pools is still one row, and reads from the top as text does.
        flipped = () if not from_bottom else (2,) if shape[0] == 1 else (0, 2)
        if shape[0] == 1:
            lines = math.ceil(pools / max(1, width // (NARROWEST * (shape[3] + 0.4))))
            shape = (lines, math.ceil(pools / lines), *shape[2:])
        natural = cls(shape, np.ones(2), pools).size
        side = min(cell, *(np.array([width, height]) / natural))
        return cls(
            shape,
            np.array([side, max(side, min(cell, 0.12, min(height, 0.6) / natural[1]))]),
            pools,
            flipped,
        )

    @property
    def pool(self) -> NDArray[np.float64]:
        return self.cell * np.maximum(self.shape[:1:-1], 1)

    @property
    def pitch(self) -> NDArray[np.float64]:
        return self.pool + np.maximum(0.35 * self.cell[1], 0.04 * self.pool)

    @property
    def size(self) -> NDArray[np.float64]:
        return self.pitch * (np.array(self.shape[1::-1]) - 1) + self.pool

    def edges(self, axis: int) -> NDArray[np.float64]:
        """Return the cell borders along x (0) or y (1). Between two pools lies an empty cell."""
        pools, units = self.shape[1 - axis], max(self.shape[3 - axis], 1)
        starts = np.arange(pools)[:, None] * self.pitch[axis]
        return (starts + np.arange(units + 1) * self.cell[axis]).ravel()

    def mosaic(self, values: NDArray[Any]) -> NDArray[Any]:
        """Lay values out for those borders."""
        gaps = [(0, 0), (0, 0), (0, 1), (0, 1 if self.shape[3] else 2)]
        filled = np.r_[values.ravel(), np.full(math.prod(self.shape) - values.size, np.nan)]
        padded = np.pad(
            np.flip(filled.reshape(self.shape), self.flipped), gaps, constant_values=np.nan
        )
        rows = padded.transpose(0, 2, 1, 3).reshape(len(self.edges(1)), len(self.edges(0)))
        return np.ma.masked_invalid(rows[:-1, :-1])

    def draw(self, ax: Axes, corner: Any, values: NDArray[Any], scale: Scale) -> QuadMesh:
        mesh = ax.pcolormesh(
            corner[0] + self.edges(0),
            corner[1] + self.edges(1),
            self.mosaic(values),
            **scale.look,
            edgecolors="white" if self.cell.min() > 0.07 else "none",
            linewidth=0.4,
            rasterized=values.size > MOST_SHAPES,
        )
        starts = (
            np.array(list(np.ndindex(self.shape[:2])))[: self.pools, ::-1] * self.pitch + corner
        )
        frames = [Path(CORNERS * self.pool + start, closed=True) for start in starts]
        colour = MUTED if len(frames) > 1 else RULE
        ax.add_collection(PathCollection(frames, facecolors="none", edgecolors=colour, lw=0.7))
        return mesh

    def label(self, ax: Axes, corner: Any, labels: Sequence[str]) -> PathCollection:
        """Write in each cell. The letters are shapes, so they fit at any size of figure."""
        index = np.array(np.unravel_index(np.arange(len(labels)), self.shape)).T
        for axis in self.flipped:
            index[:, axis] = self.shape[axis] - 1 - index[:, axis]
        centres = corner + index[:, 1::-1] * self.pitch + (index[:, :1:-1] + 0.5) * self.cell
        shapes = []
        for centre, (outline, width) in zip(centres, map(_letters, labels), strict=True):
            size = min(0.11, 0.6 * self.cell[1], 0.86 * self.cell[0] / max(width, 0.1))
            shapes.append(Path(np.asarray(outline.vertices) * size + centre, outline.codes))
        letters = PathCollection(shapes, facecolors=INK, linewidths=0)
        ax.add_collection(letters)
        return letters


@functools.lru_cache(maxsize=1024)
def _letters(text: str) -> tuple[Path, float]:
    """Return the shape of a text of height 1, centred and with y pointing down, and its width."""
    if not text.strip():
        return Path(np.zeros((0, 2))), 0
    outline = TextPath((0, 0), plain(" ".join(text.split())), size=1)
    vertices = np.asarray(outline.vertices)
    width = float(vertices[:, 0].max())
    return Path((vertices - (width / 2, 0.36)) * (1, -1), outline.codes), width


def sheet(ax: Axes, width: float, height: float) -> None:
    """Make the axes a blank sheet of this size, with y pointing down."""
    ax.set(xlim=(-0.02, width + 0.02), ylim=(height + 0.02, -0.02), aspect="equal", anchor="NW")
    ax.set_axis_off()
