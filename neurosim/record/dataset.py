"""The form in which recordings reach users and figures."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import xarray

STAMP = ("epoch", "trial", "phase", "cycle", "label")
STAMPS = ":stamps"
AXES = ("pool_y", "pool_x", "y", "x")


def to_dataset(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> xarray.Dataset:
    """Return a dataset along "time", with the coordinates in `STAMP`.

    A layer's variable keeps the layer's shape, on axes such as "Hidden_y" and "Hidden_x".
    `attrs["network"]`, on the dataset and on each variable, is `Network.outline()` as JSON.
    """
    import xarray

    stamps = dict(zip(STAMP, np.array(arrays[STAMPS]).T, strict=True))
    stamps["phase"] = np.array(header["phases"], str)[stamps["phase"]]
    stamps["label"] = np.array(header["labels"], str)[stamps["label"]]
    attributes = {"network": json.dumps(header["network"]), "every": header["every"]}
    variables = {}
    for name, rows in arrays.items():
        if name != STAMPS:
            layer, rank = header["layers"].get(name), rows.ndim - 1
            axes = [f"{layer}_{axis}" for axis in AXES[-rank:]]
            axes = axes if layer and rank > 1 else [f"{name}_{axis}" for axis in range(rank)]
            variables[name] = (["time", *axes], rows, attributes | {"layer": layer or ""})
    coordinates = {name: ("time", values) for name, values in stamps.items()}
    return xarray.Dataset(variables, coordinates, attributes)
