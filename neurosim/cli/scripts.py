"""Finding the experiment in a user's script, or running a script that has none."""

import ast
import contextlib
import importlib.util
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from neurosim.errors import NeurosimError, UnknownNameError, ValidationError
from neurosim.experiment.definition import Experiment
from neurosim.experiment.outcome import describe

_MODULE_NAME = "__neurosim_script__"


def import_script(script: Path) -> ModuleType:
    _set_up(script, [])
    module = importlib.util.module_from_spec(
        importlib.util.spec_from_file_location(_MODULE_NAME, script.resolve())  # type: ignore[arg-type]
    )
    sys.modules[_MODULE_NAME] = module
    # Not through the loader, whose cached bytecode misses an edit made within the same second.
    with _naming_the_line():
        exec(compile(script.read_bytes(), script.resolve(), "exec"), vars(module))
    return module


def _set_up(script: Path, arguments: list[str]) -> None:
    sys.path.insert(0, str(script.resolve().parent))
    sys.argv = [str(script), *arguments]


def find_experiment(script: Path, name: str) -> Experiment | None:
    """Import a script, but only if it defines an experiment or `name` picks one."""
    if not mentions(script, "define_experiment", "Experiment") and not name:
        return None
    module = import_script(script)
    found = {key: item for key, item in vars(module).items() if isinstance(item, Experiment)}
    if name:
        found |= {item.name: item for item in found.values()}
        found |= {item.function.__name__: item for item in found.values()}
        if name not in found:
            raise UnknownNameError(f"{script} has no experiment", name, found)
        return found[name]
    own = {key: item for key, item in found.items() if item.function.__module__ == _MODULE_NAME}
    choices = own or found
    if len(set(choices.values())) > 1:
        named = " or ".join(f"{script}:{key}" for key in choices)
        raise ValidationError(f"{script} defines several experiments. Run {named}.")
    return next(iter(choices.values()), None)


def mentions(script: Path, *wanted: str) -> bool:
    """Whether a script's code has one of these names."""
    if not script.is_file():
        raise ValidationError(f"There is no script {script}.")
    tree = ast.parse(script.read_bytes(), script)
    names = {getattr(node, key, "") for node in ast.walk(tree) for key in ("id", "attr", "name")}
    return not names.isdisjoint(wanted)


def run_plainly(script: Path, arguments: list[str]) -> None:
    _set_up(script, arguments)
    with _naming_the_line():
        runpy.run_path(str(script), run_name="__main__")


@contextlib.contextmanager
def _naming_the_line() -> Iterator[None]:
    """Our errors are shown without a traceback, so they must say where in the script they arose."""
    try:
        yield
    except NeurosimError as error:
        raise NeurosimError(describe(error)) from error
