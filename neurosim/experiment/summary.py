"""Means over runs, with their 95% confidence intervals, beside the published figures."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from neurosim.experiment.outcome import Outcome
from neurosim.stats.intervals import UNBOUNDED, apparent_range, bounded_interval

IF_CONVERGED = " if converged"


class Estimate(NamedTuple):
    measure: str
    runs: int
    mean: float
    low: float
    high: float
    published: float


Conditions = list[tuple[dict[str, Any], list[Estimate]]]
"""Each condition's swept settings, with its estimates."""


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
        possible = ranges.get(name.removesuffix(IF_CONVERGED), UNBOUNDED)
        mean, low, high = bounded_interval(values, possible)
        yield Estimate(name, len(values), mean, low, high, published.get(name, math.nan))


def apparent_ranges(outcomes: Sequence[Outcome]) -> dict[str, tuple[float, float]]:
    """Tell each measure's possible range from the runs of all conditions."""
    ranges = {}
    for name in {name for outcome in outcomes for name in outcome.measures}:
        values = [run.measures[name] for run in outcomes if _is_number(run.measures.get(name))]
        if values:
            ranges[name] = apparent_range(name, min(values), max(values))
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
