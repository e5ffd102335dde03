"""Captures in one file: NumPy's .npz, with a JSON header and no pickle."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import xarray

from neurosim.atomic import FilePath, atomic_writer
from neurosim.errors import ValidationError
from neurosim.plot.samples import Samples
from neurosim.view.captures import Viewable, by_name

FORMAT_VERSION = 1
SUFFIX = ".npz"


def save_captures(captures: Viewable, path: FilePath) -> None:
    """Write a recording or a capture, or a dict of them, to a file whose name ends in .npz."""
    if Path(path).suffix.lower() != SUFFIX:
        raise ValidationError(f"The name of a file of captures must end in {SUFFIX}, not {path}.")
    described = {name: data.to_dict(data="array") for name, data in by_name(captures).items()}
    arrays: dict[str, Any] = {}
    for dataset in described.values():
        for name, variable in (dataset["coords"] | dataset["data_vars"]).items():
            if variable["data"].dtype.hasobject:
                raise ValidationError(f"{name} holds Python objects. Only numbers and text fit.")
            key = str(len(arrays))
            arrays[key], variable["data"] = variable["data"], key
    header = json.dumps({"version": FORMAT_VERSION, "captures": described}).encode()
    with atomic_writer(path) as file:
        np.savez_compressed(file, header=np.frombuffer(header, np.uint8), **arrays)


def load_captures(path: FilePath) -> dict[str, xarray.Dataset]:
    """Read what `save_captures` wrote."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["version"] > FORMAT_VERSION:
                raise ValueError("a newer neurosim wrote it, so upgrade")
            for dataset in header["captures"].values():
                for variable in (dataset["coords"] | dataset["data_vars"]).values():
                    variable["data"] = arrays[variable["data"]]
        captures = {name: xarray.Dataset.from_dict(d) for name, d in header["captures"].items()}
        for data in captures.values():
            Samples(data)
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise ValidationError(f"Cannot open {path} as a file of captures: {error}") from None
    return captures
