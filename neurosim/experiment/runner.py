"""Carrying out a plan: a check of the stored runs, the missing ones, the tables and the report."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from rich import progress
from rich.console import Console

from neurosim.compiler.steps import INTERPRETED
from neurosim.describe.parameters import checked
from neurosim.errors import SimulationError, ValidationError
from neurosim.experiment.folder import Folder, OccupiedError, occupied
from neurosim.experiment.gathering import gather
from neurosim.experiment.outcome import Outcome
from neurosim.experiment.plan import Condition, Job, Plan
from neurosim.experiment.provenance import Provenance
from neurosim.experiment.reporting import add_report, best_to_show
from neurosim.experiment.results import Results
from neurosim.experiment.single_run import probe
from neurosim.experiment.tally import Tally
from neurosim.experiment.workers import Finish, run_here

logger = logging.getLogger("neurosim")

MakeRuns = Callable[[Sequence[Job], Finish], None]


def carry_out(
    plan: Plan,
    folders: Iterable[Path],
    *,
    workers: int | None = None,
    cluster: str | None = None,
    report: bool = True,
) -> Results:
    """Write to the first of `folders` that is free or holds runs of this plan, if any is given."""
    make = _executor(plan, workers, cluster)
    _check_overrides(plan)
    provenance, refusal = None, None
    repeats: dict[Job, Outcome] = {}
    for path in folders:
        provenance = provenance or Provenance(plan)
        try:
            with Folder(path, plan, provenance) as folder:
                stored = _confirmed(plan, folder, make, repeats)
                folder.claim(has_runs=bool(stored))
                outcomes = _complete(plan, stored, make, folder.save)
                return _write(plan, outcomes, folder, report)
        except OccupiedError as error:
            refusal = error
    if refusal:
        raise refusal
    return gather(plan, _complete(plan, {}, make, lambda job, outcome: None))


def _executor(plan: Plan, workers: int | None, cluster: str | None) -> MakeRuns:
    if cluster and workers is not None:
        raise ValidationError("Give --workers or --cluster, not both: a cluster has its own.")
    count = checked(workers, int | None, "The number of workers", low=1) or _usable_cores()
    if min(count, len(plan.jobs)) > (most := max(64, 4 * _usable_cores())):
        raise ValidationError(f"--workers must be at most {most} on this machine, not {count}.")

    def make(jobs: Sequence[Job], finish: Finish) -> None:
        if cluster and jobs:
            from neurosim.experiment.cluster import run_on_cluster

            run_on_cluster(plan, jobs, finish, cluster)
        else:
            run_here(plan.packed, jobs, finish, count)

    return make


def _check_overrides(plan: Plan) -> None:
    passed: set[Condition] = set()
    attempts = (job for job in plan.jobs if job.condition.has_overrides)
    for job in attempts:
        # Past a second seed that fails early, the runs themselves will tell why.
        if job.condition not in passed and (probe(plan.packed, job) or job.seed > plan.seed):
            passed.add(job.condition)


def _confirmed(
    plan: Plan, folder: Folder, make: MakeRuns, repeats: dict[Job, Outcome]
) -> dict[Job, Outcome]:
    """Return the stored runs, if one of each condition comes out the same when it is repeated.

    No hash can cover all that a run reads.
    """
    stored = folder.load()
    if not stored:
        return stored
    samples = {job.condition: job for job in sorted(stored, key=lambda job: -job.number)}
    if shown := best_to_show(stored):  # The report would repeat this one anyway.
        samples[shown.condition] = shown
    logger.info(
        "%s holds %d of the %d runs. Repeating %d to check them.",
        *(folder.path, len(stored), len(plan.jobs), len(samples)),
    )

    def keep(job: Job, outcome: Outcome) -> None:
        repeats[job] = outcome
        outcome.showcase = outcome.showcase if job is shown else None

    needed = [job for job in samples.values() if job not in repeats]
    make(sorted(needed, key=lambda job: (job is not shown, job.number)), keep)
    for job in samples.values():
        again, start = repeats[job], f"holds a run ({plan.label(job)}) that now"
        if again.failure:
            raise occupied(folder.path, f"{start} fails: {again.failure.rstrip('.')}")
        if name := again.difference(stored[job], plan.experiment.unrepeatable):
            raise occupied(
                folder.path,
                f"{start} gives another {name}, so its data or code have changed",
                f" If no seed fixes {name}, as with a time, give the experiment "
                f"unrepeatable=[{name!r}].",
            )
        stored[job].showcase = again.showcase
    return stored


def _complete(
    plan: Plan, stored: dict[Job, Outcome], make: MakeRuns, save: Finish
) -> dict[Job, Outcome]:
    """Make the missing runs. A failed one is not saved, so the next command tries it again."""
    tally, bar = Tally(plan), _progress_bar()
    for job, outcome in stored.items():
        tally.add(job, outcome)
    task = bar.add_task(plan.experiment.name, total=len(plan.jobs), completed=len(stored))

    def finish(job: Job, outcome: Outcome) -> None:
        tally.add(job, outcome)
        if not outcome.failure:
            save(job, outcome)
        bar.advance(task)

    # Seed by seed, so that a fault in any condition shows early.
    missing = sorted((job for job in plan.jobs if job not in stored), key=lambda job: job.seed)
    with bar:
        make(missing, finish)
    tally.close()
    if all(outcome.failure for outcome in tally.outcomes.values()):
        raise SimulationError(f"No run succeeded. {tally.outcomes[plan.jobs[0]].failure}")
    return tally.outcomes


def _write(plan: Plan, outcomes: dict[Job, Outcome], folder: Folder, report: bool) -> Results:
    results = gather(plan, outcomes)
    results.folder = folder.path
    with folder.outputs.writing(replace=True) as stage:
        results.write_tables(stage)
    if report:
        add_report(plan, outcomes, results, folder)
    return results


def _usable_cores() -> int:
    """On Linux, a batch job may be held to a few of the machine's cores."""
    if INTERPRETED:  # a debugger cannot reach a helper process
        return 1
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _progress_bar() -> progress.Progress:
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("runs"),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, force_jupyter=False),
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
        disable=INTERPRETED,  # it would erase a debugger's prompt
    )
