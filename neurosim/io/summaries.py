"""Finds the rows of a table that add up or average a block of other rows."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_FIRST_ROWS, _LAST_ROWS, _REACH, _PROBES = 100, 6, 2000, 16
_NEAR = 0.6
"""A block is worth checking if at most this share of the probed columns is far off."""

Statistic = Callable[[NDArray[Any]], Any]
STATISTICS: dict[str, Statistic] = {
    "sum": np.sum,
    "mean": np.mean,
    "median": np.median,
    "standard deviation": lambda values: np.std(values, ddof=1),
    "maximum": np.max,
    "minimum": np.min,
    "count": len,
}


class Summary(NamedTuple):
    row: int
    block: range
    statistic: str
    chance: float
    """Roughly how often an ordinary row would agree so well."""
    agreeing: int
    """How many columns agree. Those in which every number is the same do not count."""
    differing: int
    terms: list[int]
    """The first rows of the block that are not all zeros."""
    outsized: bool
    """Whether it lies far beyond the rows of the block."""
    finer: bool
    """Whether it has more decimals than they."""


def find_summaries(columns: list[NDArray[Any]]) -> Iterator[Summary]:
    """Yield the likely ones. A few columns are screened first, so a long table costs little."""
    screen = _Screen(columns)
    for row in screen.suspects():
        for statistic, block in screen.blocks(row):
            if found := summary(columns, row, block, statistic):
                yield found


def last_rows(count: int) -> range:
    return range(max(count - _LAST_ROWS, 2), count)


def summary(columns: list[NDArray[Any]], row: int, block: range, statistic: str) -> Summary | None:
    """Check one row against one block. Up to half of the columns may differ, as a year would."""
    chance, agreeing, differing, outsized, finer = 1.0, 0, 0, False, False
    active = np.zeros(min(len(block), _REACH), bool)
    for column in columns:
        value, values = float(column[row]), column[block.start : block.stop]
        active |= abs(values[:_REACH]) > 0
        values = values[~np.isnan(values)]
        if math.isnan(value) or len(values) < 2:
            continue
        low, high = float(values.min()), float(values.max())
        if not (spread := max(high, value) - min(low, value)):
            continue
        grain, own_grain = _grain(values[:_FIRST_ROWS]), _grain(np.array([value]))
        # Rounding explains a difference only if it is slight: else a majority would be a mean.
        step = own_grain if 5 * own_grain <= spread else min(grain, own_grain)
        slack = step / 2 if 5 * step <= spread and (statistic != "sum" or grain < 1) else 0
        if slack and statistic == "sum":  # its terms may have been rounded too
            slack += min(grain, step) / 2 * math.sqrt(len(values))
        if abs(STATISTICS[statistic](values) - value) > slack + 1e-9 * spread:
            differing += 1
            if 2 * differing > len(columns):
                return None
            continue
        agreeing += 1
        chance *= min(1, max(max(step, 2 * slack) / (spread + step), (values == value).mean()))
        outsized |= abs(value) > 1.5 * max(-low, high)
        finer |= own_grain < grain
    terms = (block.start + np.flatnonzero(active)).tolist()
    if agreeing < max(differing, 1) or len(terms) < 2:
        return None
    chance *= min(math.comb(agreeing + differing, differing), 1e300)
    return Summary(row, block, statistic, chance, agreeing, differing, terms, outsized, finer)


def _grain(values: NDArray[Any]) -> float:
    """Return the value of the last decimal place that these numbers need."""
    places = (place for place in range(12) if (values.round(place) == values).all())
    return 10.0 ** -next(places, 12)


class _Screen:
    """Running sums of a few columns. The middle of a long table counts as a single stretch."""

    def __init__(self, columns: list[NDArray[Any]]) -> None:
        self.count = count = len(columns[0])
        self.rows = np.union1d(
            np.arange(min(count, _REACH)), np.arange(max(count - _REACH, 0), count)
        )
        self.edges = np.r_[self.rows, count]
        probes = columns[:: len(columns) // _PROBES + 1]
        self.values = np.array([column[self.rows] for column in probes], float).T
        self.sums, self.counts = np.zeros((2, len(self.edges), len(probes)))
        for at, column in enumerate(probes):
            gaps = np.isnan(column)
            sizes = np.diff(self.edges)
            if gaps.any():
                column, sizes = np.where(gaps, 0, column), np.add.reduceat(~gaps, self.rows)
            self.sums[1:, at] = np.add.reduceat(column, self.rows).cumsum()
            self.counts[1:, at] = sizes.cumsum()
        self.scale = 0.1 * np.nan_to_num(self.values).std(axis=0) + 1e-12

    def suspects(self) -> list[int]:
        """Return the first and last rows, the largest, and the best fits to all that is above."""
        places = np.arange(len(self.rows))
        fits = [self._errors(places, 0, places, each).argsort()[:10] for each in ("sum", "mean")]
        largest = np.nan_to_num(abs(self.values)).argmax(axis=0)
        chosen = np.concatenate([places[:_FIRST_ROWS], places[-_LAST_ROWS:], largest, *fits])
        return self.rows[np.unique(chosen)].tolist()

    def blocks(self, row: int) -> Iterator[tuple[str, range]]:
        """Yield the blocks that start or end the table, and the best fit that touches the row."""
        place, end = int(self.rows.searchsorted(row)), len(self.rows)
        if row == 0:
            stops = np.arange(end, 2, -1)
            starts, whole = np.ones_like(stops), 1
        else:
            earlier = [e - self.count + end for e in last_rows(self.count) if e < row]
            earlier = earlier if row in last_rows(self.count) else []
            starts = np.r_[np.zeros(len(earlier), int), : place - 1]
            stops, whole = np.r_[earlier, [place] * (place - 1)].astype(int), len(earlier) + 1
        for statistic in ("sum", "mean") if len(starts) else ():
            errors = self._errors(place, starts, stops, statistic)
            for at in sorted({*range(whole), int(errors.argmin())}):
                block = range(self.edges[starts[at]], self.edges[stops[at]])
                # Zeros are near the mean of a sparse column, and checking a long block is slow.
                plausible = len(block) < _REACH or (abs(self.values[place]) > 0).mean() > 0.5
                if errors[at] <= _NEAR and plausible:
                    yield statistic, block

    def _errors(self, places: Any, starts: Any, stops: Any, statistic: str) -> NDArray[np.float64]:
        expected, values = self.sums[stops] - self.sums[starts], self.values[places]
        if statistic == "mean":
            expected = expected / np.maximum(self.counts[stops] - self.counts[starts], 1)
        errors = np.minimum(abs(values - expected) / (self.scale + 1e-3 * abs(values)), 1)
        return np.nansum(errors, axis=-1) / np.maximum((~np.isnan(errors)).sum(axis=-1), 1)
