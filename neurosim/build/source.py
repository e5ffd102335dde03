"""Reads a kernel's bytecode for what it uses, so that it needs no declarations and no source."""

import dis
import functools
import hashlib
import inspect
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

Function = Callable[..., Any]

# Numba has its own versions of these libraries' functions.
_KNOWN_TO_NUMBA = ("numpy", "math", "cmath", "operator", "builtins", "numba")


def argument_names(function: Function) -> tuple[str, ...]:
    return function.__code__.co_varnames[: function.__code__.co_argcount]


def is_helper(value: Any) -> bool:
    """Whether `value` is a Python function that must be compiled along with the kernel."""
    return inspect.isfunction(value) and value.__module__.split(".")[0] not in _KNOWN_TO_NUMBA


def outside_values(function: Function) -> dict[str, Any]:
    """Return the globals and closure variables that it uses. "a.b" names a module's member."""
    names = dict.fromkeys(name for code in _codes(function.__code__) for name in code.co_names)
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    found = {
        name: function.__globals__[name]
        for name in _global_names(function.__code__)
        if name in function.__globals__
    } | {name: cell.cell_contents for name, cell in cells}
    pending = list(found.items())
    while pending:
        path, module = pending.pop()
        if inspect.ismodule(module) and module.__name__.split(".")[0] not in _KNOWN_TO_NUMBA:
            members = {
                f"{path}.{name}": vars(module)[name]
                for name in names
                if name in vars(module) and name not in path.split(".")
            }
            found |= members
            pending += members.items()
    return {name: getattr(value, "py_func", value) for name, value in found.items()}


def with_helpers(function: Function) -> list[Function]:
    found = [function]
    for each in found:
        values = outside_values(each).values()
        found += [v for v in values if is_helper(v) and not any(v is seen for seen in found)]
    return found


def digest(function: Function) -> str:
    """Hash all that the compiled code depends on, in whichever file it stands."""
    facts: list[Any] = []
    for each in with_helpers(function):
        for code in _codes(each.__code__):
            constants = [c for c in code.co_consts if not inspect.iscode(c)]
            facts.append((code.co_code, code.co_names, code.co_varnames, constants))
        facts.append(each.__defaults__)
        facts += [(name, _identity(value)) for name, value in outside_values(each).items()]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def attributes_read(function: Function) -> tuple[dict[str, set[str]], set[str]]:
    """Return the attributes read from each argument, and those read under some other name.

    In a helper, a variable with an argument's name is taken to be that argument.
    """
    certain: dict[str, set[str]] = {name: set() for name in argument_names(function)}
    possible: set[str] = set()
    for each in with_helpers(function):
        for variable, attribute in _attribute_reads(each.__code__):
            certain.get(variable, possible).add(attribute)
    return certain, possible


def _identity(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if inspect.ismodule(value) or is_helper(value):
        return value.__name__
    return getattr(value, "__qualname__", value)


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _codes(constant)


@functools.cache
def _instructions(code: types.CodeType) -> list[dis.Instruction]:
    found = (instruction for each in _codes(code) for instruction in dis.get_instructions(each))
    return [instruction for instruction in found if instruction.opname != "EXTENDED_ARG"]


@functools.cache
def _global_names(code: types.CodeType) -> list[str]:
    return sorted({each.argval for each in _instructions(code) if each.opname == "LOAD_GLOBAL"})


@functools.cache
def _attribute_reads(code: types.CodeType) -> list[tuple[str, str]]:
    instructions = _instructions(code)
    return [
        # Newer Pythons load two variables in one instruction.
        (load.argval[-1] if isinstance(load.argval, tuple) else load.argval, read.argval)
        for load, read in zip(instructions, instructions[1:], strict=False)
        if read.opname in ("LOAD_ATTR", "LOAD_METHOD")
        and ("LOAD_FAST" in load.opname or load.opname == "LOAD_DEREF")
    ]
