"""The learning curves of this run and the last few, in bounded memory."""

import math
import statistics
from collections import deque
from typing import Any

MOST_RUNS, MOST_POINTS = 7, 400
Row = dict[str, float]


class Curve:
    """Once it has too many points, each stands for twice as many epochs."""

    def __init__(self, label: str, number: int) -> None:
        self.label, self.number = label, number
        self.tests: deque[Row] = deque(maxlen=MOST_POINTS)
        self._points: list[Row] = []
        self._latest: list[Row] = []
        """One row, which is the mean of the epochs since the last point, or none."""
        self._epochs_in_latest, self._epochs_per_point = 0, 1

    @property
    def points(self) -> list[Row]:
        return self._points + self._latest

    def add(self, row: Row) -> None:
        count = self._epochs_in_latest
        self._latest = [_mean(self._latest[0], row, count) if count else row]
        self._epochs_in_latest += 1
        if self._epochs_in_latest == self._epochs_per_point:
            self._points, self._latest, self._epochs_in_latest = self.points, [], 0
        if len(self._points) == MOST_POINTS:
            pairs = zip(self._points[::2], self._points[1::2], strict=True)
            self._points = [_mean(first, second, 1) for first, second in pairs]
            self._epochs_per_point *= 2


def _mean(first: Row, second: Row, weight_of_first: int) -> Row:
    def mean(one: float, other: float) -> float:
        if math.isnan(one) or math.isnan(other):
            return other if math.isnan(one) else one
        return statistics.fmean([one, other], [weight_of_first, 1])

    return {name: mean(first.get(name, math.nan), value) for name, value in second.items()}


class Curves:
    def __init__(self) -> None:
        self._runs: deque[Curve] = deque(maxlen=MOST_RUNS)

    @property
    def current(self) -> Curve:
        return self._runs[-1]

    def start(self, label: str) -> None:
        if self._runs and not (self.current.points or self.current.tests):
            self._runs.pop()
        self._runs.append(Curve(label, self.current.number + 1 if self._runs else 0))

    def add(self, row: Row, learned: bool) -> None:
        self.current.add(row) if learned else self.current.tests.append(row)

    def described(self, measure: str) -> dict[str, Any]:
        rows = (row for run in self._runs for row in [*run.points[-1:], *list(run.tests)[-1:]])
        measures = list(dict.fromkeys(name for row in rows for name in row if name != "epoch"))
        usual = [name for name in measures if name.endswith("error")] or measures or [""]
        measure = measure if measure in measures else usual[0]

        def pairs(rows: Any) -> list[list[float]]:
            return [
                [r["epoch"], r[measure]] for r in rows if math.isfinite(r.get(measure, math.nan))
            ]

        runs = [
            {"label": run.label, "number": run.number}
            | {"points": pairs(run.points), "tests": pairs(run.tests)}
            for run in self._runs
        ]
        return {"measures": measures, "measure": measure, "runs": runs}
