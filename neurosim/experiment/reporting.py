"""Choosing the run that a report shows, and writing the report."""

from collections.abc import Mapping
from typing import Any

from neurosim.describe.parameters import checked
from neurosim.errors import SimulationError, ValidationError
from neurosim.experiment.folder import Folder
from neurosim.experiment.outcome import Outcome, describe
from neurosim.experiment.plan import Job, Plan
from neurosim.experiment.results import Results
from neurosim.experiment.single_run import perform


def best_to_show(outcomes: Mapping[Job, Outcome]) -> Job | None:
    """The first run that converged, or else the first of all."""
    return min(
        (job for job, outcome in outcomes.items() if outcome.has_showcase),
        key=lambda job: (not outcomes[job].measures.get("converged"), job.number),
        default=None,
    )


def add_report(
    plan: Plan, outcomes: Mapping[Job, Outcome], results: Results, folder: Folder
) -> None:
    import xarray
    from matplotlib.figure import Figure

    from neurosim.view.report import write_report

    results.figures = _overall_figures(plan, results, folder)
    if job := best_to_show(outcomes):
        # A run that was made earlier or elsewhere is made again.
        shown = outcomes[job] if outcomes[job].showcase else perform(plan.packed, job)
        results.showcased = plan.label(job)
        if name := shown.difference(outcomes[job], plan.experiment.unrepeatable):
            results.showcased += f", made again, which gave another {name} than in the tables"
        for name, item in _showcase(shown, folder).items():
            if not isinstance(item, Figure | xarray.Dataset):
                raise ValidationError(
                    f"The showcase's {name!r} must be a matplotlib Figure or a recording's `data`, "
                    f"not a {type(item).__name__}. The tables are in {folder.path}."
                )
            name += " of one run" * (name in results.figures)
            (results.figures if isinstance(item, Figure) else results.recordings)[name] = item
    with folder.outputs.writing(replace=False) as stage:
        write_report(results, stage, folder.path)


def _overall_figures(plan: Plan, results: Results, folder: Folder) -> dict[str, Any]:
    from matplotlib import pyplot
    from matplotlib.figure import Figure

    try:
        with pyplot.ioff():
            figures = dict(plan.experiment.figures(results)) if plan.experiment.figures else {}
        for name, figure in figures.items():
            checked(figure, Figure, f"The figure {name!r}")
    except Exception as error:
        raise SimulationError(
            f"The tables are in {folder.path}, but `figures` failed: {describe(error)}"
        ) from error
    return figures


def _showcase(outcome: Outcome, folder: Folder) -> Mapping[str, Any]:
    try:
        if outcome.showcase is None:
            raise SimulationError(outcome.failure)
        return outcome.showcase()
    except Exception as error:
        raise SimulationError(
            f"The tables are in {folder.path}, but the showcase failed: {describe(error)}"
        ) from error
