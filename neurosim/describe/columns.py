"""Gathering a flat table's columns, such as Input_0 and Input_1, into patterns."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import ValidationError

_NUMBERED = re.compile(r"(.+?)\s*\[([\d, ]*\d\s*)\]|(.+?)[_ .](\d+(?:_\d+)*)")


def gather_columns(names: Sequence[str]) -> dict[str, NDArray[np.intp]]:
    """Return, for each pattern, the positions of its columns, in an array of the pattern's shape.

    `Input_3`, `Input[3]`, `Input_1_2` and `Input[1,2]` are units of `Input`, counted from 0 or 1.
    Any other column stands alone, with an array of no dimensions.
    """
    groups: dict[str, dict[tuple[int, ...], int]] = {}
    for position, name in enumerate(names):
        match = _NUMBERED.fullmatch(name)
        pattern, numbers = filter(None, match.groups()) if match else (name, "")
        units = groups.setdefault(pattern, {})
        index = tuple(map(int, re.findall(r"\d+", numbers)))
        if index in units:
            raise ValidationError(
                f"Columns {units[index] + 1} and {position + 1} both stand for {name!r}."
            )
        units[index] = position
    gathered = {}
    for pattern, units in groups.items():
        position = min(units.values())
        if len(units) == 1 and (() in units or not names[position].endswith("]")):
            gathered[names[position]] = np.array(position)
        else:
            gathered[pattern] = _grid(pattern, units, names)
    return gathered


def _grid(
    pattern: str, units: dict[tuple[int, ...], int], names: Sequence[str]
) -> NDArray[np.intp]:
    indices = sorted(units)
    if len(set(map(len, indices))) == 1:
        first = np.min(indices, axis=0)
        shape = np.max(indices, axis=0) - first + 1
        if first.max() <= 1 and shape.prod() == len(indices):
            return np.array([units[index] for index in indices]).reshape(shape)
    raise ValidationError(
        f"The {len(indices)} columns from {names[units[indices[0]]]!r} to "
        f"{names[units[indices[-1]]]!r} do not make a whole pattern for {pattern!r}. Number them "
        "from 0 or 1 without gaps, or give them names that do not end in a number."
    )
