"""Checkpoints: a zip file of one JSON document and NumPy arrays, with all of a run's state."""

import contextlib
import importlib.metadata
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.assemble.memory import require_memory
from neurosim.assemble.state import CLOCK, IN_TRIAL, PHASE, State
from neurosim.atomic import FilePath, atomic_writer
from neurosim.describe import stored
from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError
from neurosim.run.interventions import Interventions
from neurosim.run.progress import Progress

FORMAT, VERSION = "neurosim checkpoint", 2
"""A new parameter or variable needs no new version, if its default keeps the old behaviour.
Renaming, retyping or removing one does, together with a translation of the older files."""

_DOCUMENT = "checkpoint.json"


def write(
    state: Mapping[str, Any], path: FilePath, metadata: Mapping[str, Any] | None = None
) -> None:
    """Write a simulator's state, and any JSON values of your own, wholly or not at all."""
    arrays: dict[str, NDArray[Any]] = {}

    def store(array: NDArray[Any]) -> str:
        arrays[key := f"{len(arrays)}.npy"] = array
        return key

    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": importlib.metadata.version("neurosim-leabra"),
        "metadata": dict(checked(metadata or {}, Mapping, "A checkpoint's metadata")),
        "seed": state["seed"],
        "network": stored.to_json(state["network"], store),
        "arrays": {address: store(array) for address, array in state["arrays"].items()},
        "held": {address: store(array) for address, array in state["interventions"].held.items()},
        "cut": sorted(state["interventions"].cut),
        "frozen": sorted(state["interventions"].frozen),
        "dead": {name: store(mask) for name, mask in state["interventions"].dead.items()},
        "progress": vars(state["progress"])
        | {"scores": {name: store(rows) for name, rows in state["progress"].scores.items()}},
    }
    try:
        text = json.dumps(document, default=_as_json)
    except TypeError as error:
        raise ValidationError(f"A checkpoint's metadata must be JSON values: {error}.") from None
    with atomic_writer(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text, zipfile.ZIP_DEFLATED)
        for key, array in arrays.items():
            with archive.open(
                zipfile.ZipInfo(key), "w", force_zip64=array.nbytes > 2**30
            ) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


@contextlib.contextmanager
def reading(path: FilePath) -> Iterator[dict[str, Any]]:
    """Give a simulator's state, and name the file in whatever then turns out to be wrong."""
    with _opened(path) as (archive, document):

        def fetch(key: str) -> NDArray[Any]:
            with archive.open(key) as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        def fetch_all(keys: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
            return {name: fetch(key) for name, key in keys.items()}

        network = stored.from_json(document["network"], fetch)
        arrays = fetch_all(document["arrays"])
        _check_clock(arrays[":clock"], len(network.schedule))
        held, dead = (fetch_all(document.get(kind, {})) for kind in ("held", "dead"))
        progress = Progress(**document.get("progress", {}))
        progress.scores = fetch_all(progress.scores)
        cut, frozen = {*document["cut"]}, {*document["frozen"]}
        yield {
            "network": network,
            "seed": checked(document["seed"], int, "The seed", low=0),
            "arrays": arrays,
            "interventions": Interventions(held, cut, frozen, dead),
            "progress": progress,
        }


def require_all_used(saved: Mapping[str, Any], state: State) -> None:
    sites = state.network.sites()
    retired = {f"{site.address}.{name}" for site, each in sites for name in each.retired}
    stored = {*saved["arrays"], *saved["interventions"].held}
    if homeless := sorted(stored - state.snapshot().keys() - retired):
        raise ValidationError(
            f"It holds {', '.join(homeless[:5])}, for which the network's mechanisms have no "
            "variable. Load it with the code that saved it, or a later neurosim."
        )


def read_metadata(path: FilePath) -> dict[str, Any]:
    """Return the metadata that was saved with a checkpoint, without building its network."""
    with _opened(path) as (_, document):
        return dict(document["metadata"])


@contextlib.contextmanager
def _opened(path: FilePath) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """Give the archive and its document, and name the file in whatever goes wrong with them."""
    with Path(path).open("rb") as file:
        try:
            if not b"PK".startswith(file.read(2)):
                raise ValidationError(
                    "It is not a checkpoint. For Emergent's weights, use neurosim.io.load_weights."
                )
            with zipfile.ZipFile(file) as archive:
                size = sum(member.file_size for member in archive.infolist())
                require_memory(2 * size, "It", "Use a machine with more memory.")
                yield archive, _read_document(archive)
        except ValidationError as error:
            raise ValidationError(f"Cannot load {path}. {error}") from None
        except (
            *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
            *(LookupError, TypeError, ValueError, AttributeError),
        ) as error:
            raise ValidationError(
                f"Cannot load {path}. It is cut short or damaged ({type(error).__name__}: {error})."
                " Copy it again from where it was saved."
            ) from error


def _read_document(archive: zipfile.ZipFile) -> dict[str, Any]:
    document = json.loads(archive.read(_DOCUMENT)) if _DOCUMENT in archive.namelist() else {}
    if document.get("format") != FORMAT:
        raise ValidationError("It is a zip file, but not a checkpoint.")
    if checked(document["version"], int, "Its version", low=1) > VERSION:
        raise ValidationError(
            f"A newer neurosim ({document.get('written_by')}) wrote it in format version "
            f"{document['version']}, and this one reads up to version {VERSION}. Upgrade neurosim."
        )
    return document


def _check_clock(clock: NDArray[Any], phases: int) -> None:
    fits = clock.shape == (len(CLOCK),) and clock.dtype == np.int64 and clock.min() >= 0
    if not fits or (clock[IN_TRIAL] and clock[PHASE] > phases):
        raise ValidationError(f"Its counters do not fit a trial of {phases} phases: {clock}.")


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not one")
