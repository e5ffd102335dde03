"""Reads a recording in the terms of a figure: layers, tracks and trials."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas
import xarray
from numpy.typing import NDArray

from neurosim.describe.parameters import checked
from neurosim.errors import UnknownNameError, ValidationError
from neurosim.plot.layout import flow_order
from neurosim.record.dataset import STAMP
from neurosim.record.recording import Recording

Recorded = Recording | xarray.Dataset | xarray.DataArray


@runtime_checkable
class Results(Protocol):
    """What figures read of an experiment's results. Experiments import figures, not the reverse."""

    swept: list[str]
    epochs: pandas.DataFrame
    summary: pandas.DataFrame


def as_dataset(recorded: Recorded) -> xarray.Dataset:
    data = recorded.data if isinstance(recorded, Recording) else recorded
    if isinstance(data, xarray.DataArray):
        data = data.to_dataset(name=data.name or "value").assign_attrs(data.attrs)
    if not isinstance(data, xarray.Dataset) or "network" not in data.attrs:
        raise ValidationError(
            "Expected what sim.record(...) or ns.view.capture(...) returns, with its attrs, "
            f"but got this {type(recorded).__name__}."
        )
    return data


class Samples:
    """A recording's variables, sorted into those of layers and the rest, which are tracks."""

    def __init__(self, recorded: Recorded) -> None:
        self.data = data = as_dataset(recorded)
        if not data.sizes.get("time") or not set(STAMP) <= set(data.coords):
            raise ValidationError(
                "This recording has no samples along time. Run the network after you call "
                "sim.record(...), and select samples with a list or slice: data.isel(time=[0])."
            )
        self.count: int = data.sizes["time"]
        self.outline: dict[str, Any] = json.loads(data.attrs["network"])
        self.order = flow_order(self.outline)
        self.by_variable: dict[str, dict[str, NDArray[Any]]] = {}
        self.tracks: dict[str, NDArray[Any]] = {}
        for name, array in data.data_vars.items():
            if "time" not in array.dims:
                continue
            values, layer = array.transpose("time", ...).values, array.attrs.get("layer")
            if layer:
                variable = str(name).removeprefix(f"{layer}.")
                shape = (1,) * (array.ndim % 2 == 0) + values.shape[1:] or (1, 1)
                self.by_variable.setdefault(variable, {})[layer] = values.reshape(
                    self.count, *shape
                )
            else:
                self.tracks[str(name)] = values.reshape(self.count, -1)
        self.cycle, self.phase = data["cycle"].values, data["phase"].values
        new_trial = (np.diff(data["trial"].values) != 0) | (np.diff(self.cycle) <= 0)
        self.trial_edges = np.r_[0, np.flatnonzero(new_trial) + 1, self.count]
        self.trial_count = len(self.trial_edges) - 1
        self.trial_labels: list[str] = data["label"].values[self.trial_edges[:-1]].tolist()
        self.phase_ends = np.r_[new_trial | (self.phase[1:] != self.phase[:-1]), True]

    def variable(self, name: str | None) -> str:
        """Return the variable asked for, or else "act", or else the first one recorded."""
        if not self.by_variable:
            raise ValidationError("This recording has no layer's variable. Record '*.act'.")
        if name is None:
            return "act" if "act" in self.by_variable else next(iter(self.by_variable))
        return pick(self.by_variable, [name], "This recording has no layer variable").popitem()[0]

    def layers(self, variable: str, names: Sequence[str] | None = None) -> dict[str, NDArray[Any]]:
        """Return the samples of the named layers, or of all in the order of the flow."""
        recorded = self.by_variable[variable]
        names = sorted(recorded, key=self.order.index) if names is None else names
        return pick(recorded, names, f"This recording of {variable!r} has no layer")

    def trial(self, position: int) -> slice:
        """Return the samples of a trial, given its position in the recording."""
        count = self.trial_count
        position = checked(position, int, "trial", low=-count, high=count - 1) % count
        return slice(*self.trial_edges[position : position + 2].tolist())

    def trial_title(self, position: int) -> str:
        label = self.trial_labels[position]
        return f"Trial {position % self.trial_count + 1} of {self.trial_count}" + (
            label and f": {label}"
        )


def unit_labels(outline: Mapping[str, Any], layer: str, size: int) -> list[str]:
    """Return a layer's labels, or none if they no longer fit because it grew or was cut."""
    labels = next(each["labels"] for each in outline["layers"] if each["name"] == layer)
    return labels if len(labels) == size else []


def starts_at_bottom(outline: Mapping[str, Any], layer: str) -> bool:
    """Whether row 0 of a layer is drawn at the bottom. Recordings of version 1 do not say."""
    return any(
        each["name"] == layer and each.get("origin") == "lower" for each in outline["layers"]
    )


def pick(known: Mapping[str, Any], names: Sequence[str], missing: str) -> dict[str, Any]:
    names = [names] if isinstance(names, str) else names
    for name in names:
        if name not in known:
            raise UnknownNameError(missing, name, known)
    return {name: known[name] for name in names}
