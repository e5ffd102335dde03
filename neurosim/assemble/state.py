"""All the running state of a network: one array per variable, and its synapses."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.assemble import memory, wiring
from neurosim.assemble.catalogue import Catalogue, Entry
from neurosim.describe.connectivity import Synapses
from neurosim.describe.network import Network
from neurosim.errors import ValidationError
from neurosim.kernels import LANES

CLOCK = ("epoch", "trial", "phase", "cycle", "phase_cycle", "learning", "in_trial", "row")
EPOCH, TRIAL, PHASE, CYCLE, PHASE_CYCLE, LEARNING, IN_TRIAL, ROW = range(len(CLOCK))
FIRST_ROOM = 3 * LANES

Snapshot = Mapping[str, NDArray[Any]]
"""Arrays by address. Besides the variables there are ":clock", "Layer:live" and "Layer:room" for
a growing layer, "Projection:starts", ":first" and ":receivers" for the synapses, and
"Variable:from Site" for what a mechanism gives to a summed variable."""
SHARE = ":from "


class State:
    """Takes over what it finds in `carried`, and gives all else its initial value.

    It owns `network`, in which it widens each growing layer to the room that it has, and the
    carried arrays of synapses, which must come from another State or `memory.copied`.
    """

    def __init__(self, network: Network, seed: int, carried: Snapshot) -> None:
        self.network, self.seed = network, seed
        self.clock = np.zeros(len(CLOCK), np.int64)
        self.clock[:] = carried.get(":clock", 0)
        self.growing = [layer for layer in network.layers if layer.grows]
        self.live = np.zeros(len(self.growing), np.int64)
        self.room = np.zeros(len(self.growing), np.int64)
        self._size_growing_layers(carried)
        self.synapses: dict[str, Synapses] = {}
        expected = self._plan(carried)
        self._connect(carried)
        if network.drawn_counts != expected:
            self.catalogue = Catalogue(network)
        carried = {k: array for k, array in carried.items() if not self._is_spent(k, array)}
        self._allocate(carried)
        self.unfed: set[str] = set()
        """The inputs that kernels pass over, until they are bound anew."""
        self.shares = {key: array for key, array in carried.items() if SHARE in key}
        fresh = [entry for entry in self.catalogue.entries.values() if entry.address not in carried]
        for entry in sorted(fresh, key=lambda entry: entry.variable.follows is not None):
            self.initialise(entry)

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Return every array. They are the live ones, not copies."""
        found = {":clock": self.clock} | self.arrays | self.shares
        for index, layer in enumerate(self.growing):
            found[f"{layer.name}:live"] = self.live[index, ...]
            found[f"{layer.name}:room"] = self.room[index, ...]
        for name, synapses in self.synapses.items():
            found |= {f"{name}:{field}": array for field, array in synapses._asdict().items()}
        return found

    def live_units(self, layer: Any) -> int:
        """Return the length of a layer's last axis, as far as it has grown."""
        return int(self.live[self.growing.index(layer)]) if layer.grows else layer.shape[-1]

    def initialise(self, entry: Entry) -> None:
        array, initial, part = self.arrays[entry.address], entry.initial, entry.part
        if entry.variable.follows:
            leader = self.catalogue.of(part, entry.variable.follows[0])
            _follow(entry, self.unscaled(leader, self.arrays[leader.address]), array)
        elif entry.is_weight:
            self._initialise_weights(part, array)
        elif entry.is_scale:
            array[:] = wiring.scales(self.network, self.network[part.name], self.synapses)
        elif callable(initial):
            rng = wiring.generator(self.seed, entry.address)
            array.reshape(entry.shape)[...] = initial(entry.mechanism, rng)
        else:
            array[...] = initial

    def assign(self, entry: Entry, values: NDArray[Any]) -> None:
        """Set a variable and those that follow it: all of them, or none if one refuses."""
        changes = {entry.address: values}
        for other in self.catalogue.followers(entry):
            leader = self.unscaled(entry, values)
            changes[other.address] = _follow(other, leader, self.arrays[other.address].copy())
        if entry.is_scale:
            weights = self.catalogue.of(entry.part, "wt")
            scales = wiring.checked_scales(entry.part.name, values, entry.size)
            changes[weights.address] = self.unscaled(weights, self.arrays[weights.address]) * scales
        for address, changed in changes.items():
            self.arrays[address][...] = changed

    def unscaled(self, entry: Entry, values: NDArray[Any], places: Any = ...) -> NDArray[Any]:
        """Return a variable's values as its followers get them: weights without their scales."""
        scales = self.arrays.get(f"{entry.part.name}.wt_scale") if entry.is_weight else None
        if scales is None:
            return values
        shares = values / scales[places]
        # A file's four digits can put a full weight just above its scale.
        return np.where((shares > 1) & (shares < 1.001), np.float32(1), shares)

    def divide(self, setters: Mapping[str, Sequence[str]]) -> None:
        """Give each site that sets a summed variable a share. A lone one sets the whole."""
        before, self.shares = self.shares, {}
        for address, sites in setters.items():
            total, keys = self.arrays[address], [address + SHARE + site for site in sites]
            shares = memory.copied({k: before.get(k, np.zeros_like(total)) for k in keys})
            if {key for key in before if key.startswith(address + SHARE)} - {*keys}:
                total[:] = sum(shares.values())
            self.shares |= shares if len(keys) > 1 else dict.fromkeys(keys, total)

    def rest(self, entries: Iterable[Entry]) -> None:
        """Return those of these variables that are not learned to their first values."""
        for entry in entries:
            if not entry.variable.is_learned:
                for key in self.shares if entry.variable.summed else ():
                    if key.startswith(entry.address + SHARE):
                        self.shares[key][:] = 0
                self.initialise(entry)

    def _plan(self, carried: Snapshot) -> dict[str, int]:
        """Refuse what would not fit before any of it is made. Return the synapses to expect."""
        network, indices = self.network, 0
        for projection in network.projections:
            starts: Any = carried.get(f"{projection.name}:starts", ())
            count = int(starts[-1]) if len(starts) else network.synapse_count(projection)
            network.drawn_counts[projection.name] = count
            is_listed = not projection.pattern.regular or projection.sender is projection.receiver
            indices += 4 * count if is_listed and not len(starts) else 0
        self.catalogue = Catalogue(network)
        new = (entry for entry in self.catalogue.entries.values() if entry.address not in carried)
        memory.require_memory(
            sum(memory.room_for(e.stored_shape, e.variable.dtype) for e in new) + indices,
            f"Network {network.name!r}",
            "Use fewer units or sparser projections.",
        )
        return dict(network.drawn_counts)

    def _connect(self, carried: Snapshot) -> None:
        network = self.network
        for projection in network.projections:
            name = projection.name
            if f"{name}:starts" not in carried:
                synapses = wiring.connect(projection, self.seed, self.synapses)
            else:
                stored = (carried[f"{name}:{field}"] for field in Synapses._fields)
                synapses = Synapses(*map(np.ascontiguousarray, stored))
            wiring.check(projection, synapses)
            self.synapses[name], network.drawn_counts[name] = synapses, synapses.size

    def _is_spent(self, address: str, array: NDArray[Any]) -> bool:
        entry = self.catalogue.entries.get(address)
        return bool(entry and entry.variable.working and array.shape != entry.stored_shape)

    def _initialise_weights(self, projection: Any, weights: NDArray[Any]) -> None:
        wiring.draw_weights(projection, self.synapses[projection.name], self.seed, weights)
        if source := wiring.mirror_source(self.network, projection):
            theirs = self.catalogue.of(source, "wt")
            wiring.mirror(
                projection,
                self.synapses[projection.name],
                weights,
                self.synapses[source.name],
                weights
                if source is projection
                else self.unscaled(theirs, self.arrays[theirs.address]),
            )
        if self.network.is_scaled(projection):
            weights *= self.arrays[f"{projection.name}.wt_scale"]

    def _size_growing_layers(self, carried: Snapshot) -> None:
        for index, layer in enumerate(self.growing):
            live = int(carried.get(f"{layer.name}:live", layer.shape[-1]))
            room = int(carried.get(f"{layer.name}:room", room_to_grow(max(live, layer.room - 1))))
            if not 0 <= live <= room or room % LANES:
                raise ValidationError(f"{layer.name} cannot have {live} units in room for {room}.")
            self.live[index], self.room[index] = live, room
            layer.resize(room)

    def _allocate(self, carried: Snapshot) -> None:
        """Put the small arrays into one block, the checked ones first, to be checked at once."""
        entries = self.catalogue.entries.values()
        sizes = {e.address: memory.room_for(e.stored_shape, e.variable.dtype) for e in entries}
        small = [entry for entry in entries if entry.variable.scope != "synapse"]
        small.sort(key=lambda entry: not is_checked(entry))
        large = [e for e in entries if e.variable.scope == "synapse" and e.address not in carried]
        self.block, placed = _in_one_block(small)
        self.checked = self.block[: sum(sizes[e.address] for e in small if is_checked(e))].view(
            "f4"
        )
        self.checked_in_use = np.zeros(len(self.checked), bool)  # not the room between arrays
        for entry in filter(is_checked, small):
            self.checked_in_use[self.place_in_checked(placed[entry.address]) :][: entry.size] = True
        placed |= _in_one_block(large)[1]
        self.arrays: dict[str, NDArray[Any]] = {
            entry.address: _holding(entry, placed.get(entry.address), carried.get(entry.address))
            for entry in entries
        }

    def place_in_checked(self, array: NDArray[Any]) -> int:
        return (array.ctypes.data - self.checked.ctypes.data) // self.checked.itemsize


def _follow(entry: Entry, leader: NDArray[Any], out: NDArray[Any]) -> NDArray[Any]:
    """Compute a variable from the one that it follows, in slices that keep memory small."""
    assert entry.variable.follows
    for start in range(0, len(out), 2**16):
        rows = slice(start, start + 2**16)
        out[rows] = entry.variable.follows[1](entry.mechanism, leader[rows])
    return out


def _in_one_block(entries: list[Entry]) -> tuple[NDArray[np.uint8], dict[str, NDArray[Any]]]:
    return memory.in_one_block({e.address: (e.stored_shape, e.variable.dtype) for e in entries})


def _holding(entry: Entry, place: Any, values: NDArray[Any] | None) -> NDArray[Any]:
    shape, dtype = entry.stored_shape, np.dtype(entry.variable.dtype)
    if values is None:
        return place
    if (values.shape, values.dtype) != (shape, dtype):
        raise ValidationError(
            f"{entry.address} needs {dtype} values of shape {shape}, "
            f"not {values.dtype} of shape {values.shape}."
        )
    if place is None:
        return values
    place[...] = values
    return place


def is_checked(entry: Entry) -> bool:
    variable = entry.variable
    is_real = np.dtype(variable.dtype) == np.float32
    is_exempt = variable.logged or variable.working or variable.scope == "synapse"
    return is_real and variable.checked and not is_exempt


def room_to_grow(live: int) -> int:
    """An odd number of cache lines, or successive rows would compete for the same few."""
    room = FIRST_ROOM
    while room <= live:
        room = 2 * room - LANES
    return room
