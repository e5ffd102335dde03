"""Tables of patterns: Emergent's, with typed headers, and plain ones from a spreadsheet."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.describe.columns import gather_columns
from neurosim.describe.trials import Trials, as_trials
from neurosim.errors import UnknownNameError, ValidationError
from neurosim.io.atomic import FilePath
from neurosim.io.tables import DecimalMark, Table, read_table, write_table

_TYPE_MARKS = {"U": "$", "O": "$", "f": "#", "i": "|", "u": "|", "b": "^"}
_TENSOR_FIELD = re.compile(r"(?P<name>.*)\[\d+:(?P<index>[\d,]*)\](<\d+:(?P<shape>\d+(,\d+)*)>)?")
_NOT_A_NUMBER = {"-nan", "inf", "-inf", "+inf"}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}

Layout = dict[str, NDArray[np.str_]]
"""For each column, its header fields, in an array with the shape of one of its cells."""


def read_patterns(
    path: FilePath,
    *,
    info: Iterable[str] | None = None,
    ordered: bool = False,
    encoding: str = "utf-8-sig",
    decimal: DecimalMark | None = None,
) -> Trials:
    """Read an Emergent table or a plain CSV file. `trials[column]` has the rows first.

    A pattern whose cells are all empty leaves its layer free on that trial.

    Args:
        path: The file. Its header, not its extension, decides the separator.
        info: The columns of numbers that only describe the trials; all others are patterns.
            By default: an Emergent table's scalar columns, and a plain table's incomplete ones.
        ordered: Whether training must keep the order of the rows.
        encoding: The file's text encoding.
        decimal: The decimal mark, for a file in which it is in doubt.
    """
    table = read_table(path, (), encoding=encoding, decimal=decimal)
    fields = [field for field in table.columns if field.upper() != "_H:"]
    typed = (
        len(fields) < len(table.columns)
        or all(field[0] in "$%#|^" for field in fields)
        or any(map(_TENSOR_FIELD.fullmatch, fields))
    )
    try:
        layout = _typed_layout(fields) if typed else _plain_layout(fields)
    except ValidationError as error:
        raise ValidationError(f"{path}, header: {error}") from None
    listed = [info] if isinstance(info, str) else list(info or ())
    for name in set(listed) - set(layout):
        raise UnknownNameError(f"{path} has no column", name, layout)
    columns = {
        name: _read_column(table, own, None if typed else _guess_type(table, own, name in listed))
        for name, own in layout.items()
    }
    described = {
        name
        for name, values in columns.items()
        if values.dtype.kind == "U"
        or (_is_description(name, values, typed) if info is None else name in listed)
    }
    return Trials(
        {
            name: _mask_empty_rows(table, layout[name], values)
            for name, values in columns.items()
            if name not in described
        },
        info={name: values for name, values in columns.items() if name in described},
        ordered=ordered,
    )


def write_patterns(trials: Any, path: FilePath) -> None:
    """Write Trials, a dict of arrays or a DataFrame as an Emergent table.

    Fields are separated by tabs, or by commas if the name ends in .csv.
    """
    import pandas as pd

    trials = as_trials(trials)
    if not trials.scored.all():
        raise ValidationError(
            "An Emergent table cannot say which trials are scored. To write it without that, "
            "set trials.scored[:] = True; to keep it, copy it into trials.info first."
        )
    fields: dict[str, Any] = {"_H:": np.full(trials.count, "_D:")}
    for name, values in trials.info.items():
        fields |= _as_fields(_TYPE_MARKS.get(values.dtype.kind, "$") + name, values)
    for name, values in trials.patterns.items():
        rows = values[:, None].copy() if values.ndim == 1 else values.copy()
        rows[~trials.given[name]] = np.nan
        fields |= _as_fields(f"%{name}", rows)
    separator = "," if Path(path).suffix.lower() == ".csv" else "\t"
    write_table(pd.DataFrame(fields), path, separator=separator)


def _as_fields(name: str, values: NDArray[Any]) -> dict[str, NDArray[Any]]:
    shape = values.shape[1:]
    if not shape:
        return {name: values}

    def label(numbers: tuple[int, ...]) -> str:
        return f"{len(shape)}:{','.join(map(str, numbers))}"

    return {
        f"{name}[{label(index)}]" + ("" if any(index) else f"<{label(shape)}>"): values[:, *index]
        for index in np.ndindex(shape)
    }


def _is_description(name: str, values: NDArray[Any], typed: bool) -> bool:
    unnamed = re.fullmatch(r"column \d+", name)
    return values.ndim == 1 and bool(typed or unnamed or np.isnan(values).any())


def _plain_layout(fields: list[str]) -> Layout:
    names = np.array(fields)
    return {name: names[at, ...] for name, at in gather_columns(fields).items()}


def _typed_layout(fields: list[str]) -> Layout:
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
    if field[0] not in "$%#|^":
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


def _read_column(table: Table, fields: NDArray[np.str_], mark: str | None) -> NDArray[Any]:
    names = fields.ravel().tolist()
    values = np.stack([_read_field(table, name, mark or name[0]) for name in names], axis=1)
    return values.reshape(len(values), *fields.shape)


def _guess_type(table: Table, fields: NDArray[np.str_], is_description: bool) -> str:
    """Among numbers, a word is a slip to report, unless the column is said to be a description."""
    name = str(fields.flat[0])
    if {cell.lower() for cell in table.columns[name]} <= {"true", "false"}:
        return "^"
    numeric = table.numeric(name)
    words = (~numeric & ~table.missing(name)).sum()
    is_text = words > 0 if is_description else words >= numeric.sum()
    return "$" if is_text and not fields.ndim else "#"


def _read_field(table: Table, name: str, mark: str) -> NDArray[Any]:
    cells = table.columns[name]
    if mark == "$":
        return np.array(cells, str)
    if mark == "^":
        for row, cell in enumerate(cells):
            if cell.lower() not in _TRUTH:
                raise ValidationError(
                    f"{table.where(row, name)}: expected true or false, but found {cell!r}."
                )
        return np.array([_TRUTH[cell.lower()] for cell in cells])
    if unusable := {cell for cell in set(cells) if cell.lower() in _NOT_A_NUMBER}:
        cells[:] = ["" if cell in unusable else cell for cell in cells]
    values = table.numbers(name)
    whole = mark == "|" and (abs(values) < 2**53).all() and not (values % 1).any()
    return values.astype(np.int64) if whole else values


def _mask_empty_rows(table: Table, fields: NDArray[np.str_], values: NDArray[Any]) -> Any:
    cells = values.reshape(len(values), -1)
    missing = np.isnan(cells)
    unusable = (missing & ~missing.all(axis=1, keepdims=True)) | (abs(cells) > 3e38)
    for row, unit in np.argwhere(unusable)[:1]:
        raise ValidationError(
            f"{table.where(row, str(fields.flat[unit]))}: the pattern has no usable number here. "
            "Fill the cell in, or empty the whole pattern to leave its layer free on that trial."
        )
    return np.ma.masked_invalid(values)
