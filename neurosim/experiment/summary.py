"""Means over runs, with their 95% confidence intervals, beside the published figures."""

import math
import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from neurosim.experiment.outcome import Outcome

IF_CONVERGED = " if converged"
_PERCENTAGE = re.compile("accuracy|percent|pct|%", re.IGNORECASE)


class Estimate(NamedTuple):
    measure: str
    runs: int
    mean: float
    low: float
    high: float
    published: float


def summarise(
    outcomes: Sequence[Outcome],
    published: Mapping[str, float],
    ranges: Mapping[str, tuple[float, float]],
) -> Iterator[Estimate]:
    """Summarise one condition. A failed run has no measures, and counts in a row of its own."""
    samples: dict[str, list[Any]] = {}
    some_stuck = not all(outcome.measures.get("converged", True) for outcome in outcomes)
    for name in dict.fromkeys(name for outcome in outcomes for name in outcome.measures):
        runs = [run.measures for run in outcomes if _is_number(run.measures.get(name))]
        if runs:
            samples[name] = [run[name] for run in runs]
        if runs and name != "converged" and (some_stuck or name + IF_CONVERGED in published):
            samples[name + IF_CONVERGED] = [run[name] for run in runs if run.get("converged")]
    samples |= {name: [] for name in published if name not in samples}
    if any(outcome.failure for outcome in outcomes):
        samples["failed"] = [bool(outcome.failure) for outcome in outcomes]
    for name, values in samples.items():
        mean, low, high = interval(values)
        if not math.isnan(low):
            least, most = ranges.get(name.removesuffix(IF_CONVERGED), (-math.inf, math.inf))
            low, high = min(max(low, least), mean), max(min(high, most), mean)
        yield Estimate(name, len(values), mean, low, high, published.get(name, math.nan))


def apparent_ranges(outcomes: Sequence[Outcome]) -> dict[str, tuple[float, float]]:
    """Tell each measure's possible range from the runs of all conditions.

    What is never negative is an amount, and what never passes 1 either is a share.
    """
    ranges = {}
    for name in {name for outcome in outcomes for name in outcome.measures}:
        values = [run.measures[name] for run in outcomes if _is_number(run.measures.get(name))]
        if values and min(values) >= 0:
            wholes = (1, 100) if _PERCENTAGE.search(name) else (1,)
            ranges[name] = 0.0, float(next((n for n in wholes if max(values) <= n), math.inf))
    return ranges


def capped_ranges(
    outcomes: Sequence[Outcome], settings: Mapping[str, Any]
) -> dict[str, tuple[float, float]]:
    """A setting such as `max_epochs` bounds the measure `epochs`, if the runs bear that out."""
    ranges = {}
    for key, most in settings.items():
        name = key.removeprefix("max_")
        values = [run.measures[name] for run in outcomes if _is_number(run.measures.get(name))]
        if name != key and _is_number(most) and values and all(0 <= x <= most for x in values):
            ranges[name] = float(name == "epochs" and min(values) >= 1), float(most)
    return ranges


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not math.isnan(value)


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
