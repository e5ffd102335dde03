"""Lists a network's plain parameters for the page, and reads the values that it sends."""

import ast
import fnmatch
import functools
import math
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from neurosim.describe.descriptions import descriptions
from neurosim.describe.mechanism import Mechanism
from neurosim.describe.network import Network
from neurosim.describe.parameters import Named, Parameters
from neurosim.errors import UnknownNameError, ValidationError

MOST_ROWS, LONGEST_VALUE = 40, 500
_STRUCTURE = {"name", "shape", "labels", "classes", "origin", "grows", "room", "size", "extras"}
_SCHEDULE = "schedule["


class Parameter(NamedTuple):
    address: str
    text: str
    bounds: str
    choices: list[str]
    is_tuned: bool
    """Whether the model departs from the default."""


def value_at(network: Network, address: str) -> Any:
    phase = _phase(network, address)
    return phase.cycles if phase else network.get(address)


def set_value(network: Network, address: str, value: Any) -> None:
    if phase := _phase(network, address):
        phase.cycles = value
    else:
        network.set(address, value)


def as_python(address: str, value: Any) -> str:
    if address.startswith(_SCHEDULE):  # no part's name has a bracket
        return f"sim.network.{address} = {value!r}"
    return f"sim.network.set({address!r}, {value!r})"


def _phase(network: Network, address: str) -> Any:
    return {f"{_SCHEDULE}{n}].cycles": p for n, p in enumerate(network.schedule)}.get(address)


def parsed(text: str) -> Any:
    """Return the number, truth value, None or table that a text spells, or else the text."""
    if len(text) > LONGEST_VALUE:
        raise ValidationError(f"A value can have at most {LONGEST_VALUE} characters.")
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text.strip()


class ParameterList:
    """`first` are addresses, perhaps with a *, to list when nothing is searched for."""

    def __init__(self, network: Network, first: Sequence[str]) -> None:
        found = [each for part in network.parts for each in _within(part, part.name)]
        for number, phase in enumerate(network.schedule):
            (cycles,) = (p for p in _within(phase, f"{_SCHEDULE}{number}]") if "].cy" in p.address)
            found.append(cycles._replace(text=f"The phase {phase.name}. {cycles.text}"))
        self._all = {each.address: each for each in found}
        self._first = list(first)
        for pattern in first:
            self.matches(pattern)

    def matches(self, pattern: str) -> list[str]:
        if pattern in self._all:
            return [pattern]
        if found := [a for a in self._all if "*" in pattern and fnmatch.fnmatchcase(a, pattern)]:
            return found
        raise UnknownNameError("The live view has no parameter", pattern, self._all)

    def rows(self, network: Network, search: str, waiting: Mapping[str, Any]) -> dict[str, Any]:
        """Describe those that a search finds. `waiting` has the values for the next start."""
        patterns = self._search(search.casefold().split()) if search.strip() else self._usual()
        rows = []
        for pattern in patterns[:MOST_ROWS]:
            addresses = self.matches(pattern)
            values = {str(waiting.get(a, value_at(network, a))) for a in addresses}
            value = values.pop() if len(values) == 1 else ""
            first = self._all[addresses[0]]._asdict()
            rows.append(first | {"address": pattern, "value": value, "count": len(addresses)})
        return {"rows": rows, "more": max(0, len(patterns) - MOST_ROWS)}

    def _usual(self) -> list[str]:
        return self._first or [address for address, each in self._all.items() if each.is_tuned]

    def _search(self, words: list[str]) -> list[str]:
        """Whole names come first, then parts of an address. Failing both, descriptions count."""

        def rank(each: Parameter) -> int:
            address = each.address.casefold()
            places = [address.split("."), address, f"{address} {each.text.casefold()}"]
            return next((n for n, at in enumerate(places) if all(w in at for w in words)), -1)

        ranks = {address: rank(each) for address, each in self._all.items()}
        wanted = (0, 1) if {0, 1} & set(ranks.values()) else (2,)
        found = sorted((a for a in ranks if ranks[a] in wanted), key=ranks.__getitem__)
        paths = [a.partition(".")[2] for a in found if not ranks[a] and _SCHEDULE not in a]
        shared = [f"*.{path}" for path in dict.fromkeys(paths) if paths.count(path) > 1]
        return [each for each in shared if set(self.matches(each)) <= set(found)] + found


def _within(group: Parameters, address: str) -> Iterator[Parameter]:
    kind, fields = type(group), group.fields()
    texts, hints = _facts(kind)
    for name, value in (group.values() | getattr(group, "extras", {})).items():
        if isinstance(value, Parameters) and not isinstance(value, Named):
            yield from _within(value, f"{address}.{name}")
        elif name in fields and not (isinstance(group, Named) and name in _STRUCTURE):
            options = _options(hints[name])
            if _is_plain(value) and (value is not None or {int, float} & set(options)):
                choices = [str(each) for each in options if not isinstance(each, type)]
                choices = ["True", "False"] if isinstance(value, bool) else choices
                is_tuned = isinstance(value, float) and value != fields[name].default
                is_tuned &= not (isinstance(group, Mechanism) and name in group.used_up())
                text, bounds = texts[name].replace("`", ""), _bounds(fields[name].metadata)
                yield Parameter(f"{address}.{name}", text, bounds, choices, is_tuned)


@functools.cache
def _facts(kind: type[Parameters]) -> tuple[dict[str, str], dict[str, Any]]:
    return descriptions(kind), typing.get_type_hints(kind)


def _options(hint: Any) -> list[Any]:
    """Return the types of a union, with the values of a Literal in its place."""
    if typing.get_origin(hint) is Literal:
        return list(typing.get_args(hint))
    if typing.get_origin(hint) not in (typing.Union, types.UnionType):
        return [typing.get_origin(hint) or hint] if hint is not Any else []
    return [option for each in typing.get_args(hint) for option in _options(each)]


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | tuple):
        items = value.values() if isinstance(value, dict) else value
        return len(repr(value)) <= LONGEST_VALUE and all(map(_is_plain, items))
    return isinstance(value, float | int | str | None)


def _bounds(rules: Mapping[str, Any]) -> str:
    words = {"low": "at least", "above": "above", "high": "at most"}
    given = [
        (word, rules[key]) for key, word in words.items() if math.isfinite(rules.get(key, math.inf))
    ]
    return ", ".join(f"{word} {bound:g}" for word, bound in given)
