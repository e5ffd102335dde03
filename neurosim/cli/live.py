"""`neurosim live`."""

import functools
import os
from pathlib import Path
from typing import Annotated

import typer

import neurosim as ns
from neurosim.cli.listing import installed_experiments
from neurosim.cli.run import find_target
from neurosim.cli.scripts import mentions, run_plainly
from neurosim.errors import ValidationError
from neurosim.experiment.definition import Experiment
from neurosim.experiment.overrides import Overrides
from neurosim.experiment.plan import Plan
from neurosim.experiment.settings import parse_assignments
from neurosim.live.catching import Catcher
from neurosim.live.live_view import LiveView


def live(
    target: Annotated[
        str,
        typer.Argument(metavar="NAME|script.py|FILE.nsim", help="`neurosim list` has the names."),
    ],
    arguments: Annotated[
        list[str] | None, typer.Argument(help="For a script that defines no experiment.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="An experiment's seed. By default, 0.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="An experiment's setting or parameter."),
    ] = None,
    simulator: Annotated[int, typer.Option(min=1, help="Which one, if it runs several.")] = 1,
    patterns: Annotated[
        Path | None, typer.Option(exists=True, help="A table of trials for a checkpoint.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Step through a model in the browser, and change it as it runs."""
    os.environ.setdefault("MPLBACKEND", "Agg")  # A script's figure would wait to be closed.
    is_checkpoint = target.lower().endswith(".nsim")
    is_own = target.lower().endswith(".py") and mentions(Path(target), "LiveView")
    experiment = None if is_checkpoint or is_own else find_target(target)
    is_script = not (is_checkpoint or experiment)
    refusals = {
        "--seed and --set need an experiment.": not experiment
        and (assignments or seed is not None),
        "--patterns needs a checkpoint.": patterns and not is_checkpoint,
        "Give each setting as --set key=value.": arguments and not is_script,
        "A checkpoint has one simulator.": is_checkpoint and simulator > 1,
        f"{target} opens a LiveView itself, so give the options to its serve().": is_own
        and (simulator > 1 or port or not browser),
    }
    if reason := next((reason for reason, applies in refusals.items() if applies), None):
        raise ValidationError(reason)
    script = functools.partial(run_plainly, Path(target), arguments or [])
    if is_own:
        script()
        return
    if experiment:
        catcher = Catcher(simulator, look_ahead=target in installed_experiments())
        view = _of_experiment(experiment, assignments or [], seed, catcher)
    elif is_checkpoint:
        view = LiveView(ns.load(target), ns.io.read_patterns(patterns) if patterns else None)
    else:
        view = Catcher(simulator).catch(script, lambda network: None)
    view.serve(port, browser=browser)


def _of_experiment(
    experiment: Experiment, assignments: list[str], seed: int | None, catcher: Catcher
) -> LiveView:
    plan = Plan(experiment, parse_assignments(assignments), 1, seed)
    if swept := [key for key in plan.swept if key in plan.given]:
        raise ValidationError(f"The live view shows one run, so give {swept[0]} one value.")
    values = {key: plan.grid[key][at] for key, at in plan.conditions[0].choices.items()}
    settings = {key: values.pop(key) for key in experiment.settings if key in values}
    overrides = Overrides(values)
    view = catcher.catch(lambda: experiment(plan.seed, **settings), overrides.apply)
    overrides.require_all_matched()
    return view
