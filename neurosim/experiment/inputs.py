"""What results depend on besides their settings: the user's code, and the files that it reads."""

import contextlib
import contextvars
import functools
import hashlib
import os
import re
import site
import sys
import sysconfig
import types
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Digests = dict[str, str]

_opened: contextvars.ContextVar[list[tuple[str, int]]] = contextvars.ContextVar("opened")
# Code is tracked by module, and compiled code is no input.
_CODE = re.compile(r"(\.(py|pyc|nbi|nbc)|kernel_[0-9a-f]{32})$")


def digest(path: str | Path) -> str | None:
    """Return the hash of a file or of a folder's visible files, or None if there is neither."""
    path = Path(path)
    if path.is_dir():
        files = sorted(file for file in path.glob("[!.]*") if file.is_file())
        return hashlib.sha256(ascii([(f.name, digest(f)) for f in files]).encode()).hexdigest()
    try:
        status = path.stat()
        # Files such as /proc/meminfo claim to be empty, and change all the time.
        has_content = path.is_file() and status.st_size > 0
        return _file_digest(path, status.st_mtime_ns, status.st_size) if has_content else None
    except OSError:
        return None


@functools.lru_cache(maxsize=4096)
def _file_digest(path: Path, modified: int, size: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digests(paths: Iterable[str]) -> Digests:
    return {path: found for path in paths if (found := digest(path))}


def is_library_file(path: str) -> bool:
    # Libraries may also come from another environment, through PYTHONPATH or a .pth file.
    is_installed = any(f"{os.sep}{kind}-packages{os.sep}" in path for kind in ("site", "dist"))
    return is_installed or path.startswith((*_library_folders(), "<frozen"))


@functools.cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "scripts")]
    folders += [*site.getsitepackages(), site.getusersitepackages(), "/proc", "/sys"]
    return tuple(folder + os.sep for folder in folders)


def user_modules() -> dict[str, types.ModuleType]:
    """Return, by file, the imported modules that are not installed libraries."""
    files = {
        vars(module).get("__file__") or "": module
        for module in list(sys.modules.values())
        if isinstance(module, types.ModuleType)
    }
    return {
        file: module
        for file, module in files.items()
        if file.endswith(".py") and not is_library_file(file)
    }


@contextlib.contextmanager
def files_read() -> Iterator[Digests]:
    """Give a dict that, after the block, holds the user's files that it read and did not write."""
    _listen()
    found: Digests = {}
    opened: list[tuple[str, int]] = []
    token = _opened.set(opened)
    try:
        yield found
    finally:
        _opened.reset(token)
    written = {path for path, flags in opened if flags & (os.O_WRONLY | os.O_RDWR)}
    read = {str(Path(path).absolute()) for path, _ in opened if path not in written}
    found |= digests(
        path
        for path in read
        if not is_library_file(path) and not _CODE.search(path) and Path(path).is_file()
    )


@functools.cache
def _listen() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            _opened.get([]).append((os.fsdecode(arguments[0]), arguments[2]))

    sys.addaudithook(note)
