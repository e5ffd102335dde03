"""Tells a column that numbers the rows, which gives the classes of a sorted table away."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.io.sheets import name_key

FEWEST_ROWS, SHORTEST_RUN, FEWEST_GROUPS = 8, 4, 10
UNIX_TIME = 1e9
"""In seconds, since 2001."""


def numbers_the_rows(name: str, column: NDArray[Any]) -> bool:
    values = column[~np.isnan(column)]
    if 2 * len(values) < len(column):
        return False
    distinct, steps, is_whole = np.unique(values), np.diff(values), not (values % 1).any()
    called_so = name == "column 1" or name_key(name).split()[-1:] == ["id"]
    if is_whole and len(distinct) == len(values) and called_so:
        return True
    if len(values) < FEWEST_ROWS or len(distinct) < SHORTEST_RUN:
        return False
    if not is_whole:  # such as the time of each sample
        # A table may be sorted by a measurement, but a clock starts far from 0.
        is_clock = (steps >= 0).all() or (steps <= 0).all()
        is_clock &= distinct[0] > min(100 * np.ptp(distinct), UNIX_TIME)
        return bool(is_clock or np.allclose(steps, steps[0], rtol=1e-3, atol=0))
    return _counts_up(values) or _counts_up(-values) or _is_shuffled(distinct, len(values))


def _counts_up(values: NDArray[Any]) -> bool:
    """Also in a few long runs, or in many short groups. The factors of a grid do neither."""
    steps = np.diff(values)
    rises = steps[steps > 0]
    if len(rises) in (0, len(steps)):
        return len(rises) > 0
    if (steps >= 0).all() and (rises == 1).all():  # such as a subject, with a few rows each
        sizes = np.unique_counts(values).counts
        if sizes.min() == sizes.max() and len(sizes) >= max(FEWEST_GROUPS, 2 * sizes[0]):
            return True
    runs = 1 + len(steps) - len(rises)
    even = (rises == rises.min()).mean() >= 0.8
    return bool(even) and len(values) / runs >= max(SHORTEST_RUN, 2 * runs)


def _is_shuffled(distinct: NDArray[Any], count: int) -> bool:
    """Measurements that lie so close together would often be equal."""
    steps = np.diff(distinct)
    repeats, even = count - len(distinct), (steps == steps.min()).mean()
    places = (distinct[-1] - distinct[0]) / steps.min() + 1
    expected_repeats = count - places * -np.expm1(-count / places)
    if expected_repeats >= 10 + 5 * repeats:
        return True
    return bool(even >= 0.75 and not repeats) or bool(even >= 0.9 and repeats <= count // 12)
