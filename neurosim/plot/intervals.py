"""An experiment's result beside the published one."""

import numpy as np
import pandas
from matplotlib.axes import Axes

from neurosim.describe.parameters import checked
from neurosim.plot.samples import Results, pick
from neurosim.plot.style import NEGATIVE, POSITIVE, axes, legend, plain


def estimates(
    results: Results | pandas.DataFrame, measure: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw a measure's mean and 95% interval in each condition of an experiment.

    Args:
        results: An experiment's results, or rows of their `summary`.
        measure: By default, the first.
        ax: Where to draw. By default, a new figure.
    """
    summary = results.summary if isinstance(results, Results) else results
    checked(summary, pandas.DataFrame, "summary")
    pick(dict.fromkeys(summary), ["measure", "mean"], "This summary has no column")
    measure = measure or str(next(iter(summary["measure"]), ""))
    rows = pick(dict(list(summary.groupby("measure"))), [measure], "There is no measure")[measure]
    conditions = summary.loc[:, :"measure"].iloc[:, :-1]
    if conditions.shape[1]:  # a condition without this measure keeps its place
        rows = conditions.drop_duplicates().merge(rows, how="left")
    conditions = rows[conditions.columns]
    ax, y = axes(ax, 5.5, 1.3 + 0.35 * len(rows)), np.arange(len(rows))
    ax.hlines(y, rows["low"], rows["high"], POSITIVE, lw=4, alpha=0.35)
    ax.plot(rows["mean"], y, "o", color=POSITIVE, label="ours, with its 95% interval")
    if rows["published"].notna().any():
        ax.plot(rows["published"], y, "D", color=NEGATIVE, mfc="none", mew=1.5, label="published")
    ax.set_yticks(y, [plain(", ".join(map(str, row))) for row in conditions.to_numpy()])
    ax.set(ylim=(len(rows) - 0.4, -0.6), xlabel=plain(measure), ylabel=plain(", ".join(conditions)))
    ax.tick_params(axis="y", length=0)
    ax.margins(x=0.12)
    entries = {str(line.get_label()): line for line in ax.lines}
    legend(ax, entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
    return ax
