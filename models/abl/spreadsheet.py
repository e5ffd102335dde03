"""Turns the columns of a person's table into features and labels, and says what it had to do."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import UnknownNameError, ValidationError
from neurosim.io.numerals import MISSING, NONE, NOT_AVAILABLE, is_number
from neurosim.io.tables import Table
from neurosim.models.abl import spellings as spelling
from neurosim.models.abl.row_numbers import numbers_the_rows
from neurosim.models.abl.spellings import Spellings

MOST_LEVELS = 50
_QUANTITY = re.compile(r"-?[$€£¥] ?-?\d[\d.,]*|-?\d[\d.,]*( ?[%°$€£¥]\w?| [^\d ]{1,6}|[a-zμ]{1,3})")


@dataclass
class Feature:
    """A column of numbers, or one of text with a 0-or-1 feature for each of its `levels`."""

    name: str
    levels: list[str] = field(default_factory=list)


@dataclass
class Interpreter:
    """Reads features and classes from tables, with one rule for doubtful spellings."""

    spellings: Spellings
    notes: list[str] = field(default_factory=list)

    def choose_features(
        self, table: Table, target: str, ignore: Iterable[str], keep: Iterable[str]
    ) -> list[Feature]:
        skipped, kept = {target, *map(table.require, ignore)}, set(map(table.require, keep))
        if both := skipped & kept:
            raise ValidationError(f"--keep cannot take {min(both)!r}: it is the target or ignored.")
        names = table.columns.fetch(name for name in table.columns if name not in skipped)
        features = list(filter(None, (self._feature(table, name, name in kept) for name in names)))
        if not features:
            raise ValidationError(
                " ".join([f"{table.source} has no column to learn from.", *self.notes])
            )
        return features

    def _feature(self, table: Table, name: str, keep: bool) -> Feature | None:
        values = Counter(table.columns[name])
        filled = values.total() - values[""]
        few = len(values.keys() - {""}) <= min(MOST_LEVELS, max(filled // 2, 2))
        if not filled or len(values) == 1:
            reason = "it never varies" if filled else "it is empty"
            if keep:
                raise ValidationError(f"--keep cannot take {name!r}: {reason}.")
            self.notes.append(f"Column {name!r} is left out: {reason}.")
            return None
        if not table.is_numeric(name, NONE):
            return self._text_feature(table, name, keep)
        if not keep and numbers_the_rows(name, table.numbers(name, NONE)):
            return self._left_out(name, "it only numbers the rows")
        if few and self._holds_labels(table, name):
            return self._text_feature(table, name, keep)
        if not keep and not few and table.is_padded(name):
            return self._left_out(name, "it holds codes with leading zeros")
        return Feature(name)

    def _holds_labels(self, table: Table, name: str) -> bool:
        """Whether a column of a few different numbers is better read as text."""
        cells = table.columns[name]
        found = spelling.twins(filter(is_number, cells))
        if not table.is_padded(name):  # nobody means anything by 5.0 beside 5
            found = {cell: twin for cell, twin in found.items() if _has_fraction(cell)}
        spelling.settle_twins(table, name, found, self.spellings)
        if found or NONE.intersection(map(str.lower, set(cells))):
            return self.spellings == "exact"
        return table.is_padded(name)

    def _text_feature(self, table: Table, name: str, keep: bool) -> Feature | None:
        cells = table.columns[name]
        texts, filled = set(cells) - {""}, len(cells) - cells.count("")
        words = (c for c in cells if c.lower() not in MISSING and not is_number(c))
        row = cells.index(next(words, min(texts)))
        if len(texts) > 8 and 2 * sum(map(bool, map(_QUANTITY.fullmatch, texts))) > len(texts):
            raise ValidationError(
                f"{table.where(row, name)}: {cells[row]!r} looks like a number with a unit. Move "
                "the unit to the header, or leave the column out with --ignore."
            )
        values = len(texts) - len(spelling.twins(texts))
        if not keep and values > min(MOST_LEVELS, max(filled // 2, 2)):
            example = f"such as {cells[row]!r} on line {table.lines[row]}"
            return self._left_out(name, f"it holds {len(texts)} different texts, {example}")
        levels = sorted(set(spelling.unified(table, name, self.spellings)) - {""})
        self.notes.append(
            f"Column {name!r} is text: each of its {len(levels)} values is a feature."
        )
        return Feature(name, levels)

    def _left_out(self, name: str, reason: str) -> Feature | None:
        self.notes.append(
            f"Column {name!r} is left out: {reason}. To learn from it, add --keep {_quoted(name)}."
        )
        return None

    def read_features(self, table: Table, features: Sequence[Feature]) -> NDArray[np.float64]:
        """Return a row of numbers for each row of the table, with NaN where one is missing."""
        names, columns = [table.require(feature.name) for feature in features], []
        for name, feature in zip(names, features, strict=True):
            if name != feature.name and names.count(name) > 1:
                raise UnknownNameError(f"{table.source} has no column {feature.name!r}.")
            if feature.levels:
                texts = spelling.matched(table, name, feature.levels, self.spellings)
                columns.append(np.array(texts, object)[:, None] == np.array(feature.levels, object))
                unknown, remedy = ~columns[-1].any(axis=1), "empty or new, so it matches no value"
            else:
                columns.append(self._numbers(table, name)[:, None])
                unknown, remedy = np.isnan(columns[-1][:, 0]), "missing, so the median stands in"
            _note_rows(self.notes, table, name, unknown, f"The value is {remedy}")
        return np.hstack(columns, dtype=np.float64)

    def _numbers(self, table: Table, name: str) -> NDArray[np.float64]:
        values = table.numbers(name, () if self.spellings == "exact" else NONE)
        for row in np.flatnonzero(np.isnan(values)).tolist() if self.spellings is None else ():
            if (cell := table.columns[name][row]).lower() in NONE:
                doubt = "among numbers may mean 0, or unknown, or a value of its own"
                exact = "to read a column of a few values as text"
                spelling.stop(table, name, cell, doubt, exact, "to take it as unknown")
        return values

    def read_labels(self, table: Table, target: str, known: Sequence[str] = ()) -> NDArray[np.str_]:
        """Return each row's class, or "" if it has none. The `known` ones are from training."""
        name = table.find(target)
        if name is None:
            raise UnknownNameError(
                f"For rows without a class, use --predict. {table.source} has no column",
                target,
                table.columns,
            )
        if known:
            cells = spelling.matched(table, name, known, self.spellings)
        else:
            cells = spelling.unified(table, name, self.spellings)
        gaps = [c for c in dict.fromkeys(cells) if c.lower() in NOT_AVAILABLE and c not in known]
        if gaps and self.spellings is None:
            doubt = "may be a class, or mean that the row has none"
            spelling.stop(table, name, gaps[0], doubt, "to learn it", "to leave such rows out")
        labels = np.array(cells)
        if self.spellings == "loose":
            labels[np.isin(labels, gaps)] = ""
        if (labels == "").all():
            raise ValidationError(f"{table.where(0, name)}: no row has a class.")
        _note_rows(self.notes, table, name, labels == "", "The row has no class, so it is left out")
        if known:
            new = ~np.isin(labels, [*known, ""])
            _note_rows(
                self.notes, table, name, new, "The class was not in training, so it is missed"
            )
        return labels


def _has_fraction(number: str) -> bool:
    return bool(re.search(r"[.,]\d*[1-9]", number))


def _quoted(name: str) -> str:
    return name if re.fullmatch(r"[\w.]+", name) else f'"{name}"'


def check_classes(table: Table, name: str, labels: NDArray[np.str_], notes: list[str]) -> None:
    """Refuse labels that leave nothing to learn, and point out classes of a single row."""
    counts = Counter(label for label in labels.tolist() if label)
    where = table.where(int(np.argmax(labels != "")), name)
    if len(counts) < 2:
        raise ValidationError(
            f"{where}: this and every other row has the class {min(counts)!r}. A classifier needs "
            "at least two classes. Is --target the right column?"
        )
    if max(counts.values()) == 1 or len(counts) > max(counts.total() / 2, 10):
        raise ValidationError(
            f"{where}: {counts.total()} rows have {len(counts)} different values, which looks like "
            "measurements or names, not classes. Is --target the right column?"
        )
    loners = np.isin(labels, [label for label, count in counts.items() if count == 1])
    _note_rows(notes, table, name, loners, "No other row has this class")


def _note_rows(
    notes: list[str], table: Table, name: str, rows: NDArray[np.bool_], text: str
) -> None:
    if count := int(rows.sum()):
        more = f" (and {count - 1} more)" * (count > 1)
        notes.append(f"{table.where(int(rows.argmax()), name)}{more}: {text}.")
