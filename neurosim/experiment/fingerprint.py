"""A hash of a function and the values that it uses, which in a notebook no file holds."""

import dataclasses
import functools
import hashlib
import types
from collections.abc import Callable
from typing import Any

from neurosim.describe.network import Network
from neurosim.describe.parameters import Parameters


def fingerprint(function: Callable[..., Any]) -> str:
    return hash_of(_members(function))


def hash_of(value: Any) -> str:
    return hashlib.sha256(ascii(_essence(value, {})).encode()).hexdigest()


def _essence(value: Any, seen: dict[int, Any]) -> Any:
    """Reduce a value to nested lists of plain ones. `seen` keeps alive what it has an id of."""
    if isinstance(value, str | bytes | int | float | None):
        return value
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, types.ModuleType):
        return value.__name__
    if id(value) in seen:
        return "as before", seen[id(value)][0]
    seen[id(value)] = len(seen), value
    if (members := _members(value)) is not None:
        is_library = isinstance(value, type | types.FunctionType) and value.__module__ != "__main__"
        return value.__qualname__ if is_library else [_essence(item, seen) for item in members]
    import joblib

    try:
        return joblib.hash(value)
    except Exception:  # What cannot be pickled, such as a lock or an open file, is not data.
        return type(value).__qualname__


def _members(value: Any) -> Any:
    """Return what defines a value, without what it caches when used. None if it is just data."""
    match value:
        case tuple() | list():
            return value
        case dict():
            return list(value.items())
        case Network():
            return value.name, value.schedule, value.parts
        case Parameters():
            return type(value), value.values()
        case types.CodeType():
            return value.co_code, value.co_names, value.co_consts
        case types.FunctionType():
            names = sorted(_names(value.__code__)) if value.__module__ == "__main__" else []
            used = [value.__globals__[name] for name in names if name in value.__globals__]
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            defaults: Any = value.__defaults__, value.__kwdefaults__
            return value.__code__, defaults, cells, used, getattr(value, "timings", None)
        case type():
            defaults = [
                field.default for field in getattr(value, "__dataclass_fields__", {}).values()
            ]
            own = {
                k: v for k, v in vars(value).items() if k == "__init__" or not k.startswith("__")
            }
            return value.__bases__, own, defaults
        case property():
            return [value.fget]
        case functools.partial():
            return value.func, value.args, value.keywords
        case types.MethodType():
            return value.__func__, value.__self__
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    # A pickle would name the code of these, but not hold it.
    kind: Any = type(value)
    holds_code = kind.__module__ == "__main__" or dataclasses.is_dataclass(kind)
    is_plain = kind.__reduce__ is object.__reduce__ and hasattr(value, "__dict__")
    return (kind, vars(value)) if holds_code and is_plain else None


def _names(code: types.CodeType) -> set[str]:
    inner = (_names(item) for item in code.co_consts if isinstance(item, types.CodeType))
    return set(code.co_names).union(*inner)
