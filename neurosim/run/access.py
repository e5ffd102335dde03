"""Reads and sets variables from Python, in the shapes that users see."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim.assemble import growth
from neurosim.assemble.catalogue import Entry
from neurosim.assemble.state import CYCLE, IN_TRIAL, PHASE, State
from neurosim.describe.first_weights import from_matrix
from neurosim.describe.parts import Projection
from neurosim.errors import SimulationError, ValidationError


def read(state: State, entry: Entry) -> NDArray[Any]:
    values = state.arrays[entry.address].reshape(entry.shape)[growth.in_use(state, entry)].copy()
    values.flags.writeable = False  # writing to the copy would be lost without a word
    return values


def write(state: State, address: str, values: ArrayLike) -> None:
    entry = state.catalogue.find(address)
    if np.dtype(entry.variable.dtype).kind != "f":
        raise ValidationError(f"{address} is a count or index that its mechanism keeps.")
    if entry.is_weight or entry.is_scale:
        refuse_while_settling(state, f"set {address}")
    values_now = state.arrays[entry.address].reshape(entry.shape).copy()
    index = growth.in_use(state, entry)
    values_now[index] = fitted(values, values_now[index].shape, address)
    state.assign(entry, values_now.reshape(entry.stored_shape))


def refuse_while_settling(state: State, action: str) -> None:
    """Receivers may keep running sums of their input, which other synapses would make false."""
    clock = state.clock
    if clock[IN_TRIAL] and clock[CYCLE] and clock[PHASE] < len(state.network.schedule):
        raise SimulationError(
            f"Cannot {action} in the middle of a trial, as the receivers already hold what was "
            "sent. Call finish_trial() or reset_activity() first."
        )


def read_matrix(state: State, projection: Projection) -> NDArray[np.float32]:
    values = state.arrays[state.catalogue.of(projection, "wt").address]
    matrices = growth.as_matrices(state, projection, values[None])
    return matrices.reshape(_matrix_shape(state, projection))


def write_matrix(state: State, projection: Projection, matrix: ArrayLike) -> None:
    pairs = growth.live_synapses(state, projection)[1:]
    values = from_matrix(matrix, _matrix_shape(state, projection), pairs, projection.name)
    write(state, f"{projection.name}.wt", values)


def _matrix_shape(state: State, projection: Projection) -> tuple[int, ...]:
    ends = projection.receiver, projection.sender
    return tuple(math.prod(growth.live_shape(state, layer)) for layer in ends)


def fitted(values: ArrayLike, shape: tuple[int, ...], address: str) -> NDArray[Any]:
    """Return one finite number, or an array of them in this shape."""
    try:
        array = np.asarray(values, np.float64 if np.isscalar(values) else None)
        finite = (np.abs(array) <= np.finfo(np.float32).max).all()
    except (TypeError, ValueError):
        finite = False
    if not finite:
        raise ValidationError(f"The values for {address} must be finite numbers.")
    if array.shape not in [(), shape, (np.prod(shape),)]:
        raise ValidationError(f"{address} needs the shape {shape}, not {array.shape}.")
    return array.reshape(shape) if array.ndim else array
