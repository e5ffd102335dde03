"""Small pictures made of lines: digits, pairs of lines, and figures of three strokes."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.describe.trials import Trials

_DIGITS = """
.###. ..#.. .###. ####. ...#. ##### ..##. ##### .###. .###.
#...# .##.. #...# ....# ..##. #.... .#... ....# #...# #...#
#...# ..#.. ....# ....# .#.#. #.... #.... ...#. #...# #...#
#...# ..#.. ...#. .###. #..#. ####. ####. ..#.. .###. .####
#...# ..#.. ..#.. ....# ##### ....# #...# .#... #...# ....#
#...# ..#.. .#... ....# ...#. ....# #...# .#... #...# ...#.
.###. .###. ##### ####. ...#. ####. .###. .#... .###. .##..
"""


def digits() -> Trials:
    """Return 0 to 9, as the column Input of 7 × 5 pixels."""
    rows = np.array([[list(each) for each in row.split()] for row in _DIGITS.strip().split("\n")])
    return Trials({"name": list("0123456789"), "Input": rows.swapaxes(0, 1) == "#"})


def lines(together: int) -> Trials:
    """Return each set of that many among the 10 lines of a 5 × 5 Input. Output says which."""
    rows = np.repeat(np.eye(5)[:, :, None], 5, axis=2)
    single = np.concatenate([rows, rows.swapaxes(1, 2)])
    names = np.array([f"{kind}{place}" for kind in "HV" for place in range(5)])
    sets = np.array(list(itertools.combinations(range(10), together)))
    return Trials(
        {
            "name": [" ".join(each) for each in names[sets]],
            "Input": single[sets].max(axis=1),
            "Output": np.eye(10)[sets].max(axis=1).reshape(-1, 2, 5),
        }
    )


def stroke_figures(size: int = 120) -> NDArray[np.float64]:
    """Return the 20 images that have three of the six strokes of a square with a cross in it."""
    near, far, half = round(0.2 * size), round(0.8 * size), max(1, size // 60)
    bars = np.zeros((3, size, size))
    for bar, place in zip(bars, (near, size // 2, far), strict=True):
        bar[place - half : place + half, near:far] = 1
    strokes = np.concatenate([bars, bars.swapaxes(1, 2)])
    return strokes[np.array(list(itertools.combinations(range(6), 3)))].max(axis=1)


def fallen_sticks(rng: np.random.Generator, size: int = 256, sticks: int = 150) -> NDArray[Any]:
    """Return an image of overlapping grey bars, with long edges as in a photograph."""
    image, (y, x) = np.full((size, size), 0.5), np.indices((size, size))
    for width in np.sort(4 / rng.uniform(0.25, 1, sticks))[::-1]:
        row, column = rng.uniform(0, size, 2)
        turned = (x - column + 1j * (y - row)) * np.exp(2j * np.pi * rng.random())
        image[(abs(turned.imag) < width) & (abs(turned.real) < 12 * width)] = rng.random()
    return image
