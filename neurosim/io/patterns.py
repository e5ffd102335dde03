"""Reading tables of patterns: Emergent's, with typed headers, and plain ones from a spreadsheet."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.atomic import FilePath
from neurosim.describe.columns import gather_columns
from neurosim.describe.trials import Trials
from neurosim.errors import UnknownNameError, ValidationError
from neurosim.io import emergent_header
from neurosim.io.emergent_header import ORDERED, SCORED, TOP_FIRST, Layout
from neurosim.io.numerals import NOT_AVAILABLE, DecimalMark, has_code, has_versions, is_number
from neurosim.io.stray_rows import refuse_stray_rows
from neurosim.io.tables import Table, read_table

_NOT_FINITE = frozenset({"-nan", "inf", "-inf", "+inf"})
_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_CHUNK = 2**18

Fields = NDArray[np.str_]


def read_patterns(
    path: FilePath,
    *,
    info: Iterable[str] | None = None,
    ordered: bool | None = None,
    every_row: bool = False,
    encoding: str = "utf-8-sig",
    decimal: DecimalMark | None = None,
) -> Trials:
    """Read an Emergent table, a plain CSV file or a workbook. `trials[column]` has the rows first.

    A pattern whose cells are all empty leaves its layer free on that trial.

    Args:
        path: The file. Its contents, not its extension, decide how it is read.
        info: The columns that only describe the trials; all other numbers are patterns. By
            default: an Emergent table's scalar columns, any without a name, and a lone one
            with gaps, unless a layer has its name.
        ordered: Whether training must keep the order of the rows. By default, only if
            `write_patterns` wrote the file from a sequence.
        every_row: Whether a row is a trial even if it looks like a total, a heading or a note.
        encoding: The file's text encoding.
        decimal: The decimal mark, for a file in which it is in doubt.
    """
    listed = [info] if isinstance(info, str) else list(info or ())
    table = read_table(path, labels=listed, encoding=encoding, decimal=decimal)
    layout, typed = _layout(table), table.columns.typed
    if unknown := set(listed) - set(layout):
        raise UnknownNameError(f"{path} has no column", min(unknown), layout)
    refuse_stray_rows(table, every_row)
    flags = {
        name: _truths(table, layout.pop(name).item())
        for name in emergent_header.FLAGS
        if name in layout and not layout[name].ndim
    }
    inferred = [
        name
        for name, fields in layout.items()
        if name not in listed and _is_description(table, fields, by_default=info is None)
    ]
    if info is None and not typed and len(inferred) == len(layout):
        raise ValidationError(
            f"{path} has no patterns: no named column of {list(layout)[:5]} holds numbers. It "
            "needs a header, and cells separated by commas, semicolons, tabs or bars."
        )
    others = layout.keys() - inferred if info is None else ()
    undecided = {name for name in others if _is_lone_with_gaps(table, layout[name])}
    descriptive = {*listed, *inferred, *undecided}
    described = {name: fields for name, fields in layout.items() if name in descriptive}
    table.columns.fetch(
        field
        for name, fields in described.items()
        if name not in undecided
        for field in fields.ravel().tolist()
        if not typed or field[0] in "$^"
    )
    trials = Trials(
        {name: _pattern(table, fields) for name, fields in layout.items() if name not in described},
        info={
            name: table.numbers(fields.item()).copy()
            if name in undecided
            else _description(table, fields)
            for name, fields in described.items()
        },
        scored=flags.get(SCORED),
        ordered=bool(np.any(flags.get(ORDERED))) if ordered is None else ordered,
    )
    trials.inferred, trials.undecided = frozenset({*inferred, *undecided}), frozenset(undecided)
    trials.bottom_first = typed and not np.any(flags.get(TOP_FIRST))
    return trials


def _layout(table: Table) -> Layout:
    fields = [field for field in table.columns if field.upper() != emergent_header.HEADER_MARK]
    try:
        if table.columns.typed:
            return emergent_header.typed_layout(fields)
        names = np.array(fields)
        return {name: names[at, ...] for name, at in gather_columns(fields).items()}
    except ValidationError as error:
        raise ValidationError(f"{table.source}, header: {error}") from None


def _is_description(table: Table, fields: Fields, by_default: bool) -> bool:
    field = str(fields.flat[0])
    if table.columns.typed:
        return field[0] == "$" or (by_default and not fields.ndim)
    if fields.ndim or _holds_truths(table, field):
        return False
    unnamed = re.fullmatch(r"column \d+", field)
    return bool(by_default and unnamed) or not table.is_numeric(field) or table.is_padded(field)


def _is_lone_with_gaps(table: Table, fields: Fields) -> bool:
    if fields.ndim or not table.is_numeric(fields.item()):
        return False
    return bool(np.isnan(table.values(fields.item())).any())


def _holds_truths(table: Table, field: str) -> bool:
    if table.columns.typed:
        return field[0] == "^"
    if table.is_numeric(field):
        return False
    cells = table.columns[field]
    return all(cell.lower() in ("true", "false", "") for cell in cells) and any(cells)


def _truths(table: Table, field: str) -> NDArray[np.bool_]:
    cells = table.columns[field]
    for cell in dict.fromkeys(cells):
        if cell.lower() not in _TRUTH:
            raise ValidationError(
                f"{table.where(cells.index(cell), field)}: expected true or false, but found "
                f"{cell!r}."
            )
    return np.array([_TRUTH[cell.lower()] for cell in cells])


def _description(table: Table, fields: Fields) -> NDArray[Any]:
    names = fields.ravel().tolist()
    columns = [_described(table, name) for name in names]
    if any(column.dtype.kind == "U" for column in columns) and fields.ndim:
        columns = [_texts(table.columns[name]) for name in names]
    return np.stack(columns, axis=1).reshape(-1, *fields.shape) if fields.ndim else columns[0]


def _described(table: Table, field: str) -> NDArray[Any]:
    typed = table.columns.typed
    if _holds_truths(table, field) and (typed or _is_spelt_alike(table.columns[field])):
        return _truths(table, field)
    if field[0] == "$" if typed else not _loses_nothing(table, field):
        return _texts(table.columns[field])
    values = table.numbers(field, _NOT_FINITE)
    if not typed:
        return values.copy()
    is_whole = values.dtype.kind == "i" or ((abs(values) < 2**53).all() and not (values % 1).any())
    return values.astype(np.int64 if field[0] == "|" and is_whole else np.float64)


def _is_spelt_alike(cells: list[str]) -> bool:
    spellings = set(cells)
    return "" not in spellings and len(spellings) == len({*map(str.lower, spellings)})


def _texts(cells: list[str]) -> NDArray[np.str_]:
    return np.fromiter(cells, f"U{max(map(len, cells)) or 1}", len(cells))


def _loses_nothing(table: Table, field: str) -> bool:
    """Whether a column's cells are numbers, each of which is written in one plain way."""
    if not table.is_numeric(field, _NOT_FINITE) or table.is_padded(field):
        return False
    spellings = set(table.columns[field])
    if has_code(spellings) or has_versions(spellings):
        return False
    values = table.values(field)
    gaps = {table.columns[field][row] for row in np.flatnonzero(np.isnan(values)).tolist()}
    if any(map(is_number, gaps)) or {*map(str.lower, gaps)} - NOT_AVAILABLE - _NOT_FINITE - {""}:
        return False
    return len(np.unique(values[~np.isnan(values)])) == len(spellings - gaps)


def _units(table: Table, field: str) -> NDArray[Any]:
    if not _holds_truths(table, field):
        return table.numbers(field, _NOT_FINITE if table.columns.typed else ())
    if table.columns.typed:
        return _truths(table, field)
    return np.array([_TRUTH.get(cell.lower(), np.nan) for cell in table.columns[field]])


def _pattern(table: Table, fields: Fields) -> NDArray[np.float32]:
    columns = [_units(table, field) for field in fields.ravel().tolist()]
    cells = np.empty((len(table.lines), len(columns)), np.float32)
    step = max(_CHUNK // len(columns), 1024)  # turning a few rows at a time stays in the cache
    with np.errstate(over="ignore"):
        for start in range(0, len(cells), step):
            rows = slice(start, start + step)
            cells[rows] = np.array([column[rows] for column in columns], np.float32).T
    values = cells.reshape(-1, *fields.shape)
    if np.isfinite(cells).all():
        return values
    unusable = ~np.isfinite(cells) & ~np.isnan(cells).all(axis=1, keepdims=True)
    if unusable.any():
        row, unit = np.argwhere(unusable)[0]
        raise ValidationError(
            f"{table.where(row, str(fields.flat[unit]))}: the pattern has no usable number here. "
            "Fill the cell in, or empty the whole pattern to leave its layer free on that trial."
        )
    return np.ma.masked_invalid(values, copy=False)
