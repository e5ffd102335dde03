"""Tables as spreadsheets save them: reading a person's, and writing ones that open safely."""

from __future__ import annotations

import csv
import functools
import io
import itertools
import math
import re
import statistics
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import UnknownNameError, ValidationError
from neurosim.io.atomic import FilePath, atomic_writer

if TYPE_CHECKING:
    import pandas as pd

DecimalMark = Literal[".", ","]
_Row = tuple[int, list[str]]

_SEPARATORS = "\t;,|"
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "."}
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?(e[-+]?\d+)?\Z)(\s*[-=+@]|[\t\r])")
_NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?:(?:[1-9]\d{{0,2}}(?:[{thousands}'\s]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, thousands in [(".", ","), (",", ".")]
}
_ORNAMENT = {".": re.compile(r"[,'\s]"), ",": re.compile(r"[.'\s]")}


def write_table(frame: pd.DataFrame, path: FilePath, separator: str = ",") -> None:
    """Write `frame`, without its index, as CSV: wholly, or not at all.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    inert = frame.rename(columns=_inert)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            cells = map(_inert, frame.iloc[:, position])
            inert.isetitem(position, np.fromiter(cells, object, len(frame)))
    text = inert.to_csv(index=False, sep=separator, lineterminator="\n")
    with atomic_writer(path) as file:
        # Excel misreads accents without a byte-order mark, which plain tools dislike.
        file.write(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def _inert(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    # The CSV writer leaves a lone carriage return unquoted, where it would start a new row.
    return ("'" if _FORMULA.match(cell) else "") + re.sub("\r\n?", "\n", cell)


def name_key(name: str) -> str:
    """Return what is left of a name once letter case and spacing are set aside."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


@dataclass(frozen=True)
class Table:
    """The cells of a file as text, by column, with the line on which each row starts."""

    source: str
    columns: dict[str, list[str]]
    lines: list[int]
    separator: str
    decimal: DecimalMark | None = None

    def find(self, name: str) -> str | None:
        """Return the table's own spelling of a column's name, if it has that column."""
        if name in self.columns:
            return name
        matches = [known for known in self.columns if name_key(known) == name_key(name)]
        if len(matches) > 1:
            raise ValidationError(f"{self.source}: {name!r} could mean any of {matches}.")
        return matches[0] if matches else None

    def require(self, name: str) -> str:
        found = self.find(name)
        if found is None:
            raise UnknownNameError(f"{self.source} has no column", name, self.columns)
        return found

    def where(self, row: int, name: str) -> str:
        return f"{self.source}, line {self.lines[row]}, column {name!r}"

    def missing(self, name: str) -> NDArray[np.bool_]:
        return np.array([cell.lower() in _MISSING for cell in self.columns[name]], bool)

    def numeric(self, name: str) -> NDArray[np.bool_]:
        """Return which cells of a column look like numbers."""
        return np.array(list(map(functools.cache(_is_number), self.columns[name])), bool)

    def numbers(self, name: str) -> NDArray[np.float64]:
        """Return a column's numbers, with NaN where one is missing."""
        cells = self.columns[name]
        mark = self.decimal or self._decimal_mark(name)
        values = dict.fromkeys(cells, math.nan)
        for cell in values:
            if _NUMBER[mark].fullmatch(cell):
                values[cell] = float(
                    _ORNAMENT[mark].sub("", cell).replace(mark, ".").replace("−", "-")
                )
            if not math.isfinite(values[cell]) and cell.lower() not in _MISSING:
                raise ValidationError(
                    f"{self.where(cells.index(cell), name)}: expected a number such as 2{mark}5, "
                    f"but found {cell!r}. Correct the cell, or empty it if the value is unknown."
                )
        return np.array([values[cell] for cell in cells])

    def _decimal_mark(self, name: str) -> str:
        """Only cells such as 1,234 are in doubt: the column settles it, or else the table."""
        cells = self.columns[name]
        if mark := _proven_mark(cells):
            return mark
        grouping = ",." if self.separator == ";" else ","
        for cell in dict.fromkeys(cells):
            if any(sign in cell for sign in grouping) and _is_number(cell):
                if len(self._proven_marks) == 1:
                    return self._proven_marks[0]
                raise ValidationError(
                    f"{self.where(cells.index(cell), name)}: {cell!r} may hold a decimal mark or "
                    "a thousands separator. Set the option `decimal` to . or , to say which."
                )
        return "."

    @functools.cached_property
    def _proven_marks(self) -> list[str]:
        return list(set(map(_proven_mark, self.columns.values())) - {""})


def _is_number(cell: str) -> bool:
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def _marks(cell: str) -> str:
    """Return the decimal marks under which a cell is a number."""
    return "".join(mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell))


def _proven_mark(cells: list[str]) -> str:
    return next((marks for marks in map(_marks, dict.fromkeys(cells)) if len(marks) == 1), "")


def read_table(
    path: FilePath,
    expected: Iterable[str] = (),
    *,
    encoding: str = "utf-8-sig",
    decimal: DecimalMark | None = None,
) -> Table:
    """Read a table whose header names one of the `expected` columns, if any, in any letter case.

    Cells are separated by commas, semicolons, tabs or bars. Empty rows and columns, and lines
    above the header, are passed over. A column without a name is called "column N".
    """
    try:
        text = Path(path).read_text(encoding=encoding)
    except OSError as error:
        raise ValidationError(f"Cannot read {path}: {error.strerror}.") from None
    except (UnicodeError, LookupError) as error:
        raise ValidationError(
            f"{path} is not {encoding.removesuffix('-sig')} text ({error}). Save it as "
            "'CSV UTF-8', or set the option `encoding`, for example to cp1252 or utf-16."
        ) from None
    names = list(expected)
    sample = "".join(itertools.islice(filter(str.strip, io.StringIO(text)), 50))
    separator = max(_SEPARATORS, key=lambda mark: _fit(sample, mark, names))
    rows = _rows(str(path), text, separator)
    if not rows:
        raise ValidationError(f"{path} is empty.")
    start = _header_position(rows, names)
    if start is None:
        widest = max(rows[:20], key=_filled)[1]
        raise UnknownNameError(f"{path} has no header with a column", names[0], widest)
    header, body = rows[start], rows[start + 1 :]
    if not body:
        raise ValidationError(f"{path} has a header, on line {header[0]}, but no rows under it.")
    columns = _columns(str(path), header, body)
    return Table(str(path), columns, [line for line, _ in body], separator, decimal)


def _rows(source: str, text: str, separator: str, strict: bool = True) -> list[_Row]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    rows, line = [], 1
    try:
        for raw in reader:
            cells = [_unguarded(cell.strip()) for cell in raw]
            if any(cells):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValidationError(f"{source}, line {line}: check the quotes ({error}).") from None
    return rows


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _filled(row: _Row) -> int:
    return sum(map(bool, row[1]))


def _usual_width(rows: list[_Row]) -> int:
    return statistics.median_high([_filled(row) for row in rows[:200]] or [0])


def _header_position(rows: list[_Row], names: list[str]) -> int | None:
    """Find the first row that holds one of the names and, unlike a title, spans the table."""
    keys = set(map(name_key, names))
    usual = _usual_width(rows)
    for position, row in enumerate(rows):
        if 2 * _filled(row) > usual and (not keys or keys.intersection(map(name_key, row[1]))):
            return position
    return None


def _fit(sample: str, separator: str, names: list[str]) -> tuple[int, bool, int]:
    """Rate a separator by how many columns the header and the rows then agree on."""
    try:
        rows = _rows("", sample, separator, strict=False)
    except ValidationError:  # a whole wide line would be one cell
        return 0, False, 0
    start = _header_position(rows, names)
    if start is None:
        return 0, False, _usual_width(rows)
    header, *body = (len(cells) for _, cells in rows[start:])
    usual = statistics.median_high(body or [header])
    return min(header, usual), header == usual, 0


def _columns(source: str, header: _Row, body: list[_Row]) -> dict[str, list[str]]:
    header_line, names = header
    last_named = max(position for position, name in enumerate(names) if name)
    for line, cells in body:
        if any(cells[len(names) :]) or len(cells) <= last_named:
            raise ValidationError(
                f"{source}, line {line}: expected {last_named + 1} cells, as in the header on line "
                f"{header_line}, but found {len(cells)}: {' | '.join(cells)[:80]!r}. Remove the "
                "line if it is a note, and put quotes round any cell that holds the separator."
            )
        cells.extend([""] * (len(names) - len(cells)))
    columns: dict[str, list[str]] = {}
    for position, name in enumerate(names):
        if name in columns:
            raise ValidationError(
                f"{source}, line {header_line}: two columns are named {name!r}. Rename one."
            )
        column = [cells[position] for _, cells in body]
        if name or any(column):
            columns[name or f"column {position + 1}"] = column
    return columns
