"""Keeps each kernel's machine code on disk, so that a later start needs no Numba at all."""

import contextlib
import functools
import hashlib
import logging
import os
import sys
import threading
import uuid
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import platformdirs

from neurosim.build import source

logger = logging.getLogger("neurosim")

BOUNDS_CHECKED = os.environ.get("NUMBA_BOUNDSCHECK", "0") != "0"

_lock = threading.Lock()
_addresses: dict[Any, int] = {}


def folder() -> Path:
    return Path(os.environ.get("NEUROSIM_CACHE") or platformdirs.user_cache_dir("neurosim"))


def compiled(function: source.Function, layout: Any, distinct: bool, label: str) -> int:
    """Return the address of the kernel's machine code, compiling it if no process has yet."""
    key = source.read(function).digest, layout, distinct
    with _lock:
        if key not in _addresses:
            name = "kernel_" + hashlib.sha256(repr((key, _toolchain())).encode()).hexdigest()[:32]
            entry = _read(name)
            if entry is None:
                _announce()
                from neurosim.build import native

                entry = native.compile_kernel(function, layout, distinct, name, label)
                _write(name, *entry)
            _addresses[key] = _load(name, *entry)
    return _addresses[key]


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
    files = (Path(__file__).with_name(name) for name in ("native.py", "intrinsics.py"))
    compiler = b"".join(file.read_bytes() for file in files)
    facts = (llvm.get_process_triple(), _cpu(), llvmlite.__version__, sys.version_info[:2])
    return hashlib.sha256(repr((facts, BOUNDS_CHECKED)).encode() + compiler).hexdigest()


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


def _read(name: str) -> tuple[list[str], bytes] | None:
    """A file is a checksum, a line that names the outside symbols it needs, and object code."""
    try:
        content = (folder() / name).read_bytes()
    except OSError:
        return None
    if hashlib.sha256(content[32:]).digest() != content[:32]:
        return None
    needs, _, code = content[32:].partition(b"\n")
    return needs.decode().split(), code


def _write(name: str, needs: list[str], code: bytes) -> None:
    content = " ".join(needs).encode() + b"\n" + code
    partial = folder() / f"{uuid.uuid4().hex}.partial"
    try:
        folder().mkdir(parents=True, exist_ok=True)
        partial.write_bytes(hashlib.sha256(content).digest() + content)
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
