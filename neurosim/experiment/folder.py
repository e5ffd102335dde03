"""The result folder: it holds each run from the moment that it ends, by condition and seed."""

import contextlib
import itertools
import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import filelock

from neurosim.atomic import atomic_writer
from neurosim.errors import ValidationError
from neurosim.experiment.inputs import STORE, digest_of_text, is_visible
from neurosim.experiment.outcome import Outcome
from neurosim.experiment.outputs import Outputs
from neurosim.experiment.plan import Job, Plan, run_key
from neurosim.experiment.provenance import Provenance
from neurosim.experiment.settings import as_text

logger = logging.getLogger("neurosim")

DEFAULT_PARENT = Path("results")
_STORED = ("measures", "log", "trials", "has_showcase")


class OccupiedError(ValidationError):
    """A folder holds something other than runs of this plan."""


def occupied(path: Path, reason: str, advice: str = "") -> OccupiedError:
    return OccupiedError(f"{path} {reason}. It is left as it is: choose another --out.{advice}")


def numbered_paths(name: str) -> Iterator[Path]:
    """Yield results/NAME, results/NAME-2 and so on."""
    name = re.sub(r"[^\w-]+", "-", name)
    yield DEFAULT_PARENT / name
    yield from (DEFAULT_PARENT / f"{name}-{number}" for number in itertools.count(2))


class Folder:
    """Keeps runs in `path`/.neurosim. Entering it waits until no other command writes there."""

    def __init__(self, path: Path, plan: Plan, provenance: Provenance) -> None:
        self.path, self._plan, self._provenance = path, plan, provenance
        self.outputs = Outputs(path)
        self._store = path.absolute() / STORE  # A run may change folder while another is saved.
        self._description = self._store / "plan.json"
        self._lock = filelock.FileLock(self._store / "lock")

    def __enter__(self) -> Self:
        if self.path.is_file():
            raise occupied(self.path, "is a file")
        if self.path.is_dir() and not self._description.exists():
            names = sorted(filter(is_visible, (entry.name for entry in self.path.iterdir())))
            if names:
                raise occupied(self.path, f"holds other files, such as {names[0]}")
        self._store.mkdir(parents=True, exist_ok=True)
        for attempt in itertools.count():
            with contextlib.suppress(filelock.Timeout):
                self._lock.acquire(timeout=0.5)
                break
            if attempt == 0:
                self.load()
                logger.warning("Another command is at work in %s. Waiting for it.", self.path)
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def load(self) -> dict[Job, Outcome]:
        """Return the runs that are here, if all belong to the plan. Damaged ones are left out."""
        files = sorted(self._store.glob("run-*.json"))
        if files:
            self._require_same_provenance()
        jobs, outcomes = {job.key: job for job in self._plan.jobs} if files else {}, {}
        for file in files:
            try:
                stored = {"trials": {}} | json.loads(file.read_bytes())  # version 1 has none
                key = run_key(stored["settings"], stored["seed"])
                outcome = Outcome(*(stored[name] for name in _STORED))
            except (FileNotFoundError, ValueError, KeyError, TypeError):
                continue
            if key not in jobs:
                raise occupied(self.path, f"holds runs {self._outside_plan(stored)}")
            outcomes[jobs[key]] = outcome
        return outcomes

    def _require_same_provenance(self) -> None:
        try:
            difference = self._provenance.difference(json.loads(self._description.read_bytes()))
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            difference = "whose description is damaged"
        if difference:
            raise occupied(self.path, f"holds results {difference}")

    def _outside_plan(self, stored: dict[str, Any]) -> str:
        planned = [condition.values for condition in self._plan.conditions]
        for key in stored["settings"] | planned[0]:
            before = as_text(stored["settings"].get(key, "unset"))
            now = dict.fromkeys(as_text(values.get(key, "unset")) for values in planned)
            if before not in now:
                return f"that differ in the setting {key}: {before}, not {','.join(now)}"
        return f"that this command leaves out, such as one of seed {stored['seed']}"

    def claim(self, *, has_runs: bool) -> None:
        """Make the folder this plan's."""
        if has_runs:
            self._provenance.inherit(json.loads(self._description.read_bytes()))
        else:
            self.outputs.clear()
        _write(self._description, self._provenance.as_json())

    def save(self, job: Job, outcome: Outcome) -> None:
        if self._provenance.note(outcome.imported):
            _write(self._description, self._provenance.as_json())
        stored = {"settings": job.condition.values, "seed": job.seed}
        file = self._store / f"run-{digest_of_text(job.condition.values)[:16]}-{job.seed}.json"
        _write(file, stored | {name: getattr(outcome, name) for name in _STORED})


def _write(path: Path, content: Any) -> None:
    with atomic_writer(path) as file:
        file.write(json.dumps(content).encode())
