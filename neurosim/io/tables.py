"""Tables as spreadsheets save them: reading a person's, and writing ones that open safely."""

from __future__ import annotations

import functools
import math
import random
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neurosim.atomic import FilePath, atomic_writer
from neurosim.errors import UnknownNameError, ValidationError
from neurosim.io import numerals
from neurosim.io.delimited import DelimitedText
from neurosim.io.emergent_header import is_typed
from neurosim.io.formulas import guarded, unguarded
from neurosim.io.numerals import MISSING, DecimalMark
from neurosim.io.sheets import Sheet, name_key
from neurosim.io.workbooks import SIGNATURES, Workbook

if TYPE_CHECKING:
    import pandas as pd

_SAMPLE = 2000


def write_table(frame: pd.DataFrame, path: FilePath) -> None:
    """Write `frame`, without its index, as CSV: wholly, or not at all.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    inert = frame.rename(columns=guarded)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            cells = map(guarded, frame.iloc[:, position])
            inert.isetitem(position, np.fromiter(cells, object, len(frame)))
    text = inert.to_csv(index=False, lineterminator="\n")
    with atomic_writer(path) as file:
        # Excel misreads accents without a byte-order mark, which plain tools dislike.
        file.write(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def read_table(
    path: FilePath,
    expected: Iterable[str] = (),
    *,
    labels: Iterable[str] = (),
    encoding: str = "utf-8-sig",
    decimal: DecimalMark | None = None,
) -> Table:
    """Read a table whose header names one of the `expected` columns, if any, in any letter case.

    It is a workbook's first sheet, or text whose cells are separated by commas, semicolons, tabs
    or bars. Empty rows and columns, and lines above the header, are passed over. A column without
    a name is called "column N". Those in `labels` say nothing about the decimal mark of others.
    """
    if decimal not in (None, ".", ","):
        raise ValidationError(f"The option `decimal` must be . or , but is {decimal!r}.")
    source, names = str(path), list(expected)
    try:
        with Path(path).open("rb") as file:
            sheet = (
                Workbook(source, file, names)
                if file.peek().startswith(SIGNATURES)
                else DelimitedText(source, file, names, encoding, decimal)
            )
    except OSError as error:
        raise ValidationError(f"Cannot read {path}: {error.strerror}.") from None
    return Table(source, sheet, labels, decimal)


class Columns(Mapping[str, list[str]]):
    """The cells of each column as written, which are fetched only when they are asked for."""

    def __init__(self, source: str, sheet: Sheet) -> None:
        self._sheet = sheet
        self._cells: dict[str, list[str]] = {}
        self.positions: dict[str, int] = {}
        for position, name in enumerate(map(_composed, map(unguarded, sheet.header.cells))):
            if name or self._is_filled(position):
                name = name or f"column {position + 1}"
                if self.positions.setdefault(name, position) != position:
                    raise ValidationError(
                        f"{source}, line {sheet.header.line}: two columns are named {name!r}. "
                        + ("Is the header missing?" if numerals.is_number(name) else "Rename one.")
                    )
        self.typed = is_typed(self.positions)
        """Whether the header is Emergent's."""

    def fetch(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Return several columns, in one pass over the file."""
        names = list(names)
        new = [name for name in names if name not in self._cells]
        texts = self._sheet.texts([self.positions[name] for name in new])
        for name, cells in zip(new, texts, strict=True):
            whole = "".join(cells)
            self._cells[name] = cells
            if not unicodedata.is_normalized("NFC", whole):  # macOS keeps accents apart
                self._cells[name] = [_composed(cell) for cell in cells]
            if "'" in whole and not self.typed:
                self._cells[name] = list(map(unguarded, self._cells[name]))
        return {name: self._cells[name] for name in names}

    def _is_filled(self, position: int) -> bool:
        values = self._sheet.parsed.get(position)
        if values is None:
            return any(self._sheet.texts([position])[0])
        return not np.isnan(values).all()

    def __getitem__(self, name: str) -> list[str]:
        return self._cells[name] if name in self._cells else self.fetch([name])[name]

    def __contains__(self, name: object) -> bool:
        return name in self.positions

    def __iter__(self) -> Iterator[str]:
        return iter(self.positions)

    def __len__(self) -> int:
        return len(self.positions)


class Table:
    """A file's columns, as text or as numbers, and the line on which each row starts."""

    def __init__(
        self, source: str, sheet: Sheet, labels: Iterable[str], decimal: DecimalMark | None
    ) -> None:
        self.source, self.lines, self._sheet, self._decimal = source, sheet.lines, sheet, decimal
        self.columns = Columns(source, sheet)
        self._labels = set(map(name_key, labels))
        self._point_is_usual = sheet.comma_separated or self.columns.typed
        self._parsed = {
            name: sheet.parsed[position]
            for name, position in self.columns.positions.items()
            if position in sheet.parsed
        }
        self._converted: dict[str, NDArray[np.float64]] = {}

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

    def row(self, row: int) -> dict[str, str]:
        cells = self._sheet.cells(row) + [""] * len(self._sheet.header.cells)
        return {name: cells[position] for name, position in self.columns.positions.items()}

    def is_numeric(self, name: str, gaps: Collection[str] = ()) -> bool:
        """Whether a column has numbers, and no more words than that. `gaps` are not words."""
        if name in self._parsed:
            values = self._parsed[name]
            return not (np.isnan(values[0]) and np.isnan(values).all())
        cells = self.columns[name]
        if len(cells) > _SAMPLE:
            sample = random.Random(0).sample(cells, _SAMPLE)
            cells = sample if any(sample) else list(filter(None, cells))
        filled = [cell for cell in map(str.lower, cells) if not (cell in MISSING or cell in gaps)]
        return 2 * sum(map(numerals.is_number, filled)) >= max(len(filled), 1)

    def is_padded(self, name: str) -> bool:
        """Whether a column holds codes such as 007."""
        if self.columns.positions[name] not in self._sheet.padded:
            return False
        is_code = numerals.PADDED.fullmatch
        return any(map(is_code, self._head(name))) or any(map(is_code, self.columns[name]))

    def numbers(self, name: str, gaps: Collection[str] = ()) -> NDArray[Any]:
        """Return a column's numbers, with NaN where one is missing or is spelt as in `gaps`."""
        values = self.values(name)
        if name not in self._converted:
            return values
        for row in np.flatnonzero(np.isnan(values)).tolist():
            cell = self.columns[name][row]
            if cell.lower() not in MISSING and cell.lower() not in gaps:
                raise ValidationError(
                    f"{self.where(row, name)}: expected a number such as 2{self._mark(name)}5, "
                    f"but found {cell!r}. Correct the cell, or empty it if the value is unknown."
                )
        return values

    def values(self, name: str) -> NDArray[Any]:
        """Return a column's numbers, with NaN for any cell that is none."""
        if name in self._trusted:
            return self._parsed[name]
        if name not in self._converted:
            if name in self._parsed:
                self.columns.fetch(self._parsed.keys() - self._trusted)
            cells, mark = self.columns[name], self._mark(name)
            known = {cell: numerals.to_number(cell, mark) for cell in dict.fromkeys(cells)}
            values = np.array([known[cell] for cell in cells], np.float64)
            self._converted[name] = np.where(np.isinf(values), math.nan, values)
        return self._converted[name]

    @functools.cached_property
    def _trusted(self) -> set[str]:
        """The columns that pandas is sure to have read with the right mark."""
        sheet = self._sheet
        usual = {"."} if self._point_is_usual else set()
        settled = (
            self._decimal or not sheet.has_marks or (self._first_proofs or usual) == {sheet.mark}
        )
        return {
            name
            for name, values in self._parsed.items()
            if values.dtype.kind == "i"
            or ((settled or numerals.proven_mark(self._head(name))) and not np.isinf(values).any())
        }

    def _mark(self, name: str) -> str:
        """Only cells such as 1,234 are in doubt: the column settles it, or else the table."""
        cells = self.columns[name]
        if mark := self._decimal or numerals.proven_mark(cells):
            return mark
        doubtful = list(filter(numerals.is_in_doubt, dict.fromkeys(cells)))
        if doubtful and len(self._proofs) == 1:
            return min(self._proofs)
        for cell in doubtful:
            if "," in cell or self._proofs or not self._point_is_usual:
                raise ValidationError(
                    f"{self.where(cells.index(cell), name)}: {cell!r} may hold a decimal mark or a "
                    "thousands separator. Set the option `decimal` to . or , to say which, or "
                    f"write it as {cell}0 or {cell.replace(',', '').replace('.', '')}."
                )
        return "."

    @functools.cached_property
    def _witnesses(self) -> list[str]:
        """The columns of numbers, whose marks also speak for the others."""
        return [
            name
            for name in self.columns
            if name_key(name) not in self._labels
            and not (self.columns.typed and name.startswith("$"))
            and self.is_numeric(name)
        ]

    @functools.cached_property
    def _first_proofs(self) -> set[str]:
        """The marks that show without another pass over the file."""
        return {
            _proof(self._head(name) if name in self._parsed else self.columns[name])
            for name in self._witnesses
        } - {""}

    @functools.cached_property
    def _proofs(self) -> set[str]:
        if self._sheet.mark in self._first_proofs:  # all that parsed columns could add
            return self._first_proofs
        return set(map(_proof, self.columns.fetch(self._witnesses).values())) - {""}

    def _head(self, name: str) -> list[str]:
        return self._sheet.head[self.columns.positions[name]]


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _proof(cells: list[str]) -> str:
    """Labels such as 01.02, or 1.1 beside 1.10, prove nothing."""
    mark, first = numerals.proven_mark(cells), set(cells[:_SAMPLE])
    if not mark or numerals.has_code(first):
        return ""
    values = [numerals.to_number(cell, mark) for cell in first if mark in cell]
    return mark if len(set(values)) == len(values) else ""
