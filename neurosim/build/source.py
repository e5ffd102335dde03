"""Reads a kernel's bytecode for what it uses, so that it needs no declarations and no source."""

import dis
import hashlib
import inspect
import itertools
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

Function = Callable[..., Any]

# Numba has its own versions of these libraries' functions.
_KNOWN_TO_NUMBA = ("numpy", "math", "cmath", "operator", "builtins", "numba")


class Source:
    """What one function uses, itself and through the helpers that it calls."""

    digest: str

    def __init__(self, function: Function) -> None:
        self.function = function
        self._codes = list(_codes(function.__code__))
        instructions = [
            instruction
            for code in self._codes
            for instruction in dis.get_instructions(code)
            if instruction.opname != "EXTENDED_ARG"
        ]
        self._lookups: list[tuple[dict[str, Any], str, Any]] = []
        self.outside = self._outside_values(instructions)
        """Its globals and closure variables. "a.b" names a member of a module."""
        self.reads = {
            # Newer Pythons load two variables in one instruction.
            (load.argval[-1] if isinstance(load.argval, tuple) else load.argval, read.argval)
            for load, read in itertools.pairwise(instructions)
            if read.opname in ("LOAD_ATTR", "LOAD_METHOD")
            and ("LOAD_FAST" in load.opname or load.opname == "LOAD_DEREF")
        }
        """Each (variable, attribute) that is read."""
        facts: list[Any] = [function.__defaults__]
        for code in self._codes:
            constants = [each for each in code.co_consts if not inspect.iscode(each)]
            facts.append((code.co_code, code.co_names, code.co_varnames, constants))
        for name, value in self.outside.items():
            if is_helper(value) and value is not function:
                helper = read(value)
                self.reads |= helper.reads
                self._lookups += helper._lookups
                facts.append((name, helper.digest))
            else:
                facts.append((name, _identity(value)))
        self.digest = hashlib.sha256(repr(facts).encode()).hexdigest()
        """Changes with anything that the compiled code depends on, in whichever file."""

    def _outside_values(self, instructions: list[dis.Instruction]) -> dict[str, Any]:
        function = self.function
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        found = {name: cell.cell_contents for name, cell in cells}
        for name in sorted({each.argval for each in instructions if each.opname == "LOAD_GLOBAL"}):
            if name in function.__globals__:
                found[name] = self._look_up(function.__globals__, name)
        names = sorted({name for code in self._codes for name in code.co_names})
        paths = list(found)
        for path in paths:
            module = found[path]
            if inspect.ismodule(module) and module.__name__.split(".")[0] not in _KNOWN_TO_NUMBA:
                for name in names:
                    if name in vars(module) and name not in path.split("."):
                        found[f"{path}.{name}"] = self._look_up(vars(module), name)
                        paths.append(f"{path}.{name}")
        # A helper that the user has already given to Numba is compiled from its Python again.
        return {name: getattr(value, "py_func", value) for name, value in found.items()}

    def _look_up(self, scope: dict[str, Any], name: str) -> Any:
        self._lookups.append((scope, name, scope[name]))
        return scope[name]

    def is_current(self) -> bool:
        """Whether no global that it uses has been bound anew, as happens in a notebook."""
        return all(scope.get(name) is value for scope, name, value in self._lookups)

    def attributes(self) -> tuple[dict[str, set[str]], set[str]]:
        """Return the attributes read from each argument, and those read under another name.

        In a helper, a variable with an argument's name is taken to be that argument.
        """
        code = self.function.__code__
        certain: dict[str, set[str]] = {
            name: set() for name in code.co_varnames[: code.co_argcount]
        }
        possible: set[str] = set()
        for variable, attribute in self.reads:
            certain.get(variable, possible).add(attribute)
        return certain, possible


_sources: dict[Function, Source] = {}


def read(function: Function) -> Source:
    source = _sources.get(function)
    if source is None or not source.is_current():
        source = _sources[function] = Source(function)
    return source


def is_helper(value: Any) -> bool:
    """Whether `value` is a Python function that must be compiled along with the kernel."""
    return inspect.isfunction(value) and value.__module__.split(".")[0] not in _KNOWN_TO_NUMBA


def _identity(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return getattr(value, "__name__", value)


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _codes(constant)
