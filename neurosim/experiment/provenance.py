"""What stored runs depend on: software, sources and data."""

import contextlib
from pathlib import Path
from typing import Any

from neurosim.errors import SimulationError
from neurosim.experiment.inputs import (
    Digests,
    digest,
    digest_of_data,
    digest_of_object,
    digest_of_text,
    digests,
    files_in,
)
from neurosim.experiment.plan import Plan, versions
from neurosim.experiment.settings import as_text
from neurosim.experiment.sources import editable_modules, is_neurosims

FORMAT = 2
_HASHED = ("script", "code")


class Provenance:
    """As it stood when the command began, and the sources that runs have imported since."""

    def __init__(self, plan: Plan) -> None:
        function = plan.experiment.function
        script = function.__globals__.get("__file__")
        self._is_built_in = is_neurosims(function.__module__ or "")
        self._home = script and str(Path(script).absolute().parent)
        self._identity = {
            "experiment": plan.experiment.name,
            **{f"version of {name}": version for name, version in versions().items()},
            "script": script and digest(script),
            "code": digest_of_text(plan.packed.unfiled_sources),
        }
        self._sources = digests(editable_modules().values())
        files = [file for path in plan.paths for file in files_in(path.absolute())]
        self._stamps = {file: _stamp(file) for file in files}
        self._files = digests(files)
        self._paths = plan.paths
        self._data = {str(p): digest_of_data(p.absolute(), self._files) for p in plan.paths}
        self._data |= {
            f"the setting {key}={as_text(value)}": digest_of_object(value)
            for key, values in plan.inputs.items()
            for value in values
            if not isinstance(value, str | int | float | Path | None)
        }

    def as_json(self) -> dict[str, Any]:
        identity = {"format": FORMAT} | self._identity
        return {
            "identity": identity,
            "home": self._home,
            "inputs": self._sources,
            "data": self._data,
        }

    def difference(self, stored: dict[str, Any]) -> str | None:
        """Say why runs that were stored with this description are not those of today."""
        if stored["identity"]["format"] > FORMAT:
            return "of a newer neurosim"
        stored = self._from_version_1(stored) if stored["identity"]["format"] == 1 else stored
        for key, now in self._identity.items():
            if key not in _HASHED and (before := stored["identity"].get(key, now)) != now:
                return f"that differ in {key}: {before}, not {now}"
        changed = [k for k, v in self._sources_here(stored).items() if digest(k) not in (v, None)]
        changed += [k for k, v in stored["data"].items() if self._data.get(k, v) != v]
        for key in _HASHED:
            if stored["identity"].get(key, self._identity[key]) != self._identity[key]:
                changed.append(f"the {key}")
        return f"from before {changed[0][:200]} was changed" if changed else None

    def _sources_here(self, stored: dict[str, Any]) -> Digests:
        """A script that was moved or copied uses the files beside it, not those by the old one."""
        sources, home = stored["inputs"], stored.get("home")
        if not home or not self._home:
            return sources
        beside = [file for file in sources if Path(file).is_relative_to(home)]
        return sources | {str(self._home / Path(f).relative_to(home)): sources[f] for f in beside}

    def _from_version_1(self, stored: dict[str, Any]) -> dict[str, Any]:
        """Neurosim itself has changed since, so whether that matters is left to the repeats."""
        outdated = ["code", "version of neurosim", *["script"] * self._is_built_in]
        identity = {k: v for k, v in stored["identity"].items() if k not in outdated}
        ours = [Path(__file__).parents[2] / name for name in ("neurosim", "models", "tasks")]
        inputs = {
            file: before
            for file, before in stored["inputs"].items()
            if not (file.endswith(".py") and any(map(Path(file).is_relative_to, ours)))
        }
        # It lists the hashes of data files without their names.
        files = [str(path) for path in self._paths if path.is_file() and path.stat().st_size]
        data = {file: "" for file in files if self._data[file] not in identity["data"]}
        home = None if self._is_built_in else stored.get("home")
        return {"identity": identity, "home": home, "inputs": inputs, "data": data}

    def inherit(self, stored: dict[str, Any]) -> None:
        """Take on the sources that the stored runs imported, which may not be imported yet."""
        self._sources = digests(self._sources_here(stored)) | self._sources

    def note(self, imported: Digests) -> bool:
        """Refuse a run if its sources or data have changed. Return whether any source is new."""
        changed = [file for file, now in imported.items() if self._sources.get(file, now) != now]
        for file, before in self._stamps.items():
            if (now := _stamp(file)) != before and digest(file) != self._files.get(str(file)):
                changed.append(str(file))
            else:
                self._stamps[file] = now
        if changed:
            raise SimulationError(
                f"{changed[0]} changed while the experiment ran, so later runs would not match "
                "the earlier ones. Put it back to carry on, or choose another --out."
            )
        is_new = not imported.keys() <= self._sources.keys()
        self._sources |= imported
        return is_new


def _stamp(file: Path) -> tuple[int, ...] | None:
    with contextlib.suppress(OSError):
        status = file.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None
