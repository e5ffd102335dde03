"""Figures of a fitted ABLClassifier. Each takes an optional `ax` and returns it."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from numpy.typing import ArrayLike, NDArray

from neurosim import Simulator, ValidationError
from neurosim.plot import style

if TYPE_CHECKING:
    from neurosim.models.abl.classifier import ABLClassifier, Column

MARKERS = "os^Dv"


def feature_maps(model: ABLClassifier, sample: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw the lump of activity that one sample makes on each map of the first network.

    A two-dimensional map shows as two rows, each summed over the other axis.
    """
    trial, sim = model.trials(_as_table(model, sample)), copy.deepcopy(model.simulators_[0])
    sim.run(trial, learn=False)
    rows = []
    if "Planes" in trial:
        rows += [plane.sum(axis) for plane in sim["Planes.act"][0] for axis in (1, 0)]
    if "Maps" in trial:
        rows += list(sim["Maps.act"][0, :, 0])
    lumps, names = np.array(rows), _axis_names(model)
    ax = style.axes(ax, 5, min(1.4 + 0.2 * len(lumps), 9))
    scale = style.scale_of({"maps": lumps})
    ax.imshow(lumps, aspect="auto", extent=(0, 1, len(lumps) - 0.5, -0.5), **scale.look)
    every = -(-len(lumps) // 40)
    ax.set_yticks(range(0, len(lumps), every), map(style.plain, names[::every]))
    ax.set(xlabel="Position on the map", ylabel="Feature map")
    style.colour_bar(ax, scale, "Activity")
    style.title(ax, "One sample on the feature maps")
    return ax


def vigilance(
    model: ABLClassifier, sample: ArrayLike, *, top: int = 5, ax: Axes | None = None
) -> Axes:
    """Draw how the first network's `top` categories share one sample as vigilance rises."""
    sim, levels = model.simulators_[0], np.geomspace(1, 101, 40) - 1
    activity = _at_levels(sim, model.trials(_as_table(model, sample)), "Category.act", levels)
    activity = activity.reshape(len(levels), -1)
    classes = model.output_classes_[sim.weights("OutputToCategory").argmax(axis=1)]
    selectivity = np.concatenate([sim[f"{name}.selectivity"][0, :, 0] for name in _bases(sim)])
    ax = style.axes(ax, 7.5, 3.4)
    lines = {}
    for nth, category in enumerate(np.argsort(-activity.max(axis=0))[:top]):
        name = f"{category}: {classes[category]}, T = {selectivity[:, category].mean():.2f}"
        colour = style.SERIES[nth % len(style.SERIES)]
        (lines[name],) = ax.plot(levels, activity[:, category], color=colour)
    ax.set_xscale("function", functions=(np.log1p, np.expm1))
    ax.set_xticks([0, 1, 4, 16, 64])
    ax.set(xlabel="Vigilance ρ", ylabel="Category activity", xlim=(0, 100), ylim=(0, 1.02))
    style.legend(ax, lines, title="Category: class, mean T", title_fontsize=9, **_BESIDE)
    style.title(ax, "Category activity as vigilance rises")
    return ax


def receptive_fields(
    model: ABLClassifier,
    feature: Column | None = None,
    *,
    levels: Sequence[float] = (0, 1, 4, 16, 64),
    ax: Axes | None = None,
) -> Axes:
    """Draw the paper's Figure 2: a specialist's and a generalist's fields as vigilance rises.

    They are the highest and the lowest field on one map of the first network, among the more
    experienced half of its categories. By default it is the map on which they differ most. At each
    level both are rescaled so that the specialist's stays the same.
    """
    sim = model.simulators_[0]
    if "Maps" not in sim.network or sim.shape("Category")[-1] < 2:
        raise ValidationError("This figure needs a one-dimensional map and two categories.")
    names = _axis_names(model)[-sim.shape("Maps")[1] :]
    positions = np.linspace(0, 1, 101)
    sweep = {"Maps": np.repeat(positions[:, None], len(names), axis=1)}
    experience = sim["Category.experience"][0]
    seasoned = np.argsort(-experience)[: max(len(experience) // 2, 2)]
    at_rest = _at_levels(sim, sweep, "Basis.act", [0])[0, :, 0, :, 0][..., seasoned]
    heights = at_rest.max(axis=0)
    # A field that runs off the end of its map is high for that reason alone.
    inside = np.where(at_rest[[0, -1]].max(axis=0) < 0.6 * heights, heights, heights / 10)
    if feature is None:
        pool = int(np.argmax(inside.max(axis=1) / heights.min(axis=1)))
    elif (name := model.feature_names[model.feature_position(feature)]) in names:
        pool = names.index(name)
    else:
        raise ValidationError(f"{name} has no one-dimensional map of its own in the first network.")
    pair = seasoned[[inside[pool].argmax(), heights[pool].argmin()]]
    fields = np.array(
        [_at_levels(sim, sweep, "Basis.act", [rho])[0, :, 0, pool, 0][:, pair] for rho in levels]
    )
    fields /= fields[..., 0].max(axis=1)[:, None, None]
    inhibition = sim["Basis.selectivity"][0, pool, 0, pair]

    ax = style.axes(ax, 7.5, 3.4)
    specialist = ax.plot(positions, fields[0, :, 0], color=style.NEGATIVE, linewidth=2)[0]
    lines = {f"Specialist (T = {inhibition[0]:.2f}), any ρ": specialist}
    shades = colormaps["Blues"](np.linspace(1, 0.4, len(levels)))
    for rho, field, shade in zip(levels, fields, shades, strict=True):
        name = f"Generalist (T = {inhibition[1]:.2f}), ρ = {rho:g}"
        (lines[name],) = ax.plot(positions, field[:, 1], color=shade)
    ax.set_xlabel(style.plain(f"Position on the map of {names[pool]}"))
    ax.set(ylabel="Relative response", xlim=(0, 1), ylim=(0, None))
    style.legend(ax, lines, **_BESIDE)
    style.title(ax, "Vigilance favours the generalist")
    return ax


def decision_regions(
    model: ABLClassifier,
    X: ArrayLike,
    y: ArrayLike,
    features: tuple[Column, Column] = (0, 1),
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the samples and the predicted class over two features, the rest at their median."""
    model.trials(X, y)  # refuses samples that the model could not take
    samples, labels = np.asarray(X, float), np.asarray(y)
    shown = [model.feature_position(feature) for feature in features]
    if len(shown) != 2 or shown[0] == shown[1]:
        raise ValidationError(f"Choose two different features, not {features}.")
    low, high = samples[:, shown].min(axis=0), samples[:, shown].max(axis=0)
    margin = np.where(high > low, 0.05 * (high - low), 1)
    across, up = np.linspace(low - margin, high + margin, 150).T
    grid = np.tile(np.median(samples, axis=0), (len(across), 1))
    grid[:, shown[0]] = across
    winners = []
    for band in np.array_split(up, 15):
        points = np.tile(grid, (len(band), 1))
        points[:, shown[1]] = band.repeat(len(across))
        winners.append(model.predict_proba(_as_table(model, points, len(points))).argmax(axis=1))

    ax = style.axes(ax, 6, 4.2)
    count = len(model.classes_)
    few = count <= len(style.SERIES)
    colours = list(style.SERIES[:count] if few else colormaps["viridis"](np.linspace(0, 1, count)))
    ax.imshow(
        np.concatenate(winners).reshape(len(up), len(across)),
        cmap=ListedColormap(colours),
        clim=(-0.5, count - 0.5),
        extent=(across[0], across[-1], up[0], up[-1]),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        alpha=0.22,
    )
    dots = {
        str(label): ax.scatter(
            samples[labels == label, shown[0]],
            samples[labels == label, shown[1]],
            s=18,
            color=colour,
            marker=MARKERS[nth % len(MARKERS)],
            edgecolors="white",
            linewidths=0.4,
        )
        for nth, (label, colour) in enumerate(zip(model.classes_, colours, strict=True))
    }
    ax.set_xlabel(style.plain(model.feature_names[shown[0]]))
    ax.set_ylabel(style.plain(model.feature_names[shown[1]]))
    style.legend(ax, dots, **_BESIDE)
    others = ", other features at their median" * (samples.shape[1] > 2)
    style.title(ax, f"Decision regions{others}")
    return ax


_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}


def _at_levels(
    sim: Simulator, trials: Mapping[str, Any], address: str, levels: Iterable[float]
) -> NDArray[Any]:
    """Return a variable's value on each trial, with vigilance held at each level, on a copy."""
    sim, results = copy.deepcopy(sim), []
    for level in levels:
        sim.clamp("vigilance", level)
        results.append(sim.run(trials, learn=False, collect=[address])[address])
    return np.array(results)


def _bases(sim: Simulator) -> list[str]:
    return [name for name in ("PlaneBasis", "Basis") if name in sim.network]


def _axis_names(model: ABLClassifier) -> list[str]:
    axes, names = model.committee_.axes[0], model.feature_names
    mixed = [f"rotated axis {nth}" for nth in range(axes.mixture.shape[1])]
    return [names[feature] for feature in axes.direct] + mixed


def _as_table(model: ABLClassifier, samples: Any, rows: int = 1) -> Any:
    """Return samples in the kind of table that the model was fitted on."""
    import pandas as pd

    named = hasattr(model, "feature_names_in_")
    if named and isinstance(samples, pd.Series | pd.DataFrame):
        samples = samples[model.feature_names]
    values = np.atleast_2d(np.asarray(samples, float))
    if values.shape != (rows, model.n_features_in_):
        raise ValidationError(
            f"Give one sample of {model.n_features_in_} features, not the shape {values.shape}."
        )
    return pd.DataFrame(values, columns=model.feature_names) if named else values
