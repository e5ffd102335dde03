"""A measure in each condition, beside people's."""

from typing import Any

import numpy as np
import pandas
from matplotlib.axes import Axes

from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError
from neurosim.plot.style import INK, MUTED, SERIES, axes, legend, plain
from neurosim.stats.conditions import over_subjects
from neurosim.stats.subjects import Columns, Data, grouping, require_columns, subject_means

MARKERS = "os^vPX*"
MOST_PLACES = 60


def means(
    data: Data,
    measure: str,
    by: Columns = (),
    *,
    where: str | None = None,
    subject: str = "seed",
    human: pandas.DataFrame | None = None,
    human_unit: str | None = None,
    human_name: str = "people",
    ax: Axes | None = None,
) -> Axes:
    """Draw what `ns.stats.means` gives: each condition's mean and 95% interval.

    The first column of `by` runs along the axis, and the others set the colour. Faint dots are
    single subjects.

    Args:
        data: An experiment's results, or a table with a row per trial.
        measure: The column to average.
        by: The columns whose values make up a condition, besides any swept settings.
        where: Which rows count, as in "correct == 1".
        subject: The column that tells subjects apart.
        human: People's means: a row per condition, with the first column of `by` and any of the
            others, the measure (or `mean`), and perhaps `low` and `high`.
        human_unit: If theirs is not ours, such as "ms". It gets an axis at the right, scaled so
            that both sets of means have the same centre and spread. Only the pattern then compares.
        human_name: What the figure calls them.
        ax: Where to draw. By default, a new figure.
    """
    each = subject_means(data, measure, by, where=where, subject=subject)
    keys = grouping(data, by)
    ours = over_subjects(each, measure, keys)
    if not keys:
        raise ValidationError("Name the column of the conditions, as in by='kind'.")
    if human is None and human_unit is not None:
        raise ValidationError("human_unit needs `human`, a table of people's means.")
    places, series = pandas.Index(ours[keys[0]].unique()), _series(ours, keys[1:])
    if len(series) > len(SERIES) or len(places) > MOST_PLACES:
        raise ValidationError(
            f"One figure holds {MOST_PLACES} places in {len(SERIES)} colours, but "
            f"{', '.join(keys)} make {len(places)} in {len(series)}. Select some with `where`."
        )
    people = None if human is None else _checked_human(human, ours, keys, measure)
    theirs = {} if people is None else _series(people, [key for key in keys[1:] if key in people])
    offset, slope = (0.0, 1.0) if human_unit is None else _common_scale(ours, people, keys)

    # People stand beside the series that they belong to, or else after all of them.
    slots = [(name, side) for name in series for side in (0, 1) if not side or name in theirs]
    slots += [(name, 1) for name in theirs if name not in series]
    ax = axes(ax, min(2.6 + len(places) * (0.4 + 0.15 * len(slots)), 12), 3.6)
    entries, subjects = {}, _series(each, keys[1:])
    for number, (name, is_human) in enumerate(slots):
        shift = (number - (len(slots) - 1) / 2) * min(0.22, 0.8 / len(slots))
        index = list(series).index(name) if name in series else -1
        rows, colour = (theirs if is_human else series)[name], SERIES[index]
        values = rows[["mean", "low", "high"]].to_numpy(float).T
        if is_human:
            values, label = offset + slope * values, ", ".join(filter(None, [human_name, name]))
            look: dict[str, Any] = {"marker": "D", "mfc": "white", "mew": 1.5}
        else:
            label, look = name or "model", {"marker": MARKERS[index]}
            dots = places.get_indexer(subjects[name][keys[0]]) + shift
            ax.scatter(dots, subjects[name][measure], s=9, color=colour, alpha=0.22, lw=0)
        x = places.get_indexer(rows[keys[0]]) + shift
        ax.vlines(x, values[1], values[2], colour, lw=1.8)
        (entries[label],) = ax.plot(x, values[0], ls="", color=colour, **look)

    ax.set_xticks(range(len(places)), map(plain, places))
    if sum(len(str(place)) + 2 for place in places) > 50:
        ax.set_xticklabels(ax.get_xticklabels(), rotation=40, ha="right")
    ax.set(xlim=(-0.6, len(places) - 0.4), xlabel=plain(keys[0]), ylabel=plain(measure))
    if human_unit is not None:
        scales = (lambda y: (y - offset) / slope, lambda y: offset + slope * y)
        right = ax.secondary_yaxis("right", functions=scales)
        right.set_ylabel(plain(f"{human_name} ({human_unit})"))
        right.tick_params(color=MUTED, labelcolor=INK, labelsize=9)
    if len(entries) > 1:
        columns = max(1, 44 // (max(map(len, entries)) + 6))
        legend(ax, entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0)
    return ax


def _series(table: pandas.DataFrame, keys: list[str]) -> dict[str, pandas.DataFrame]:
    if not keys:
        return {"": table}

    def name(key: str, value: Any) -> str:
        is_float = isinstance(value, float)  # so that people's 1 and the model's 1.0 are one series
        return value if isinstance(value, str) else f"{key} = {value:{'.12g' * is_float}}"

    groups = table.groupby(keys, sort=False, observed=True)
    return {", ".join(map(name, keys, values)): rows for values, rows in groups}


def _checked_human(
    human: pandas.DataFrame, ours: pandas.DataFrame, keys: list[str], measure: str
) -> pandas.DataFrame:
    checked(human, pandas.DataFrame, "human")
    value = "mean" if "mean" in human and measure not in human else measure
    bounds = ["low", "high"] if "low" in human or "high" in human else []
    require_columns(human, [keys[0], value, *bounds], "The human table")
    shared = [key for key in keys if key in human]
    for key in shared:
        known = ours[key].unique().tolist()
        if strange := [level for level in human[key].tolist() if level not in known]:
            raise ValidationError(
                f"The human table has the {key} {strange[0]!r}, but the model has only {known}."
            )
    if human.empty or human.duplicated(shared).any():
        raise ValidationError(
            f"The human table needs one row for each {', '.join(shared)}. From a table of their "
            "trials, ns.stats.means(trials, ..., subject=...) makes one."
        )
    if texts := [name for name in (value, *bounds) if human[name].dtype.kind not in "iuf"]:
        raise ValidationError(f"The human table's column {texts[0]!r} must hold numbers.")
    table = human[shared].assign(mean=human[value], low=np.nan, high=np.nan)
    return table.assign(**{name: human[name] for name in bounds})


def _common_scale(ours: pandas.DataFrame, people: Any, keys: list[str]) -> tuple[float, float]:
    """Match centre and spread. A regression could turn an opposite pattern into a fit."""
    shared = [key for key in keys if key in people]
    pairs = ours.merge(people, on=shared, suffixes=("", " human"))[["mean", "mean human"]].dropna()
    (centre, their_centre), (spread, their_spread) = pairs.mean(), pairs.std()
    if not (spread > 0 and their_spread > 0):
        raise ValidationError("human_unit needs means that differ, in the model and in people.")
    return centre - their_centre * spread / their_spread, spread / their_spread
