"""The 95% confidence interval of a mean, kept within what the measure can be."""

import math
import re
import statistics
from collections.abc import Sequence

Range = tuple[float, float]

UNBOUNDED = -math.inf, math.inf
_PERCENTAGE = re.compile("accuracy|percent|pct|%", re.IGNORECASE)


def interval(values: Sequence[float]) -> tuple[float, float, float]:
    """Return the mean and its interval: Wilson's for flags, and Student's t for numbers."""
    from scipy.special import ndtri, stdtrit

    n = len(values)
    if n < 2 or not all(map(math.isfinite, values)):
        return sum(values) / n if n else math.nan, math.nan, math.nan
    mean = statistics.fmean(values)
    if all(isinstance(value, bool) for value in values):
        z = float(ndtri(0.975))
        centre = (mean + z * z / (2 * n)) / (1 + z * z / n)
        half = z * math.sqrt(mean * (1 - mean) / n + z * z / (4 * n * n)) / (1 + z * z / n)
        return mean, centre - half if mean > 0 else 0.0, centre + half if mean < 1 else 1.0
    half = float(stdtrit(n - 1, 0.975)) * statistics.stdev(values) / math.sqrt(n)
    return mean, mean - half, mean + half


def bounded_interval(values: Sequence[float], possible: Range) -> tuple[float, float, float]:
    mean, low, high = interval(values)
    if math.isnan(low):
        return mean, low, high
    return mean, min(max(low, possible[0]), mean), max(min(high, possible[1]), mean)


def apparent_range(name: str, least: float, most: float) -> Range:
    """What is never negative is an amount, and what never passes 1 either is a share."""
    if not least >= 0:
        return UNBOUNDED
    wholes = (1, 100) if _PERCENTAGE.search(name) else (1,)
    return 0.0, float(next((whole for whole in wholes if most <= whole), math.inf))
