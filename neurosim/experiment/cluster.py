"""Making runs on a Dask cluster, whose workers need neurosim but not the user's script."""

import copyreg
import dataclasses
import functools
import logging
import pickle
from collections.abc import Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from neurosim.errors import SimulationError, ValidationError
from neurosim.experiment.definition import Experiment
from neurosim.experiment.inputs import user_modules
from neurosim.experiment.outcome import Outcome, global_random_seeded, perform
from neurosim.experiment.plan import Condition, Job, versions
from neurosim.experiment.workers import Finished, as_finished

try:
    import cloudpickle
    import distributed
except ImportError:
    raise ValidationError(
        "A cluster needs Dask. Install the extra `cluster`, or run: pip install distributed"
    ) from None

logger = logging.getLogger("neurosim")

_CONNECT_SECONDS = 10
_MOST_SUBMITTED = 10_000

# Classes that are sent by value carry this marker in their fields, and it must stay the only one.
copyreg.pickle(type(dataclasses.MISSING), lambda _: (getattr, (dataclasses, "MISSING")))


def run_on_cluster(experiment: Experiment, jobs: Sequence[Job], address: str) -> Finished:
    """Yield each run as it ends. Dask gives a lost worker's runs to the others."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValidationError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            logger.warning("The cluster has no workers yet. Waiting for some.")
        # As a task's result the parcel travels once to each worker, and survives the loss of any.
        parcel = client.submit(bytes, _pack(experiment), pure=False)
        executor = client.get_executor(pure=False)
        work = functools.partial(_work, versions(), Path.cwd())
        finished = as_finished(
            lambda job: executor.submit(work, parcel, job), jobs, ahead=_MOST_SUBMITTED
        )
        for job, future in finished:
            try:
                yield job, future.result()
            except distributed.KilledWorker:
                yield job, Outcome(failure="Every worker that tried this run died.")
            except (CancelledError, OSError) as error:
                raise SimulationError(
                    f"The scheduler at {address} was lost. The same command carries on from the "
                    "runs that finished."
                ) from error


def _pack(experiment: Experiment) -> bytes:
    """Pickle the user's script, and the modules of theirs that it imports, by value."""
    modules = [m for m in user_modules().values() if m.__name__.partition(".")[0] != "neurosim"]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(experiment)
    except (TypeError, pickle.PicklingError) as error:
        raise ValidationError(
            f"{experiment.name} uses an object that cannot be sent to a cluster ({error}). "
            "Create it inside the experiment's function."
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _work(expected: dict[str, str], folder: Path, parcel: bytes, job: Job) -> Outcome:
    for name, version in versions().items():
        if name != "python" and version != expected[name]:
            raise SimulationError(
                f"A worker has {name} {version}, but this machine has {expected[name]}, so their "
                "numbers may differ. Install the same version on both."
            )
    settings: dict[str, Any] = {
        name: folder / value if isinstance(value, Path) else value
        for name, value in job.condition.settings.items()
    }
    job = dataclasses.replace(job, condition=Condition(settings, job.condition.overrides))
    with global_random_seeded(job.seed):
        return dataclasses.replace(perform(pickle.loads(parcel), job), showcase=None)
