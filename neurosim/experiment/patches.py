"""Changes to neurosim's own constants and functions, which no copy of an experiment holds."""

import contextlib
import sys
import types
from collections.abc import Iterator
from typing import Any

from neurosim.errors import ValidationError
from neurosim.experiment.sources import is_library_file, is_neurosims


def _members() -> Iterator[tuple[str, Any, str, Any]]:
    """Yield the full name, owner, name and value of each constant and function."""
    modules = {name: module for name, module in list(sys.modules.items()) if is_neurosims(name)}
    for prefix, module in modules.items():
        owners = {prefix: module} | {
            f"{prefix}.{name}": value
            for name, value in list(vars(module).items())
            if isinstance(value, type) and value.__module__ == prefix
        }
        for label, owner in owners.items():
            for name, value in list(vars(owner).items()):
                if isinstance(value, types.FunctionType) or (name.isupper() and _is_plain(value)):
                    yield f"{label}.{name}", owner, name, value


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple | list | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float | str | None)


def _text(value: Any) -> str:
    if not isinstance(value, types.FunctionType):
        return repr(value)
    file, module = value.__code__.co_filename, value.__module__ or ""
    return "" if is_neurosims(module) or is_library_file(file) else "the user's"


def present_state() -> dict[str, str]:
    return {label: _text(value) for label, _, _, value in _members()}


def require_state(expected: dict[str, str]) -> None:
    """Refuse a run of a helper that lacks a change which the script has made."""
    if changed := [k for k, text in present_state().items() if expected.get(k, text) != text]:
        raise ValidationError(
            f"{changed[0]} was changed outside the experiment's function, where other processes "
            "do not see it. Change it inside the function."
        )


@contextlib.contextmanager
def undone_afterwards() -> Iterator[None]:
    before = list(_members())
    try:
        yield
    finally:
        for _, owner, name, value in before:
            if vars(owner).get(name) is not value:
                setattr(owner, name, value)
