"""A step: a kernel together with the values of its arguments, ready to be called."""

import copy
import ctypes
import functools
import struct
import traceback
from collections.abc import Callable, Sequence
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


WHOLE, REAL, ADDRESS = range(3)


class Words(NamedTuple):
    """What a frame holds."""

    kinds: NDArray[np.int8]
    places: dict[Path, int]
    """Where each real number and each array's address lies."""


@functools.cache
def _words_of(variant: variants.Variant) -> Words:
    def kinds(item: tuple[Any, ...]) -> list[int]:
        if item[0] == "several":
            return [kind for member in item[1] for kind in kinds(member)]
        if item[0] == "array":
            return [ADDRESS, *[WHOLE] * item[2]]
        return {"group": [], "switch": [], "real": [REAL]}.get(item[0], [WHOLE])

    words = [(path, kind) for path, item in variant.layout for kind in kinds(item)]
    places = {path: n for n, (path, kind) in enumerate(words) if kind != WHOLE}
    return Words(np.array([kind for _, kind in words], np.int8), places)


class Step:
    """Binds arguments: numbers, switches, arrays, lists of arrays, and dicts, seen as attributes.

    Compiled code reads them from `frame`, a row of 64-bit words, as `layout` describes.
    A 0-d array is read as a number, afresh on each call. `values` has the arguments by their
    paths, with an empty dict for a group, and may be given in their place.
    """

    def __init__(
        self,
        code: Function | source.Source,
        *arguments: Any,
        values: dict[Path, Any] | None = None,
        label: str = "",
        calls_others: bool = False,
    ) -> None:
        self.source = code if isinstance(code, source.Source) else source.read(code)
        self.function, self.calls_others = self.source.function, calls_others
        self.label = label or self.function.__name__
        self.values = self._by_path(arguments) if values is None else values
        self.arrays: list[int] = []
        """Where in memory each array that it may write begins."""
        self._words: list[int] = []
        self.layout = tuple([(path, self._pack(value)) for path, value in self.values.items()])
        self.frame = np.array(self._words, np.int64)

    def _by_path(self, arguments: Sequence[Any]) -> dict[Path, Any]:
        found: dict[Path, Any] = {}
        for name, value in zip(self.function.__code__.co_varnames, arguments, strict=False):
            members = value if isinstance(value, dict) else {}
            found[name,] = {} if members else value
            found |= {(name, key): member for key, member in members.items()}
        return found

    def rebind(self, *arguments: Any) -> None:
        """Take other arrays of the same types. Tables that hold this step stay valid."""
        twin = Step(self.source, *arguments)
        self.frame[:], self.arrays, self.values = twin.frame, twin.arrays, twin.values

    @property
    def words(self) -> Words:
        return _words_of(self.variant)

    def patch(self, path: Path, value: Any) -> None:
        """Replace a real number, or an array of constants by one of its shape and type."""
        self.values[path] = value
        is_array = isinstance(value, np.ndarray)
        self.frame[self.words.places[path]] = value.ctypes.data if is_array else _as_word(value)

    def _pack(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, np.ndarray):
            address = value.ctypes.data
            if value.ndim and value.size:
                self.arrays.append(address)
            self._words += (address, *value.shape)
            return "array", value.dtype, value.ndim
        if isinstance(value, (float, np.floating)):
            self._words.append(_as_word(value))
            return ("real",)
        if isinstance(value, dict):
            return ("group",)
        if isinstance(value, list):
            return "several", tuple(map(self._pack, value))
        if isinstance(value, (bool, np.bool_)):
            return "switch", bool(value)
        self._words.append(int(value))
        return ("count",) if 0 <= value < 2**31 else ("integer",)

    def _run_as_python(self, values: dict[Path, Any]) -> None:
        held: dict[Path, Any] = {(): SimpleNamespace()}
        for path, value in values.items():
            is_real = isinstance(value, float)
            plain = np.float32(value) if is_real else value
            held[path] = SimpleNamespace() if isinstance(value, dict) else plain
            setattr(held[path[:-1]], path[-1], held[path])
        with np.errstate(all="ignore"):
            self.function(*vars(held[()]).values())

    @functools.cached_property
    def variant(self) -> variants.Variant:
        distinct = len(set(self.arrays)) == len(self.arrays) and not self.calls_others
        checked = ALL_CHECKED or not source.is_built_in(self.function)
        return variants.variant(self.source, self.layout, distinct, checked, self.label)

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
            if sum(getattr(each, "size", 0) for each in self.values.values()) <= MOST_RETRACED:
                self._run_as_python(copy.deepcopy(self.values))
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
        self._run_as_python(self.values)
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
