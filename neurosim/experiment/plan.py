"""Which runs an experiment is to make: its conditions, each with its seeds."""

import dataclasses
import importlib.metadata
import itertools
import math
import platform
import shlex
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError, suggest
from neurosim.experiment.definition import Experiment
from neurosim.experiment.settings import (
    Text,
    as_plain,
    as_text,
    from_text,
    read_settings,
    write_assignment,
)

MOST_RUNS = 1_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class Condition:
    """One value for each setting, and for each network parameter that is overridden."""

    settings: dict[str, Any]
    overrides: dict[str, Any]

    @property
    def cells(self) -> dict[str, Any]:
        return {key: as_plain(value) for key, value in (self.settings | self.overrides).items()}


@dataclasses.dataclass(frozen=True)
class Job:
    """One run. Its `number` is its row in the table of runs."""

    number: int
    condition: Condition
    seed: int


class Plan:
    """An experiment with its settings checked and its runs listed.

    `target` is how the command line names the experiment.
    """

    def __init__(
        self,
        experiment: Experiment,
        settings: Mapping[str, Any] | str | Path,
        runs: int | None = None,
        seed: int | None = None,
        target: str | None = None,
    ) -> None:
        self.experiment = experiment
        self.target = target or _target(experiment)
        if not isinstance(settings, Mapping):
            settings = read_settings(Path(settings), experiment.settings)
        given = dict(settings)
        protocol = {
            key: given.pop(key)
            for key in ("runs", "seed")
            if key in given and key not in experiment.settings
        }
        for key, value in protocol.items():
            if isinstance(value, list):
                raise ValidationError(f"{key} is not a setting. Use --seed S and --runs N.")
        runs = protocol.get("runs") if runs is None else runs
        seed = protocol.get("seed", 0) if seed is None else seed
        self.runs = checked(runs, int | None, "The number of runs (--runs)", low=1)
        self.seed = checked(seed, int, "The first seed (--seed)", low=0)
        self.given = {key: self._values(key, values) for key, values in given.items()}
        usual = {key: self._values(key, list(values)) for key, values in experiment.sweep.items()}
        grid = dict(sorted((usual | self.given).items(), key=lambda item: self._rank(item[0])))
        self.swept = [key for key, values in grid.items() if len(values) > 1]
        _require_few(math.prod(map(len, grid.values())) * (self.runs or 1))
        self.conditions = [
            self._condition(dict(zip(grid, values, strict=True)))
            for values in itertools.product(*grid.values())
        ]
        self.jobs: list[Job] = []
        for condition in self.conditions:
            count = self.runs or _for(experiment.runs, condition)
            _require_few(len(self.jobs) + checked(count, int, "An experiment's runs", low=1))
            for offset in range(count):
                self.jobs.append(Job(len(self.jobs), condition, self.seed + offset))

    def _rank(self, key: str) -> tuple[int, str]:
        """Order the keys so that the order in which they were typed changes no table."""
        names = list(self.experiment.settings)
        return names.index(key) if key in names else len(names), key

    def _values(self, key: str, given: Any) -> list[Any]:
        setting = self.experiment.settings.get(key)
        if setting is None and "." not in key:
            raise ValidationError(
                f"{self.experiment.name} has no setting {key!r}. "
                f"{suggest(key, self.experiment.settings)} "
                "A network parameter needs its address, such as Hidden.inhibition.gi."
            )
        kinds = (
            {typing.get_origin(kind) or kind for kind in setting.alternatives} if setting else {}
        )
        is_sweep = isinstance(given, list | range | np.ndarray)
        if tuple in kinds:
            is_sweep = is_sweep and not any(isinstance(item, int | float) for item in given)
        elif setting and Any not in kinds:
            is_sweep |= isinstance(given, tuple)
        accept = setting.accept if setting else _override_value
        values = [accept(value) for value in (given if is_sweep else [given])]
        if not values or len(set(map(as_text, values))) < len(values):
            raise ValidationError(f"A sweep of {key} needs distinct values, not {values}.")
        return values

    def _condition(self, values: dict[str, Any]) -> Condition:
        settings = {key: values.pop(key) for key in self.experiment.settings if key in values}
        return Condition(self.experiment.complete(settings), overrides=values)

    def published(self, condition: Condition) -> Mapping[str, float]:
        """A network with a parameter changed is no longer the paper's."""
        return {} if condition.overrides else _for(self.experiment.published, condition) or {}

    def label(self, job: Job) -> str:
        cells = job.condition.cells
        return ", ".join([*(f"{k}={as_text(cells[k])}" for k in self.swept), f"seed {job.seed}"])

    @property
    def settings(self) -> dict[str, list[Any]]:
        rows = [condition.cells for condition in self.conditions]
        return {key: list(dict.fromkeys(row[key] for row in rows)) for key in rows[0]}

    @property
    def seeds(self) -> list[int]:
        return sorted({job.seed for job in self.jobs})

    @property
    def command(self) -> str:
        words = ["neurosim", "run", self.target, "--seed", str(self.seed)]
        words += ["--runs", str(self.runs)] if self.runs else []
        for key in sorted(self.given, key=self._rank):
            words += ["--set", write_assignment(key, self.given[key])]
        return shlex.join(words)


def versions() -> dict[str, str]:
    """The versions of the software on which a run's numbers depend."""
    return {
        "neurosim": importlib.metadata.version("neurosim-leabra"),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "numba": importlib.metadata.version("numba"),
    }


def _for(choice: Any, condition: Condition) -> Any:
    return choice(dict(condition.settings)) if callable(choice) else choice


def _override_value(value: Any) -> Any:
    if isinstance(value, Text):
        return from_text(str(value))
    return value.item() if isinstance(value, np.generic) else value


def _require_few(runs: int) -> None:
    if runs > MOST_RUNS:
        raise ValidationError(f"That makes {runs:,} runs. The limit is {MOST_RUNS:,} at a time.")


def _target(experiment: Experiment) -> str:
    function = experiment.function
    if function.__module__.startswith("neurosim."):
        return experiment.name
    script = Path(function.__code__.co_filename)
    return f"{script.name if script.is_file() else 'script.py'}:{function.__name__}"
