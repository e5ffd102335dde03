"""Allocates arrays as kernels need them, and refuses what would not fit."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neurosim.errors import ValidationError
from neurosim.kernels import LANES

LINE = 64
"""Bytes in a cache line."""
HUGE_PAGE = 2**21


def require_memory(size: float, what: str, remedy: str, share: float = 0.9) -> None:
    """Refuse `size` bytes if that is more than a share of the memory that is free."""
    if size < 2**27:
        return
    import psutil

    free = psutil.virtual_memory().available
    if size > share * free:
        raise ValidationError(
            f"{what} needs {size / 1e9:,.1f} GB of memory, and {share * free / 1e9:,.1f} GB is "
            f"available for it. {remedy}"
        )


def room_for(shape: tuple[int, ...], dtype: DTypeLike) -> int:
    """Return the bytes that an array takes, with the room that `kernels.lanes` runs into."""
    size = (math.prod(shape) + LANES) * np.dtype(dtype).itemsize
    size = -(-size // LINE) * LINE
    # Arrays a power of two apart would compete for the same few cache lines.
    return size + LINE if size % 1024 == 0 else size


def _aligned_bytes(size: int) -> NDArray[np.uint8]:
    # NumPy asks for huge pages from 4 MB on. They make scattered rows of weights quicker to reach.
    boundary = HUGE_PAGE if size > HUGE_PAGE // 8 else LINE
    block = np.zeros(size + 2 * boundary, np.uint8)
    start = -block.ctypes.data % boundary
    return block[start : start + size]


def in_one_block(
    wanted: Mapping[str, tuple[tuple[int, ...], DTypeLike]],
) -> tuple[NDArray[np.uint8], dict[str, NDArray[Any]]]:
    """Return a block of zeros, and arrays of these shapes and types that lie in it in order."""
    sizes = [room_for(*each) for each in wanted.values()]
    block = rest = _aligned_bytes(sum(sizes))
    arrays = {}
    for (name, (shape, dtype)), size in zip(wanted.items(), sizes, strict=True):
        arrays[name], rest = np.ndarray(shape, dtype, rest), rest[size:]
    return block, arrays


def copied(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Copy arrays into one block."""
    _, copies = in_one_block({name: (each.shape, each.dtype) for name, each in arrays.items()})
    for name, array in arrays.items():
        copies[name][...] = array
    return copies
