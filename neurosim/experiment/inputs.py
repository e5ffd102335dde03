"""Hashes of what results depend on: files, folders and the values of settings."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

Digests = dict[str, str]

STORE = ".neurosim"
"""The folder, inside a result folder, that holds its runs."""
SYSTEM_FILES = ("Thumbs.db", "desktop.ini", "__pycache__")


def digest(path: str | Path) -> str | None:
    """Return the hash of a file, or None if it cannot be read."""
    try:
        if not Path(path).is_file():  # reading a pipe would empty it
            return None
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def digests(paths: Iterable[str | Path]) -> Digests:
    return {str(path): found for path in paths if (found := digest(path))}


def digest_of_text(value: Any) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def files_in(path: Path) -> Iterator[Path]:
    """Yield a file, or those in and below a folder, except hidden ones and results."""
    if not path.is_dir():
        yield path
    seen = {path.resolve()}
    for folder, inner, files in os.walk(path, followlinks=True):
        yield from (Path(folder, name) for name in sorted(filter(is_visible, files)))
        candidates = sorted(filter(is_visible, inner))
        inner.clear()
        for name in candidates:
            real = Path(folder, name).resolve()
            if real not in seen and not (real / STORE).is_dir():
                seen.add(real)
                inner.append(name)


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in SYSTEM_FILES


def paths_in(value: Any) -> Iterator[Path]:
    """Yield the paths that a setting's value is or holds."""
    if isinstance(value, Path):
        yield value
    elif isinstance(value, tuple | list | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from paths_in(item)


def digest_of_data(path: Path, known: Digests | None = None) -> str:
    """Return one hash for a file, or for the names and contents of a folder's files."""
    found = [
        (file.relative_to(path).as_posix(), (known or {}).get(str(file)) or digest(file))
        for file in files_in(path)
    ]
    return digest_of_text(found) if path.is_dir() else found[0][1] or ""


def digest_of_object(value: Any) -> str:
    """The text of a long array or table leaves most of it out, so hash its content."""
    import joblib

    try:
        return joblib.hash(value)
    except Exception:  # such as a lambda, whose code counts among the sources
        return type(value).__qualname__
