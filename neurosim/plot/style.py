"""The colours and habits that all figures share."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize
from matplotlib.text import Text
from numpy.typing import NDArray

INK, MUTED, RULE, BLANK = "#1c2430", "#66707e", "#c5cbd4", "#f1f3f6"
# Okabe and Ito's palette, which stays distinct in each kind of colour blindness.
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
POSITIVE, NEGATIVE, GO = SERIES[:3]


def _diverging(negative: str, positive: str) -> Colormap:
    shades = np.linspace(0.2, 1, 7)
    colours = [*colormaps[negative](shades[::-1]), BLANK, *colormaps[positive](shades)]
    return LinearSegmentedColormap.from_list(f"{negative}-{positive}", colours, 255)


ACTIVITY, WEIGHT = _diverging("Oranges", "Blues"), _diverging("Greens", "Purples")


class Scale(NamedTuple):
    """Colours for several arrays. Those that go beyond 1 are each divided by a factor first."""

    colours: ScalarMappable
    factors: dict[str, float]

    @property
    def look(self) -> dict[str, Any]:
        """The keywords that give an image these colours."""
        return {"cmap": self.colours.cmap, "norm": self.colours.norm}

    def note(self, name: str) -> str:
        return "" if self.factors[name] == 1 else f" (×{self.factors[name]:g})"


def scale_of(arrays: Mapping[str, NDArray[Any]], palette: Colormap = ACTIVITY) -> Scale:
    ranges = {name: finite_range(values) for name, values in arrays.items()}
    peaks = {name: max(-low, high) for name, (low, high) in ranges.items()}
    limit = max(peaks.values(), default=0)
    limit = 1 if limit == 0 or (limit > 0.2 and (limit <= 1 or len(peaks) > 1)) else round_up(limit)
    factors = {name: round_up(peak) if peak > limit else 1 for name, peak in peaks.items()}
    if any(low < 0 for low, _ in ranges.values()):
        return Scale(ScalarMappable(Normalize(-limit, limit), palette), factors)
    upper_half = LinearSegmentedColormap.from_list(palette.name, palette(np.linspace(0.5, 1, 128)))
    return Scale(ScalarMappable(Normalize(0, limit), upper_half), factors)


def finite_range(values: NDArray[Any]) -> tuple[float, float]:
    """Return the least range that holds 0 and every finite value."""
    finite = np.isfinite(values)
    return float(values.min(initial=0, where=finite)), float(values.max(initial=0, where=finite))


def round_up(value: float) -> float:
    """Round a positive number up to two significant digits."""
    step = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{math.ceil(value / step) * step:.2g}")


def axes(ax: Axes | None, width: float, height: float) -> Axes:
    """Return `ax`, or else that of a new figure of this many inches."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(width, height), layout="compressed").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(MUTED)
    ax.tick_params(color=MUTED, labelcolor=INK, labelsize=9)
    return ax


def colour_bar(ax: Axes, scale: Scale, label: str, pad: float = 0.02) -> None:
    """Add a bar of at most two inches at the right."""
    inches = ax.get_position().height * ax.figure.bbox.height / ax.figure.dpi
    bar = ax.figure.colorbar(scale.colours, ax=ax, shrink=min(1, 2 / inches), aspect=16, pad=pad)
    divided = any(factor != 1 for factor in scale.factors.values())
    bar.set_label(plain(label) + " (times any factor shown)" * divided, size=9)
    bar.ax.tick_params(labelsize=8, color=MUTED)
    bar.ax.spines[:].set_visible(False)


def title(ax: Axes, text: str) -> Text:
    return ax.set_title(plain(text), loc="left", size=11)


def legend(owner: Any, entries: Mapping[str, Any], **place: Any) -> None:
    """Give axes or a figure a legend of these names and artists."""
    spacing = {"columnspacing": 1.2, "handletextpad": 0.4}
    owner.legend(
        entries.values(), map(plain, entries), frameon=False, fontsize=9, **spacing, **place
    )


def plain(text: object) -> str:
    """Keep matplotlib from reading a user's text as mathematics."""
    return str(text).replace("$", r"\$")
