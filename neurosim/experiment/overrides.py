"""Overrides: network parameters that are set from outside the code that builds the network."""

import weakref
from collections.abc import Mapping
from typing import Any

from neurosim.describe.changes import differences
from neurosim.describe.network import Network
from neurosim.describe.sheets import TYPES, apply_sheet
from neurosim.errors import SimulationError, UnknownNameError, ValidationError


class Overrides:
    """Values by key, such as "Hidden.inhibition.gi" or ".Back.relative", for one run."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values
        self._unmatched = dict.fromkeys(values, "The experiment builds no Simulator.")
        self._originals: dict[tuple[str, str], Any] = {}
        self._in_force: weakref.WeakKeyDictionary[Network, set[str]] = weakref.WeakKeyDictionary()

    @property
    def are_all_matched(self) -> bool:
        return not self._unmatched

    def require_all_matched(self) -> None:
        if self._unmatched:
            key, reason = next(iter(self._unmatched.items()))
            raise ValidationError(f"Cannot set {key}. {reason}")

    def apply(self, network: Network) -> None:
        """Set, in place, each parameter that the network has. Refuse to undo the run's changes."""
        if self._values:
            before = network.own_copy()
            setters = self._set(network)
            self._require_unchanged(network, setters, before)
            self._in_force[network] = set(setters)

    def _set(self, network: Network) -> dict[str, str]:
        """Return the key that set each address."""
        selectors = {key: _split(key, network) for key in self._values}
        setters: dict[str, str] = {}
        matched = []
        # As in a style sheet, a name wins over a class, and a class over a type.
        for key in sorted(selectors, key=lambda key: ".#".find(selectors[key][0][0])):
            selector, path = selectors[key]
            try:
                addresses = apply_sheet(network, {selector: {path: self._values[key]}})
            except UnknownNameError as error:
                if key in self._unmatched:
                    self._unmatched[key] = str(error)
            else:
                setters |= dict.fromkeys(addresses, key)
                matched.append(key)
                self._unmatched.pop(key, None)
        if idle := [key for key in matched if key not in setters.values()]:
            raise ValidationError(f"{idle[0]} has no effect: other keys set the same parameters.")
        return setters

    def _require_unchanged(
        self, network: Network, setters: dict[str, str], before: Network
    ) -> None:
        replaced = {change.address: repr(change.value) for change in differences(before, network)}
        for address, key in sorted(setters.items()):
            value = replaced.get(address)
            original = self._originals.setdefault((network.name, address), value)
            # A network that is new may be built as the first was, or be a copy of that one.
            is_as_built = address not in self._in_force.get(network, ()) and value == original
            if value is not None and not is_as_built:
                raise SimulationError(
                    f"The run itself changes {address} to {value}, which setting {key} would "
                    "undo. Make it a setting instead."
                )


def _split(key: str, network: Network) -> tuple[str, str]:
    """Return a key's selector, and the parameter's path."""
    first, _, path = key[1:].partition(".")
    first = key[0] + first
    is_selector = first[0] in ".#" or (first in TYPES and first not in network)
    return first if is_selector else f"#{first}", path
