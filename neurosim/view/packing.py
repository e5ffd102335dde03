"""Packs the arrays of a page into one short text. `unpack` in net_data.js undoes it."""

import base64
import zlib

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Packer:
    def __init__(self) -> None:
        self._words: list[NDArray[np.uint32]] = []
        self._count = 0

    def integers(self, values: ArrayLike) -> list[int]:
        """Add an array, and return where it starts and ends."""
        self._words.append(np.asarray(values).astype(np.uint32, copy=False).ravel())
        self._count += self._words[-1].size
        return [self._count - self._words[-1].size, self._count]

    def reals(self, values: ArrayLike) -> list[int]:
        """Likewise, as float32 with the last byte rounded off. That keeps over four digits."""
        with np.errstate(over="ignore"):
            bits = np.ascontiguousarray(values, np.float32).view(np.uint32)
        return self.integers((bits + 0x80) & 0xFFFFFF00)

    def text(self) -> str:
        """Neighbours are alike, so the bytes of their differences, taken by place, deflate well."""
        differences = np.diff(np.concatenate(self._words), prepend=np.uint32(0)).astype("<u4")
        planes = differences.view(np.uint8).reshape(-1, 4).T
        return base64.b64encode(zlib.compress(planes.tobytes(), 2)).decode()
