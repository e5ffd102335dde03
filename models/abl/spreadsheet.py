"""Turns the columns of a person's table into features and labels, and says what it had to do."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import UnknownNameError, ValidationError
from neurosim.io.tables import Table, name_key

MOST_LEVELS = 50
_QUANTITY = re.compile(r"-?[$€£¥] ?-?\d[\d.,]*|-?\d[\d.,]*( ?[%°$€£¥]\w?| [^\d ]{1,6}|[a-zμ]{1,3})")
NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "?"}


@dataclass
class Feature:
    """A column of numbers, or one of text with a 0-or-1 feature for each of its `levels`."""

    name: str
    levels: list[str] = field(default_factory=list)


def choose_features(
    table: Table, target: str, ignore: Iterable[str], notes: list[str]
) -> list[Feature]:
    skipped = {target, *map(table.require, ignore)}
    found = (_feature(table, name, notes) for name in table.columns if name not in skipped)
    features = [feature for feature in found if feature]
    if not features:
        raise ValidationError(" ".join([f"{table.source} has no column to learn from.", *notes]))
    return features


def _feature(table: Table, name: str, notes: list[str]) -> Feature | None:
    filled, numeric = int((~table.missing(name)).sum()), table.numeric(name).sum()
    if not filled:
        reason = "it is empty"
    elif len(set(table.columns[name])) == 1:
        reason = "it never varies"
    elif 2 * numeric >= filled:
        if not _numbers_the_rows(name, table.numbers(name)):
            return Feature(name)
        reason = "it only numbers the rows"
    else:
        levels = sorted(set(map(name_key, table.columns[name])) - {""})
        row = int(np.argmax(~table.missing(name) & ~table.numeric(name)))
        if len(levels) > 8 and 2 * sum(map(bool, map(_QUANTITY.fullmatch, levels))) > len(levels):
            raise ValidationError(
                f"{table.where(row, name)}: {table.columns[name][row]!r} looks like a number with "
                "a unit. Move the unit to the header, or leave the column out with --ignore."
            )
        if len(levels) <= min(MOST_LEVELS, max(filled // 2, 2)):
            notes.append(f"Column {name!r} is text: each of its {len(levels)} values is a feature.")
            return Feature(name, levels)
        reason = (
            f"it holds {len(levels)} different texts, such as {table.columns[name][row]!r} on "
            f"line {table.lines[row]}"
        )
    notes.append(f"Column {name!r} is left out: {reason}.")
    return None


def _numbers_the_rows(name: str, values: NDArray[np.float64]) -> bool:
    """In a table sorted by class, such a column would give the answers away."""
    called_so = name == "column 1" or "id" in name_key(name).split()[-1:]
    if called_so and (values % 1 == 0).all() and len(set(values)) == len(values):
        return True
    return len(values) >= 20 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def read_features(
    table: Table, features: Sequence[Feature], notes: list[str]
) -> NDArray[np.float64]:
    """Return a row of numbers for each row of the table, with NaN where one is missing."""
    columns = []
    for feature in features:
        name = table.require(feature.name)
        if feature.levels:
            texts = np.array([name_key(cell) for cell in table.columns[name]], object)
            columns.append(texts[:, None] == np.array(feature.levels, object))
            unknown, remedy = ~columns[-1].any(axis=1), "empty or new, so it matches no value"
        else:
            columns.append(table.numbers(name)[:, None])
            unknown, remedy = np.isnan(columns[-1][:, 0]), "missing, so the median stands in"
        _note_rows(notes, table, name, unknown, f"The value is {remedy}")
    return np.hstack(columns, dtype=np.float64)


def read_labels(
    table: Table, target: str, notes: list[str], known: Sequence[str] = ()
) -> NDArray[np.str_]:
    """Return each row's class, or "" if it has none, spelt as in `known` where that is clear."""
    name = table.find(target)
    if name is None:
        raise UnknownNameError(
            f"For rows without a class, use --predict. {table.source} has no column",
            target,
            table.columns,
        )
    spellings = {
        cell: "" if cell.lower() in NO_LABEL else _respelt(cell, known)
        for cell in set(table.columns[name])
    }
    labels = np.array([spellings[cell] for cell in table.columns[name]])
    if (labels == "").all():
        raise ValidationError(f"{table.where(0, name)}: no row has a class.")
    _note_rows(notes, table, name, labels == "", "The row has no class, so it is left out")
    if known:
        strangers = ~np.isin(labels, [*known, ""])
        _note_rows(notes, table, name, strangers, "The class was not in training, so it is missed")
    return labels


def check_classes(table: Table, name: str, labels: NDArray[np.str_], notes: list[str]) -> None:
    """Refuse labels that leave nothing to learn, and point out those that look like slips."""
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
    first_spelling: dict[str, str] = {}
    for label, _ in counts.most_common():
        if (twin := first_spelling.setdefault(_label_key(label), label)) != label:
            text = f"{label!r} counts as another class than {twin!r}"
            _note_rows(notes, table, name, labels == label, text)


def _respelt(label: str, known: Sequence[str]) -> str:
    alike = [] if label in known else [k for k in known if _label_key(k) == _label_key(label)]
    return alike[0] if len(alike) == 1 else label


def _label_key(label: str) -> str:
    try:
        return repr(float(label.replace(",", ".")))
    except ValueError:
        return name_key(label)


def _note_rows(
    notes: list[str], table: Table, name: str, rows: NDArray[np.bool_], text: str
) -> None:
    if count := int(rows.sum()):
        more = f" (and {count - 1} more)" * (count > 1)
        notes.append(f"{table.where(int(rows.argmax()), name)}{more}: {text}.")
