"""Overrides: network parameters that are set from outside the code that builds the network."""

import bdb
import contextlib
from collections.abc import Callable, Mapping
from typing import Any

from neurosim.describe.changes import fingerprint
from neurosim.describe.network import Network
from neurosim.describe.sheets import TYPES, apply_sheet
from neurosim.errors import UnknownNameError, ValidationError
from neurosim.run.hooks import hooked


class _ProbeOver(BaseException):
    """Ends a probe. It is no `Exception`, so that the run's own handlers let it through."""


class Overrides:
    """Values by key, such as "Hidden.inhibition.gi" or ".Back.relative", for one run."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values
        self._unmatched = dict.fromkeys(values, "The experiment builds no Simulator.")
        self._replaced: dict[tuple[str, str], Any] = {}

    def applied(self) -> contextlib.AbstractContextManager[None]:
        """Set each parameter in every network that has it, as this block builds simulators."""
        return hooked(self._prepare) if self._values else contextlib.nullcontext()

    def probe(self, run: Callable[[], object]) -> bool:
        """Start a run, to refuse what fits none of the networks built before its first trial.

        Return False if the run failed too early to tell.
        """

        def stop() -> None:
            raise _ProbeOver

        def prepare(network: Network) -> None:
            try:
                self._prepare(network)
            except ValidationError as error:
                raise _ProbeOver from error
            if not self._unmatched:
                stop()

        try:
            with hooked(prepare, tick=stop):
                run()
        except _ProbeOver as over:
            if over.__cause__:
                raise over.__cause__ from None
        except bdb.BdbQuit:
            raise KeyboardInterrupt from None
        except (Exception, SystemExit):
            return False
        for key, reason in self._unmatched.items():
            raise ValidationError(f"Cannot set {key}. {reason}")
        return True

    def _prepare(self, network: Network) -> None:
        before = fingerprint(network)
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
        for key in set(matched) - set(setters.values()):
            raise ValidationError(f"{key} has no effect: other keys set the same parameters.")
        after = fingerprint(network)
        for address in setters.keys() & before.keys():
            # A copy of a simulator arrives with the override already in place.
            first = self._replaced.setdefault((network.name, address), before[address])
            if before[address] not in (first, after.get(address)):
                raise ValidationError(
                    f"The run itself changes {address}, from {first[0]} to {before[address][0]}, "
                    f"which setting {setters[address]} would undo. Make it a setting instead."
                )


def _split(key: str, network: Network) -> tuple[str, str]:
    """Return a key's selector, and the parameter's path."""
    first, _, path = key[1:].partition(".")
    first = key[0] + first
    is_selector = first[0] in ".#" or (first in TYPES and first not in network)
    return first if is_selector else f"#{first}", path
