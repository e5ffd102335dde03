"""Measures the tables of docs/working-memory-tasks.md.

python benchmarks/working_memory.py TABLE [--runs N] [--seed S] [--workers N]
"""

from typing import Any, Literal

import numpy as np
import pandas
import typer
from memory_tasks import SEEN_IN_TUNING, UNSEEN

import neurosim as ns
from neurosim.models import pbwm
from neurosim.tasks.episodes import episodic, pick
from neurosim.tasks.working_memory import TASKS, change_detection

OTHERS = SEEN_IN_TUNING | UNSEEN


def silenced(*projections: str) -> dict[str, Any]:
    return {f"#{name}": {"scale": 0} for name in projections}


def unheard(layer: str) -> dict[str, Any]:
    return silenced(f"{layer}ToMatrixGo", f"{layer}ToMatrixNoGo")


CONTROLS: dict[str, dict[str, Any]] = {
    "nothing": {},
    "exploration": {"#Thalamus": {"gating.exploration": 0}},
    "sure choices": {"#Thalamus": {"gating.sure": 1}},
    "fading of exploration": {"#Thalamus": {"gating.calm": 0}},
    "different first leanings": {"#Thalamus": {"gating.rests": [0] * 8 + [2.2] * 6}},
    "trace replaced by a Go": {".Matrix": {"rule.kept": 1}},
    "relaxation on dips": {".Matrix": {"rule.relaxation": 0}},
    "centring in the Matrix": {".Matrix": {"rule.centring": 0}},
    "chains": {},
    "match units": silenced("MatchToHidden"),
    "the trial before": unheard("Previous"),
    "background": unheard("Background"),
    "stripes to the Matrix": unheard("PFCmntD"),
    "stripes to the critic": silenced("PFCmntDToCritic", "PFCmntDToValue"),
    "centring in the cortex": {".Cortical": {"rule.tau": None}},
}
CLOSE_CALLS = [
    "nothing",
    "sure choices",
    "different first leanings",
    "centring in the Matrix",
    "stripes to the Matrix",
    "stripes to the critic",
]
HARDER = ["late item", "retro-cue", "Sternberg", "SIR-3"]


@ns.define_experiment
def control(seed, without: str = "nothing", task: str = "12ax"):
    """One task, with at most one mechanism taken out."""
    chosen = OTHERS[task] if task in OTHERS else TASKS[task](seed)
    chains = {"chained": 0} if without == "chains" else {}
    net = pbwm.build_network(chosen.inputs, chosen.outputs, **chains)
    ns.apply_sheet(net, CONTROLS[without])
    solved, trials, accuracy, _ = pbwm.solve(ns.Simulator(net, seed), chosen)
    return {"converged": solved, "trials": trials, "test_accuracy": accuracy}


@ns.define_experiment
def set_size(seed):
    """Train on change detection with 1 to 8 places, and test each set size."""
    task = change_detection(places=8)
    sim = ns.Simulator(pbwm.build_network(task.inputs, task.outputs), seed)
    sim.train(task, epochs=120)
    trials = pandas.concat(sim.test(task) for _ in range(30)).reset_index()
    probes = trials[trials["scored"]]
    sizes = np.diff([-1, *probes.index]) - 1
    return probes["correct"].groupby(sizes).mean().rename(str).to_dict()


@episodic({"Item": range(40), "Step": ("sample", "lure", "recall")}, range(4))
def delayed_category(rng):
    """Name the category of a sample, one of four with ten items each, after some lures."""
    sample = pick(rng, range(40))
    yield {"Item": sample, "Step": "sample"}
    yield from ({"Item": pick(rng, range(40)), "Step": "lure"} for _ in range(rng.integers(3)))
    yield {"Step": "recall", "Output": sample % 4}


@ns.define_experiment
def code(seed, learns: bool = True):
    """Two stripes of 8 units, which are too small to tell 40 items apart."""
    task = delayed_category
    net = pbwm.build_network(
        task.inputs, task.outputs, contents=["Item"], stripes=2, stripe_shape=(2, 4)
    )
    ns.apply_sheet(net, {} if learns else {".Code": {"rule.lrate": 0}})
    solved, trials, accuracy, _ = pbwm.solve(ns.Simulator(net, seed), task)
    return {"converged": solved, "trials": trials, "test_accuracy": accuracy}


def controls(**options: Any) -> None:
    for without in CONTROLS:
        runs = control.run(settings={"without": without, "task": list(TASKS)}, **options).runs
        solved = runs.groupby("task", sort=False)["converged"].mean()
        worst = ", ".join(f"`{task}` {share:.0%}" for task, share in solved[solved < 0.8].items())
        print(f"| {without} | {_summary(runs)} | {worst} |", flush=True)


def harder_controls(**options: Any) -> None:
    for without in CLOSE_CALLS:
        runs = control.run(settings={"without": without, "task": HARDER}, **options).runs
        error = runs["trials"].sem() / 1000
        print(f"| {without} | {_summary(runs)} ± {error:.1f} |", flush=True)


def others(**options: Any) -> None:
    runs = control.run(settings={"task": list(OTHERS)}, **options).runs
    for task, rows in runs.groupby("task", sort=False):
        print(f"| {task} | {_summary(rows)} | {rows['test_accuracy'].mean():.2f} |")


def set_sizes(**options: Any) -> None:
    print(set_size.run(**options))


def codes(**options: Any) -> None:
    runs = code.run(settings={"learns": [True, False]}, **options).runs
    for learns, rows in runs.groupby("learns"):
        print(f"| {learns} | {_summary(rows)} | {rows['test_accuracy'].mean():.2f} |")


def _summary(runs: pandas.DataFrame) -> str:
    return f"{runs['converged'].mean():.0%} | {runs['trials'].mean() / 1000:.1f}"


def main(
    table: Literal["controls", "harder-controls", "others", "set-size", "code"],
    runs: int = 20,
    seed: int = 1000,
    workers: int = 1,
) -> None:
    """Print the runs solved, and the mean trials of all runs in thousands."""
    tables = {"controls": controls, "harder-controls": harder_controls, "others": others}
    (tables | {"set-size": set_sizes, "code": codes})[table](runs=runs, seed=seed, workers=workers)


if __name__ == "__main__":
    typer.run(main)
