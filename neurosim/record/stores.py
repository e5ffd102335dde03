"""Where a recording keeps its samples: in memory, or in a folder."""

from __future__ import annotations

import contextlib
import json
import math
import os
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neurosim.atomic import atomic_writer
from neurosim.errors import ValidationError
from neurosim.record.dataset import STAMPS, to_dataset

if TYPE_CHECKING:
    import xarray

Chunk = dict[str, NDArray[Any]]
FORMAT_VERSION = 2
"""Version 2 adds variables that have grown. A folder with none is still of version 1."""
COPIED_BYTES = 2**24
HEADER = "recording.json"


class MemoryStore:
    def __init__(self, last: int | None) -> None:
        self._last = last
        self._chunks: deque[Chunk] = deque()
        self.count = 0

    def append(self, chunk: Chunk, header: Callable[[], dict[str, Any]]) -> None:
        if len(chunk[STAMPS]) or not self._chunks:
            self._chunks.append(chunk)
            self.count += len(chunk[STAMPS])
        while self._last and self.count - len(self._chunks[0][STAMPS]) >= self._last:
            self.count -= len(self._chunks.popleft()[STAMPS])

    def read(self) -> Chunk:
        kept = slice(-self._last if self._last else None, None)
        return {
            name: _joined([chunk[name] for chunk in self._chunks])[kept] for name in self._chunks[0]
        }


def _joined(pieces: list[NDArray[Any]]) -> NDArray[Any]:
    """Join along time. Units that had not yet grown are NaN."""
    widest = np.max([piece.shape for piece in pieces], axis=0)
    return np.concatenate([_padded(piece, widest[1:]) for piece in pieces])


def _padded(rows: NDArray[Any], shape: Any) -> NDArray[Any]:
    missing = [(0, 0), *((0, extra) for extra in np.subtract(shape, rows.shape[1:]))]
    if not np.any(missing):
        return rows
    return np.pad(rows.astype(np.result_type(rows, np.float32)), missing, constant_values=np.nan)


class DiskStore:
    """One file of raw samples per variable. The header is replaced last, and has their count.

    The samples of a growing variable are padded with NaN to a room that doubles when it is full.
    """

    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if any(folder.iterdir()):
                raise FileExistsError
            (folder / HEADER).touch(exist_ok=False)  # of two that start at once, one gets it
        except FileExistsError:
            raise ValidationError(f"{folder} is in use. Record to a new or empty folder.") from None
        self._folder = folder.resolve()
        self._arrays: dict[str, tuple[str, Any]] = {}
        self._grown: dict[str, tuple[int, ...]] = {}
        self.count = 0

    def append(self, chunk: Chunk, header: Callable[[], dict[str, Any]]) -> None:
        arrays, grown, outgrown = {}, {}, []
        for index, (name, rows) in enumerate(chunk.items()):
            shape, before = rows.shape[1:], self._arrays.get(name, ("", rows.shape[1:]))[1]
            room = [b if n <= b else max(n, 2 * b) for n, b in zip(shape, before, strict=True)]
            if room != list(before) or name in self._grown:
                grown[name] = shape
            rows, path = _padded(rows, room), self._folder / _file_name(index, room, name in grown)
            if room != list(before):
                self._widen(name, path, room, rows.dtype)
                outgrown.append(self._folder / _file_name(index, before, name in self._grown))
            with path.open("ab") as file:
                # Drop whatever a write that failed, on a full disk, has left behind.
                file.truncate(self.count * rows.itemsize * math.prod(room))
                file.write(rows.tobytes())
            arrays[name] = rows.dtype.str, room
        count = self.count + len(chunk[STAMPS])
        facts = {"version": FORMAT_VERSION if grown else 1, "count": count, "arrays": arrays}
        with atomic_writer(self._folder / HEADER, durable=False) as file:
            file.write(json.dumps(facts | {"grown": grown} | header()).encode())
        self.count, self._arrays, self._grown = count, arrays, grown
        for path in outgrown:
            with contextlib.suppress(PermissionError):  # Windows keeps a file that a reader maps
                path.unlink()

    def _widen(self, name: str, path: Path, room: list[int], dtype: Any) -> None:
        """Copy a variable's samples to a new file, so that the folder is whole at every moment."""
        samples, step = self.read()[name], max(1, COPIED_BYTES // (8 * math.prod(room) + 1))
        with path.open("wb") as file:
            for start in range(0, self.count, step):
                file.write(_padded(samples[start : start + step], room).astype(dtype).tobytes())

    def read(self) -> Chunk:
        return _read_folder(self._folder)[1]


def _file_name(index: int, room: Any, has_grown: bool) -> str:
    return "-".join(str(int(n)) for n in [index, *(room if has_grown else ())]) + ".bin"


def open_recording(folder: str | os.PathLike[str]) -> xarray.Dataset:
    """Open a recording that was streamed to a folder. Samples are read as they are used."""
    return to_dataset(*_read_folder(Path(folder)))


def _read_folder(folder: Path) -> tuple[dict[str, Any], Chunk]:
    try:
        header = json.loads((folder / HEADER).read_text(encoding="utf-8"))
        if header["version"] > FORMAT_VERSION:
            raise ValueError("a newer neurosim wrote it, so upgrade")
        arrays, grown = {}, header.get("grown", {})
        for index, (name, (dtype, room)) in enumerate(header["arrays"].items()):
            shape = (header["count"], *room)
            if np.dtype(dtype).kind not in "biuf":
                raise ValueError(f"{name} does not hold numbers")
            path = folder / _file_name(index, room, name in grown)
            rows = np.memmap(path, dtype, "r", 0, shape) if all(shape) else np.empty(shape, dtype)
            arrays[name] = rows[(slice(None), *map(slice, grown.get(name, ())))]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ValidationError(f"Cannot open {folder} as a recording: {error}") from None
    return header, arrays
