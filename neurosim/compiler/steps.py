"""A step: a kernel together with the values of its arguments, ready to be called."""

import copy
import ctypes
import functools
import struct
import traceback
from collections.abc import Callable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim.compiler import source, variants
from neurosim.compiler.cache import ALL_CHECKED, INTERPRETED
from neurosim.compiler.effects import Path
from neurosim.compiler.source import Function
from neurosim.errors import SimulationError

MOST_RETRACED = 10**6
"""The most elements for which a failed step is run again as plain Python, to find the cause."""


class Step:
    """Binds arguments: numbers, switches, arrays, lists of arrays, and dicts, seen as attributes.

    Compiled code reads them from `frame`, a row of 64-bit words, as `layout` describes.
    A 0-d array is read as a number, afresh on each call.
    """

    def __init__(
        self,
        function: Function,
        *arguments: Any,
        label: str = "",
        calls_others: bool = False,
        writes: Sequence[NDArray[Any]] | None = None,
    ) -> None:
        self._written = None if writes is None else {array.ctypes.data for array in writes}
        self.function, self.calls_others = function, calls_others
        self.source = source.read(function)
        self._elements = 0
        self.arguments = [_for_python(each) for each in arguments] if INTERPRETED else arguments
        self.label = label or function.__name__
        self.arrays: list[int] = []
        """Where in memory each array that it may write begins."""
        self._words: list[int] = []
        self.layout = tuple(self._pack(argument) for argument in arguments)
        self.frame = np.array(self._words, np.int64)

    def rebind(self, *arguments: Any) -> None:
        """Take other arrays of the same types. Tables that hold this step stay valid."""
        twin = Step(self.function, *arguments)
        self.frame[:], self.arrays, self.arguments = twin.frame, twin.arrays, twin.arguments

    def words(self) -> Iterator[tuple[Path, str]]:
        """Yield the path of each word of the frame, and "real", "whole" or "address"."""

        def within(item: tuple[Any, ...], path: Path) -> Iterator[tuple[Path, str]]:
            if item[0] in ("group", "several"):
                for name, member in item[1] if item[0] == "group" else enumerate(item[1]):
                    yield from within(member, (*path, name))
            elif item[0] == "array":
                yield from [(path, "address"), *[(path, "whole")] * item[2]]
            elif item[0] != "switch":
                yield path, "real" if item[0] == "real" else "whole"

        for name, item in zip(self.function.__code__.co_varnames, self.layout, strict=False):
            yield from within(item, (name,))

    @functools.cached_property
    def _places(self) -> dict[Path, int]:
        return {path: n for n, (path, kind) in enumerate(self.words()) if kind != "whole"}

    def patch(self, path: Path, value: Any) -> None:
        """Replace a real number, or an array of constants by one of its shape and type."""
        holder = self.arguments[self.function.__code__.co_varnames.index(path[0])]
        for name in path[1:]:
            members = vars(holder) if INTERPRETED else holder
            holder = members[name]
        members[path[-1]] = _for_python(value)
        is_array = isinstance(value, np.ndarray)
        self.frame[self._places[path]] = value.ctypes.data if is_array else _as_word(value)

    def _pack(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, dict):
            return "group", tuple([(name, self._pack(value[name])) for name in sorted(value)])
        if isinstance(value, list):
            return "several", tuple(map(self._pack, value))
        if isinstance(value, (bool, np.bool_)):
            return "switch", bool(value)
        if isinstance(value, (int, np.integer)):
            self._words.append(int(value))
            return ("count",) if 0 <= value < 2**31 else ("integer",)
        if isinstance(value, (float, np.floating)):
            self._words.append(_as_word(value))
            return ("real",)
        address = value.ctypes.data
        self._elements += value.size
        if value.size and value.ndim:
            self.arrays.append(address)
        self._words += [address, *value.shape]
        return "array", value.dtype.str, value.ndim

    @functools.cached_property
    def variant(self) -> variants.Variant:
        # An array that is given twice, as in a projection within one layer, is harmless if read.
        written = [at for at in self.arrays if self._written is None or at in self._written]
        distinct = len(set(written)) == len(written) and not self.calls_others
        checked = ALL_CHECKED or not source.is_built_in(self.function)
        return variants.Variant(
            self.source.digest, self.layout, distinct, checked, self.function, self.label
        )

    @functools.cached_property
    def call(self) -> Any:
        """A function of no arguments that runs the step. It returns 0 if the kernel failed."""
        if INTERPRETED:
            return self._interpret
        (address,) = variants.addresses([self.variant])
        native = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(address)  # frees the GIL
        return functools.partial(native, self.frame.ctypes.data)

    def run(self) -> None:
        if not self.call():
            raise self.failure()

    def failure(self, when: str = "") -> SimulationError:
        return SimulationError(f"{self.label} raised an exception{when}. {self._cause()}")

    def _cause(self) -> str:
        """Compiled code does not say what it raised, or where. Plain Python, on copies, does."""
        try:
            if self._elements <= MOST_RETRACED:
                with np.errstate(all="ignore"):
                    self.function(*map(_for_python, copy.deepcopy(self.arguments)))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            return (
                f"{type(error).__name__}: {error}, at {place.filename}, line {place.lineno}:\n"
                f"    {place.line}"
            )
        return (
            "The usual cause is an index past the end of an array. For a traceback, run again "
            "with NUMBA_DISABLE_JIT=1."
        )

    def _interpret(self) -> int:
        with np.errstate(all="ignore"):
            self.function(*self.arguments)
        return 1


class Linked(NamedTuple):
    """Machine code with its frame, which can stand in a table in the place of several steps."""

    address: int
    frame: NDArray[np.int64]
    failure: Callable[[str], SimulationError]


def table(steps: Sequence[Step | Linked]) -> NDArray[Any]:
    """Return the table through which `call` reaches these steps."""
    single = [step for step in steps if isinstance(step, Step)]
    if INTERPRETED:
        return np.array([step.call for step in single], object)
    found = iter(variants.addresses([step.variant for step in single]))
    rows = [
        (s.address if isinstance(s, Linked) else next(found), s.frame.ctypes.data) for s in steps
    ]
    return np.array(rows, np.int64).reshape(-1, 2)


def _as_word(real: Any) -> int:
    return struct.unpack("i", np.float32(real).tobytes())[0]


def _for_python(value: Any) -> Any:
    if isinstance(value, dict):
        return SimpleNamespace(**{name: _for_python(each) for name, each in value.items()})
    return np.float32(value) if isinstance(value, float) else value
