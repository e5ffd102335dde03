"""Where a recording keeps its samples: in memory, or in a folder."""

from __future__ import annotations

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
FORMAT_VERSION = 1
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
    for index, piece in enumerate(pieces):
        missing = [(0, 0), *((0, extra) for extra in (widest - piece.shape)[1:])]
        if np.any(missing):
            pieces[index] = np.pad(piece.astype(np.float32), missing, constant_values=np.nan)
    return np.concatenate(pieces)


class DiskStore:
    """One file of raw samples per variable. The header is replaced last, and has their count."""

    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if any(folder.iterdir()):
                raise FileExistsError
            (folder / HEADER).touch(exist_ok=False)  # of two that start at once, one gets it
        except FileExistsError:
            raise ValidationError(f"{folder} is in use. Record to a new or empty folder.") from None
        self._folder = folder.resolve()
        self.count = 0

    def append(self, chunk: Chunk, header: Callable[[], dict[str, Any]]) -> None:
        for index, rows in enumerate(chunk.values()):
            with (self._folder / f"{index}.bin").open("ab") as file:
                # Drop whatever a write that failed, on a full disk, has left behind.
                file.truncate(self.count * rows.itemsize * math.prod(rows.shape[1:]))
                file.write(rows.tobytes())
        count = self.count + len(chunk[STAMPS])
        arrays = {name: [rows.dtype.str, rows.shape[1:]] for name, rows in chunk.items()}
        facts = {"version": FORMAT_VERSION, "count": count, "arrays": arrays}
        with atomic_writer(self._folder / HEADER, durable=False) as file:
            file.write(json.dumps(facts | header()).encode())
        self.count = count

    def read(self) -> Chunk:
        return _read_folder(self._folder)[1]


def open_recording(folder: str | os.PathLike[str]) -> xarray.Dataset:
    """Open a recording that was streamed to a folder. Samples are read as they are used."""
    return to_dataset(*_read_folder(Path(folder)))


def _read_folder(folder: Path) -> tuple[dict[str, Any], Chunk]:
    try:
        header = json.loads((folder / HEADER).read_text(encoding="utf-8"))
        if header["version"] > FORMAT_VERSION:
            raise ValueError("a newer neurosim wrote it, so upgrade")
        arrays = {}
        for index, (name, (dtype, shape)) in enumerate(header["arrays"].items()):
            shape = (header["count"], *shape)
            if np.dtype(dtype).kind not in "biuf":
                raise ValueError(f"{name} does not hold numbers")
            path = folder / f"{index}.bin"
            arrays[name] = (
                np.memmap(path, dtype, "r", 0, shape) if all(shape) else np.empty(shape, dtype)
            )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ValidationError(f"Cannot open {folder} as a recording: {error}") from None
    return header, arrays
