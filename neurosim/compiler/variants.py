"""A kernel's machine code for one set of argument types, made on as many cores as pays."""

import contextlib
import functools
import os
import pickle
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from neurosim.compiler import cache, processor, source
from neurosim.errors import ValidationError

VARIANTS_PER_HELPER, MOST_HELPERS = 8, 3
"""A helper process takes as long to start as several kernels take to compile."""


@dataclass(eq=False)
class Variant:
    digest: str
    layout: Any
    distinct: bool
    """Whether no two of its arrays overlap, which is what lets most loops vectorise."""
    checked: bool
    function: source.Function
    label: str

    @functools.cached_property
    def name(self) -> str:
        return cache.name_for("kernel", (self.digest, self.layout, self.distinct, self.checked))

    def parts(self) -> tuple[bytes, bytes]:
        """Return its loadable code, and LLVM's bitcode for a fused cycle to take in."""
        if self not in _parts:
            _parts[self] = cache.kept(self.name, self._make)
        split = 8 + int.from_bytes(_parts[self][:8])
        return _parts[self][8:split], _parts[self][split:]

    def _make(self) -> bytes:
        from neurosim.compiler import native

        if unfit := source.read(self.function).unfit:
            raise ValidationError(
                f"The kernel {self.label} uses {unfit[0]}. From outside itself a kernel can take "
                f"functions, numbers, enums, tuples and arrays of up to "
                f"{source.LARGEST_CONSTANT >> 20} MB. Make it a parameter of the mechanism instead."
            )
        module = native.lowered(
            self.function, self.layout, self.distinct, self.checked, self.name, self.label
        )
        code = processor.optimise(module, self.name, vectorise=True)
        return len(code).to_bytes(8) + code + module.as_bitcode()


_known: dict[Any, Variant] = {}
_parts: dict[Variant, bytes] = {}
_addresses: dict[Variant, int] = {}


def variant(code: source.Source, layout: Any, distinct: bool, checked: bool, label: str) -> Variant:
    """Return the one object for all steps that have this code and these types."""
    key = code.digest, layout, distinct, checked
    found = _known.get(key) or _known.setdefault(key, Variant(*key, code.function, label))
    found.function, found.label = code.function, label  # an earlier one may have changed since
    return found


def addresses(variants: Sequence[Variant]) -> list[int]:
    """Return where each one's machine code lies, compiling those that no process has yet."""
    with processor.lock:
        new = [each for each in dict.fromkeys(variants) if each not in _addresses]
        if missing := [each for each in new if cache.read(each.name) is None]:
            _announce()
            with _helpers([each for each in missing if source.is_built_in(each.function)]):
                _compile_unclaimed(missing)
        for each in new:
            _addresses[each] = load(each.name, each.parts()[0])
        return [_addresses[each] for each in variants]


def load(entry: str, code: bytes) -> int:
    if processor.lacks_runtime(code):
        from neurosim.compiler import native

        native.provide_runtime()
    return processor.load(entry, code)


def _compile_unclaimed(variants: Iterable[Variant]) -> None:
    """Leave to the end what other processes are compiling, and then wait a while for them."""
    import filelock

    def compiled(variant: Variant, wait: float) -> bool:
        claim = cache.folder() / "claims" / variant.name
        try:
            with filelock.FileLock(claim, timeout=wait, poll_interval=0.01):
                return bool(variant.parts())
        except (OSError, NotImplementedError):  # claimed, or on a disk that allows no claim
            return False

    for variant in [each for each in variants if not compiled(each, 0)]:
        compiled(variant, 30)


@contextlib.contextmanager
def _helpers(variants: Sequence[Variant]) -> Iterator[None]:
    count = min(len(variants) // VARIANTS_PER_HELPER, (os.cpu_count() or 1) - 1, MOST_HELPERS)
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            command = [sys.executable, "-P", "-c", f"import {__name__} as v; v.assist()"]
            with contextlib.suppress(OSError):  # what a helper leaves undone is done here
                helper = subprocess.Popen(command, stdin=subprocess.PIPE, **quiet)
                stack.callback(helper.wait)
                stack.callback(helper.kill)
                assert helper.stdin
                with helper.stdin:
                    pickle.dump(variants[::-1], helper.stdin)
        yield


def assist() -> None:
    """Run in a helper process, which hands over its work through the cache."""
    variants = pickle.load(sys.stdin.buffer)
    _compile_unclaimed(
        each for each in variants if source.read(each.function).digest == each.digest
    )


@functools.cache
def _announce() -> None:
    cache.logger.warning("neurosim is compiling new kernels. Later starts will reuse them.")
