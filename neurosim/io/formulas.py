"""Keeps a spreadsheet from running text as a formula."""

import re
from typing import Any

_FORMULA = re.compile(r"(?!-\d+(\.\d+)?(e[-+]?\d+)?\Z|[-+]\Z)(\s*[-=+@]|[\t\r])")


def guarded(cell: Any, guard: str = "'") -> Any:
    if not isinstance(cell, str):
        return cell
    # The CSV writer leaves a lone carriage return unquoted, where it would start a new row.
    return (guard if _FORMULA.match(cell) else "") + re.sub("\r\n?", "\n", cell)


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
