"""How weights travel in a Dataset: as a list of synapses, which is small for a sparse network."""

from typing import Any, NamedTuple

import numpy as np
import xarray
from numpy.typing import NDArray

from neurosim.run.simulator import Simulator

AXIS = ":synapse"


class Synapses(NamedTuple):
    weight: NDArray[Any]
    sender: NDArray[Any]
    receiver: NDArray[Any]


def synapses_of(sim: Simulator, projection: str) -> Synapses:
    ends = (u.astype(np.min_scalar_type(u.max(initial=0))) for u in sim.synapses(projection))
    return Synapses(sim[f"{projection}.wt"], *ends)


def with_weights(data: xarray.Dataset, sim: Simulator) -> xarray.Dataset:
    """Add "P:weight", "P:sender" and "P:receiver" for each projection P that has weights."""
    names = [each.name for each in sim.network.projections if each.weights is not None]
    return with_synapses(data, {name: synapses_of(sim, name) for name in names})


def with_synapses(data: xarray.Dataset, projections: dict[str, Synapses]) -> xarray.Dataset:
    return data.assign(
        {
            f"{name}:{field}": (name + AXIS, values)
            for name, synapses in projections.items()
            for field, values in synapses._asdict().items()
        }
    )


def synapses_in(data: xarray.Dataset) -> dict[str, Synapses]:
    names = [str(axis).removesuffix(AXIS) for axis in data.dims if str(axis).endswith(AXIS)]
    return {
        n: Synapses(*(data[f"{n}:{field}"].values for field in Synapses._fields)) for n in names
    }
