"""Means by condition, and paired contrasts between two conditions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from neurosim.errors import ValidationError
from neurosim.stats.intervals import apparent_range, bounded_interval, interval
from neurosim.stats.subjects import (
    COUNTS,
    Columns,
    Data,
    grouping,
    require_distinct,
    subject_means,
)

if TYPE_CHECKING:
    import pandas

MEANS = ("subjects", *COUNTS, "mean", "sd", "low", "high")
CONTRAST = ("subjects", "unpaired", "difference", "low", "high", "t", "df", "p", "dz")
ROUNDING = 1e-12


def means(
    data: Data, measure: str, by: Columns = (), *, where: str | None = None, subject: str = "seed"
) -> pandas.DataFrame:
    """Return a row per condition: the `mean` and `sd` of the subjects' means, and its 95% interval.

    Every subject weighs the same, however many trials it has. The interval, `low` to `high`, is
    Student's, cut at 0 if no subject is below that, and at 1 if all are within 0..1. The arguments
    are those of `subject_means`.
    """
    each = subject_means(data, measure, by, where=where, subject=subject)
    return over_subjects(each, measure, grouping(data, by))


def over_subjects(each: pandas.DataFrame, measure: str, keys: list[str]) -> pandas.DataFrame:
    """As `means`, from the table that `subject_means` gives."""
    possible = apparent_range(measure, each[measure].min(), each[measure].max())

    def describe(rows: pandas.DataFrame) -> tuple[float, ...]:
        values = rows[measure].dropna()
        mean, low, high = bounded_interval(values.tolist(), possible)
        return len(values), *(rows[name].sum() for name in COUNTS), mean, values.std(), low, high

    return _by_condition(each, keys, describe, MEANS)


def contrast(
    data: Data,
    measure: str,
    column: str,
    first: Any,
    second: Any,
    by: Columns = (),
    *,
    where: str | None = None,
    subject: str = "seed",
) -> pandas.DataFrame:
    """Compare the values `first` and `second` of a column within subjects, by a paired t test.

    There is a row for each condition of `by`. `difference` is first less second, with its 95%
    interval from `low` to `high`. `p` is two-sided and uncorrected. `dz` is Cohen's effect size:
    the mean difference over its standard deviation. If that is 0, `t`, `p` and `dz` are NaN.
    `unpaired` counts the subjects that are left out for lack of either value. The other arguments
    are those of `subject_means`.
    """
    if first == second:
        raise ValidationError(f"A contrast needs two different values of {column}: got {first!r}.")
    if column in ([by] if isinstance(by, str) else by):
        raise ValidationError(f"{column} is contrasted, so leave it out of `by`.")
    keys = [key for key in grouping(data, by) if key != column]
    each = subject_means(data, measure, [*keys, column], where=where, subject=subject)
    levels = each[column].unique().tolist()
    for level in (first, second):
        if level not in levels:
            raise ValidationError(f"No row has the {column} {level!r}. There are {levels[:30]}.")

    def compare(rows: pandas.DataFrame) -> tuple[float, ...]:
        values = rows.set_index([subject])
        ours, theirs = (values.loc[values[column] == level, measure] for level in (first, second))
        differences = (ours - theirs).dropna()
        scale = max(ours.abs().max(), theirs.abs().max())
        unpaired = rows[subject].nunique() - len(differences)
        return len(differences), unpaired, *_paired_test(differences, scale)

    return _by_condition(each, keys, compare, CONTRAST)


def _paired_test(differences: pandas.Series, scale: float) -> tuple[float, ...]:
    from scipy.stats import ttest_1samp

    estimate, spread = interval(differences.tolist()), differences.std()
    freedom = max(len(differences) - 1, 0)
    if not spread > ROUNDING * scale:
        return *estimate, math.nan, freedom, math.nan, math.nan
    test = ttest_1samp(differences, 0)
    return *estimate, test.statistic, freedom, test.pvalue, estimate[0] / spread


def _by_condition(
    each: pandas.DataFrame,
    keys: list[str],
    describe: Callable[[pandas.DataFrame], tuple[float, ...]],
    names: Sequence[str],
) -> pandas.DataFrame:
    import pandas

    require_distinct([*keys, *names])
    groups: Any = each.groupby(keys, sort=False, observed=True) if keys else [((), each)]
    table = pandas.DataFrame(
        [(*condition, *describe(rows)) for condition, rows in groups], columns=[*keys, *names]
    )
    return table.astype({key: each[key].dtype for key in keys})
