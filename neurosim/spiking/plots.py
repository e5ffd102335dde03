"""Spike rasters and membrane traces."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from neurosim import ValidationError
from neurosim.describe.parameters import checked
from neurosim.plot.style import INK, SERIES, axes, plain
from neurosim.spiking.cells import STEP_MS
from neurosim.spiking.replay import Replay

SIMULATED, IMPOSED, PLUS = SERIES[0], "#8c8c8c", SERIES[4]
PEAK_MV = 0.0
"""The model resets at the start of a spike, so the rest of it is drawn in, up to here."""


def raster(
    replay: Replay,
    layers: Sequence[str] | None = None,
    *,
    trials: Sequence[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tick for each spike, with the trials one after another.

    Args:
        replay: As `SpikingNetwork.run` returns it.
        layers: By default, all that have neurons.
        trials: Their numbers. By default, the first four.
        ax: Where to draw. By default, a new figure.
    """
    layers = [layers] if isinstance(layers, str) else list(layers or replay.sizes)
    sizes = np.array([replay.activity(layer).shape[1] for layer in layers])
    shown = _chosen(trials, range(min(4, replay.trials.count)), replay.trials.count, "trial")
    ax = axes(ax, 11, 6.5)
    heights = np.maximum(sizes, sizes.sum() / 20)  # so that a small layer has room for its name
    edges = np.cumsum([0, *heights])
    for place, trial in enumerate(shown):
        of_trial = replay.spikes[replay.spikes["trial"] == trial]
        for layer, bottom, row in zip(layers, edges, heights / sizes, strict=False):
            spikes = of_trial[of_trial["layer"] == layer]
            low = bottom + row * spikes["unit"]
            colours = np.where(spikes["imposed"], IMPOSED, SIMULATED).tolist()
            time = spikes["time"] + place * replay.trial_ms
            ax.vlines(time, low + 0.1 * row, low + 0.9 * row, colours, linewidth=0.7)
    ax.hlines(edges[1:-1], 0, len(shown) * replay.trial_ms, INK, linewidth=0.5)
    ax.set_yticks(edges[:-1] + heights / 2, list(map(plain, layers)))
    ax.tick_params(axis="y", length=0)
    ax.set(ylim=(0, edges[-1]), ylabel="units, by layer")
    keys = {"simulated spike": SIMULATED, "clamped or replayed spike": IMPOSED}
    handles = [Line2D([], [], color=c, marker="|", ls="", label=text) for text, c in keys.items()]
    _mark_trials(ax, replay, shown, handles)
    return ax


def membrane(
    replay: Replay,
    layer: str,
    units: Sequence[int] | None = None,
    *,
    trial: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the membrane potentials of some neurons through one trial.

    Args:
        replay: From a network that was exported with this layer among its `traces`.
        layer: Its name.
        units: Their flat indices. By default, the one that fired most and one that fired least.
        trial: Its number.
        ax: Where to draw. By default, a new figure.
    """
    shown = _chosen([trial], [], replay.trials.count, "trial")
    potentials, rates = replay.potentials(layer)[trial], replay.rates(layer)[trial]
    units = _chosen(units, sorted({rates.argmax(), rates.argmin()}), len(rates), "unit")
    ax = axes(ax, 10, 3.5)
    spikes = replay.spikes.query("trial == @trial and layer == @layer and not imposed")
    time, handles = np.arange(len(potentials)) * STEP_MS, []
    ax.set_prop_cycle(color=SERIES)
    for unit in units:
        fired = np.isin(time, spikes["time"][spikes["unit"] == unit])
        trace = np.where(fired, PEAK_MV, potentials[:, unit])
        handles += ax.plot(time, trace, linewidth=0.8, label=f"unit {unit}")
    ax.set_ylabel(f"{plain(layer)} potential (mV)")
    _mark_trials(ax, replay, shown, handles)
    return ax


def _chosen(given: Any, default: Any, count: int, what: str) -> list[int]:
    numbers = checked(list(np.ravel(default if given is None else given)), tuple[int, ...], what)
    if not numbers or not all(0 <= number < count for number in numbers):
        raise ValidationError(f"Choose among the {what}s 0 to {count - 1}, not {list(numbers)}.")
    return list(numbers)


def _mark_trials(ax: Axes, replay: Replay, shown: list[int], handles: list[Any]) -> None:
    length, labels = replay.trial_ms, replay.trials.labels
    starts = np.arange(len(shown)) * length
    for start in starts:
        ax.axvline(start, color=INK, linewidth=0.5)
        plus = ax.axvspan(
            start + replay.phase_ends["minus"], start + length, color=PLUS, alpha=0.12, lw=0
        )
    plus.set_label("plus phase")
    names = [plain(labels[trial]) or f"trial {trial}" for trial in shown]
    above = ax.secondary_xaxis("top")
    above.set_xticks(starts + length / 2, names)
    above.tick_params(length=0)
    ax.set(xlim=(0, len(shown) * length), xlabel="time (ms)")
    ax.legend(
        handles=[*handles, plus],
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        borderaxespad=2,
        ncols=6,
        frameon=False,
    )
