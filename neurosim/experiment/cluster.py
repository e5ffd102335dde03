"""Making runs on a Dask cluster, whose workers need neurosim but not the user's script."""

import dataclasses
import logging
import pickle
import threading
import uuid
from collections.abc import Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from neurosim.errors import SimulationError, ValidationError
from neurosim.experiment.helper import Helper
from neurosim.experiment.inputs import Digests, digest_of_data
from neurosim.experiment.outcome import Outcome
from neurosim.experiment.plan import Job, Plan, versions
from neurosim.experiment.workers import Finish

try:
    import distributed
except ImportError:
    raise ValidationError(
        "A cluster needs Dask. Install the extra `cluster`, or run: pip install distributed"
    ) from None

logger = logging.getLogger("neurosim")

_CONNECT_SECONDS = 10
_this_thread = threading.local()


@dataclasses.dataclass(frozen=True)
class _Origin:
    """What a worker must have in common with the machine that gave the command.

    Paths are text, as the two may have different systems.
    """

    command: str
    versions: dict[str, str]
    folder: str
    data: Digests

    @classmethod
    def of(cls, plan: Plan) -> "_Origin":
        data = {path.as_posix(): digest_of_data(path) for path in plan.paths}
        return cls(uuid.uuid4().hex, _versions(), Path.cwd().as_posix(), data)


def _versions() -> dict[str, str]:
    """Functions travel as bytecode, which the patch releases of one Python share."""
    found = versions()
    return found | {"python": ".".join(found["python"].split(".")[:2])}


def run_on_cluster(plan: Plan, jobs: Sequence[Job], finish: Finish, address: str) -> None:
    """Dask gives a lost worker's runs to the others."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValidationError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            logger.warning("The cluster has no workers yet. Waiting for some.")
        # As a task's result it travels once to each worker, and survives the loss of any.
        content = client.submit(bytes, pickle.dumps(plan.packed), pure=False)
        shared: dict[str, Any] = {"content": content, "origin": _Origin.of(plan)}
        futures = client.map(_work, jobs, pure=False, **shared)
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


def _work(job: Job, content: bytes, origin: _Origin) -> Outcome:
    """Each thread has a helper process: threads share generators, and cannot import Brian2."""
    command, helper = getattr(_this_thread, "helper", (None, None))
    if helper is None or command != origin.command or not helper.is_alive:
        if helper:
            helper.close()
        helper = _start_helper(content, origin)
        _this_thread.helper = origin.command, helper
    helper.send(job)
    return helper.outcome()


def _start_helper(content: bytes, origin: _Origin) -> Helper:
    for name, version in _versions().items():
        if version != origin.versions[name]:
            raise SimulationError(
                f"A worker has {name} {version}, but this machine has {origin.versions[name]}, so "
                "their numbers may differ. Install the same version on both."
            )
    folder = Path(origin.folder) if Path(origin.folder).is_dir() else Path.cwd()
    for path, expected in origin.data.items():
        if digest_of_data(folder / path) != expected:
            raise SimulationError(
                f"On a worker, {folder / path} is missing or is not what this machine has. Copy "
                "it there, or use a shared file system."
            )
    helper = Helper(pickle.loads(content), str(folder))
    if not helper.wait_until_ready():
        helper.close()
        raise SimulationError("A worker could not start a process. Its log says why.")
    return helper
