"""Numbers as people write them, and the spellings that only look like numbers."""

import re
from collections.abc import Collection, Iterable
from typing import Literal

DecimalMark = Literal[".", ","]

NOT_AVAILABLE = frozenset({"na", "n/a", "#n/a", "nan", "?"})
MISSING = NOT_AVAILABLE | {"", "null", "-", "."}
"""Among numbers, these stand for a gap, in any letter case."""
NONE = frozenset({"none"})
"""Among numbers it may mean 0, or unknown, or a level of its own."""

_NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?:(?:[1-9]\d{{0,2}}(?:[{thousands}'\u2019\s]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, thousands in [(".", ","), (",", ".")]
}
_ORNAMENT = {".": re.compile(r"[,'\u2019\s]"), ",": re.compile(r"[.'\u2019\s]")}
_CODE = re.compile(r"^(?:0\d.*|\d+[eE]\d+|-?\d{16,})$", re.MULTILINE)
PADDED = re.compile(r"0\d+")


class StoredNumber(str):
    """The text of a workbook's numeric cell, whose decimal mark is never in doubt."""


def to_number(cell: str, mark: str) -> float | None:
    if isinstance(cell, StoredNumber):
        return float(cell)
    if not _NUMBER[mark].fullmatch(cell):
        return None
    return float(_ORNAMENT[mark].sub("", cell).replace(mark, ".").replace("−", "-"))


def is_number(cell: str) -> bool:
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def is_in_doubt(cell: str) -> bool:
    """Whether it is one number with a decimal point, and another with a decimal comma."""
    point, comma = to_number(cell, "."), to_number(cell, ",")
    return point is not None and comma is not None and point != comma


def proven_mark(cells: Iterable[str]) -> str:
    """Return the mark of the first cell that is a number with only one of them, or else ""."""
    for cell in cells:
        if ("." in cell or "," in cell) and not isinstance(cell, StoredNumber):
            marks = [mark for mark, number in _NUMBER.items() if number.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
    return ""


def has_code(cells: Collection[str]) -> bool:
    """Whether some cell would not survive as a number: 007, 2E5, or one of very many digits."""
    return bool(_CODE.search("\n".join(cells)))


def has_versions(cells: Collection[str]) -> bool:
    """Whether a last zero means something, as in 1.10 beside 1.2. No number format gives both."""
    fractions = re.findall(r"[.,](\d+)$", "\n".join(cells), re.MULTILINE)
    return len(set(map(len, fractions))) > 1 and any(f[1:].endswith("0") for f in fractions)
