"""A capture: a recording of a few trials, together with the weights that ran them."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import xarray

from neurosim.describe.parameters import checked
from neurosim.describe.trials import Task, draw
from neurosim.errors import UnknownNameError, ValidationError
from neurosim.plot.samples import Recorded, as_dataset
from neurosim.plot.synapses import with_weights
from neurosim.record.dataset import STAMPS, to_dataset
from neurosim.run.simulator import Simulator

Every = Literal["cycle", "phase", "trial"]
Viewable = Recorded | Simulator | Mapping[str, Recorded | Simulator]
USUAL_VARIABLES = ("act", "ge", "vm")


def capture(
    sim: Simulator,
    trials: Task | None = None,
    *,
    variables: Sequence[str] | None = None,
    every: Every = "cycle",
    learn: bool = False,
) -> xarray.Dataset:
    """Record layers and signals through some trials, and add the weights.

    The trials run on a copy of the simulator, so `sim` stays as it is.

    Args:
        sim: The simulator to look into.
        trials: A short task. Without one, the capture has one sample: the state as it stands.
        variables: Names such as "act", for every layer that has them, or addresses. By default
            "act", "ge" and "vm", or the first variable of a layer that has none of those.
        every: When to take a sample.
        learn: Whether the copy learns from the trials. The weights are those after the last one.
    """
    addresses = addresses_of(checked(sim, Simulator, "sim"), variables)
    if trials is None:
        return with_weights(present_state(sim, addresses), sim)
    twin = copy.deepcopy(sim)
    with twin.record(*addresses, every=every) as recording:
        twin.run(draw(trials, np.random.default_rng(sim.seed)), learn=learn)
    return with_weights(recording.data, twin)


def before_and_after(
    sim: Simulator,
    trials: Task | None = None,
    *,
    before: Simulator | None = None,
    variables: Sequence[str] | None = None,
    every: Every = "cycle",
    learn: bool = False,
) -> dict[str, xarray.Dataset]:
    """Capture the same trials "before training" and "after training", as `capture` does.

    `before` is by default `sim` built anew: the same network, seed and lesions. If you set or
    loaded weights before training, pass a `copy.deepcopy(sim)` from that moment.
    """
    seed = checked(sim, Simulator, "sim").seed
    trials = None if trials is None else draw(trials, np.random.default_rng(seed))
    before = before or sim.untrained()
    return {
        name: capture(each, trials, variables=variables, every=every, learn=learn)
        for name, each in {"before training": before, "after training": sim}.items()
    }


def by_name(viewable: Viewable) -> dict[str, xarray.Dataset]:
    """Return one or several recordings, captures or simulators as named Datasets."""
    several = isinstance(viewable, Mapping) and not isinstance(viewable, xarray.Dataset)
    named: Any = viewable if several else {"recording": viewable}
    if not named:
        raise ValidationError("There is nothing to show: give at least one recording or capture.")
    return {
        str(name): capture(each) if isinstance(each, Simulator) else as_dataset(each)
        for name, each in named.items()
    }


def unit_variables(sim: Simulator) -> list[dict[str, str]]:
    """Return, for each layer, the addresses of the variables with a value per unit, by name."""
    everything, found = sim.variables, []
    for layer in sim.network.layers:
        own = {a.partition(".")[2]: a for a in everything if a.startswith(f"{layer.name}.")}
        found.append({name: a for name, a in own.items() if sim[a].shape == sim.shape(layer)})
    return found


def addresses_of(sim: Simulator, wanted: Sequence[str] | None) -> list[str]:
    """Return the addresses that `capture` takes for its `variables`."""
    wanted = [wanted] if isinstance(wanted, str) else wanted
    addresses: list[str] = []
    known: dict[str, str] = {}
    for own in unit_variables(sim):
        chosen = [own[name] for name in wanted or USUAL_VARIABLES if name in own]
        addresses += chosen if chosen or wanted else list(own.values())[:1]
        known |= own
    signals = [signal.name for signal in sim.network.signals]
    for name in wanted or ():
        if name not in known and "." not in name and name not in signals:
            raise UnknownNameError("No layer has the variable", name, known)
    addresses += [name for name in wanted or () if "." in name]
    return addresses + signals


def present_state(sim: Simulator, addresses: list[str]) -> xarray.Dataset:
    outline = sim.network.outline()
    shapes = {layer["name"]: sim.shape(layer["name"]) for layer in outline["layers"]}
    for layer in outline["layers"]:
        layer["shape"] = list(shapes[layer["name"]])
    arrays = {address: sim[address][None] for address in addresses}
    owners = {address: address.partition(".")[0] for address in addresses}
    layers = {a: owner for a, owner in owners.items() if arrays[a].shape[1:] == shapes.get(owner)}
    header = {"network": outline, "layers": layers, "every": "trial"}
    header |= {"phases": ["present state"], "labels": [""]}
    stamps = [[sim.epoch, sim.trial, 0, max(sim.cycle - 1, 0), 0]]
    return to_dataset(header, arrays | {STAMPS: np.array(stamps)})
