"""What came of one run, as plain data."""

import dataclasses
import json
import traceback
from collections.abc import Callable, Collection, Mapping
from typing import Any

from neurosim.errors import NeurosimError
from neurosim.experiment.inputs import Digests
from neurosim.experiment.sources import is_library_file, is_neurosims


@dataclasses.dataclass
class Outcome:
    """A run's measures, log and trials, or else why it failed. Only the first four are stored."""

    measures: dict[str, Any] = dataclasses.field(default_factory=dict)
    log: dict[str, list[Any]] = dataclasses.field(default_factory=dict)
    trials: dict[str, list[Any]] = dataclasses.field(default_factory=dict)
    has_showcase: bool = False
    imported: Digests = dataclasses.field(default_factory=dict)
    failure: str = ""
    is_refusal: bool = False
    """Whether a value was refused, or memory ran out, before the run's first trial."""
    showcase: Callable[[], Mapping[str, Any]] | None = None

    def difference(self, other: "Outcome", excepted: Collection[str]) -> str | None:
        """Return the name of a measure or a column in which two runs differ."""
        for part in ("measures", "log", "trials"):
            ours, theirs = getattr(self, part), getattr(other, part)
            for name in ours | theirs:
                # As text, in which NaN equals itself.
                is_same = json.dumps(ours.get(name, "")) == json.dumps(theirs.get(name, ""))
                if not is_same and name not in excepted:
                    return name
        return None


def describe(error: BaseException) -> str:
    """Return an exception as one line, with the last place in the user's code that it passed."""
    is_ours = isinstance(error, NeurosimError)
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        file, module = frame.f_code.co_filename, frame.f_globals.get("__name__", "")
        # Compiled libraries name their source files by relative paths.
        if not is_neurosims(module) and not is_library_file(
            frame.f_globals.get("__file__") or file
        ):
            place = f" ({file}, line {line})"
    return f"{error}{place}" if is_ours else f"{type(error).__name__}: {error}{place}"
