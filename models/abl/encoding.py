"""From a table's features to the values, between 0 and 1, that each network's maps receive."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

REACH = 100.0
"""An outlier further out than this, in spans of its map, acts like one at this distance."""


@dataclass
class Spacing:
    """A rising, piecewise linear function of each feature, with a row of knots for each."""

    knots: Floats
    positions: Floats

    def __call__(self, features: Floats) -> Floats:
        placed = np.empty(features.shape[::-1], np.float32)
        for out, column, knots, positions in zip(
            placed, features.T, self.knots, self.positions, strict=True
        ):
            out[:] = np.interp(column, knots, positions)
        return placed.T


@dataclass
class Axes:
    """What one network sees: some features as they are, then some mixtures of the others."""

    direct: NDArray[np.integer[Any]]
    mixture: Floats
    """A row for each feature, and a column for each mixed axis."""
    low: Floats
    span: Floats
    paired: int
    """How many of the first values go, two by two, to two-dimensional maps."""

    def project(self, placed: Floats) -> Floats:
        if not self.mixture.size:
            return placed[:, self.direct]
        if not len(self.direct):
            return placed @ self.mixture
        return np.hstack([placed[:, self.direct], placed @ self.mixture])

    def patterns(self, placed: Floats) -> dict[str, Floats]:
        values = self.project(placed)
        values -= self.low
        values /= self.span
        layers = {"Planes": values[:, : self.paired], "Maps": values[:, self.paired :]}
        return {name: columns for name, columns in layers.items() if columns.shape[1]}


@dataclass
class Encoding:
    """Takes off `origin` and divides by `unit`, wraps the circular features round, and spaces."""

    origin: Floats
    unit: Floats
    circular: NDArray[np.integer[Any]]
    spacing: Spacing | None = None

    def __call__(self, features: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled = features - self.origin
            scaled /= self.unit
        scaled[:, self.circular] %= 1
        if self.spacing:
            return self.spacing(scaled)
        return scaled.clip(-REACH, REACH, out=scaled).astype(np.float32)
