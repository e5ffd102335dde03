"""A trained classifier together with the columns that it reads, and its file.

The file is a plain checkpoint of the whole ensemble, whose metadata describe the columns.
It has no code in it, and none of the training rows.
"""

import dataclasses
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import ValidationError
from neurosim.models.abl.committee import Committee
from neurosim.models.abl.encoding import Axes, Encoding, Floats, Spacing
from neurosim.models.abl.ensemble import join, split
from neurosim.models.abl.spreadsheet import Feature
from neurosim.run import checkpoint
from neurosim.run.simulator import Simulator, load

KEY, FIRST_KEY = "ABL table model 2", "ABL table model 1"


@dataclass
class TableModel:
    target: str
    classes: list[str]
    features: list[Feature]
    medians: Floats
    """They stand in for missing values."""
    committee: Committee
    loose: bool
    """Whether alike spellings were taken as one value, so that later tables must be read so."""

    def predict(self, samples: Floats) -> tuple[NDArray[np.str_], Floats]:
        """Return each sample's class and that class's probability."""
        complete = np.where(np.isnan(samples), self.medians, samples)
        probabilities = self.committee.probabilities(complete)
        return np.array(self.classes)[probabilities.argmax(axis=1)], probabilities.max(axis=1)

    def save(self, path: Path) -> None:
        metadata = {
            "target": self.target,
            "classes": self.classes,
            "features": list(map(dataclasses.asdict, self.features)),
            "loose": self.loose,
            "shares": self.committee.shares,
            "medians": self.medians,
            "encoding": dataclasses.asdict(self.committee.encoding),
            "axes": list(map(dataclasses.asdict, self.committee.axes)),
        }
        join(self.committee.simulators, self.committee.shares).save(path, {KEY: metadata})

    @classmethod
    def load(cls, path: Path) -> Self:
        metadata = checkpoint.read_metadata(path)
        stored = metadata.get(KEY, metadata.get(FIRST_KEY))
        if stored is None:
            raise ValidationError(f"{path} is a checkpoint, but `classify` did not save it.")
        whole = load(path)
        try:
            count = len(stored["axes"])
            simulators = split(whole, count) if KEY in metadata else [whole, *_nested(path, count)]
            spacing = stored["encoding"].pop("spacing")
            encoding = Encoding(**_arrays(stored["encoding"], np.float64))
            encoding.spacing = spacing and Spacing(**_arrays(spacing, np.float64))
            axes = [Axes(**_arrays(each, np.float32)) for each in stored["axes"]]
            features = [Feature(**each) for each in stored["features"]]
            committee = Committee(encoding, axes, simulators, stored.get("shares", ()))
            medians = np.array(stored["medians"])
            loose = stored.get("loose", True)  # as all models were in format version 1
            return cls(stored["target"], stored["classes"], features, medians, committee, loose)
        except (LookupError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise ValidationError(f"Cannot load {path}. It is damaged ({error}).") from None


def _nested(path: Path, count: int) -> list[Simulator]:
    """In version 1, the first network's checkpoint holds those of the others in its zip."""
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(path) as archive:
        return [load(archive.extract(f"network-{n}.nsim", folder)) for n in range(1, count)]


def _arrays(fields: dict[str, Any], real: type) -> dict[str, Any]:
    return {
        name: np.array(value, np.intp if name in ("direct", "circular") else real)
        if isinstance(value, list)
        else value
        for name, value in fields.items()
    }
