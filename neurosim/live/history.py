"""The recent past of a simulator: its latest cycles, in a bounded recording."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray

from neurosim.errors import ValidationError
from neurosim.plot.synapses import Synapses, synapses_of, with_synapses
from neurosim.record.recording import Recording
from neurosim.run.simulator import Simulator
from neurosim.view.captures import addresses_of, present_state, unit_variables

MOST_TRIALS, MOST_SAMPLES = 16, 2400
USUAL_VALUES, MOST_VALUES = 400_000, 2_000_000
"""Of one variable. The second is allowed only to keep a whole trial."""


class History:
    """It records only inside `watching`, so that all other running is as fast as ever."""

    def __init__(self, sim: Simulator) -> None:
        self._sim = sim
        self._by_layer = unit_variables(sim)
        self.variables = list(dict.fromkeys(name for own in self._by_layer for name in own))
        self.variables.sort(key=lambda name: name != "act")
        self._usual = self._addresses = addresses_of(sim, None)
        self._recording: Recording | None = None
        self._moment = sim.trial, sim.cycle
        self._touching: tuple[Any, dict[str, tuple[Any, ...]]] = None, {}

    def include(self, variable: str) -> None:
        """Record this variable too. If it is a new one, the past starts again."""
        wanted = [own[variable] for own in self._by_layer if variable in own]
        if not set(wanted) <= set(self._addresses):
            self._addresses = list(dict.fromkeys([*self._usual, *wanted]))
            self.forget()

    def forget(self) -> None:
        self._recording = None

    @property
    def trials(self) -> int:
        """About how many it has room for."""
        return int(np.clip(self._room() // max(self._cycles(), 1), 1, MOST_TRIALS))

    def _cycles(self) -> int:
        return min(sum(phase.cycles for phase in self._sim.network.schedule), MOST_SAMPLES // 8)

    def _room(self) -> int:
        units = max(1, sum(layer.size for layer in self._sim.built.state.network.layers))
        whole_trial = min(self._cycles(), MOST_VALUES // units)
        usual = min(USUAL_VALUES // units, MOST_TRIALS * self._cycles(), MOST_SAMPLES)
        return max(1, whole_trial, usual)

    def _drop_if_behind(self) -> None:
        if self._moment != (self._sim.trial, self._sim.cycle):
            self.forget()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        self._drop_if_behind()
        sim, built = self._sim, self._sim.built
        try:
            if self._recording:
                self._recording.check(built.refresh())
        except ValidationError:  # a parameter has switched a recorded variable off
            self._addresses = self._usual
            self.forget()
        if self._recording is None:
            self._recording = sim.record(*self._addresses, every="cycle", last=self._room())
        else:
            self._recording.attach(built.refresh())
            built.recordings.append(self._recording)
            built.relink()
        try:
            yield
        finally:
            built.recordings.remove(self._recording)
            built.relink()
            self._moment = sim.trial, sim.cycle

    def data(self, variable: str | None = None) -> xarray.Dataset:
        """Return the past, or else the present. Given a variable, leave out the other ones."""
        self._drop_if_behind()
        data = self._recording.data if self._recording else None
        if data is None or not data.sizes["time"]:
            data = present_state(self._sim, self._addresses)
        if variable is None:
            return data
        # A layer's first one stays, so that it is drawn, and shows what its stripes hold.
        firsts = {a.partition(".")[0]: a for a in reversed(self._addresses)}.values()
        others = (a for a in self._addresses if a.partition(".")[2] != variable)
        return data.drop_vars([a for a in others if a not in firsts])

    def with_weights_of(self, data: xarray.Dataset, layer: str, unit: int) -> xarray.Dataset:
        """Add one unit's synapses, which are few even in a large network."""
        sim, state = self._sim, self._sim.built.refresh()
        key = layer, unit, state.live.tolist()
        if self._touching[0] != key:
            self._touching = key, self._synapses_at(layer, unit)
        found = {
            name: Synapses(sim[f"{name}.wt"][places], senders, receivers)
            for name, (places, senders, receivers) in self._touching[1].items()
        }
        return with_synapses(data, found)

    def _synapses_at(self, layer: str, unit: int) -> dict[str, tuple[Any, ...]]:
        found = {}
        for each in self._sim.network.projections:
            sends, receives = each.sender.name == layer, each.receiver.name == layer
            if each.weights is not None and (sends or receives):
                _, senders, receivers = synapses_of(self._sim, each.name)
                places = np.flatnonzero(sends & (senders == unit) | receives & (receivers == unit))
                found[each.name] = places, senders[places], receivers[places]
        return found
