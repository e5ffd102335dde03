"""Keeps each kernel's machine code on disk, so that a later start needs no Numba at all."""

import contextlib
import functools
import hashlib
import importlib.metadata
import logging
import os
import sys
import threading
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np
import platformdirs

from neurosim.build import source
from neurosim.errors import ValidationError

logger = logging.getLogger("neurosim")

INTERPRETED = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
"""Whether kernels run as plain Python, where a debugger can step through them."""
ALL_CHECKED = os.environ.get("NUMBA_BOUNDSCHECK", "0") != "0"
"""Whether the built-in kernels check their indices too, as users' kernels always do."""
_COMPILER = ("native.py", "intrinsics.py", "dataflow.py", "source.py", "../kernels.py")

_lock = threading.Lock()
_addresses: dict[Any, int] = {}


def folder() -> Path:
    return Path(os.environ.get("NEUROSIM_CACHE") or platformdirs.user_cache_dir("neurosim"))


def compiled(code: source.Source, layout: Any, distinct: bool, label: str) -> int:
    """Return the address of the kernel's machine code, compiling it if no process has yet."""
    for unfit in code.unfit[:1]:
        raise ValidationError(
            f"The kernel {label} uses {unfit}. From outside itself a kernel can take functions, "
            f"numbers, enums, tuples and arrays of up to {source.LARGEST_CONSTANT >> 20} MB. Make "
            "it a parameter of the mechanism instead."
        )
    checked = ALL_CHECKED or not source.is_built_in(code.function)
    key = code.digest, layout, distinct, checked

    def make() -> bytes:
        _announce()
        from neurosim.build import native

        needs, made = native.compile_kernel(code, layout, distinct, checked, name, label)
        return " ".join(needs).encode() + b"\n" + made

    with _lock:
        if key not in _addresses:
            name = _name("kernel", key)
            needs, _, made = kept("kernel", key, make).partition(b"\n")
            _addresses[key] = _load(name, needs.decode().split(), made)
    return _addresses[key]


def kept(kind: str, key: Any, make: Callable[[], bytes]) -> bytes:
    """Return what an earlier process made for this key, or else make and keep it."""
    name = _name(kind, key)
    with contextlib.suppress(OSError):
        content = (folder() / name).read_bytes()
        if hashlib.sha256(content[32:]).digest() == content[:32]:
            return content[32:]
    content = make()
    _write(name, hashlib.sha256(content).digest() + content)
    return content


def _name(kind: str, key: Any) -> str:
    return f"{kind}_{hashlib.sha256(repr((key, _toolchain())).encode()).hexdigest()[:32]}"


def target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    cpu, features = _cpu()
    relocation = "static" if target.name.startswith("x86") else "default"  # as Numba chooses
    return target.create_target_machine(
        cpu, features, opt=3, reloc=relocation, codemodel="jitdefault", jit=True
    )


def _cpu() -> tuple[str, str]:
    """Every x86 CPU with AVX2 gets the same code, so that a seed gives the same sums on each."""
    name, features = os.environ.get("NUMBA_CPU_NAME"), llvm.get_host_cpu_features()
    if not name and all(map(features.get, ["avx2", "fma", "bmi2", "lzcnt", "movbe", "f16c"])):
        name = "x86-64-v3"
    chosen = os.environ.get("NUMBA_CPU_FEATURES", "" if name else features.flatten())
    return name or llvm.get_host_cpu_name(), chosen


@functools.cache
def _toolchain() -> str:
    compiler = b"".join((Path(__file__).parent / name).read_bytes() for name in _COMPILER)
    versions = importlib.metadata.version("numba"), llvmlite.__version__, np.__version__
    facts = (llvm.get_process_triple(), _cpu(), versions, sys.version_info[:2], ALL_CHECKED)
    return hashlib.sha256(repr(facts).encode() + compiler).hexdigest()


@functools.cache
def _announce() -> None:
    logger.warning("neurosim is compiling new kernels. Later starts will reuse them.")


@functools.cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())


def _load(name: str, needs: list[str], code: bytes) -> int:
    engine = _engine()
    if not all(map(llvm.address_of_symbol, needs)):
        from neurosim.build import native

        native.provide_runtime()
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine.get_function_address(name)


def _write(name: str, content: bytes) -> None:
    partial = folder() / f"{uuid.uuid4().hex}.partial"
    try:
        folder().mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(folder() / name)
    except OSError as error:
        _warn_unwritable(error.strerror)
        with contextlib.suppress(OSError):
            partial.unlink()


@functools.cache
def _warn_unwritable(reason: str) -> None:
    logger.warning(
        "Cannot keep compiled kernels in %s (%s), so every start will compile them again. "
        "Set NEUROSIM_CACHE to a folder that you can write to.",
        folder(),
        reason,
    )
