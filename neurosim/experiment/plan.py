"""Which runs an experiment is to make: its conditions, each with its seeds."""

import dataclasses
import functools
import importlib.metadata
import itertools
import json
import math
import platform
import shlex
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError, suggest
from neurosim.experiment.inputs import paths_in
from neurosim.experiment.packing import Packed, pack
from neurosim.experiment.settings import (
    Text,
    as_plain,
    as_text,
    from_text,
    read_settings,
    write_assignment,
)

if TYPE_CHECKING:
    from neurosim.experiment.definition import Experiment

MOST_RUNS = 1_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class Condition:
    """One value for each setting, and for each network parameter that is overridden.

    It holds plain values only, so any process can unpickle it.
    """

    choices: dict[str, int]
    """Which value in the plan's `grid` each key has. The other settings have their defaults."""
    values: dict[str, Any]
    """All that the run is given, as numbers, flags or text."""
    ignored: frozenset[str]
    has_overrides: bool

    @property
    def cells(self) -> dict[str, Any]:
        """The values as the tables show them."""
        return self.values | dict.fromkeys(self.ignored, as_plain(None))


def run_key(values: Mapping[str, Any], seed: int) -> str:
    """Tell a run from all others, whichever plan it belongs to."""
    return json.dumps([values, seed], sort_keys=True)


@dataclasses.dataclass(frozen=True)
class Job:
    """One run. Its `number` is its row in the table of runs."""

    number: int
    condition: Condition
    seed: int

    @property
    def key(self) -> str:
        return run_key(self.condition.values, self.seed)


class Plan:
    """An experiment with its settings checked and its runs listed.

    `target` is how the command line names the experiment.
    """

    def __init__(
        self,
        experiment: "Experiment",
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
        if swept := [key for key, value in protocol.items() if isinstance(value, list)]:
            raise ValidationError(f"{swept[0]} is not a setting. Use --seed S and --runs N.")
        runs = protocol.get("runs") if runs is None else runs
        seed = protocol.get("seed", 0) if seed is None else seed
        self.runs = checked(runs, int | None, "The number of runs (--runs)", low=1, high=MOST_RUNS)
        self.seed = checked(seed, int, "The first seed (--seed)", low=0)
        self.given = {key: self._values(key, values) for key, values in given.items()}
        usual = {key: self._values(key, list(values)) for key, values in experiment.sweep.items()}
        self.grid = dict(sorted((usual | self.given).items(), key=lambda item: self._rank(item[0])))
        self.swept = [key for key, values in self.grid.items() if len(values) > 1]
        self._require_few(math.prod(map(len, self.grid.values())) * (self.runs or 1))
        self.conditions = self._conditions()
        self.jobs: list[Job] = []
        for condition in self.conditions:
            count = self.runs or self._for(experiment.runs, condition)
            self._require_few(len(self.jobs) + checked(count, int, "An experiment's runs", low=1))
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
        if is_sweep and len(given[: MOST_RUNS + 1]) > MOST_RUNS:
            raise ValidationError(f"A sweep of {key} passes the limit of {MOST_RUNS:,} runs.")
        accept = setting.accept if setting else _override_value
        values = [accept(value) for value in (given if is_sweep else [given])]
        if not values or len(set(map(as_text, values))) < len(values):
            raise ValidationError(f"A sweep of {key} needs distinct values, not {values}.")
        return values

    def _require_few(self, runs: int) -> None:
        if runs > MOST_RUNS:
            sweep = f" with the sweep of {', '.join(self.swept)}" if self.swept else ""
            raise ValidationError(
                f"--runs{sweep} makes {runs:,} runs or more. The limit is {MOST_RUNS:,} at a time."
            )

    def _conditions(self) -> list[Condition]:
        """Those that differ only in a setting which they ignore are one condition."""
        experiment, reasons = self.experiment, {}
        found: dict[str, list[Condition]] = {}
        for indices in itertools.product(*(range(len(values)) for values in self.grid.values())):
            choices = dict(zip(self.grid, indices, strict=True))
            ignored = experiment.ignored(self._settings(choices))
            for key in ignored.keys() & choices.keys():
                reasons[key, choices.pop(key)] = ignored[key]
            overrides = {k: self.grid[k][i] for k, i in choices.items() if "." in k}
            values = {k: as_plain(v) for k, v in (self._settings(choices) | overrides).items()}
            condition = Condition(choices, values, frozenset(ignored), bool(overrides))
            found.setdefault(run_key(values, 0), []).append(condition)
        used = {
            choice for same in found.values() for each in same for choice in each.choices.items()
        }
        for (key, index), reason in reasons.items():
            if key in self.given and (key, index) not in used:
                experiment.require_default(key, self.grid[key][index], reason)
        return [same[0] for same in found.values()]

    def _settings(self, choices: Mapping[str, int]) -> dict[str, Any]:
        given = {key: self.grid[key][index] for key, index in choices.items() if "." not in key}
        return self.experiment.complete(given)

    def _for(self, choice: Any, condition: Condition) -> Any:
        return choice(self._settings(condition.choices)) if callable(choice) else choice

    @functools.cached_property
    def packed(self) -> Packed:
        """The experiment and the grid, from which each run unpacks its own."""
        return pack((self.experiment, self.grid), self.experiment.function.__globals__)

    @functools.cached_property
    def inputs(self) -> dict[str, list[Any]]:
        """The values of each key, whether given or by default."""
        return {k: [v] for k, v in self._settings(self.conditions[0].choices).items()} | self.grid

    @functools.cached_property
    def paths(self) -> list[Path]:
        return list(dict.fromkeys(paths_in(self.inputs)))

    def published(self, condition: Condition) -> Mapping[str, float]:
        """A network with a parameter changed is no longer the paper's."""
        figures = {} if condition.has_overrides else self.experiment.published
        return self._for(figures, condition) or {}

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


def _override_value(value: Any) -> Any:
    if isinstance(value, Text):
        return from_text(str(value))
    return value.item() if isinstance(value, np.generic) else value


def _target(experiment: "Experiment") -> str:
    function = experiment.function
    if function.__module__.startswith("neurosim."):
        return experiment.name
    script = Path(function.__code__.co_filename)
    return f"{script.name if script.is_file() else 'script.py'}:{function.__name__}"
