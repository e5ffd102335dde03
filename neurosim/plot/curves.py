"""Learning curves over seeds."""

from collections.abc import Sequence

import numpy as np
import pandas
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError
from neurosim.plot.samples import Results, pick
from neurosim.plot.style import SERIES, axes, legend, plain

MOST_SINGLE_RUNS = 100


def learning_curves(
    log: pandas.DataFrame | Sequence[pandas.DataFrame] | Results,
    measure: str | None = None,
    *,
    by: str | Sequence[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """Draw a measure against epochs: each run faintly, their mean, and the middle half of them.

    A run that has stopped counts with its last value, or else the mean would rise as the good
    runs drop out.

    Args:
        log: What `train` returns, a list of those, an experiment's results, or rows of their
            `epochs`, where the column `seed` tells the runs apart.
        measure: A column. By default "error", or else the first after "epoch".
        by: The columns that tell conditions apart. Each condition gets a colour. For results, by
            default the settings that were swept.
        ax: Where to draw. By default, a new figure.
    """
    if isinstance(log, Results):
        log, by = log.epochs, by or log.swept
    if isinstance(log, list | tuple) and log:
        runs = [checked(run, pandas.DataFrame, "Each log") for run in log]
        log = pandas.concat([run.assign(seed=seed) for seed, run in enumerate(runs)])
    table = checked(log, pandas.DataFrame, "log")
    columns, missing = dict.fromkeys(table.columns), "This log has no column"
    by = list(pick(columns, by, missing))
    measure = measure or next(iter(measures(table)), "error")
    pick(columns, ["epoch", measure], missing)
    table = table if "seed" in columns else table.assign(seed=0)
    if table.empty or table.duplicated([*by, "seed", "epoch"]).any():
        raise ValidationError(
            "A log needs one row for each seed and epoch. If it holds several conditions, name "
            "their columns with by=[...]."
        )
    ax = axes(ax, 6.4, 3.8)
    groups = table.groupby(by, sort=False, dropna=False) if by else [((), table)]
    entries = {}
    for index, (condition, rows) in enumerate(groups):
        colour, dashes = SERIES[index % len(SERIES)], ["-", "--", ":"][index // len(SERIES) % 3]
        each = rows.pivot(index="epoch", columns="seed", values=measure).astype(float)
        each = each.replace([np.inf, -np.inf], np.nan)
        each, count = each.dropna(how="all"), each.shape[1]
        stopped = np.greater.outer(each.index.values, rows.groupby("seed")["epoch"].max().values)
        held = each.mask(stopped, each.ffill())
        if 1 < count <= MOST_SINGLE_RUNS / len(groups):
            paths = [each[seed].dropna().reset_index().to_numpy() for seed in each]
            ax.add_collection(LineCollection(paths, colors=colour, lw=0.5, alpha=0.25))
        if count > 1:
            low, high = held.quantile([0.25, 0.75], axis=1).to_numpy()
            ax.fill_between(held.index, low, high, color=colour, alpha=0.18, lw=0)
        marker = "o" if len(held) < 8 else ""
        (line,) = ax.plot(held.mean(axis=1), color=colour, lw=2, ls=dashes, marker=marker, ms=4)
        values = [f"{key} = {value}" for key, value in zip(by, condition, strict=True)]
        entries[", ".join([*values, f"{count} run{'s' * (count > 1)}"])] = line
    ax.update_datalim([(table["epoch"].min(), 0)])
    ax.autoscale_view()
    ax.set(xlabel="epoch", ylabel=plain(measure))
    ax.locator_params(axis="x", integer=True)
    legend(ax, entries)
    return ax


def measures(log: pandas.DataFrame) -> list[str]:
    """Return the columns of numbers that follow "epoch", with "error" first."""
    logged = log.loc[:, "epoch":].iloc[:, 1:] if "epoch" in log else log
    names = logged.dropna(axis=1, how="all").select_dtypes(["number", "bool"]).columns
    return sorted((name for name in names if name != "seed"), key=lambda name: name != "error")
