"""The architecture: layers and signals from the inputs on, and the links between them."""

import json
import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path
from scipy.interpolate import PchipInterpolator

from neurosim.describe.network import Network
from neurosim.plot.cells import sheet
from neurosim.plot.gates import pool_word
from neurosim.plot.layout import across, levels
from neurosim.plot.samples import Recorded, as_dataset
from neurosim.plot.style import BLANK, GO, INK, MUTED, NEGATIVE, axes, legend, plain

EFFECTS: dict[str, dict[str, Any]] = {
    "excitatory": {"color": "#3b4654", "linestyle": "-", "head": "-|>", "marker": ">"},
    "inhibitory": {
        "color": NEGATIVE,
        "linestyle": "-",
        "head": "|-|,widthA=0,widthB=0.4",
        "marker": "|",
    },
    "modulatory": {"color": GO, "linestyle": (0, (3, 2)), "head": "->", "marker": "4"},
}
RANK, BOX, LETTER = 0.76, 0.34, 0.078
"""Inches."""


def architecture(network: Network | Recorded, *, ax: Axes | None = None) -> Axes:
    """Draw a network, or the one that a recording came from, with its inputs at the bottom."""
    if isinstance(network, Network):
        outline = network.outline()
    else:
        outline = json.loads(as_dataset(network).attrs["network"])
    notes = {layer["name"]: _shape_text(layer, pool_word(outline)) for layer in outline["layers"]}
    ranks: list[list[Hashable]] = [list(rank) for rank in levels(outline)]
    level = {name: depth for depth, rank in enumerate(ranks) for name in rank}
    widths = {n: 0.25 + LETTER * max(len(str(n)), 0.8 * len(notes.get(n, ""))) for n in level}
    links = list({(k["source"], k["target"], k["effect"]): k for k in outline["links"]})
    routes = [_route(link, level, ranks) for link in links]
    x = across(ranks, routes, widths, space=0.15)
    width = max(x[node] + widths.get(node, 0) / 2 for node in x) + 0.3
    height = RANK * (len(ranks) - 1) + BOX
    y = {n: height - BOX / 2 - RANK * depth for depth, rank in enumerate(ranks) for n in rank}
    ax = axes(ax, max(width, 3.9) + 0.2, height + 0.6)
    for name, size in widths.items():
        _box(ax, str(name), notes.get(name), x[name], y[name], size)
    ports = _ports(routes, x, y, widths)
    for index, (route, (*_, effect)) in enumerate(zip(routes, links, strict=True)):
        look = EFFECTS.get(effect, EFFECTS["modulatory"])
        if len(route) == 1:
            path = _loop(x[route[0]] + widths[route[0]] / 2, y[route[0]])
        else:
            middle = [(x[node], y[node]) for node in route[1:-1]]
            path = _curve([ports[index, route[0]], *middle, ports[index, route[-1]]])
        line = {"color": look["color"], "linestyle": look["linestyle"], "lw": 1.1}
        ax.add_patch(FancyArrowPatch(path=path, arrowstyle=look["head"], mutation_scale=9, **line))
    sheet(ax, width, height)
    ax.set_anchor("N")
    entries = {
        effect: Line2D([], [], color=look["color"], ls=look["linestyle"], marker=look["marker"])
        for effect, look in EFFECTS.items()
        if any(link[2] == effect for link in links)
    }
    legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3)
    return ax


def _shape_text(layer: Mapping[str, Any], word: str) -> str:
    pools, (rows, columns) = math.prod(layer["shape"][:-2]), layer["shape"][-2:]
    if layer["grows"]:
        return "grows"
    if rows * columns == 1 or (pools, rows) == (1, 1):
        return f"{pools * columns} unit{'s' * (pools * columns > 1)}"
    return f"{pools} {word}s of " * (pools > 1) + f"{rows}×{columns}"


def _route(link: tuple[str, str, str], level: dict[Any, int], ranks: list[list[Any]]) -> list[Any]:
    """Give a link a waypoint in each rank that it passes, so that it can go round the boxes."""
    start, end = level[link[0]], level[link[1]]
    passed = range(start, end, 1 if end > start else -1)[1:]
    for depth in passed:
        ranks[depth].append((link, depth))
    return list(dict.fromkeys([link[0], *((link, depth) for depth in passed), link[1]]))


def _ports(routes: list[list[Any]], x: Any, y: Any, widths: dict[Any, float]) -> dict[Any, Any]:
    """Spread the links along the top and the bottom of each box, in the order of their far ends."""
    sides: dict[tuple[Any, float], list[tuple[float, int]]] = {}
    for index, route in enumerate(routes):
        for end, far in [route[:2], route[:-3:-1]] if len(route) > 1 else []:
            sides.setdefault((end, np.sign(y[far] - y[end])), []).append((x[far], index))
    ports = {}
    for (node, side), ends in sides.items():
        step = min(0.16, 0.8 * widths[node] / len(ends))
        for place, (_, index) in enumerate(sorted(ends)):
            offset = step * (place - (len(ends) - 1) / 2)
            ports[index, node] = (x[node] + offset, y[node] + side * (BOX / 2 + 0.01))
    return ports


def _curve(points: list[tuple[float, float]]) -> Path:
    """Pass smoothly through the points. Run upright at the ends, and past the nearest boxes."""
    step, last = math.copysign(BOX, points[-1][1] - points[0][1]), len(points) - 1
    shifts = {1: (-0.4, 0.4), last - 1: (-0.4, 0.4)} | {0: (0, 0.1), last: (-0.2, 0)}
    knots = [(x, y + step * s) for i, (x, y) in enumerate(points) for s in shifts.get(i, (0,))]
    x, y = np.array(knots).T
    heights = np.linspace(y[0], y[-1], 24 * len(points))
    return Path(np.c_[PchipInterpolator(y / step, x)(heights / step), heights])


def _loop(x: float, y: float) -> Path:
    points = [(x, y + 0.1), (x + 0.28, y + 0.2), (x + 0.28, y - 0.2), (x + 0.01, y - 0.1)]
    return Path(points, [Path.MOVETO, *[Path.CURVE4] * 3])


def _box(ax: Axes, name: str, note: str | None, x: float, y: float, width: float) -> None:
    """Draw a layer as a box with its shape, and a signal as a lozenge."""
    style = f"round,pad=0,rounding_size={0.04 if note else BOX / 2}"
    colours: Any = {"fc": BLANK, "ec": MUTED} if note else {"fc": "#e3f5ef", "ec": GO}
    ax.add_patch(FancyBboxPatch((x - width / 2, y - BOX / 2), width, BOX, style, lw=0.8, **colours))
    centred: Any = {"ha": "center", "va": "center"}
    weight = "bold" if note else "normal"
    ax.text(x, y - 0.06 * bool(note), plain(name), size=8.5, weight=weight, color=INK, **centred)
    ax.text(x, y + 0.095, note or "", size=7, color=MUTED, **centred)
