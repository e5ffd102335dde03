"""Means over runs, with their 95% confidence intervals, beside the published figures."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from neurosim.experiment.outcome import Outcome

IF_CONVERGED = " if converged"


class Estimate(NamedTuple):
    measure: str
    runs: int
    mean: float
    low: float
    high: float
    published: float


def summarise(outcomes: Sequence[Outcome], published: Mapping[str, float]) -> Iterator[Estimate]:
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
        yield Estimate(name, len(values), *interval(values), published.get(name, math.nan))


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
