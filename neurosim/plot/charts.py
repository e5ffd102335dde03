"""Your own numbers in the style of the other figures: lines, bars and small pictures."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError
from neurosim.plot import style
from neurosim.plot.style import MUTED, SERIES, plain


def lines(
    series: Mapping[str, ArrayLike],
    x: Collection[Any] | None = None,
    *,
    title: str = "",
    xlabel: str = "",
    ylabel: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Draw a line for each named series, against `x` (numbers or names) or else its index."""
    rows = _series(series, x)
    ax, entries = style.axes(ax, 6.4, 3.8), {}
    for index, (name, values) in enumerate(rows.items()):
        look: Any = {"color": SERIES[index % len(SERIES)], "marker": "o" * (len(values) < 25)}
        (entries[name],) = ax.plot(
            range(len(values)) if x is None else list(x), values, ms=4, **look
        )
    return _labelled(ax, entries, title, xlabel, ylabel)


def bars(
    series: Mapping[str, ArrayLike],
    x: Collection[Any],
    *,
    title: str = "",
    xlabel: str = "",
    ylabel: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Draw a group of bars at each name in `x`, with a bar for each named series."""
    rows = _series(series, x)
    ax, entries, width = style.axes(ax, 6.4, 3.8), {}, 0.8 / len(rows)
    for index, (name, values) in enumerate(rows.items()):
        places = np.arange(len(x)) + (index + 0.5) * width - 0.4
        entries[name] = ax.bar(places, values, width, color=SERIES[index % len(SERIES)])
    is_crowded = len(x) * max((len(str(name)) for name in x), default=0) > 60
    slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(range(len(x)), map(plain, x), **slant)
    return _labelled(ax, entries, title, xlabel, ylabel)


def pictures(
    images: ArrayLike,
    labels: Sequence[str] = (),
    *,
    columns: int | None = None,
    title: str = "",
    value: str = "activity",
    ax: Axes | None = None,
) -> Axes:
    """Draw images of one shape side by side, on one scale of colours, with row 0 at the top.

    Args:
        images: An array of the shape (images, rows, columns), such as receptive fields.
        labels: A caption for each.
        columns: How many stand in a row. By default they make about a square.
        title: Stands above them all.
        value: What the colours stand for.
        ax: Where to draw. By default, a new figure.
    """
    stack = np.asarray(images, float)
    if stack.ndim != 3 or not stack.size or len(labels) not in (0, len(stack)):
        raise ValidationError(
            "Pictures need the shape (images, rows, columns), and a label each or none. These have "
            f"the shape {stack.shape} and {len(labels)} labels."
        )
    count, height, width = stack.shape
    columns = checked(columns, int | None, "columns", low=1) or math.ceil(math.sqrt(count))
    pitch = np.array([height + math.ceil(height * (0.3 if len(labels) else 0.08)), width + 1])
    mosaic = np.full(pitch * (math.ceil(count / columns), columns), np.nan)
    inches = min(8 / max(mosaic.shape), 1.3 / max(height, width))
    ax = style.axes(ax, max(inches * mosaic.shape[1], 3) + 1.2, inches * mosaic.shape[0] + 0.7)
    for index, image in enumerate(stack):
        top, left = pitch * divmod(index, columns) + (pitch[0] - height, 0)
        mosaic[top : top + height, left : left + width] = image
        if len(labels):
            ax.text(left - 0.5, top - 0.6, plain(labels[index]), size=8, c=MUTED, va="bottom")
    scale = style.scale_of({"": stack})
    ax.imshow(mosaic, **scale.look, interpolation="nearest")
    ax.set_axis_off()
    style.title(ax, title)
    style.colour_bar(ax, scale, value)
    return ax


def _series(series: Mapping[str, ArrayLike], x: Collection[Any] | None) -> dict[str, Any]:
    if not hasattr(series, "items"):
        raise ValidationError("Give each series by its name, as in {'errors': [3, 1, 0]}.")
    rows = {str(name): np.asarray(values, float) for name, values in series.items()}
    if not rows or any(v.ndim != 1 or (x is not None and len(v) != len(x)) for v in rows.values()):
        shapes = {name: values.shape for name, values in rows.items()}
        raise ValidationError(f"Each series needs one number for each x, but they have {shapes}.")
    return rows


def _labelled(ax: Axes, entries: dict[str, Any], title: str, xlabel: str, ylabel: str) -> Axes:
    ax.set(xlabel=plain(xlabel), ylabel=plain(ylabel))
    style.title(ax, title)
    if len(entries) > 1:
        style.legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1))
    return ax
