"""The first sheet of a workbook, such as an .xlsx file."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from neurosim.errors import ValidationError
from neurosim.io.numerals import StoredNumber
from neurosim.io.sheets import Row, Sheet, by_column, split_header

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How .xlsx and .ods files start, and .xls files."""


class Workbook(Sheet):
    def __init__(self, source: str, file: BinaryIO, names: Sequence[str]) -> None:
        import pandas as pd

        try:
            # The warnings are of styles, which do not matter.
            with warnings.catch_warnings(action="ignore"), pd.ExcelFile(file) as book:
                frame = book.parse(header=None, dtype=object, na_filter=False)
                first, *others = book.sheet_names
        except Exception as error:  # each format's library has its own
            raise ValidationError(
                f"Cannot read {source} as a workbook ({str(error).rstrip('.')}). Save it as .xlsx, "
                "without a password, or as 'CSV UTF-8'."
            ) from None
        if others and frame.shape[1] < 2 and all(isinstance(v, str) for v in frame.to_numpy().flat):
            raise ValidationError(
                f"{source}: the first sheet, {first!r}, holds no table. Move the right one of "
                f"{others} to the front."
            )
        source += f" (first sheet, {first!r})" if others else ""
        rows = (Row(line, list(map(_text, row))) for line, row in enumerate(frame.to_numpy(), 1))
        self.header, self._rows = split_header(source, [r for r in rows if any(r.cells)], names)
        self.lines = np.array([row.line for row in self._rows])
        self.head = by_column(self._rows, frame.shape[1])
        self.parsed, self.padded = {}, set(range(frame.shape[1]))

    def texts(self, positions: Sequence[int]) -> list[list[str]]:
        return [self.head[position] for position in positions]

    def cells(self, row: int) -> list[str]:
        return self._rows[row].cells


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).strip()
    return "#ERROR!" if math.isnan(value) else StoredNumber(value)
