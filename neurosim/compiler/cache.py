"""Keeps what the compiler makes on disk, so that a later start needs no Numba at all."""

import contextlib
import functools
import hashlib
import importlib.metadata
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np
import platformdirs

from neurosim.atomic import atomic_writer
from neurosim.compiler import processor

logger = logging.getLogger("neurosim")

INTERPRETED = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
"""Whether kernels run as plain Python, where a debugger can step through them."""
ALL_CHECKED = os.environ.get("NUMBA_BOUNDSCHECK", "0") != "0"
"""Whether the built-in kernels check their indices too, as users' kernels always do."""


def folder() -> Path:
    return Path(os.environ.get("NEUROSIM_CACHE") or platformdirs.user_cache_dir("neurosim"))


def name_for(kind: str, key: Any) -> str:
    return f"{kind}_{hashlib.sha256(repr((key, _toolchain())).encode()).hexdigest()[:32]}"


def read(name: str) -> bytes | None:
    """Return what was kept under a name, unless it is missing or damaged."""
    with contextlib.suppress(OSError):
        content = (folder() / name).read_bytes()
        if hashlib.sha256(content[32:]).digest() == content[:32]:
            return content[32:]
    return None


def kept(name: str, make: Callable[[], bytes]) -> bytes:
    """Return what an earlier process made under this name, or else make and keep it."""
    if (content := read(name)) is None:
        content = make()
        _write(name, hashlib.sha256(content).digest() + content)
    return content


@functools.cache
def _toolchain() -> str:
    here = Path(__file__).parent
    files = [*sorted(here.glob("*.py")), here.parent / "kernels.py"]
    versions = importlib.metadata.version("numba"), llvmlite.__version__, np.__version__
    facts = (llvm.get_process_triple(), processor.cpu(), versions, sys.version_info[:2])
    return hashlib.sha256(repr(facts).encode() + b"".join(map(Path.read_bytes, files))).hexdigest()


def _write(name: str, content: bytes) -> None:
    try:
        with atomic_writer(folder() / name, durable=False) as file:
            file.write(content)
    except OSError as error:
        if read(name) is None:  # or else another process has it open, with the same content
            _warn_unwritable(error.strerror)


@functools.cache
def _warn_unwritable(reason: str) -> None:
    logger.warning(
        "Cannot keep compiled kernels in %s (%s), so every start will compile them again. "
        "Set NEUROSIM_CACHE to a folder that you can write to.",
        folder(),
        reason,
    )
