"""Confusion matrices, weight matrices and receptive fields."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError
from neurosim.plot import style
from neurosim.plot.cells import Grid, sheet
from neurosim.plot.samples import as_dataset, pick, starts_at_bottom, unit_labels
from neurosim.plot.style import INK, MUTED, WEIGHT, plain
from neurosim.plot.synapses import Synapses, synapses_in, synapses_of
from neurosim.run.simulator import Simulator

MOST_NAMED, MOST_CLASSES, MOST_FIELDS, MOST_PIXELS = 40, 1000, 400, 1500


def confusion(
    true: ArrayLike,
    predicted: ArrayLike,
    *,
    labels: Sequence[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Count each pair of true and predicted class. The colour is its share of the true class.

    `labels` gives the classes in order. The answers are then either those, or indices into them.
    """
    answers = [np.asarray(true).tolist(), np.asarray(predicted).tolist()]
    if np.ndim(true) != 1 or np.shape(true) != np.shape(predicted) or not np.size(true):
        raise ValidationError(
            "Give one true and one predicted class for each trial, not arrays of the shapes "
            f"{np.shape(true)} and {np.shape(predicted)}."
        )
    seen = {*answers[0], *answers[1]}
    names = list(sorted(seen, key=lambda k: (isinstance(k, str), k)) if labels is None else labels)
    if len(names) > MOST_CLASSES:
        raise ValidationError(
            f"{len(names):,} classes are too many. The limit is {MOST_CLASSES:,}."
        )
    keys = names if seen <= set(names) else range(len(names))
    place = {key: index for index, key in enumerate(keys)}
    if strays := seen - place.keys():
        stray = strays.pop()
        raise ValidationError(f"The class {stray!r} is not among {names}, nor an index into them.")
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, tuple([place[answer] for answer in side] for side in answers), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(2.2 + 0.3 * len(names), 8)
    ax, scale = style.axes(ax, side + 1.5, side + 0.3), style.scale_of({"": shares})
    ax.imshow(shares, **scale.look)
    for row, column in np.argwhere(counts) if len(names) <= MOST_NAMED else ():
        look: Any = {"color": "white" if shares[row, column] > 0.55 else INK, "ha": "center"}
        ax.text(
            column, row, counts[row, column], size=min(10, 150 / len(names)), va="center", **look
        )
    _name_axes(ax, names, names)
    ax.set(xlabel="predicted class", ylabel="true class")
    style.title(ax, f"{counts.trace() / counts.sum():.1%} of {counts.sum():,} right")
    style.colour_bar(ax, scale, "share of the true class", pad=0.04)
    return ax


def weights(source: Simulator | xarray.Dataset, projection: str, *, ax: Axes | None = None) -> Axes:
    """Draw a projection's weights, with a row per receiving unit. White means no synapse.

    `source` is a simulator or a capture. Beyond 1,500 units, neighbouring ones are averaged.
    """
    synapses, sender, receiver = _projection(source, projection)
    sizes = [max(math.prod(layer["shape"]), 1) for layer in (receiver, sender)]
    shape = np.minimum(sizes, MOST_PIXELS)
    rows = synapses.receiver.astype(int) * shape[0] // sizes[0]
    cells = rows * shape[1] + synapses.sender.astype(int) * shape[1] // sizes[1]
    counts = np.ma.masked_equal(np.bincount(cells, minlength=shape.prod()), 0)
    matrix = (np.bincount(cells, synapses.weight, shape.prod()) / counts).reshape(shape)
    scale = style.scale_of({"": synapses.weight}, WEIGHT)
    ax = style.axes(ax, *np.clip(0.16 * shape[::-1], 2, 6) + np.array([2, 1.1]))
    extent = (-0.5, sizes[1] - 0.5, sizes[0] - 0.5, -0.5)
    ax.imshow(matrix, **scale.look, aspect="auto", extent=extent)
    _name_axes(ax, sender["labels"], receiver["labels"])
    for layer, size, line in [(receiver, sizes[0], ax.axhline), (sender, sizes[1], ax.axvline)]:
        pools = math.prod(layer["shape"][:-2])
        for pool in range(1, pools if pools < min(size, MOST_NAMED) else 0):
            line(pool * size / pools - 0.5, color=INK, lw=0.7)
    ax.set_xlabel(plain(f"sending unit of {sender['name']}"))
    ax.set_ylabel(plain(f"receiving unit of {receiver['name']}"))
    style.title(ax, projection)
    style.colour_bar(ax, scale, "weight", pad=0.04)
    return ax


def receptive_fields(
    source: Simulator | xarray.Dataset,
    projection: str,
    *,
    units: Sequence[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each receiving unit's weights in the shape of the sending layer.

    `source` is a simulator or a capture, and `units` are flat indices, at most 400.
    """
    synapses, sender, receiver = _projection(source, projection)
    size = math.prod(receiver["shape"])
    chosen = range(size) if units is None else units
    chosen = checked(chosen, tuple[int, ...], "units", low=0, high=size - 1)
    if not 0 < len(chosen) <= MOST_FIELDS:
        raise ValidationError(
            f"Choose 1 to {MOST_FIELDS} units of {receiver['name']} with units=, not {len(chosen)}."
        )
    in_shape = units is None and receiver["shape"][-2] > 1 and len(receiver["shape"]) == 2
    columns = (
        receiver["shape"][-1]
        if in_shape
        else min(math.ceil(1.3 * math.sqrt(len(chosen))), len(chosen))
    )
    rows = math.ceil(len(chosen) / columns)
    grid = Grid.within(sender["shape"], 0.16, 8 / columns, 8 / rows, sender["from_bottom"])
    pitch = grid.size + np.array([0.2, 0.24])
    pitch[0] = max(pitch[0], 0.06 * max(map(len, receiver["labels"]), default=4) + 0.1)
    width, height = np.maximum(pitch * (columns, rows), (2.5, 1.2))
    ax, scale = (
        style.axes(ax, width + 1.1, height + 0.45),
        style.scale_of({"": synapses.weight}, WEIGHT),
    )
    kept = Synapses(*(each[np.isin(synapses.receiver, chosen)] for each in synapses))
    for place, unit in enumerate(chosen):
        field, own = np.full(math.prod(sender["shape"]), np.nan), kept.receiver == unit
        field[kept.sender[own]] = kept.weight[own]
        row, column = divmod(place, columns)
        row = rows - 1 - row if in_shape and receiver["from_bottom"] else row
        corner = pitch * (column, row) + (0, 0.17)
        grid.draw(ax, corner, field, scale)
        name = receiver["labels"][unit] if receiver["labels"] else unit
        ax.text(corner[0], corner[1] - 0.02, plain(name), size=7, color=MUTED, va="bottom")
    sheet(ax, width, height)
    title = f"Weights from {sender['name']} into units of {receiver['name']}"
    style.title(ax, title)
    style.colour_bar(ax, scale, "weight")
    return ax


def _projection(source: Simulator | xarray.Dataset, name: str) -> tuple[Synapses, Any, Any]:
    """Return its synapses, and the outlines of its sender and its receiver."""
    if isinstance(source, Simulator):
        synapses, outline = synapses_of(source, name), source.network.outline()
        for layer in outline["layers"]:
            layer["shape"] = source.shape(layer["name"])
    else:
        data = as_dataset(source)
        missing = "Only a capture holds weights, and this one has none of"
        synapses = pick(synapses_in(data), [name], missing)[name]
        outline = json.loads(data.attrs["network"])
    link = next(link for link in outline["links"] if link["name"] == name)
    layers = {
        each["name"]: each
        | {"labels": unit_labels(outline, each["name"], math.prod(each["shape"]))}
        | {"from_bottom": starts_at_bottom(outline, each["name"])}
        for each in outline["layers"]
    }
    return synapses, layers[link["source"]], layers[link["target"]]


def _name_axes(ax: Axes, columns: Sequence[Any], rows: Sequence[Any]) -> None:
    ax.locator_params(integer=True, min_n_ticks=1)
    for axis, names in [(ax.xaxis, columns), (ax.yaxis, rows)]:
        if 0 < len(names) <= MOST_NAMED:
            axis.set_ticks(range(len(names)), map(plain, names), size=min(9, 260 / len(names)))
    if 0 < len(columns) <= MOST_NAMED and max(len(str(name)) for name in columns) > 3:
        for text in ax.get_xticklabels():
            text.set(rotation=45, ha="right", rotation_mode="anchor")
    ax.tick_params(length=0)
    ax.spines[:].set(visible=True, color=style.RULE)
