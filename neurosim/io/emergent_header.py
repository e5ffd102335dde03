"""The header of an Emergent table, whose fields give each column's type and shape."""

import math
import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import ValidationError

HEADER_MARK, ROW_MARK = "_H:", "_D:"
ORDERED, SCORED, TOP_FIRST = FLAGS = "_Ordered", "_Scored", "_TopFirst"
"""Columns of ours, for what the format has no place for. Emergent reads them and lets them be."""

_TYPES = "$%#|^"
_TENSOR_FIELD = re.compile(r"(?P<name>.*)\[\d+:(?P<index>[\d,]*)\](<\d+:(?P<shape>\d+(,\d+)*)>)?")

Layout = dict[str, NDArray[np.str_]]
"""For each column, its header fields, in an array with the shape of one of its cells."""


def is_typed(fields: Collection[str]) -> bool:
    return all(field[0] in _TYPES for field in fields) or any(
        field.upper() == HEADER_MARK or _TENSOR_FIELD.fullmatch(field) for field in fields
    )


def tensor_fields(name: str, shape: tuple[int, ...]) -> list[str]:
    """Return the fields of a column whose name already has its type."""

    def label(numbers: tuple[int, ...]) -> str:
        return f"{len(shape)}:{','.join(map(str, numbers))}"

    first, *others = (f"{name}[{label(index)}]" for index in np.ndindex(shape))
    return [f"{first}<{label(shape)}>", *others] if shape else [name]


def typed_layout(fields: list[str]) -> Layout:
    layout: Layout = {}
    position = 0
    while position < len(fields):
        name, own = _next_column(fields, position)
        if name in layout:
            raise ValidationError(f"two columns are named {name!r}. Rename one.")
        layout[name] = own
        position += own.size
    return layout


def _next_column(fields: list[str], start: int) -> tuple[str, NDArray[np.str_]]:
    """Return the name and the fields of the column that starts at a position in the header."""
    field = fields[start]
    if field[0] not in _TYPES:
        raise ValidationError(
            f"{field!r} must start with its type: $ text, % or # numbers, | whole numbers, ^ truth."
        )
    first = _TENSOR_FIELD.fullmatch(field)
    if not first:
        return field[1:], np.array(field)
    if not first["shape"]:
        raise ValidationError(
            f"{field!r} belongs to no pattern. A pattern's first field gives its shape, as in "
            "%Input[2:0,0]<2:7,5>, and exactly that many fields must follow in a row."
        )
    shape = tuple(map(int, first["shape"].split(",")))
    own = fields[start : start + math.prod(shape)]
    matches = [m for m in map(_TENSOR_FIELD.fullmatch, own) if m and m["name"] == first["name"]]
    if not matches or len(matches) < math.prod(shape):
        raise ValidationError(
            f"{field!r} promises {math.prod(shape)} fields in a row, but has {len(matches)}."
        )
    # C++ Emergent puts X first, in the labels and in the shape, but the values are in our order.
    long_axes = [axis for axis, length in enumerate(shape) if length > 1]
    if len(long_axes) > 1 and matches[1]["index"].split(",")[long_axes[0] :][:1] == ["1"]:
        shape = shape[::-1]
    return first["name"][1:], np.array(own).reshape(shape)
