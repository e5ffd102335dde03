"""From a row per trial to a row per subject and condition."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

from neurosim.errors import UnknownNameError, ValidationError

if TYPE_CHECKING:
    import pandas


@runtime_checkable
class Tables(Protocol):
    """What statistics read of an experiment's results."""

    swept: list[str]
    runs: pandas.DataFrame
    trials: pandas.DataFrame


Data: TypeAlias = "Tables | pandas.DataFrame"
Columns: TypeAlias = str | Sequence[str]

COUNTS = ("trials", "missing")


def subject_means(
    data: Data, measure: str, by: Columns = (), *, where: str | None = None, subject: str = "seed"
) -> pandas.DataFrame:
    """Return each subject's mean in each condition, in the long form that ANOVA packages take.

    Trials that are not `scored` are left out. So are those where the measure is NaN, such as the
    time of no response: the column `missing` counts them, and `trials` the rest.

    Args:
        data: An experiment's results, or any table with a row per trial or per run. Of results,
            the settings that were swept always divide the conditions too.
        measure: A column of numbers or flags. Of results, one of `trials` or else of `runs`.
        by: The columns whose values make up a condition.
        where: Which rows count, as in "correct == 1". It is a `DataFrame.query`.
        subject: The column that tells subjects apart.
    """
    table, keys = _table(data, measure), [*grouping(data, by), subject]
    require_columns(table, [measure, *keys])
    require_distinct([measure, *keys, *COUNTS])
    table = _counted_rows(table, where)
    if gaps := [key for key in keys if table[key].isna().any()]:
        raise ValidationError(
            f"Some rows have no {gaps[0]}. Fill them in, or leave them out with "
            f'where="`{gaps[0]}`.notna()".'
        )
    groups = _numbers(table[measure]).groupby(
        [table[key] for key in keys], sort=False, observed=True
    )
    counted = groups.count()
    found = groups.mean().to_frame().assign(trials=counted, missing=groups.size() - counted)
    return found.reset_index().sort_values(keys, key=_places, ignore_index=True, kind="stable")


def grouping(data: Data, by: Columns) -> list[str]:
    """Return `by` and the swept settings, so that no mean pools the conditions of a sweep."""
    import pandas

    names = [by] if isinstance(by, str) else list(by)
    swept = [] if isinstance(data, pandas.DataFrame) else getattr(data, "swept", [])
    return names + [key for key in swept if key not in names]


def require_columns(table: pandas.DataFrame, names: Iterable[str], what: str = "The table") -> None:
    if unknown := [name for name in names if name not in table]:
        raise UnknownNameError(f"{what} has no column", unknown[0], map(str, table))


def require_distinct(names: Sequence[str]) -> None:
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValidationError(
            f"The result would have two columns {twice[0]!r}. Name it once, or rename it."
        )


def _table(data: Data, measure: str) -> pandas.DataFrame:
    import pandas

    if isinstance(data, pandas.DataFrame):
        return data.reset_index(drop=True)
    if not isinstance(data, Tables):
        raise ValidationError(
            f"Expected an experiment's results or a DataFrame, but got a {type(data).__name__}."
        )
    if measure in data.trials or (len(data.trials) and measure not in data.runs):
        return data.trials
    return data.runs[~data.runs["failed"]]


def _counted_rows(table: pandas.DataFrame, where: str | None) -> pandas.DataFrame:
    if "scored" in table:
        table = table[table["scored"].ne(False)]
    if where is not None:
        try:
            kept = table.eval(where, local_dict={}, global_dict={})
        except Exception as error:  # pandas raises half a dozen kinds
            raise ValidationError(f"Cannot select the rows where {where!r}: {error}") from None
        if getattr(getattr(kept, "dtype", None), "kind", "") != "b":
            raise ValidationError(f"`where` must be a test, as 'correct == 1' is, not {where!r}.")
        table = table[kept]
    if table.empty:
        raise ValidationError(f"There is no scored row{f' where {where}' if where else ''}.")
    return table


def _numbers(column: pandas.Series) -> pandas.Series:
    import numpy as np

    if column.dtype.kind not in "biuf":
        numbers = int | float | np.number | np.bool_
        if odd := [cell for cell in column.dropna() if not isinstance(cell, numbers)]:
            raise ValidationError(f"{column.name} must hold numbers or flags, not {odd[0]!r}.")
    values = column.astype(float)
    if np.isinf(values).any():
        raise ValidationError(f"{column.name} is infinite in some rows. Use NaN for no value.")
    return values


def _places(column: pandas.Series) -> Any:
    """Sort by value or by category, and a mixture of text and numbers as it first appears."""
    try:
        return column.factorize(sort=True)[0]
    except TypeError:
        return column.factorize()[0]
