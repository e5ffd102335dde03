"""How alike a layer's patterns are from trial to trial."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from neurosim import analysis
from neurosim.errors import ValidationError
from neurosim.plot import style
from neurosim.plot.samples import Recorded, Samples, pick
from neurosim.plot.style import INK, POSITIVE, SERIES, plain

MOST_LEAVES, MOST_NAMED = 200, 60


def clusters(
    data: Recorded,
    layer: str | None = None,
    *,
    variable: str | None = None,
    phase: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tree of a layer's patterns, joined by their average Euclidean distance.

    Trials with the same label are averaged into one leaf.

    Args:
        data: A recording.
        layer: May be left out if only one was recorded.
        variable: By default "act", or else the first one recorded.
        phase: Take each trial's pattern at the end of this phase, not at the end of the trial.
        ax: Where to draw. By default, a new figure.
    """
    from scipy.cluster import hierarchy

    patterns, labels, title = _patterns(data, layer, variable, phase)
    names, means = _by_label(patterns, labels, "A tree")
    ax = style.axes(ax, 5.5, 1.1 + 0.17 * len(names))
    hierarchy.dendrogram(
        hierarchy.linkage(means, "average"),
        labels=list(map(plain, names)),
        orientation="right",
        leaf_font_size=9,
        link_color_func=lambda _: POSITIVE,
        ax=ax,
    )
    ax.set_xlabel("Euclidean distance")
    style.title(ax, title)
    return ax


def components(
    data: Recorded,
    layer: str | None = None,
    *,
    variable: str | None = None,
    phase: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each trial's pattern on the first two principal components. See `clusters`."""
    from sklearn.decomposition import PCA

    patterns, labels, title = _patterns(data, layer, variable, phase)
    if min(patterns.shape) < 2 or not np.ptp(patterns, axis=0).any():
        raise ValidationError(
            "Components need two units or more, and trials whose patterns differ."
        )
    pca = PCA(2, random_state=0)
    points, ax = pca.fit_transform(patterns), style.axes(ax, 5.5, 4.8)
    names = list(dict.fromkeys(labels))
    for index, name in enumerate(names if len(names) <= MOST_NAMED else [None]):
        own = points[[name in (label, None) for label in labels]]
        colour = SERIES[index] if len(names) <= len(SERIES) else POSITIVE
        ax.scatter(own[:, 0], own[:, 1], s=24, color=colour, lw=0, alpha=0.8)
        centre = own.mean(axis=0)
        ax.annotate(plain(name or ""), centre, (4, 4), textcoords="offset points", size=8, c=INK)
    shares = pca.explained_variance_ratio_
    ax.set(
        xlabel=f"first component ({shares[0]:.0%} of the variance)",
        ylabel=f"second component ({shares[1]:.0%})",
    )
    ax.margins(0.1)
    ax.set_aspect("equal", adjustable="datalim")
    style.title(ax, title)
    return ax


def similarity_matrix(
    data: Recorded,
    layer: str | None = None,
    *,
    variable: str | None = None,
    phase: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the correlation of each label's pattern with each other's. See `clusters`."""
    patterns, labels, title = _patterns(data, layer, variable, phase)
    names, means = _by_label(patterns, labels, "A matrix")
    matrix = analysis.similarity(means).clip(-1, 1)
    ax, scale = style.axes(ax, 6.6, 5.6), style.scale_of({"": matrix})
    ax.imshow(matrix, **scale.look)
    if len(names) <= MOST_NAMED:
        size = min(9, 260 / len(names))
        ax.set_xticks(range(len(names)), map(plain, names), size=size, rotation=90)
        ax.set_yticks(range(len(names)), map(plain, names), size=size)
    style.title(ax, title)
    style.colour_bar(ax, scale, "correlation")
    return ax


def _by_label(patterns: NDArray[Any], labels: list[str], figure: str) -> tuple[Any, NDArray[Any]]:
    """Return the labels in alphabetical order, and the mean pattern of each."""
    labels = [label or f"trial {number + 1}" for number, label in enumerate(labels)]
    names, group = np.unique(labels, return_inverse=True)
    if not 2 <= len(names) <= MOST_LEAVES:
        raise ValidationError(
            f"{figure} needs 2 to {MOST_LEAVES} differently labelled trials, not {len(names):,}."
        )
    return names, np.array([patterns[group == index].mean(axis=0) for index in range(len(names))])


def _patterns(
    data: Recorded, layer: str | None, variable: str | None, phase: str | None
) -> tuple[NDArray[Any], list[str], str]:
    samples = Samples(data)
    variable = samples.variable(variable)
    layers = samples.layers(variable, None if layer is None else [layer])
    if len(layers) > 1:
        raise ValidationError(f"Name one of the recorded layers: {', '.join(layers)}.")
    name, values = layers.popitem()
    times = samples.trial_edges[1:] - 1
    if phase is not None:
        pick(dict.fromkeys(samples.phase.tolist()), [phase], "This recording has no phase")
        times = np.flatnonzero(samples.phase_ends & (samples.phase == phase))
    patterns = values[times].reshape(len(times), -1).astype(float)
    patterns[np.isnan(patterns)] = 0  # a unit that had not yet grown was silent
    if not np.isfinite(patterns).all():
        raise ValidationError(f"{name}.{variable} has infinite values, so distances do not exist.")
    title = f"{name}.{variable} at the end of {phase or 'each trial'}"
    return patterns, samples.data["label"].values[times].tolist(), title
