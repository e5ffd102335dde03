"""The spikes of some trials, and how well they agree with the rate code."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas
from brian2 import ms, mV
from numpy.typing import NDArray

from neurosim import ValidationError
from neurosim.spiking.cells import FULL_RATE_HZ, STEP_MS
from neurosim.spiking.layout import Layout
from neurosim.spiking.rate_run import RateRun


class Replay:
    """What `SpikingNetwork.run` returns. Times are in milliseconds from the start of a trial.

    Attributes:
        spikes: A row per spike: its `trial`, `layer`, `unit` and `time`, and whether it was
            `imposed` by a clamp or the rate run instead of coming from the neuron's membrane.
        trials: The trials that were replayed.
        sizes: The number of units in each layer that has neurons.
        phase_ends: When each phase ends, by name.
        trial_ms: How long a trial lasts.
    """

    def __init__(
        self, run: RateRun, layout: Layout, cycle_ms: int, spikes: Any, traces: Mapping[str, Any]
    ) -> None:
        self._run, self._layout, self._cycle_ms = run, layout, cycle_ms
        self.trials, self.sizes, self.trial_ms = run.trials, layout.sizes, run.cycles * cycle_ms
        ends = zip(run.network.schedule, run.phase_ends, strict=True)
        self.phase_ends = {name: int(end) * cycle_ms for phase, end in ends for name in phase.names}
        neurons, times = np.asarray(spikes.i), np.round(spikes.t / ms / STEP_MS) * STEP_MS
        tables = [self._spikes_of(name, neurons, times) for name in self.sizes]
        self.spikes = (
            pandas.concat(tables)
            .astype({"layer": pandas.CategoricalDtype(list(self.sizes))})
            .sort_values(["trial", "time", "layer", "unit"], ignore_index=True)
        )
        steps = round(layout.rounds * self.trial_ms / STEP_MS)
        self._potentials = {
            name: layout.by_trial((monitor.v / mV).T[:steps]) for name, monitor in traces.items()
        }

    def _spikes_of(
        self, layer: str, neurons: NDArray[Any], times: NDArray[Any]
    ) -> pandas.DataFrame:
        layout, span = self._layout, self._layout.span(layer)
        copy, unit = np.divmod(neurons - span.start, self.sizes[layer])
        rounds, time = np.divmod(times, self.trial_ms)
        trial = rounds.astype(int) * layout.copies + copy
        kept = (neurons >= span.start) & (neurons < span.stop) & (trial < layout.trials)
        trial, unit, time = trial[kept], unit[kept], time[kept]
        imposed = self._run.drives[layer].imposed[trial, (time // self._cycle_ms).astype(int), unit]
        columns = {"trial": trial, "layer": layer, "unit": unit, "time": time}
        return pandas.DataFrame(columns | {"imposed": ~np.isnan(imposed)})

    def rates(self, layer: str, window: tuple[float, float] | None = None) -> NDArray[Any]:
        """Return firing rates in Hz, by trial and unit.

        Args:
            layer: Its name.
            window: The start and end of the count. By default it ends with the minus phase, and
                leaves the first two thirds of that time for the network to settle.
        """
        answer = self.phase_ends["minus"]
        start, end = (2 * answer / 3, answer) if window is None else window
        if not 0 <= start < end <= self.trial_ms:
            raise ValidationError(
                f"A window needs 0 <= start < end <= {self.trial_ms} ms, not {window}."
            )
        spikes = self.spikes
        spikes = spikes[(spikes["layer"] == layer) & spikes["time"].between(start, end, "left")]
        counts = np.zeros(self.activity(layer).shape)
        np.add.at(counts, (spikes["trial"], spikes["unit"]), 1)
        return counts * 1000 / (end - start)

    def activity(self, layer: str) -> NDArray[Any]:
        """Return the rate code's activity at the end of the minus phase, by trial and unit."""
        self._layout.span(layer)
        return self._run[f"{layer}.act"][:, self._run.answer_cycle - 1].copy()

    def potentials(self, layer: str) -> NDArray[Any]:
        """Return membrane potentials in mV, by trial, time step and unit. NaN while imposed."""
        self._layout.span(layer)
        if layer not in self._potentials:
            raise ValidationError(
                f"The potentials of {layer} were not recorded. Export with traces=[{layer!r}]."
            )
        free = np.isnan(self._run.drives[layer].imposed)
        free = free.repeat(round(self._cycle_ms / STEP_MS), axis=1)
        return np.where(free, self._potentials[layer], np.nan)

    def agreement(self) -> pandas.DataFrame:
        """Compare `rates` with `activity`, for each layer that was simulated in the minus phase.

        Columns:
            r: Their correlation over all trials and units. NaN if either never varies.
            same_winner: The share of scored trials on which the same unit is the most active.
                A tie in the spike count goes to the first unit, and silence never agrees.
            same_pattern: The share on which every unit is on the same side of half the full rate.
        """
        rows, scored = {}, self.trials.scored
        for name, drive in self._run.drives.items():
            free = np.isnan(drive.imposed[:, self._run.answer_cycle - 1])
            if free.any():
                fired, act = self.rates(name) / FULL_RATE_HZ, self.activity(name)
                varies = np.ptp(fired[free]) and np.ptp(act[free])
                same_winner = (fired.argmax(axis=1) == act.argmax(axis=1)) & fired.any(axis=1)
                same_pattern = ((fired > 0.5) == (act > 0.5)).all(axis=1)
                judged = scored & free.any(axis=1)
                rows[name] = [
                    np.corrcoef(fired[free], act[free])[0, 1] if varies else np.nan,
                    *(pandas.Series(same[judged]).mean() for same in (same_winner, same_pattern)),
                ]
        return pandas.DataFrame.from_dict(
            rows, "index", columns=["r", "same_winner", "same_pattern"]
        )

    def __repr__(self) -> str:
        return f"<Replay of {self.trials.count} trials: {len(self.spikes):,} spikes>"
