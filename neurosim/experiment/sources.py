"""Tells the user's own code from installed libraries."""

import functools
import os
import site
import sys
import sysconfig
import threading
import types
from collections.abc import Iterable
from pathlib import Path

modules_lock = threading.RLock()
"""Held by each run, which swaps the user's modules for its own, and by whatever reads those."""


@functools.cache
def is_library_file(file: str) -> bool:
    # Real paths, since Homebrew names its Python's prefix through a symlink.
    named, real = Path(file), Path(os.path.realpath(file))
    # Libraries may also come from another environment, through PYTHONPATH or a .pth file.
    if file.startswith("<frozen") or {"site-packages", "dist-packages"} & set(named.parts):
        return True
    return any(map(real.is_relative_to, _library_folders())) or _was_installed(real)


@functools.cache
def _library_folders() -> list[Path]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "scripts")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    return [Path(os.path.realpath(folder)) for folder in [*folders, str(Path(os.__file__).parent)]]


def _was_installed(file: Path) -> bool:
    """`pip install --target` puts libraries in a folder of any name."""
    return any(file.relative_to(each).parts[0] in _installed_in(each) for each in file.parents)


@functools.cache
def _installed_in(folder: Path) -> set[str]:
    records = (record.read_text("utf-8") for record in folder.glob("*.dist-info/RECORD"))
    return {line.split(",")[0].split("/")[0] for text in records for line in text.splitlines()}


def is_neurosims(module_name: str) -> bool:
    return module_name.partition(".")[0] == "neurosim"


def editable_modules(names: Iterable[str] | None = None) -> dict[str, str]:
    """Return the file of each imported module that is not part of an installed library."""
    with modules_lock:
        modules = {
            name: sys.modules.get(name) for name in list(sys.modules if names is None else names)
        }
    files = {
        name: vars(module).get("__file__") or ""
        for name, module in modules.items()
        if isinstance(module, types.ModuleType)
    }
    return {
        name: file
        for name, file in files.items()
        if file.endswith(".py") and not is_library_file(file)
    }


def user_modules(names: Iterable[str] | None = None) -> dict[str, types.ModuleType]:
    """Return the user's imported modules, with the folders that they are imported through."""
    own = [name for name in editable_modules(names) if not is_neurosims(name)]
    parents = {name.rsplit(".", up)[0] for name in own for up in range(1, name.count(".") + 1)}
    folders = [name for name in parents if not getattr(sys.modules.get(name), "__file__", None)]
    return {name: sys.modules[name] for name in [*own, *folders] if name in sys.modules}
