"""Labels that differ only in their spelling: a slip, or two values? Only the user can say."""

from collections import Counter
from collections.abc import Collection, Iterable
from decimal import Decimal, InvalidOperation
from typing import Literal, NoReturn

from neurosim.errors import ValidationError
from neurosim.io.numerals import is_number
from neurosim.io.sheets import name_key
from neurosim.io.tables import Table

Spellings = Literal["exact", "loose"] | None
"""Whether each spelling is a value of its own, or alike ones are one value. None stops to ask."""


def stop(table: Table, name: str, cell: str, doubt: str, exact: str, loose: str) -> NoReturn:
    raise ValidationError(
        f"{table.where(table.columns[name].index(cell), name)}: {cell!r} {doubt}. Correct it, or "
        f"add `--spellings exact` {exact}, or `--spellings loose` {loose}."
    )


def twins(cells: Iterable[str]) -> dict[str, str]:
    """Return, for each rarer spelling of a value, its commonest one."""
    usual: dict[object, str] = {}
    found = {cell: usual.setdefault(_key(cell), cell) for cell, _ in Counter(cells).most_common()}
    return {cell: twin for cell, twin in found.items() if cell != twin}


def settle_twins(table: Table, name: str, found: dict[str, str], spellings: Spellings) -> None:
    if found and spellings is None:
        cell, twin = next(iter(found.items()))
        doubt = f"may be a slip for {twin!r}, or another value"
        stop(table, name, cell, doubt, "to keep them apart", "to take them as one")


def unified(table: Table, name: str, spellings: Spellings) -> list[str]:
    """Return the cells of a column of labels to train on."""
    cells = table.columns[name]
    found = twins(filter(None, cells))
    settle_twins(table, name, found, spellings)
    return [found.get(cell, cell) for cell in cells] if spellings == "loose" else cells


def matched(table: Table, name: str, known: Collection[str], spellings: Spellings) -> list[str]:
    """Return the cells of a column of labels, spelt as the `known` ones of training."""
    cells = table.columns[name]
    if spellings == "exact":
        return cells
    alike: dict[object, list[str]] = {}
    for label in known:
        alike.setdefault(_key(label), []).append(label)
    respelt: dict[str, str] = {}
    for cell in (cell for cell in dict.fromkeys(cells) if cell and cell not in known):
        options = alike.get(_key(cell), [])
        options = [each for each in options if name_key(each) == name_key(cell)] or options
        if len(options) > 1:
            raise ValidationError(
                f"{table.where(cells.index(cell), name)}: {cell!r} could be any of {options}, "
                "which the model keeps apart. Correct it."
            )
        if options:
            respelt[cell] = options[0]
    if not _respells_all(respelt, set(cells).intersection(known)):
        settle_twins(table, name, respelt, spellings)
    return [respelt.get(cell, cell) for cell in cells]


def _respells_all(respelt: dict[str, str], unchanged: set[str]) -> bool:
    """Whether a table has one other way of writing its values, such as capitals throughout."""
    pairs = [*respelt.items(), *((cell, cell) for cell in unchanged)]
    if len({label for _, label in pairs}) < len(pairs):
        return False
    cases = (str.upper, str.lower, str.title, str.capitalize)
    return not unchanged or any(all(case(label) == cell for cell, label in pairs) for case in cases)


def _key(label: str) -> object:
    if not is_number(label):
        return name_key(label).rstrip(".") or label
    try:
        return Decimal(label.replace(",", "."))
    except InvalidOperation:
        return label
