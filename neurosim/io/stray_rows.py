"""Refuses totals, footnotes, headings and rows of units. It goes by structure, not by words."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import ValidationError
from neurosim.io.emergent_header import HEADER_MARK, ROW_MARK
from neurosim.io.numerals import MISSING, NONE, NOT_AVAILABLE, is_number
from neurosim.io.summaries import STATISTICS, Summary, find_summaries, last_rows, summary
from neurosim.io.tables import Table

_SAMPLE = 1000
_LIKELY, _UNLIKELY, _RARE, _UNHEARD_OF = 0.35, 0.05, 5e-4, 1e-7
"""Chances that an ordinary row would agree with a sum or mean of others."""

Oddness = Literal["odd", "new", ""]
Stray = tuple[int, str]
"""A row, and what is wrong with it."""


def refuse_stray_rows(table: Table, every_row: bool = False, option: str = "`every_row`") -> None:
    """Raise a ValidationError for a row that is not data, unless `every_row` says that all are."""
    marker = next((name for name in table.columns if name.upper() == HEADER_MARK), None)
    if marker:
        strays, remedy = _unmarked(table.columns[marker]), f"start it with {ROW_MARK}"
    elif every_row:
        return
    else:
        strays, remedy = _Rows(table).strays(), f"set the option {option}"
    if stray := next(strays, None):
        row, cause = stray
        raise ValidationError(
            f"{table.source}, line {table.lines[row]}: "
            f"{' | '.join(table.row(row).values())[:60]!r} {cause}. Remove it, and any like it, "
            f"or {remedy} if it is data."
        )


def _unmarked(marks: list[str]) -> Iterator[Stray]:
    for mark in dict.fromkeys(marks):
        if mark.upper() != ROW_MARK:
            yield marks.index(mark), f"lacks the {ROW_MARK} of a row under {HEADER_MARK}"


class _Rows:
    def __init__(self, table: Table) -> None:
        self.table, self.count = table, len(table.lines)
        numeric = dict.fromkeys(filter(table.is_numeric, table.columns))
        self.texts = table.columns.fetch(name for name in table.columns if name not in numeric)
        self.numbers: dict[str, NDArray[Any]] = {}
        for name in numeric:
            with contextlib.suppress(ValidationError):  # whoever uses the column reports its marks
                self.numbers[name] = table.values(name)
        self.unread = set(numeric) - self.numbers.keys()

    def strays(self) -> Iterator[Stray]:
        yield from self._without_numbers() if self.numbers or self.unread else self._among_texts()
        measures = [values for values in self.numbers.values() if not _counts_up(values)]
        if measures and self.count > 2:
            with np.errstate(all="ignore"):
                found = self._summary(measures)
            if found:
                first, last = self.table.lines[[found.block[0], found.block[-1]]]
                yield found.row, f"holds the {found.statistic} of lines {first} to {last}"

    def _without_numbers(self) -> Iterator[Stray]:
        bare = np.ones(self.count, bool)
        for values in self.numbers.values():
            bare &= np.isnan(values)
            if not bare.any():
                return
        for name in self.unread:
            bare &= ~np.array(list(map(is_number, self.table.columns[name])))
        known = {name: set(np.array(cells, object)[~bare]) for name, cells in self.texts.items()}
        for row in np.flatnonzero(bare).tolist():
            cells = self.table.row(row)
            gaps = [cell.lower() for name, cell in cells.items() if name not in self.texts]
            texts = {name: cells[name] for name in self.texts if cells[name] not in MISSING}
            familiar = any(cell in known[name] for name, cell in texts.items())
            # Such as a class whose only measurement is missing. A heading has a single text.
            is_case = familiar and (len(gaps) == 1 or len(texts) > 1) and set(gaps) <= MISSING
            if not (is_case or set(gaps) <= NOT_AVAILABLE | NONE):
                yield row, "has no number, like a note or a heading (for unknown values, write NaN)"

    def _among_texts(self) -> Iterator[Stray]:
        """With no numbers to go by, a note has only a first cell, which no other row shares."""
        filled = sum(np.array(cells, object) != "" for cells in self.texts.values())
        if np.median(filled) < 2:
            return
        name = next(iter(self.table.columns))
        cells = self.texts[name]
        known = set(np.array(cells, object)[filled > 1]) | {""}
        for row in np.flatnonzero(filled == 1).tolist():
            if cells[row] not in known:
                yield row, "has a single cell, like a note or a heading"
        if name in known and all(k == v for k, v in self.table.row(cells.index(name)).items()):
            yield cells.index(name), "repeats the header"

    def _summary(self, measures: list[NDArray[Any]]) -> Summary | None:
        found = list(find_summaries(measures))
        suspects = {each.row for each in found if each.chance < _LIKELY}
        for each in found:
            allowed = self._allowed_chance(
                each, found, self._oddness(each.row, each.block, suspects)
            )
            if allowed and each.chance <= allowed and not self._is_compound(each):
                return each
        # Other statistics agree by chance too often, so they need a label that no data row has.
        for row in last_rows(self.count):
            if self._oddness(row, range(row), {*range(row, self.count)}) == "odd":
                others = (summary(measures, row, range(row), each) for each in STATISTICS)
                return next((each for each in others if each and each.chance < _RARE), None)
        return None

    def _allowed_chance(self, each: Summary, found: list[Summary], oddness: Oddness) -> float:
        """The less a row stands out from the data, the more surely its numbers must agree."""
        block, is_sum = each.block, each.statistic == "sum"
        closes = each.row in (0, self.count - 1) and len(block) == self.count - 1
        from_top = block.start <= 1
        # Many rows and blocks were tried, and any of them could have agreed.
        tries = 1 if closes else min(self.count, _SAMPLE) * (1 if from_top else 10)
        dwarfs = is_sum and each.outsized and each.agreeing * len(each.terms) >= 6
        if not oddness:
            is_long_and_exact = closes and len(each.terms) > 3 and not each.differing
            return _UNLIKELY / tries if dwarfs else _UNHEARD_OF * is_long_and_exact
        # A subtotal is borne out by the next one.
        next_ones = (
            f for f in found if (f.block.start, f.statistic) == (each.row + 1, each.statistic)
        )
        partner = min((f.chance for f in next_ones if from_top and not f.differing), default=1)
        fits = each.differing <= each.agreeing / 3 * (each.outsized or each.finer)
        is_placed = closes or partner < 1 or each.finer or (from_top and len(each.terms) > 2)
        if oddness == "new" and not (fits and is_placed):
            return _UNLIKELY / tries * dwarfs
        if is_sum and closes:
            # Of "left", "right" and "both", the last is no total.
            evidence = (each.agreeing + each.outsized) * len(each.terms)
            return _LIKELY * (oddness == "odd" or evidence > 4)
        allowed = _UNLIKELY if oddness == "odd" or is_sum or each.finer else _RARE
        return allowed / tries / max(partner, _UNHEARD_OF)

    def _oddness(self, row: int, block: range, suspects: set[int]) -> Oddness:
        """Return "odd" if a cell breaks its column's habit, or "new" for one more name of many."""
        nearby = range(max(row - _SAMPLE, 0), min(row + _SAMPLE, self.count))
        peers = [peer for peer in nearby if peer != row and (peer in block or peer not in suspects)]
        cells = self.table.row(row)
        oddness: Oddness = ""
        for name, values in self.numbers.items():
            if np.isnan(values[row]) and not np.isnan(values[peers]).any():
                if cells[name].lower() not in MISSING:
                    return "odd"
                oddness = "new"
        for texts in self.texts.values():
            stems, stem = Counter(_stem(texts[peer]) for peer in peers), _stem(texts[row])
            is_code = 0 < len(stem) <= 2 and stem.isascii() and {*map(len, stems)} == {len(stem)}
            if stem not in stems and not is_code:
                if min(stems.values()) > 1 or not stem:
                    return "odd"
                oddness = "new"
        return oddness

    def _is_compound(self, each: Summary) -> bool:
        """Whether its name is made of theirs, as "AB" is of "A" and "B"."""
        for texts in self.texts.values():
            parts = [_letters(texts[term]) for term in each.terms]
            name = _letters(texts[each.row])
            if len(set(parts)) == len(parts) and all(part and part in name for part in parts):
                return True
        return False


def _counts_up(values: NDArray[Any]) -> bool:
    return values[0] in (0, 1) and len(values) > 2 and (np.diff(values[:_SAMPLE]) == 1).all()


def _stem(text: str) -> str:
    return re.sub(r"\d+", "0", text.casefold())


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())
