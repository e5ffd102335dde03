"""Turns the variables that mechanisms log into tables of trials and of epochs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neurosim.describe.parameters import checked
from neurosim.describe.trials import Trials
from neurosim.errors import ValidationError
from neurosim.run.built import BuiltNetwork
from neurosim.run.progress import Progress

if TYPE_CHECKING:
    import pandas


def trial_frame(trials: Trials, results: Mapping[str, NDArray[Any]]) -> pandas.DataFrame:
    import pandas

    if taken := trials.info.keys() & {*results, "scored"}:
        raise ValidationError(
            f"The results have a column {min(taken)!r}. Rename that of the trials."
        )
    columns = trials.info | {"scored": trials.scored} | dict(results)
    return pandas.DataFrame({k: list(v) if v.ndim > 1 else v for k, v in columns.items()})


class EpochLog:
    """Averages each real score over an epoch. One named "error" decides if the epoch is clean."""

    def __init__(
        self,
        built: BuiltNetwork,
        progress: Progress,
        until_clean: int | None,
        until_streak: int | None,
    ) -> None:
        built.refresh()
        self._until_clean = checked(until_clean, int | None, "until_clean", low=1)
        self._until_streak = checked(until_streak, int | None, "until_streak", low=1)
        self._scores = [
            name
            for name, entry in built.logged.items()
            if not entry.shape and np.dtype(entry.variable.dtype).kind == "f"
        ]
        self._errors = [name for name in self._scores if built.logged[name].name == "error"]
        if (until_clean or until_streak) and not self._errors:
            limit = "until_clean" if until_clean else "until_streak"
            raise ValidationError(f"{limit} needs a layer that logs errors, such as a Target.")
        self._rows: list[dict[str, float]] = []
        self._progress, self._longest_streak = progress, 0

    def add(self, epoch: int, trials: Trials, results: Mapping[str, Any]) -> dict[str, float]:
        row: dict[str, float] = {"epoch": epoch}
        for name in self._scores:
            values = results[name][trials.scored & ~np.isnan(results[name])]
            row[name] = (
                float(np.add.reduce(values, dtype=np.float64)) / len(values)
                if len(values)
                else np.nan
            )
        errors = [row[name] for name in self._errors if not np.isnan(row[name])]
        is_clean = self._until_clean and errors and not any(errors)
        self._progress.clean = self._progress.clean + 1 if is_clean else 0
        if self._until_streak:
            self._follow_streak(np.array([results[name][trials.scored] for name in self._errors]))
        self._rows.append(row)
        return row

    def _follow_streak(self, errors: NDArray[Any]) -> None:
        wrong = np.nansum(errors[:, ~np.isnan(errors).all(axis=0)], axis=0)
        streaks = np.diff([-1 - self._progress.streak, *np.flatnonzero(wrong), len(wrong)]) - 1
        self._progress.streak, self._longest_streak = int(streaks[-1]), streaks.max()

    @property
    def converged(self) -> bool:
        return bool(self._rows) and bool(
            self._progress.clean >= (self._until_clean or np.inf)
            or self._longest_streak >= (self._until_streak or np.inf)
        )

    def frame(self) -> pandas.DataFrame:
        import pandas

        own = ["epoch", *self._scores]
        names = dict.fromkeys([*own, *(name for row in self._rows for name in row)])
        columns = {name: [row.get(name, np.nan) for row in self._rows] for name in names}
        frame = pandas.DataFrame(columns | {k: np.array(columns[k]) for k in own}, copy=False)
        frame.attrs["converged"] = self.converged
        return frame
