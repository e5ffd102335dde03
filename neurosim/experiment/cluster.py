"""Making runs on a Dask cluster, whose workers need neurosim but not the user's script."""

import dataclasses
import logging
import pickle
from collections.abc import Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from neurosim.errors import SimulationError, ValidationError
from neurosim.experiment.definition import Experiment
from neurosim.experiment.outcome import Outcome, perform
from neurosim.experiment.parcel import pack
from neurosim.experiment.plan import Condition, Job, versions
from neurosim.experiment.workers import Finish

try:
    import distributed
except ImportError:
    raise ValidationError(
        "A cluster needs Dask. Install the extra `cluster`, or run: pip install distributed"
    ) from None

logger = logging.getLogger("neurosim")

_CONNECT_SECONDS = 10


def run_on_cluster(
    experiment: Experiment, jobs: Sequence[Job], finish: Finish, address: str
) -> None:
    """Dask gives a lost worker's runs to the others."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValidationError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            logger.warning("The cluster has no workers yet. Waiting for some.")
        # As a task's result the parcel travels once to each worker, and survives the loss of any.
        shared: dict[str, Any] = {"parcel": client.submit(bytes, pack(experiment), pure=False)}
        shared |= {"expected": versions(), "folder": Path.cwd()}
        futures = client.map(_work, list(map(pickle.dumps, jobs)), pure=False, **shared)
        waiting = dict(zip(futures, jobs, strict=True))
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except distributed.KilledWorker:
                outcome = Outcome(failure="Every worker that tried this run died.")
            except (CancelledError, OSError) as error:
                raise SimulationError(
                    f"The scheduler at {address} was lost. The same command carries on from the "
                    "runs that finished."
                ) from error
            finish(waiting[future], outcome)
            future.release()  # Or else the loss of its worker would have it made again.


def _work(pickled: bytes, parcel: bytes, expected: dict[str, str], folder: Path) -> Outcome:
    for name, version in versions().items():
        if name != "python" and version != expected[name]:
            raise SimulationError(
                f"A worker has {name} {version}, but this machine has {expected[name]}, so their "
                "numbers may differ. Install the same version on both."
            )
    try:
        experiment, job = pickle.loads(parcel), pickle.loads(pickled)
    except ImportError as error:
        raise SimulationError(f"A worker lacks a library that the script uses: {error}") from None
    settings: dict[str, Any] = {
        name: folder / value if isinstance(value, Path) else value
        for name, value in job.condition.settings.items()
    }
    job = dataclasses.replace(job, condition=Condition(settings, job.condition.overrides))
    return dataclasses.replace(perform(experiment, job), showcase=None)
