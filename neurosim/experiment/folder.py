"""The output folder: it holds the runs of one plan, each from the moment that it ends."""

import contextlib
import itertools
import json
import logging
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import filelock

from neurosim.errors import SimulationError, ValidationError
from neurosim.experiment.fingerprint import fingerprint, hash_of
from neurosim.experiment.inputs import Digests, digest, digests, user_modules
from neurosim.experiment.outcome import Outcome
from neurosim.experiment.plan import Job, Plan, versions
from neurosim.io.atomic import atomic_writer

logger = logging.getLogger("neurosim")

FORMAT = 1
DEFAULT_PARENT = Path("results")
_STORED = ("measures", "log", "has_showcase")
_HASHED = ("code", "data", "script")
_SYSTEM_FILES = ("Thumbs.db", "desktop.ini")


class OccupiedError(ValidationError):
    """A folder holds something other than the runs of this plan."""


class Folder:
    """Keeps a plan's runs in `path`/.neurosim, and lets one command at a time write there.

    `inputs` are files that were read when the experiment was defined.
    """

    def __init__(self, path: Path, plan: Plan, inputs: Digests | None = None) -> None:
        self.path, self._plan = path, plan
        self._store = path / ".neurosim"
        script = plan.experiment.function.__globals__.get("__file__")
        self._home = script and str(Path(script).absolute().parent)
        self._identity = _identity(plan) | {"script": script and digest(script)}
        self._inputs = dict(inputs or {})
        self._modules_seen = 0
        self._lock = filelock.FileLock(self._store / "lock")
        self._claim()

    @classmethod
    def numbered(cls, plan: Plan, inputs: Digests | None = None) -> Self:
        """Take the first of results/NAME, results/NAME-2... that is free or holds this plan."""
        name = re.sub(r"[^\w-]+", "-", plan.experiment.name)
        suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        while True:
            with contextlib.suppress(OccupiedError):
                return cls(DEFAULT_PARENT / (name + next(suffixes)), plan, inputs)

    def _claim(self) -> None:
        if self.path.is_file():
            raise self._occupied("is a file")
        if self.path.is_dir() and not (self._store / "plan.json").exists():
            for entry in sorted(self.path.glob("[!.]*")):
                if entry.name not in _SYSTEM_FILES:
                    raise self._occupied(f"holds other files, such as {entry.name}")
        self._store.mkdir(parents=True, exist_ok=True)
        self._wait_for_lock()
        try:
            if any(self._store.glob("run-*.json")):
                self._inputs |= self._require_same_plan()
            self._note_inputs({})
        except BaseException:
            self._lock.release()
            raise

    def _wait_for_lock(self) -> None:
        for attempt in itertools.count():
            with contextlib.suppress(filelock.Timeout):
                self._lock.acquire(timeout=0.5)
                return
            if attempt == 0 and (self._store / "plan.json").exists():
                self._require_same_plan()
                logger.warning("The same command is at work in %s. Waiting for it.", self.path)

    def _require_same_plan(self) -> Digests:
        """Return the files on which the stored runs depend, if nothing about them has changed."""
        try:
            stored = json.loads((self._store / "plan.json").read_bytes())
            identity, inputs = stored["identity"], stored["inputs"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise self._occupied("holds results whose description is damaged") from None
        # A script that was moved or copied uses the files beside it, not those beside the old one.
        if (home := stored.get("home")) and self._home:
            inputs |= {
                str(self._home / Path(file).relative_to(home)): before
                for file, before in inputs.items()
                if Path(file).is_relative_to(home)
            }
        for file, before in inputs.items():
            if digest(file) not in (before, None):
                raise self._occupied(f"holds results from before {file} was changed")
        for key in self._identity | identity:
            before, now = identity.get(key), self._identity.get(key)
            if before != now:
                detail = "" if key in _HASHED else f": {_brief(before)}, not {_brief(now)}"
                raise self._occupied(f"holds results that differ in {key}{detail}")
        return inputs

    def _occupied(self, reason: str) -> OccupiedError:
        return OccupiedError(f"{self.path} {reason}. It is left as it is: choose another --out.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def load(self) -> dict[Job, Outcome]:
        """Return the runs that are here. One that cannot be read counts as not yet made."""
        outcomes = {}
        for job in self._plan.jobs:
            with contextlib.suppress(FileNotFoundError, ValueError, KeyError, TypeError):
                stored = json.loads(self._file(job).read_bytes())
                outcomes[job] = Outcome(*(stored[name] for name in _STORED))
        return outcomes

    def save(self, job: Job, outcome: Outcome) -> None:
        self._note_inputs(outcome.inputs)
        stored = {"settings": job.condition.cells, "seed": job.seed}
        _write(self._file(job), stored | {name: getattr(outcome, name) for name in _STORED})

    def _file(self, job: Job) -> Path:
        return self._store / f"run-{job.number}.json"

    def _note_inputs(self, read: Digests) -> None:
        for file, now in read.items():
            if self._inputs.get(file, now) != now:
                raise SimulationError(
                    f"{file} changed while the experiment ran, so later runs would not match the "
                    "earlier ones. Put it back to carry on, or choose another --out."
                )
        if len(sys.modules) == self._modules_seen and read.keys() <= self._inputs.keys():
            return
        self._modules_seen = len(sys.modules)
        self._inputs = digests(user_modules()) | read | self._inputs
        stored = {"identity": self._identity, "home": self._home, "inputs": self._inputs}
        _write(self._store / "plan.json", stored)

    @contextlib.contextmanager
    def staging(self) -> Iterator[Path]:
        """Give an empty folder, whose files move into this one only when all are written."""
        stage = self._store / "staging"
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        try:
            yield stage
            for file in sorted(stage.iterdir()):
                file.replace(self.path / file.name)
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def _identity(plan: Plan) -> dict[str, Any]:
    values = [v for each in plan.conditions for v in (each.settings | each.overrides).values()]
    paths = dict.fromkeys(value for value in values if isinstance(value, Path))
    # The text of a long array or table leaves most of it out.
    objects = {id(v): v for v in values if not isinstance(v, str | int | float | Path | None)}
    return {
        "format": FORMAT,
        "experiment": plan.experiment.name,
        **{f"setting {key}": values for key, values in plan.settings.items()},
        "first seed": plan.seed,
        "number of runs": len(plan.jobs),
        **{f"version of {name}": version for name, version in versions().items()},
        "data": [*map(digest, paths), *dict.fromkeys(map(hash_of, objects.values()))],
        "code": fingerprint(plan.experiment.function),
    }


def _brief(value: Any) -> str:
    if value is None:
        return "unset"
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _write(path: Path, content: Any) -> None:
    with atomic_writer(path) as file:
        file.write(json.dumps(content).encode())
