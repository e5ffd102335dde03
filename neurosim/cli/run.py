"""`neurosim run`."""

import errno
import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from neurosim.cli.listing import installed_experiments
from neurosim.cli.scripts import find_experiment, run_plainly
from neurosim.errors import SimulationError, UnknownNameError, ValidationError
from neurosim.experiment.definition import Experiment
from neurosim.experiment.folder import numbered_paths
from neurosim.experiment.plan import Plan
from neurosim.experiment.results import Results
from neurosim.experiment.runner import carry_out
from neurosim.experiment.settings import parse_assignments, read_settings

_CARRY_ON = "The finished runs are kept, and the same command carries on from them."


def _option(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


def run(
    target: Annotated[
        str, typer.Argument(metavar="NAME|script.py", help="See `neurosim list` for the names.")
    ],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="ARGUMENTS", help="For a script that defines no experiment."),
    ] = None,
    runs: Annotated[int | None, _option(metavar="N", help="Runs per condition.")] = None,
    seed: Annotated[
        int | None, _option(metavar="S", help="Run i uses seed S + i. By default, 0.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        _option("--set", metavar="KEY=A,B", help="Set or sweep a setting or network parameter."),
    ] = None,
    settings: Annotated[
        Path | None, _option(metavar="FILE", help="A TOML file of settings. --set wins over it.")
    ] = None,
    workers: Annotated[
        int | None, _option(metavar="N", help="Runs at a time. By default, one per core.")
    ] = None,
    cluster: Annotated[
        str | None, _option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    out: Annotated[
        Path | None, _option(metavar="DIR", help="Where to write. By default, results/NAME.")
    ] = None,
    report: Annotated[bool, typer.Option(help="Also draw the figures and report.html.")] = True,
) -> None:
    """Run an experiment or a script over seeds and settings.

    Each run is saved as it ends, so after an interruption the same command carries on.
    """
    experiment = find_target(target)
    if experiment is None:
        options: dict[str, Any] = {
            "--runs": runs,
            "--seed": seed,
            "--set": assignments or None,
            "--out": out,
        }
        options |= {"--settings": settings, "--workers": workers, "--cluster": cluster}
        if given := [name for name, value in options.items() if value is not None]:
            raise ValidationError(
                f"{target} defines no experiment, so it would ignore {' and '.join(given)}. Put "
                "its work in a function under @ns.define_experiment, or put -- before options "
                "that the script reads itself."
            )
        run_plainly(Path(target), arguments or [])
        return
    if arguments:
        raise ValidationError(f"Unexpected {arguments[0]!r}. Give each setting as --set key=value.")
    from_file = read_settings(settings, experiment.settings) if settings else {}
    plan = Plan(experiment, from_file | parse_assignments(assignments or []), runs, seed, target)
    if report and "MPLBACKEND" not in os.environ:
        import matplotlib

        matplotlib.use("Agg")  # Figures go to files, which needs no working window system.
    try:
        folders = [out] if out else numbered_paths(experiment.name)
        results = carry_out(plan, folders, workers=workers, cluster=cluster, report=report)
    except KeyboardInterrupt:
        typer.echo(f"Interrupted. {_CARRY_ON}", err=True)
        sys.stdout.flush()
        os._exit(130)  # Nothing is left to save, and unloading the libraries can take a second.
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise SimulationError(f"Cannot write the results: {error.strerror}. {_CARRY_ON}") from error
    _show(results, "report.html" if report else "")


def find_target(target: str) -> Experiment | None:
    if match := re.fullmatch(r"(.+\.py)(?::([\w-]+))?", target, re.IGNORECASE):
        return find_experiment(Path(match[1]), match[2] or "")
    installed = installed_experiments()
    if target not in installed:
        raise UnknownNameError("There is no experiment", target, installed)
    return installed[target].load()


def _show(results: Results, file: str) -> None:
    if sys.stdout.isatty():
        Console().print(results)
    else:
        typer.echo(results)
    typer.echo(f"Results: {Path(results.folder or '', file)}")
    if results.failures:
        raise SimulationError(
            f"{len(results.failures)} of {len(results.runs)} runs failed. The column `failure` of "
            "runs.csv says why. The same command tries them again."
        )
