"""What a kernel takes from outside itself: helpers and constants, in whichever file."""

import dis
import enum
import functools
import hashlib
import inspect
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

Function = Callable[..., Any]

# Numba has its own versions of these libraries' functions.
_KNOWN_TO_NUMBA = ("numpy", "math", "cmath", "operator", "_operator", "builtins", "numba", "random")
_PLAIN = (types.NoneType, types.EllipsisType, int, float, complex, str, bytes, range, np.dtype)
LARGEST_CONSTANT = 32 * 2**20
"""In bytes. An array from outside becomes part of the machine code."""


class Source:
    """One function as it stands now, with the helpers that it calls."""

    digest: str
    """Changes with anything that the compiled code depends on."""

    def __init__(self, function: Function) -> None:
        self.function, self._code = function, function.__code__
        self.unfit: list[str] = []
        """The outside values that compiled code cannot be trusted to follow."""
        self.helpers: list[Source] = []
        self._watched: list[tuple[Callable[[], Any], Any]] = []
        self._arrays: list[tuple[np.ndarray, np.ndarray]] = []
        codes = list(_codes(function.__code__))
        self.names = sorted({name for code in codes for name in code.co_names})
        facts: list[Any] = [
            (
                (code.co_code, code.co_names, code.co_varnames, code.co_freevars, code.co_argcount),
                [each for each in code.co_consts if not inspect.iscode(each)],
            )
            for code in codes
        ]
        self.outside: dict[str, Any] = {}
        """Copies of its globals and closure variables. "a.b" names a member of a module."""
        for name, value in self._outside_values(codes).items():
            self.outside[name], identity = self._frozen(name, value)
            facts.append((name, identity))
        self.defaults, identity = self._frozen(
            "a default", self._watch(lambda: function.__defaults__)
        )
        self.digest = hashlib.sha256(repr([*facts, identity]).encode()).hexdigest()

    def is_current(self) -> bool:
        """Whether nothing that it uses has been bound anew or changed in place."""
        return (
            self.function.__code__ is self._code
            and all(look_up() is value for look_up, value in self._watched)
            and all(_same_bytes(live, copy) for live, copy in self._arrays)
            and all(helper.is_current() for helper in self.helpers)
        )

    def _outside_values(self, codes: list[types.CodeType]) -> dict[str, Any]:
        function = self.function
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        found = {
            name: self._watch(functools.partial(getattr, cell, "cell_contents"))
            for name, cell in cells
        }
        loads = (each for code in codes for each in dis.get_instructions(code))
        for name in sorted({each.argval for each in loads if each.opname == "LOAD_GLOBAL"}):
            value = self._watch(functools.partial(function.__globals__.get, name))
            if name in function.__globals__:
                found[name] = value
        paths = list(found)
        for path in paths:
            module = found[path]
            if inspect.ismodule(module) and not _is_library(module.__name__):
                for name in self.names:
                    if name in vars(module) and name not in path.split("."):
                        paths.append(f"{path}.{name}")
                        found[paths[-1]] = self._watch(functools.partial(vars(module).get, name))
        return found

    def _watch(self, look_up: Callable[[], Any]) -> Any:
        self._watched.append((look_up, look_up()))
        return self._watched[-1][1]

    def _frozen(self, name: str, value: Any) -> tuple[Any, Any]:
        """Return the value as it is to be compiled, and all that tells it from any other."""
        # What the user has given to `njit` or `vectorize` has old constants compiled in.
        if type(value).__module__.startswith("numba."):
            value = getattr(getattr(value, "_dispatcher", value), "py_func", value)
        if is_helper(value):
            if value in _being_read:
                return value, "a call in a circle"
            self.helpers.append(helper := read(value))
            self.unfit += helper.unfit
            return value, helper.digest
        if isinstance(value, np.ndarray):
            return self._frozen_array(name, value)
        if isinstance(value, tuple):
            items = [self._frozen(name, item) for item in value]
            rebuilt = getattr(value, "_make", tuple)(copy for copy, _ in items)
            return rebuilt, (getattr(value, "_fields", ()), [identity for _, identity in items])
        if isinstance(value, enum.Enum | enum.EnumType):
            kind: Any = value if isinstance(value, type) else type(value)
            members = [(key, self._frozen(name, m.value)[1]) for key, m in kind.__members__.items()]
            return value, (issubclass(kind, int), members, getattr(value, "_name_", None))
        if isinstance(value, np.generic):
            return value, (value.dtype, value.tobytes())
        if isinstance(value, _PLAIN):
            return value, value
        if isinstance(value, type) and hasattr(value, "_fields"):  # a kind of named tuple
            return value, (value._fields, self._frozen(name, value.__new__.__defaults__)[1])
        if inspect.ismodule(value):
            return value, value.__name__
        if callable(value) and hasattr(value, "__name__"):
            module = getattr(value, "__module__", None) or type(value).__module__
            if _is_library(module):
                return value, (module, value.__name__)
        self.unfit.append(f"{name}, a {type(value).__name__}")
        return value, "unfit"

    def _frozen_array(self, name: str, array: np.ndarray) -> tuple[Any, Any]:
        if array.dtype.hasobject or array.nbytes > LARGEST_CONSTANT or np.ma.isMaskedArray(array):
            self.unfit.append(
                f"{name}, an array of {array.nbytes / 2**20:,.0f} MB of {array.dtype}"
            )
            return array, "unfit"
        copy = np.array(array, order="C")
        self._arrays.append((array, copy))
        return copy, (copy.dtype, copy.shape, hashlib.sha256(copy.tobytes()).hexdigest())


_being_read: set[Function] = set()
_lock = threading.RLock()
_sources: dict[Function, Source] = {}
_MOST_SOURCES = 1000
"""Each run of an experiment brings its own copies of the user's functions."""


def read(function: Function) -> Source:
    with _lock:
        source = _sources.pop(function, None)
        if source is None or not source.is_current():
            _being_read.add(function)
            try:
                source = Source(function)
            finally:
                _being_read.discard(function)
        _sources[function] = source
        if len(_sources) > _MOST_SOURCES:
            del _sources[next(iter(_sources))]
        return source


def is_helper(value: Any) -> bool:
    """Whether `value` is a Python function that must be compiled along with the kernel."""
    return inspect.isfunction(value) and not _is_library(value.__module__)


def is_built_in(function: Function) -> bool:
    return (function.__module__ or "").startswith("neurosim.")


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _KNOWN_TO_NUMBA


def _same_bytes(live: np.ndarray, copy: np.ndarray) -> bool:
    return (live.shape, live.dtype) == (copy.shape, copy.dtype) and live.tobytes() == copy.tobytes()


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _codes(constant)
