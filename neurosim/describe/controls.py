"""What a table says about how each of its trials runs, beside the patterns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import ValidationError

Controls = dict[str, NDArray[Any]]
ROLE = ".role"
"""Follows a layer's name, in the key of its roles."""


def checked_controls(
    count: int, roles: Mapping[str, Any] | None, reset: Any, cycles: Any, learn: Any
) -> Controls:
    """Return those that are given, each with a value for every trial."""
    if not isinstance(roles, Mapping | None):
        raise ValidationError("Give `roles` by layer, as in {'Output': ['input', 'target']}.")
    controls = {
        name + ROLE: each_row(f"The roles of {name}", values, count).astype(str)
        for name, values in (roles or {}).items()
    }
    for name, values in {"reset": reset, "learn": learn}.items():
        if values is not None:
            flags = each_row(f"`{name}`", values, count)
            if flags.dtype.kind not in "biuf" or not np.isin(flags, (0, 1)).all():
                raise ValidationError(f"`{name}` must be true or false on each trial.")
            controls[name] = flags.astype(bool)
    if cycles is not None:
        controls["cycles"] = whole_numbers("`cycles`", cycles, count, least=1)
    return controls


def each_row(label: str, values: Any, count: int) -> NDArray[Any]:
    """Return a value for each trial. A single value stands for all."""
    array = np.asarray(values)
    if array.ndim and (array.size != count or len(array) != count):
        raise ValidationError(
            f"{label} must be one value, or one for each of the {count} trials, not an array of "
            f"the shape {array.shape}."
        )
    return array.reshape(count).copy() if array.ndim else np.full(count, array)


def amounts(label: str, values: Any, count: int, least: int = 0) -> NDArray[np.float64]:
    array = each_row(label, values, count)
    if array.dtype.kind not in "iuf" or not (np.isfinite(array) & (array >= least)).all():
        raise ValidationError(f"{label} must be a number of at least {least} on each trial.")
    return array.astype(float)


def whole_numbers(label: str, values: Any, count: int, least: int = 0) -> NDArray[np.int64]:
    array = amounts(label, values, count, least)
    if (array % 1).any() or (array >= 2**31).any():
        raise ValidationError(f"{label} must be a whole number, below 2**31, on each trial.")
    return array.astype(np.int64)
