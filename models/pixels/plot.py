"""One figure that follows a few scenes from their pixels to the answer."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

import neurosim as ns
from neurosim.models.pixels.network import NAMES
from neurosim.models.pixels.viewer import Viewer
from neurosim.plot import style

SHOWN_SCENES, REPEATS = 5, 3
BELIEF, HELD, ANSWER = f"{NAMES}.belief", "PFCmntD.act_m", "Output.act_m"
CAPTION = (
    "Test scenes in pictures that the network has not seen, chosen around ABL's longest search. A "
    "copy of the network is told each name and class after it has answered, since only that can "
    "raise vigilance. A ring marks the truth. Each stripe is labelled with the fixation that it "
    "last let in. The errors are those of this run's test, in which nothing is told."
)


def showcase(
    viewer: Viewer, measures: Mapping[str, Any], rng: np.random.Generator
) -> dict[str, Any]:
    """Return the figure, and a recording of the same scenes, for an experiment's `Result`."""
    fixations = viewer.task.present(viewer.task.test * REPEATS, rng)
    trials = viewer.trials(fixations, rng, held_out=True, named=True)
    vigilances = viewer.parts("vigilance")
    twin = copy.deepcopy(viewer.sim)
    with twin.record(BELIEF, HELD, ANSWER, "gates", *vigilances) as recording:
        twin.run(trials, learn=True)
    seen = {str(name): each.to_numpy() for name, each in recording.data.items()}
    seen["vigilance"] = np.column_stack([seen[name] for name in vigilances])
    seen["contents"] = _contents(seen["gates"][:, : seen[HELD].shape[2]], trials["fixation"])
    middle = trials["scene"][seen["vigilance"].mean(axis=1).argmax()]
    first = np.clip(middle - SHOWN_SCENES // 2, 0, trials["scene"][-1] + 1 - SHOWN_SCENES)
    rows = np.isin(trials["scene"], range(first, first + SHOWN_SCENES))
    shown = trials.take(rows)
    figure = _story(viewer, shown, {name: each[rows] for name, each in seen.items()}, measures)
    figure.set_label(CAPTION)
    layers = [f"{name}.act" for name in (NAMES, "Object", "Sector", "PFCmntD", "Hidden", "Output")]
    return {"story": figure, "scenes": ns.view.capture(viewer.sim, shown, variables=layers)}


def _contents(gates: NDArray[Any], fixations: NDArray[Any]) -> NDArray[Any]:
    """Return, for each trial and stripe, the latest earlier fixation on which it gated."""
    contents = np.full(gates.shape, "", object)
    for row in range(1, len(gates)):
        contents[row] = np.where(gates[row - 1] > 0, fixations[row - 1], contents[row - 1])
    return contents


def _story(
    viewer: Viewer, trials: ns.Trials, seen: Mapping[str, Any], measures: Mapping[str, Any]
) -> Figure:
    count, objects = trials.count, viewer.pictures.class_names
    figure = pyplot.figure(figsize=(min(2 + 0.85 * count, 22), 11.5), layout="constrained")
    heights = [1.6, 0.85, 1.7, 1.0, 2.1, 1.3, 0.35]
    *rows, errors = (style.axes(ax, 0, 0) for ax in figure.subplots(7, height_ratios=heights))
    scenes, patches, names, vigilance, stripes, answer = rows
    side = math.isqrt(trials["patch"].shape[1])
    pictures = trials["patch"].reshape(count, side, side)
    _draw_scenes(scenes, trials, pictures)
    for column, picture in enumerate(pictures):
        _place(patches, picture, column - 0.45, 0.9, vmin=0, vmax=1, cmap="gray")
    truth = [objects.index(name) for name in trials["object"]]
    _draw_units(names, seen[BELIEF], objects, range(count), truth)
    levels = seen["vigilance"]
    places = np.arange(count)[:, None] + np.linspace(-0.3, 0.3, levels.shape[1])
    vigilance.bar(places.ravel(), levels.ravel(), 0.6 / levels.shape[1], color=style.NEGATIVE)
    vigilance.set_ylim(0, max(1.1 * levels.max(), 1))
    _draw_stripes(stripes, seen[HELD][:, 0], seen["contents"])
    last = np.flatnonzero(trials.scored)
    answers = np.where(trials.scored[:, None], seen[ANSWER].reshape(count, -1), np.nan)
    _draw_units(answer, answers, viewer.task.outputs, last, trials["Output"][last].argmax(axis=1))
    titles = [
        "The scene, with its sectors in reading order",
        "Each fixation",
        "ABL's graded output, which is PBWM's object input",
        "Vigilance in each of ABL's networks, once it is told the name",
        "What the stripes hold",
        "The answer",
    ]
    for ax, title in zip(rows, titles, strict=True):
        style.title(ax, title)
        ax.set(xlim=(-0.5, count - 0.5), xticks=[])
        for end in last[:-1]:
            ax.axvline(end + 0.5, color=style.MUTED, linewidth=0.8)
    for ax in (scenes, patches):
        ax.set(ylim=(0, 1), yticks=[])
    for ax in (patches, answer):
        ax.set_xticks(range(count), map(style.plain, trials["fixation"]))
    _draw_errors(errors, measures)
    return figure


def _place(ax: Axes, image: Any, left: float, width: float, low: float = 0, **look: Any) -> Axes:
    """Draw an image with square pixels, in a box of the axes that is 1 high."""
    inset = ax.inset_axes((left, low + 0.03, width, 0.94), transform=ax.transData)
    inset.imshow(image, **look)
    inset.set(xticks=[], yticks=[])
    inset.spines[:].set_color(style.RULE)
    return inset


def _draw_scenes(ax: Axes, trials: ns.Trials, pictures: NDArray[Any]) -> None:
    sectors, side = trials["Sector"].argmax(axis=1), pictures.shape[-1]
    across = math.ceil(math.sqrt(trials["Sector"].shape[1]))
    for scene in np.unique(trials["scene"]):
        own = np.flatnonzero(trials["scene"] == scene)
        tiles = np.ones((across, across, side, side))
        tiles[np.divmod(sectors[own], across)] = pictures[own]
        canvas = np.block([list(row) for row in tiles])
        inset = _place(ax, canvas, own[0] - 0.45, len(own) - 0.1, vmin=0, vmax=1, cmap="gray")
        for edge in side * np.arange(1, across) - 0.5:
            inset.axhline(edge, color=style.RULE, linewidth=0.6)
            inset.axvline(edge, color=style.RULE, linewidth=0.6)


def _draw_units(ax: Axes, values: Any, labels: Sequence[str], columns: Any, truth: Any) -> None:
    look = style.scale_of({"": np.ones(1)}).look
    ax.imshow(values.reshape(len(values), -1).T, aspect="auto", **look)
    ax.scatter(columns, truth, s=45, facecolors="none", edgecolors=style.SERIES[4], linewidths=1.6)
    ax.set_yticks(range(len(labels)), map(style.plain, labels))


def _draw_stripes(ax: Axes, held: NDArray[Any], contents: NDArray[Any]) -> None:
    look = style.scale_of({"": np.ones(1)}).look
    for (column, stripe), name in np.ndenumerate(contents):
        inset = _place(ax, held[column, stripe], column - 0.38, 0.76, 1.35 * stripe + 0.35, **look)
        inset.set_title(style.plain(name), size=8, pad=2)
    stripes = np.arange(contents.shape[1])
    ax.set_ylim(1.35 * len(stripes) + 0.05, 0)
    ax.set_yticks(1.35 * stripes + 0.85, [f"stripe {n + 1}" for n in stripes])


def _draw_errors(ax: Axes, measures: Mapping[str, Any]) -> None:
    shares = {
        "right": (measures["test_accuracy"], style.RULE),
        "errors of recognition": (measures["recognition_errors"], style.NEGATIVE),
        "errors of memory": (measures["memory_errors"], style.POSITIVE),
    }
    bars, left = {}, 0.0
    for name, (share, colour) in shares.items():
        bars[f"{name}: {share:.0%}"] = ax.barh(0, share, left=left, color=colour)
        left += share
    ax.set(xlim=(0, 1), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    style.title(ax, "All the test scenes")
    style.legend(ax, bars, loc="upper left", bbox_to_anchor=(0, 0), ncols=3)
