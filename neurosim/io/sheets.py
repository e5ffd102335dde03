"""What text files and workbooks share: rows of cells, with a header somewhere near the top."""

import abc
import statistics
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import UnknownNameError, ValidationError
from neurosim.io.numerals import is_number


class Row(NamedTuple):
    line: int
    cells: list[str]


class Sheet(abc.ABC):
    """The rows under a header, less the empty ones. Columns go by their position."""

    header: Row
    lines: NDArray[np.int64]
    head: list[list[str]]
    """The first few cells of each column."""
    parsed: dict[int, NDArray[Any]]
    """The columns that pandas could read as numbers, with `mark` as the decimal mark."""
    padded: set[int]
    """The columns in which a cell may start with a needless zero."""
    mark = "."
    has_marks = True
    comma_separated = False

    @abc.abstractmethod
    def texts(self, positions: Sequence[int]) -> list[list[str]]:
        """Return columns as written. One call for several is quicker than one for each."""

    @abc.abstractmethod
    def cells(self, row: int) -> list[str]: ...


def name_key(name: str) -> str:
    """Return what is left of a name once letter case and spacing are set aside."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def usual_width(rows: Sequence[Row]) -> int:
    return statistics.median_high([_filled(row) for row in rows[:200]] or [0])


def header_position(rows: Sequence[Row], names: Sequence[str]) -> int | None:
    """Find the first row that holds one of the names and, unlike a title, spans the table."""
    keys, usual = set(map(name_key, names)), usual_width(rows)
    for position, row in enumerate(rows):
        if 2 * _filled(row) > usual and (not keys or keys.intersection(map(name_key, row.cells))):
            return position if keys else _past_short_titles(rows, position, usual)
    return None


def _past_short_titles(rows: Sequence[Row], start: int, usual: int) -> int:
    """A title may hold the separator. It is too short, and a row of names follows it."""
    full = next(at for at in range(start, len(rows)) if len(rows[at].cells) >= usual)
    has_numbers = [any(map(is_number, row.cells)) for row in (rows[full], rows[-1])]
    return full if has_numbers == [False, True] else start


def split_header(source: str, rows: list[Row], names: Sequence[str]) -> tuple[Row, list[Row]]:
    """Return the header and the rows under it."""
    if not rows:
        raise ValidationError(f"{source} is empty.")
    start = header_position(rows, names)
    if start is None:
        widest = max(rows[:20], key=_filled).cells
        raise UnknownNameError(f"{source} has no header with a column", names[0], widest)
    if start + 1 == len(rows):
        raise ValidationError(
            f"{source} has a header, on line {rows[start].line}, but no rows under it."
        )
    return rows[start], rows[start + 1 :]


def by_column(rows: Sequence[Row], width: int) -> list[list[str]]:
    filled_up = ((row.cells + [""] * width)[:width] for row in rows)
    return list(map(list, zip(*filled_up, strict=True)))


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))
