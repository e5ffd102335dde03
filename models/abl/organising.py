"""Fits the maps to the training data: their axes, the spacing of their nodes, and their widths."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim.models.abl.encoding import Axes, Encoding, Floats, Spacing
from neurosim.models.abl.recipes import Recipe

Labels = NDArray[np.integer[Any]]

KNOTS = 17
NEIGHBOURS, MOST_ANCHORS, MOST_CANDIDATES = 5, 400, 4000
WIDTH_PER_NEIGHBOUR_DISTANCE = 0.7
NODES_PER_WIDTH, NODES_IN_ALL = 0.5, 200
MOST_AXES, MOST_ROWS = 24, 4000
STRESS = 0.5
"""Weighted axes count a feature by this power of how well it separates the classes."""
FLAT = 1e3
"""The width of the map of a constant feature, which then favours no category."""


class Maps(NamedTuple):
    """The maps of one network."""

    axes: Axes
    widths: Floats
    circular: NDArray[np.bool_]
    nodes: int


def organise(
    features: Floats,
    labels: Labels,
    recipe: Recipe,
    periods: Mapping[int, float],
    pairs: Sequence[int],
    rng: np.random.Generator,
) -> tuple[Encoding, list[Maps]]:
    """Return the encoding that the networks share, and each one's maps.

    Args:
        periods: For each circular feature, its period.
        pairs: The features that go, two by two, to two-dimensional maps.
    """
    everything = np.arange(features.shape[1])
    circular = np.array(sorted(periods), np.intp)
    varies = features.max(axis=0) > features.min(axis=0)
    apart = np.array([*pairs, *(i for i in circular if i not in pairs)], np.intp)
    free = np.setdiff1d(everything[varies], apart)
    if recipe.width == "auto":
        origin, unit = np.zeros(len(everything)), np.ones(len(everything))
        encoding = Encoding(origin, unit, circular, _spacing(features, circular))
    else:
        encoding = _scaling(features, circular, free if recipe.axes == "rotated" else free[:0])
    encoding.origin[circular], encoding.unit[circular] = 0, [periods[i] for i in circular]
    placed = encoding(features)
    needs_gaps = "auto" in (recipe.width, recipe.nodes) or recipe.axes == "adapted"
    gaps = _neighbour_gaps(placed, labels, circular, rng) if needs_gaps else placed[:0]

    @functools.cache
    def basis(kind: str) -> Floats:
        if kind == "rotated":
            return np.eye(len(free))
        rows = rng.permutation(len(placed))[:MOST_ROWS]
        if kind == "weighted":
            return _weighted_basis(placed[rows][:, free], labels[rows], STRESS)
        return _evened(_weighted_basis(placed[rows][:, free], labels[rows], 0.25), gaps[:, free])

    maps = []
    for number in range(recipe.n_networks):
        member, kind = recipe.member(number), str(recipe.axes)
        if kind == "adapted":
            kind = member.axes if number else "features"
        mix = kind != "features" and len(free) > 1
        count = basis(kind).shape[1] if mix else 0
        mixture = np.zeros((len(everything), count), np.float32)
        if mix:
            mixture[free] = basis(kind) @ np.linalg.qr(rng.standard_normal((count, count))).Q
        direct = np.array([*pairs, *np.setdiff1d(apart if mix else everything, pairs)], np.intp)
        unset = np.zeros(0)
        axes = Axes(direct, mixture, unset, unset, len(pairs))
        maps.append(_fit_maps(axes, placed, gaps * member.widening, circular, recipe))
    return encoding, maps


def _scaling(features: Floats, circular: Labels, in_one_unit: Labels) -> Encoding:
    origin, unit = features.min(axis=0), np.ptp(features, axis=0)
    unit[in_one_unit] = unit[in_one_unit].max(initial=0)
    unit[unit == 0] = 1
    return Encoding(origin, unit, circular)


def _spacing(features: Floats, circular: Labels) -> Spacing:
    """Make the density of nodes the square root of that of the data, much as a Kohonen map does."""
    knots = np.quantile(features, np.linspace(0, 1, KNOTS), axis=0).T.copy()
    steps = np.sqrt(np.diff(knots))
    for own in steps:
        if own.any():  # a far outlier must not claim the whole map
            own[:] = np.minimum(own / np.median(own[own > 0]), 5)
    spacing = Spacing(knots, np.pad(steps.cumsum(axis=1), [(0, 0), (1, 0)]))
    placed = spacing(features)
    # Between the standard deviation, which inflates a rarely used feature, and the range.
    scale = np.sqrt(placed.std(axis=0) * np.ptp(placed, axis=0))
    spacing.positions /= np.where(scale > 0, scale, 1)[:, None]
    spacing.knots[circular] = spacing.positions[circular] = np.linspace(0, 1, KNOTS)
    return spacing


def _neighbour_gaps(
    placed: Floats, labels: Labels, circular: Labels, rng: np.random.Generator
) -> Floats:
    """Return differences between samples and their nearest neighbours of the same class."""
    order = rng.permutation(len(placed))
    angles = 2 * np.pi * placed[:, circular]
    space = np.hstack([np.delete(placed, circular, axis=1), np.cos(angles), np.sin(angles)])
    gaps = []
    for label, anchors in zip(
        *np.unique(labels[order[:MOST_ANCHORS]], return_counts=True), strict=True
    ):
        members = order[labels[order] == label][:MOST_CANDIDATES]
        count = min(NEIGHBOURS, len(members) - 1)
        if count:
            points = space[members]
            distances = (points**2).sum(axis=1) - 2 * points[:anchors] @ points.T
            np.fill_diagonal(distances, np.inf)
            nearest = members[np.argpartition(distances, count - 1)[:, :count]]
            gaps += [placed[members[:anchors]] - placed[column] for column in nearest.T]
    found = np.concatenate(gaps) if gaps else (placed - placed.mean(axis=0)) / 2
    found[:, circular] -= found[:, circular].round()
    return found


def _weighted_basis(placed: Floats, labels: Labels, power: float) -> Floats:
    """Return a few directions, along which the features that separate the classes count most."""
    from sklearn.utils.extmath import randomized_svd

    centred = placed - placed.mean(axis=0)
    between = sum(
        centred[labels == label].sum(axis=0) ** 2 / np.count_nonzero(labels == label)
        for label in np.unique(labels)
    )
    explained = between / ((centred**2).sum(axis=0) + 1e-12)
    relevance = (explained / (explained.max() + 1e-12) + 0.02) ** power
    if placed.shape[1] <= MOST_AXES:
        return np.diag(relevance)
    return relevance[:, None] * randomized_svd(centred * relevance, MOST_AXES, random_state=0)[2].T


def _evened(basis: Floats, gaps: Floats) -> Floats:
    """Return the directions scaled so that neighbours differ about equally along each."""
    local = gaps @ basis
    variances, principal = np.linalg.eigh(local.T @ local / len(local))
    return basis @ principal / np.sqrt(variances.clip(0) + 0.2 * variances.mean() + 1e-12)


def _fit_maps(axes: Axes, placed: Floats, gaps: Floats, circular: Labels, recipe: Recipe) -> Maps:
    values = axes.project(placed)
    wraps = np.pad(np.isin(axes.direct, circular), (0, axes.mixture.shape[1]))
    low, span = values.min(axis=0), np.ptp(values, axis=0)
    constant = span == 0
    axes.low, axes.span = np.where(wraps, 0, low), np.where(wraps | constant, 1, span)
    if len(gaps):
        distances = np.sqrt((axes.project(gaps) ** 2).mean(axis=0))
        local_widths = WIDTH_PER_NEIGHBOUR_DISTANCE * distances / axes.span
    if isinstance(recipe.nodes, int):
        nodes = recipe.nodes
    else:
        most = np.clip(NODES_IN_ALL // values.shape[1], 12, 24 if axes.paired else 64)
        narrow = np.quantile(np.where(constant, 1, local_widths), 0.25)
        nodes = int(np.clip(np.ceil(NODES_PER_WIDTH / max(narrow, 1e-3)), 6, most))
    if isinstance(recipe.width, str):
        widths = local_widths.clip(0.5 / nodes)  # a narrower lump would fall between the nodes
    else:
        spreads = values.std(axis=0) / axes.span
        agreement = np.abs(np.exp(2j * np.pi * values[:, wraps]).mean(axis=0))
        spreads[wraps] = np.sqrt(2 * (1 - agreement).clip(0)) / (2 * np.pi)
        widths = (recipe.width * spreads).clip(1e-4)
    return Maps(axes, np.where(constant, FLAT, widths), wraps, nodes)
