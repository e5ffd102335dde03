"""Moves the state of a network into larger arrays, and hides the room that is not yet in use."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.assemble.catalogue import Entry
from neurosim.assemble.memory import require_memory
from neurosim.assemble.state import State, room_to_grow
from neurosim.describe.network import Network
from neurosim.describe.parts import Layer, Projection


def enlarged(old: State, network: Network) -> State:
    """Return a state in which every growing layer has room for at least one more unit."""
    carried = old.snapshot()
    for layer, live, room in zip(old.growing, old.live, old.room, strict=True):
        carried[f"{layer.name}:room"] = np.array(max(room, room_to_grow(int(live))))
    moved = [entry for entry in old.catalogue.entries.values() if touches_growth(entry.part)]
    for entry in moved:
        del carried[entry.address]
    for projection in filter(touches_growth, old.network.projections):
        del carried[f"{projection.name}:starts"]
    new = State(network, old.seed, carried)
    places: dict[str, NDArray[np.int64]] = {}
    for entry in moved:
        _move(old, new, entry, old.arrays[entry.address], new.arrays[entry.address], places)
    return new


def widened(old: State, new: State, entry: Entry, values: NDArray[Any]) -> NDArray[Any]:
    """Lay out a flat value per element for the larger state. New room gets that of the old room."""
    if not touches_growth(entry.part) or not entry.size:
        return values
    after = np.full(new.catalogue.entries[entry.address].size, values[-1], values.dtype)
    _move(old, new, entry, values, after, {})
    return after


def _move(
    old: State, new: State, entry: Entry, before: Any, after: Any, places: dict[str, Any]
) -> None:
    if entry.variable.scope == "synapse" and entry.size:
        name = entry.part.name
        if name not in places:
            places[name] = _new_positions(old, new, name)
        after[places[name]] = before
    else:
        after = after.reshape(new.catalogue.entries[entry.address].shape)
        corner: Any = (*map(slice, entry.shape), ...)
        after[corner] = before.reshape(entry.shape)


def touches_growth(part: Any) -> bool:
    if isinstance(part, Projection):
        return part.sender.grows or part.receiver.grows
    return isinstance(part, Layer) and part.grows


def in_use(state: State, entry: Entry) -> Any:
    """Return the index that picks, from the variable in its shape, what has grown so far."""
    if entry.layer and entry.layer.grows and entry.size:
        return ..., slice(state.live_units(entry.layer))
    if entry.variable.scope == "synapse" and touches_growth(entry.part) and entry.size:
        return live_synapses(state, entry.part)[0]
    return ...


def positions(state: State, entry: Entry) -> NDArray[Any]:
    """Return, in the shape that users see, where each element lies in the flat variable."""
    return np.arange(entry.size).reshape(entry.shape)[in_use(state, entry)]


def as_seen(state: State, entry: Entry, rows: NDArray[Any]) -> NDArray[Any]:
    """Give flat samples of a variable the shape that users see."""
    index, shaped = in_use(state, entry), rows.reshape(len(rows), *entry.shape)
    return shaped[index] if isinstance(index, tuple) else shaped[:, index]


def as_matrices(state: State, projection: Any, rows: NDArray[Any]) -> NDArray[Any]:
    """Lay samples of a synapse variable out as (time, *receiver's shape, *sender's shape)."""
    exists, senders, receivers = live_synapses(state, projection)
    sent, received = (live_shape(state, end) for end in (projection.sender, projection.receiver))
    shape = (len(rows), math.prod(received), math.prod(sent))
    require_memory(4.0 * math.prod(shape), f"{projection.name} as matrices", "Take fewer.", 0.4)
    matrices = np.full(shape, np.nan, np.float32)
    matrices[:, receivers, senders] = rows[:, exists]
    return matrices.reshape(len(rows), *received, *sent)


def as_they_grew(state: State, entry: Entry, rows: NDArray[Any], live: NDArray[Any]) -> Any:
    """Shape samples, with NaN for units that did not exist yet. `live` is State's, per sample."""
    if entry.variable.scope == "synapse" and entry.size:
        samples = as_matrices(state, entry.part, rows)
        ends = [(entry.part.receiver, len(entry.part.receiver.shape)), (entry.part.sender, -1)]
    else:
        samples, ends = as_seen(state, entry, rows), [(entry.layer, -1)] if entry.layer else []
    for layer, axis in ends:
        if layer.grows and entry.size:
            exists = np.arange(samples.shape[axis]) < live[:, state.growing.index(layer), None]
            spread = [len(rows), *[1] * (samples.ndim - 1)]
            spread[axis] = samples.shape[axis]
            samples = np.where(exists.reshape(spread), samples, np.float32(np.nan))
    return samples


def live_shape(state: State, layer: Layer) -> tuple[int, ...]:
    return (*layer.shape[:-1], state.live_units(layer))


def live_synapses(state: State, projection: Any) -> tuple[Any, NDArray[Any], NDArray[Any]]:
    """Return which synapses join units that exist, and those units as users count them."""
    ends = state.synapses[projection.name].pairs()
    if not touches_growth(projection):
        return ..., *ends
    exists, renumbered = np.ones(len(ends[0]), bool), []
    for layer, units in zip((projection.sender, projection.receiver), ends, strict=True):
        row, column = np.divmod(units, layer.shape[-1])
        exists &= column < state.live_units(layer)
        renumbered.append(row * state.live_units(layer) + column)
    return exists, renumbered[0][exists], renumbered[1][exists]


def _new_positions(old: State, new: State, name: str) -> NDArray[np.int64]:
    moved = []
    for end, units in zip(("sender", "receiver"), old.synapses[name].pairs(), strict=True):
        row, column = np.divmod(units, getattr(old.network[name], end).shape[-1])
        moved.append(row * getattr(new.network[name], end).shape[-1] + column)
    return new.synapses[name].find(*moved)
