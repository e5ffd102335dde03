"""Carrying out a plan: the runs that are missing, then the tables, then the report."""

import functools
import logging
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich import progress
from rich.console import Console

from neurosim.compiler.steps import INTERPRETED
from neurosim.describe.parameters import checked
from neurosim.errors import SimulationError, ValidationError
from neurosim.experiment.folder import Folder
from neurosim.experiment.outcome import Outcome, as_run, describe, perform
from neurosim.experiment.overrides import Overrides
from neurosim.experiment.plan import Condition, Job, Plan
from neurosim.experiment.results import Results
from neurosim.experiment.workers import run_here

logger = logging.getLogger("neurosim")


def carry_out(
    plan: Plan,
    folder: Folder | None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    report: bool = True,
) -> Results:
    """Make the runs that `folder` lacks. A failed run is not stored, so it is tried again."""
    outcomes = folder.load() if folder else {}
    if outcomes:
        logger.info("%d of the %d runs are already on disk.", len(outcomes), len(plan.jobs))
    # Seed by seed, so that a fault in any condition shows early.
    missing = sorted((job for job in plan.jobs if job not in outcomes), key=lambda job: job.seed)
    if cluster and workers is not None:
        raise ValidationError("Give --workers or --cluster, not both: a cluster has its own.")
    workers = checked(workers, int | None, "The number of workers", low=1) or _usable_cores()
    _check_overrides(plan, missing)
    bar = _progress_bar()
    task = bar.add_task(plan.experiment.name, total=len(plan.jobs), completed=len(outcomes))
    failures: set[str] = set()
    showable: dict[Job, Outcome] = {}

    def finish(job: Job, outcome: Outcome) -> None:
        outcomes[job] = outcome
        if folder and not outcome.failure:
            folder.save(job, outcome)
        if outcome.failure and outcome.failure not in failures:
            failures.add(outcome.failure)
            logger.warning("A run failed (%s): %s", plan.label(job), outcome.failure)
        # A showcase holds on to its whole simulator, so keep only the one that may be used.
        showable[job] = outcome
        for other in showable.keys() - {_best_to_show(showable)}:
            showable.pop(other).showcase = None
        bar.advance(task)

    with bar:
        if cluster and missing:
            from neurosim.experiment.cluster import run_on_cluster

            run_on_cluster(plan.experiment, missing, finish, cluster)
        else:
            run_here(plan.experiment, missing, finish, workers)
    if all(outcome.failure for outcome in outcomes.values()):
        raise SimulationError(f"No run succeeded. {outcomes[plan.jobs[0]].failure}")
    results = Results(plan, outcomes)
    if folder:
        results.folder = folder.path
        with folder.staging() as stage:
            results.write_tables(stage)
        is_outdated = missing and (folder.path / "report.html").exists()
        if report or is_outdated:
            _write_report(plan, outcomes, results, folder)
    return results


def _check_overrides(plan: Plan, jobs: list[Job]) -> None:
    checked_already: set[Condition] = set()
    for job in jobs:
        condition = job.condition
        if condition.overrides and condition not in checked_already:
            run = functools.partial(plan.experiment, job.seed, **condition.settings)
            with as_run(job):
                if Overrides(condition.overrides).probe(run):
                    checked_already.add(condition)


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


def _best_to_show(outcomes: Mapping[Job, Outcome]) -> Job | None:
    """The first run that converged, or else the first of all."""
    return min(
        (job for job, outcome in outcomes.items() if outcome.has_showcase),
        key=lambda job: (not outcomes[job].measures.get("converged"), job.number),
        default=None,
    )


def _write_report(
    plan: Plan, outcomes: Mapping[Job, Outcome], results: Results, folder: Folder
) -> None:
    import xarray
    from matplotlib.figure import Figure

    from neurosim.view.report import write_report

    if job := _best_to_show(outcomes):
        results.showcased = plan.label(job)
        for name, item in _showcase(plan, job, outcomes[job], folder.path).items():
            if not isinstance(item, Figure | xarray.Dataset):
                raise ValidationError(
                    f"The showcase's {name!r} must be a matplotlib Figure or a recording's `data`, "
                    f"not a {type(item).__name__}. The tables are in {folder.path}."
                )
            (results.figures if isinstance(item, Figure) else results.recordings)[name] = item
    with folder.staging() as stage:
        write_report(results, stage)


def _showcase(plan: Plan, job: Job, outcome: Outcome, path: Path) -> dict[str, Any]:
    """A run that was made earlier or elsewhere is made again, and its seed makes it the same."""
    outcome = outcome if outcome.showcase else perform(plan.experiment, job)
    try:
        if outcome.showcase is None:
            raise SimulationError(outcome.failure)
        with as_run(job):
            return dict(outcome.showcase())
    except Exception as error:
        raise SimulationError(
            f"The tables are in {path}, but the showcase failed: {describe(error)}"
        ) from error
