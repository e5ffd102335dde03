"""Finds what has changed in a description since a simulator made its own copy."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from neurosim.describe.edits import Edits
from neurosim.describe.network import Network
from neurosim.describe.parameters import Named, Parameters
from neurosim.errors import ValidationError

_PLAIN = {float, int, bool, str, type(None)}


class Change(NamedTuple):
    address: str
    group: Parameters | None
    """The group in the copy that has the parameter. None for the schedule and the list of parts."""
    name: str
    value: Any
    fixed: bool


def differences(network: Network, copy: Network) -> list[Change]:
    if [part.name for part in network.parts] != [part.name for part in copy.parts]:
        return [Change("the list of parts", None, "", None, fixed=True)]
    found = [each for part in network.parts for each in _within(part, copy[part.name], part.name)]
    if repr(network.schedule) != repr(copy.schedule):
        found.append(Change("schedule", None, "", network.schedule, fixed=False))
    return found


def refuse_fixed(changes: list[Change]) -> None:
    if change := next((each for each in changes if each.fixed), None):
        raise ValidationError(
            f"A simulator was built from this network, and {change.address} has changed since. "
            "That cannot take effect: undo the change, or build a new Simulator."
        )


def groups_in(value: Any) -> Iterator[Parameters]:
    """Yield the groups of parameters that a value is or owns, at any depth."""
    if isinstance(value, Parameters) and not isinstance(value, Named):
        yield value
        value = value.values()
    if isinstance(value, dict | tuple | list):
        for item in value.values() if isinstance(value, dict) else value:
            if type(item) not in _PLAIN:
                yield from groups_in(item)


class EditReader:
    """Compares a network with its copy, but only in the parts that the log of edits points to."""

    def __init__(self, network: Network) -> None:
        self._network, self._mark = network, Edits.latest
        self._read_to = self._mark
        self._parts: dict[int, str] = {}
        self._homes: dict[int, set[tuple[str, str]]] = {}
        """For a group's id, the parts and slots where it has been seen."""

    def changes(self, copy: Network) -> list[Change]:
        """Return them again and again, until `settle` is called."""
        self._read_to, network = Edits.latest, self._network
        if self._read_to == self._mark:
            return []
        edits = Edits.since(self._mark)
        whole = {id(network), *map(id, network.schedule)}
        if edits is None or not self._parts or any(edited in whole for edited, _ in edits):
            self._parts, self._homes = {id(part): part.name for part in network.parts}, {}
            for part in network.parts:
                for slot in part.fields():
                    self._note_homes(part.name, slot)
            return differences(network, copy)
        slots = {(self._parts[edited], name) for edited, name in edits if edited in self._parts}
        slots = slots.union(*(self._homes.get(edited, ()) for edited, _ in edits))
        found: list[Change] = []
        for name, slot in sorted(slots):
            self._note_homes(name, slot)
            found += _within(network[name], copy[name], name, names=[slot])
        return found

    @property
    def has_more(self) -> bool:
        """Whether anything has been edited since `changes` last looked."""
        return Edits.latest != self._read_to

    def settle(self) -> None:
        """Note that the copy has taken in the changes last returned."""
        self._mark = self._read_to

    def _note_homes(self, part: str, slot: str) -> None:
        for group in groups_in(getattr(self._network[part], slot)):
            self._homes.setdefault(id(group), set()).add((part, slot))


def _within(
    new: Parameters, old: Parameters, address: str, fixed: bool = False, names: Any = None
) -> Iterator[Change]:
    fields = new.fields()
    for name in names or fields:
        value, before = getattr(new, name), getattr(old, name)
        if value is before or (name == "shape" and isinstance(new, Named)):  # the copy's may grow
            continue
        place, is_fixed = f"{address}.{name}", fixed or fields[name].metadata.get("fixed", False)
        if (inner := _inside(value, before, place, is_fixed)) is None:
            yield Change(place, old, name, value, is_fixed)
        else:
            yield from inner


def _inside(value: Any, before: Any, address: str, fixed: bool) -> list[Change] | None:
    """Return the changes within two values of one form, or None if they differ as wholes."""
    if type(value) is not type(before):
        return None
    if isinstance(value, Named):
        return [] if value.name == before.name else None
    if isinstance(value, Parameters):
        return list(_within(value, before, address, fixed))
    if isinstance(value, dict | tuple | list):
        keys = list(value) if isinstance(value, dict) else range(len(value))
        if len(value) != len(before) or (isinstance(value, dict) and keys != list(before)):
            return None
        items: Any = [_inside(value[key], before[key], f"{address}.{key}", fixed) for key in keys]
        return None if None in items else [change for item in items for change in item]
    is_same = np.array_equal(value, before) if isinstance(value, np.ndarray) else value == before
    return [] if is_same is True or is_same is np.True_ else None
