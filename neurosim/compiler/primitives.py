"""What the engine's own kernels need of the machine. Compiled code has them from `intrinsics`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def call(steps: NDArray[Any], row: int) -> int:
    """Run one row of a table from inside a kernel. Compiled code makes this a direct call."""
    return steps[row]()


def atomic_read(words: NDArray[np.int64], index: int) -> int:
    """Read a word that other threads write. Interpreted kernels never run on threads."""
    return int(words[index])


def atomic_add(words: NDArray[np.int64], index: int, amount: int) -> int:
    """Add to such a word, and return what it was."""
    words[index] += amount
    return int(words[index]) - amount


def atomic_write(words: NDArray[np.int64], index: int, value: int) -> None:
    words[index] = value


def flush_denormals() -> int:
    """Make compiled code treat numbers below 1e-38 as 0, and return the old setting.

    Activity decays towards 0, and many CPUs are a hundred times slower on such numbers.
    """
    return 0


def restore_denormals(setting: int) -> None:
    """Undo `flush_denormals`."""
