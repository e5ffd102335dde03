"""What a trained PBWM network gates on, and how its dopamine changed as it learned."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

import neurosim as ns
from neurosim.models.pbwm.thalamus import Thalamus

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

SHOWN_TRIALS, MOST_NUMBERED = 14, 24


def gate_rates(sim: ns.Simulator, trials: ns.Trials, by: str | None = None) -> pandas.DataFrame:
    """Return how often each stripe (row) gates on each value of the trials' column `by`.

    By default that is their first column of text. The trials run on a copy of the simulator,
    without learning.
    """
    import pandas

    stripes = gate_names(sim.network)
    collected = copy.deepcopy(sim).run(trials, learn=False, collect=list(stripes))
    opened = np.hstack([collected[signal].reshape(trials.count, -1) > 0 for signal in stripes])
    table = pandas.DataFrame(opened, columns=[name for each in stripes.values() for name in each])
    return table.groupby(trials.labels if by is None else trials[by]).mean().T


def gate_names(net: ns.Network) -> dict[str, list[str]]:
    """Return the name of each gate, by the signal that holds it."""
    names = {
        layer.gating.gates.name: [
            f"{layer.name.removesuffix('Thalamus')} {label}".strip()
            for label in layer.labels or range(1, layer.size + 1)
        ]
        for layer in net.layers
        if isinstance(layer, Thalamus)
    }
    kinds = {"gate": "maint"} | ({"output_gate": "out"} if "output_gate" in net else {})
    return names or {
        signal: [f"{kind} {i + 1}" for i in range(net[signal].size)]
        for signal, kind in kinds.items()
    }


def plot_gate_rates(rates: pandas.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw a table from `gate_rates`."""
    from neurosim.plot import style

    ax = style.axes(ax, min(3.2 + 0.45 * rates.shape[1], 14), min(1.6 + 0.32 * len(rates), 10))
    scale = style.scale_of({"": np.ones(1)})
    ax.imshow(rates, cmap=scale.colours.cmap, vmin=0, vmax=1, aspect="auto")
    ax.set_xticks(range(rates.shape[1]), map(style.plain, rates), rotation=45, ha="right")
    ax.set_yticks(range(len(rates)), rates.index)
    for (row, column), rate in np.ndenumerate(rates) if rates.shape[1] <= MOST_NUMBERED else ():
        colour = "white" if rate > 0.55 else style.INK
        ax.text(column, row, f"{rate:.0%}", color=colour, size=7, ha="center", va="center")
    ax.set_title("What each stripe gates on", loc="left", size=11)
    style.colour_bar(ax, scale, "share of trials with a Go", pad=0.04)
    return ax


def plot_dopamine(log: pandas.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the critic's columns of a training log."""
    from neurosim.plot import style

    ax = style.axes(ax, 6.4, 3.6)
    ax.plot(log["epoch"], log["predicted_reward"], color=style.INK, label="predicted reward")
    ax.fill_between(log["epoch"], log["burst"], color=style.POSITIVE, label="mean burst")
    ax.fill_between(log["epoch"], -log["dip"], color=style.NEGATIVE, label="mean dip")
    ax.set_xlabel("epoch")
    ax.set_title("Dopamine on trials with feedback", loc="left", size=11)
    ax.legend(frameon=False, fontsize=9)
    return ax


def showcase(
    sim: ns.Simulator, log: pandas.DataFrame, trials: ns.Trials, by: str | None = None
) -> dict[str, Any]:
    """Return recordings and figures for an experiment's `Result`. `by` is as in `gate_rates`."""
    ends = np.flatnonzero(trials.scored) + 1
    count = min(ends[ends >= SHOWN_TRIALS], default=trials.count)
    shown = ns.view.before_and_after(sim, trials.take(slice(count)))
    memory = [layer.name for layer in sim.network.layers if layer.name.endswith(("mntD", "PFC"))]
    memory = memory or [name for name in ("PFCmnt", "PFCout") if name in sim.network]
    layers = [next(iter(trials)), *memory, "Output"]
    signals = [*gate_names(sim.network), "dopamine"]
    figures = {
        "gating": (
            plot_gate_rates(gate_rates(sim, trials, by)),
            "How often each stripe's gate opens after training, with learning off. A gate that is "
            "always open makes its stripe a record of the trial before.",
        ),
        "gating_raster": (
            ns.plot.raster(shown["after training"], layers=layers, signals=signals),
            "The input, each gate's decision, what the stripes hold, and the answer. A gate such "
            "as 'maint 9 from 1' lets in what stripe 1 holds, and not the trial named beside it.",
        ),
    }
    if "burst" in log:
        figures["dopamine"] = (
            plot_dopamine(log),
            "The critic's prediction in one run, and the errors in it that teach the gates.",
        )
    for ax, caption in figures.values():
        ax.figure.set_label(caption)
    return shown | {name: ax.figure for name, (ax, _) in figures.items()}
