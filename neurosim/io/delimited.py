"""Text whose cells are separated by commas, semicolons, tabs or bars. pandas parses the cells."""

import io
import itertools
import re
import statistics
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import ValidationError
from neurosim.io.numerals import MISSING, DecimalMark, is_number, proven_mark
from neurosim.io.records import find_records, in_parallel, named_width, parse_rows
from neurosim.io.sheets import Row, Sheet, by_column, header_position, split_header, usual_width

_SEPARATORS = "\t;,|"
_HEAD_LINES, _FEWEST_HEAD_LINES, _HEAD_BYTES = 100, 20, 2**17
_PIECE_BYTES, _PIECE_BYTES_PER_COLUMN = 2**22, 2**16
_GAPS = sorted({"NaN", *MISSING, *map(str.upper, MISSING)})


class DelimitedText(Sheet):
    def __init__(
        self,
        source: str,
        file: BinaryIO,
        names: Sequence[str],
        encoding: str,
        decimal: DecimalMark | None,
    ) -> None:
        self._source, data = source, _as_utf8(source, file, encoding)
        head = _first_lines(data)
        self._separator = max(_SEPARATORS, key=lambda mark: _fit(head, mark, names))
        self.header, rows = split_header(source, _rows(source, head, self._separator), names)
        self._records = find_records(source, data, self._separator, self.header)
        data = self._records.data
        self.lines, self.padded = self._records.lines[1:], self._records.padded
        if not len(self.lines):
            raise ValidationError(f"{source} has no rows under its header.")
        self._check_widths()
        self.head = by_column(rows, len(self.header.cells))
        proofs = list(map(proven_mark, self.head))
        self.mark = decimal or max(".,", key=proofs.count)
        self.has_marks = data.find(self.mark.encode(), self._records.edges[1]) >= 0
        self.comma_separated = self._separator == ","
        self._parse()

    def texts(self, positions: Sequence[int]) -> list[list[str]]:
        if unread := [position for position in positions if position not in self._texts]:
            self._texts |= self._read(unread, [], na_filter=False)[0]
        return [self._texts[position] for position in positions]

    def cells(self, row: int) -> list[str]:
        start, end = self._records.edges[row + 1 : row + 3]
        text = self._records.data[start:end].decode()
        (found,) = parse_rows(self._source, [text], self._separator, int(self.lines[row]))
        return list(map(str.strip, found.cells))

    def _check_widths(self) -> None:
        names = self.header.cells
        named = named_width(names)
        for row in (self._records.misfits - 1).tolist():
            cells = self.cells(row)
            if len(cells) < named or any(cells[len(names) :]):
                raise ValidationError(
                    f"{self._source}, line {self.lines[row]}: expected {named} cells, as in the "
                    f"header on line {self.header.line}, but found {len(cells)}: "
                    f"{' | '.join(cells)[:80]!r}. Remove the line if it is a note, and put quotes "
                    "round any cell that holds the separator."
                )

    def _parse(self) -> None:
        """Read as text the columns whose first cells are not plain numbers, and infer the rest."""
        plain = re.compile(rf"[-+]?[0-9]*[{self.mark}]?[0-9]*([eE][-+]?[0-9]+)?").fullmatch
        everything = range(len(self.head))
        words = [p for p in everything if not all(map(plain, set(self.head[p]).difference(_GAPS)))]
        others = sorted(set(everything).difference(words))
        self._texts, self.parsed = self._read(
            words,
            others,
            na_values=dict.fromkeys(others, _GAPS),
            keep_default_na=False,
            decimal=self.mark,
        )
        self.texts([position for position in others if position not in self.parsed])

    def _read(
        self, words: list[int], others: list[int], **options: Any
    ) -> tuple[dict[int, list[str]], dict[int, NDArray[Any]]]:
        """Return the columns of words, and those others that turn out to be numbers.

        It goes piece by piece, in threads, as pandas does when it is given a path.
        """
        import pandas as pd

        data, edges = memoryview(self._records.data), self._records.edges
        header, starts, width = data[edges[0] : edges[1]], edges[1:], len(self.header.cells)
        step = max(_PIECE_BYTES, _PIECE_BYTES_PER_COLUMN * width)
        cuts = np.unique(starts.searchsorted([*range(starts[0], starts[-1], step), starts[-1]]))
        pieces = list(itertools.starmap(slice, itertools.pairwise(cuts)))
        texts = {position: np.empty(len(self.lines), object) for position in words}
        # Whole numbers are kept as int64 in the same bytes, until a fraction turns up.
        numbers = dict(zip(others, np.empty((len(others), len(self.lines))), strict=True))

        def read(rows: slice) -> dict[int, str]:
            frame = pd.read_csv(
                io.BytesIO(b"".join([header, data[starts[rows.start] : starts[rows.stop]]])),
                sep=self._separator,
                header=0,
                names=range(width),
                usecols=words + others,
                dtype=dict.fromkeys(words, object),
                index_col=False,
                skip_blank_lines=False,
                low_memory=False,
                **options,
            )
            columns = {position: column.to_numpy() for position, column in frame.items()}
            for position, values in columns.items():
                if position in texts:
                    texts[position][rows] = values
                elif values.dtype.kind in "if":
                    numbers[position].view(values.dtype)[rows] = values
            return {position: values.dtype.kind for position, values in columns.items()}

        kinds = in_parallel(read, pieces)
        parsed: dict[int, NDArray[Any]] = {}
        for position, values in numbers.items():
            own = [piece[position] for piece in kinds]
            if set(own) == {"i"}:
                parsed[position] = values.view(np.int64)
            elif set(own) <= {"i", "f"}:
                for rows in itertools.compress(pieces, (kind == "i" for kind in own)):
                    values[rows] = values[rows].view(np.int64)
                parsed[position] = values
        return {at: list(map(str.strip, cells.tolist())) for at, cells in texts.items()}, parsed


def _as_utf8(source: str, file: BinaryIO, encoding: str) -> bytes:
    """Return the text with plain newlines, one of them at its end."""
    data, block = io.BytesIO(), ""
    try:
        with io.TextIOWrapper(file, encoding) as text:
            for block in iter(lambda: text.read(2**18), ""):
                if "\0" in block:  # pandas would cut the cell off there
                    raise UnicodeError("it holds zero bytes")
                data.write(block.encode())
    except (UnicodeError, LookupError) as error:
        raise ValidationError(
            f"{source} is not {encoding.removesuffix('-sig')} text ({error}). Save it as "
            "'CSV UTF-8', or set the option `encoding`, for example to cp1252 or utf-16."
        ) from None
    data.write(b"" if block.endswith("\n") else b"\n")
    return data.getvalue()


def _first_lines(data: bytes) -> list[str]:
    lines, filled, stream = [], 0, io.BytesIO(data)
    for line in map(bytes.decode, stream):
        lines.append(line)
        filled += bool(line.strip(f'{_SEPARATORS}\n "'))
        if filled >= (_HEAD_LINES if stream.tell() < _HEAD_BYTES else _FEWEST_HEAD_LINES):
            break
    return lines


def _rows(source: str, lines: list[str], separator: str) -> list[Row]:
    """Return those that are not empty. The lines may end in the middle of a quoted cell."""
    rows = parse_rows(source, lines, separator, strict=False)
    trimmed = (Row(line, list(map(str.strip, cells))) for line, cells in rows)
    return [row for row in trimmed if any(row.cells)]


def _fit(lines: list[str], separator: str, names: Sequence[str]) -> tuple[int, bool, int]:
    """Rate a separator by how many columns the header and the rows then agree on."""
    try:
        rows = _rows("", lines, separator)
    except ValidationError:  # a whole wide line would be one cell
        return 0, False, 0
    start = header_position(rows, names)
    if start is None:
        return 0, False, usual_width(rows)
    if start and not names and all(map(is_number, rows[start].cells)):  # one column, as in 0,5
        return 0, False, 0
    header, *body = (len(row.cells) for row in rows[start:])
    usual = statistics.median_high(body or [header])
    return min(header, usual), header == usual, 0
