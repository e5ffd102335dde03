"""One PBWM, with one set of defaults, on thirteen tests of working memory."""

from typing import Any, Literal

import numpy as np

import neurosim as ns
from neurosim import Result, define_experiment, param
from neurosim.models.pbwm import lesions, protocol
from neurosim.models.pbwm.analysis import showcase
from neurosim.models.pbwm.cortex import Teacher
from neurosim.models.pbwm.glossary import MEMORY
from neurosim.models.pbwm.lesions import Lesion
from neurosim.models.pbwm.network import build_network
from neurosim.tasks.working_memory import TASKS

TaskName: Any = Literal[tuple(TASKS)]
OutputGates = Literal["none", "learned", "open"]


def _budget(settings: dict[str, Any]) -> dict[str, int]:
    return {"max_trials": protocol.BUDGET * (3 if settings["teacher"] == "reward" else 1)}


@define_experiment(
    name="pbwm-tasks", glossary=MEMORY, runs=20, sweep={"task": list(TASKS)}, implied=_budget
)
def tasks(
    seed: int,
    task: TaskName = "12ax",
    teacher: Teacher = "label",
    lesion: Lesion = "none",
    output_gates: OutputGates = "none",
    max_trials: int | None = param(None, low=1),
) -> Result:
    """PBWM learns thirteen working-memory tasks, with nothing set for any of them.

    Reward alone teaches its gates what to store. With `teacher=label` the cortex is shown each
    right answer. With `teacher=reward` the basal ganglia pick the answer, and are told only right
    or wrong. With `output_gates`, the stripes reach the cortex through those gates alone.

    A run has converged if it gets 200 answers in a row right within 60,000 trials (180,000 by
    reward), and then 97% of those in 3,000 more trials, with learning off.
    """
    chosen = TASKS[task](seed)
    gated: dict[str, Any] = {} if output_gates == "none" else {"output_gates": True, "direct": 0}
    net = build_network(chosen.inputs, chosen.outputs, teacher=teacher, **gated)
    lesions.lesion(net, lesion)
    sim = ns.Simulator(net, seed)

    def draw(rng: np.random.Generator) -> ns.Trials:
        """An answer that is never shown can only be learned if it gets feedback."""
        trials = chosen(rng)
        return trials.drop("feedback") if teacher == "reward" and "feedback" in trials else trials

    if output_gates == "open":
        _force_open(sim)
    assert max_trials is not None  # it is implied
    solved, trials, accuracy, log = protocol.solve(sim, draw, max_trials)
    measures = {
        "converged": solved,
        "epochs": len(log),
        "trials": trials,
        "test_accuracy": accuracy,
    }
    if output_gates == "learned":
        _force_open(sim)
        measures["accuracy_forced_open"] = protocol.accuracy(sim, draw)
        sim.release("gates")
    return Result(measures, log, lambda: showcase(sim, log, draw(np.random.default_rng(seed))))


def _force_open(sim: ns.Simulator) -> None:
    sim.clamp("gates", 1, units=sim.network["PFCoutD"].maintenance.stripes)
