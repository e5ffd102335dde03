"""What the user has changed: each change can be undone, and written as a line of Python."""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from neurosim.describe.network import Network
from neurosim.describe.parts import Projection
from neurosim.errors import NeurosimError, ValidationError
from neurosim.live.parameters import as_python, set_value, value_at
from neurosim.run.interventions import Interventions
from neurosim.run.simulator import Simulator


class Change(NamedTuple):
    summary: str
    line: str
    undo: Callable[[], None]
    trial: int = 0
    """How many trials had ended when it was made."""


class Changes:
    """`rebuild` returns a new simulator of a network, or says why there can be none."""

    def __init__(self, sim: Simulator, rebuild: Callable[[Network], Simulator]) -> None:
        self.sim, self._rebuild = sim, rebuild
        self.made: dict[str, Change] = {}
        self.waiting: dict[str, Any] = {}
        """Parameters that only a new simulator can take."""
        self._originals: dict[str, Any] = {}

    def add(self, key: str, summary: str, line: str, undo: Callable[[], None]) -> None:
        self.made.pop(key, None)
        self.made[key] = Change(summary, line, undo, self.sim.trial)

    def undo(self, key: str) -> None:
        if key not in self.made:
            raise ValidationError("That change has been undone already.")
        change = self.made[key]
        change.undo()
        if self.made.get(key) is change:
            del self.made[key]

    def as_python(self) -> str:
        def note(key: str, trial: int) -> str:
            if key in self.waiting:
                return "  # before the simulator is built"
            return f"  # after {trial} trials" if trial else ""

        return "".join(f"{c.line}{note(key, c.trial)}\n" for key, c in self.made.items())

    # Parameters

    def next_network(self) -> Network:
        network = copy.deepcopy(self.sim.network)
        for address, value in self.waiting.items():
            set_value(network, address, value)
        return network

    def carry_over(self, sim: Simulator) -> None:
        """Go on with a new simulator, which has had every change from its start."""
        self.sim, waited, self.waiting = sim, self.waiting, {}
        self.made = {key: change._replace(trial=0) for key, change in self.made.items()}
        for address, value in waited.items():
            self._note(address, value)

    def set(self, addresses: Sequence[str], value: Any) -> None:
        """Set them all, or none."""
        network = self.sim.network
        before = {address: value_at(network, address) for address in addresses}
        try:
            self._set_in(network, addresses, value)
            is_taken = self._is_taken(addresses, value)
        except Exception:
            is_taken = False
            raise
        finally:
            for address in () if is_taken else addresses:
                set_value(network, address, before[address])
        for address in addresses:
            self._originals.setdefault(address, before[address])
            self.waiting.pop(address, None)
            if not is_taken:
                self.waiting[address] = value
            self._note(address, value_at(network, address) if is_taken else value)

    def _set_in(self, network: Network, addresses: Sequence[str], value: Any) -> None:
        for address in addresses:
            try:
                set_value(network, address, value)
            except NeurosimError as error:
                raise ValidationError(f"{address} is unchanged. {error}") from None

    def _is_taken(self, addresses: Sequence[str], value: Any) -> bool:
        try:
            self.sim.built.refresh()
        except ValidationError:
            try:
                network = self.next_network()
                self._set_in(network, addresses, value)
                self._rebuild(network).built.check_contracts()
            except NeurosimError as error:
                raise ValidationError(f"{addresses[0]} is unchanged. {error}") from None
            return False
        except NeurosimError:
            raise ValidationError(
                f"{addresses[0]} is unchanged: it cannot act on the trial under way. Step to the "
                "end of the trial, and set it then."
            ) from None
        return True

    def _note(self, address: str, value: Any) -> None:
        original, waits = self._originals[address], address in self.waiting
        if value == original and not waits:
            self.made.pop(address, None)
            return
        summary = f"{address} = {value}" + (" (from the next restart)" if waits else "")
        undo = functools.partial(self.set, [address], original)
        self.add(address, summary, as_python(address, value), undo)

    # Lesions and clamps

    def lesion(self, name: str, unit: int | None) -> None:
        """Lesion a part or one of its units, or undo that if it has been done here."""
        line = f"sim.lesion({name!r}{_units(unit)})"
        self._toggle("lesion", name, unit, "", line, lambda units: self.sim.lesion(name, units))

    def clamp(self, address: str, unit: int | None, value: float) -> None:
        """Likewise for a clamp on a variable or a signal."""
        line = f"sim.clamp({address!r}, {value!r}{_units(unit)})"
        act = functools.partial(self.sim.clamp, address, value)
        self._toggle("clamp", address, unit, f" at {value:g}", line, act)

    def _toggle(
        self,
        verb: str,
        name: str,
        unit: int | None,
        detail: str,
        line: str,
        act: Callable[..., None],
    ) -> None:
        # Changes to one part never overlap, so that they can be undone in any order.
        whole = f"{verb} {name}"
        key = whole if unit is None else f"{whole}[{unit}]"
        if done := next((each for each in (key, whole) if each in self.made), None):
            return self.undo(done)
        if unit is None:
            for each in [each for each in self.made if each.startswith(f"{whole}[")]:
                self.undo(each)
        before = copy.deepcopy(self.sim.built.interventions)
        act(None if unit is None else [unit])
        after = copy.deepcopy(self.sim.built.interventions)
        undo = functools.partial(self._revert, _difference(before, after))
        part = self.sim.network[name.partition(".")[0]]
        if verb == "lesion" and isinstance(part, Projection):
            undo = functools.partial(self._restore, name, name in before.cut)
        summary = whole + ("" if unit is None else f" unit {unit}") + detail
        return self.add(key, summary, line, undo)

    def _restore(self, projection: str, was_cut: bool) -> None:
        interventions = self.sim.built.interventions
        if projection in interventions.cut and not was_cut:
            is_frozen = projection in interventions.frozen
            self.sim.release(projection)
            if is_frozen:
                self.sim.freeze(projection)

    def _revert(self, difference: list[tuple[str, str, Any, Any]]) -> None:
        """Put back only what one change altered, since a script's own lesions must stay."""
        built = self.sim.built
        for kind, name, places, earlier in difference:
            table = getattr(built.interventions, kind)
            if name in table:
                table[name][places] = earlier
                if not (table[name] if kind == "dead" else ~np.isnan(table[name])).any():
                    del table[name]
        built.adopt(built.refresh())


def _units(unit: int | None) -> str:
    return "" if unit is None else f", units=[{unit}]"


def _difference(before: Interventions, after: Interventions) -> list[tuple[str, str, Any, Any]]:
    """Return each table and name whose elements differ, those elements, and what they were."""
    found = []
    for kind, free in [("dead", False), ("held", np.nan)]:
        for name, now in getattr(after, kind).items():
            earlier = getattr(before, kind).get(name, np.full_like(now, free))
            places = np.flatnonzero(~np.isclose(now, earlier, 0, 0, equal_nan=True))
            found.append((kind, name, places, earlier[places]))
    return found
