"""A GRU on the thirteen tasks, by the same criterion as PBWM. It needs `pip install torch`.

python benchmarks/gru.py [--runs N] [--seed S] [--workers N]
"""

import numpy as np
import typer

import neurosim as ns
from neurosim.models.pbwm.battery import TaskName
from neurosim.models.pbwm.protocol import BUDGET, PASS_MARK, STREAK, TEST_TRIALS
from neurosim.tasks.working_memory import TASKS

UNITS, LRATE, STEPS = 64, 0.005, 25


def chunks(task, rng):
    """Yield the task's endless stream, 25 trials at a time. A label of -1 is none."""
    inputs, labels = np.empty((0, sum(map(len, task.inputs.values()))), "f"), np.empty(0, int)
    while True:
        epoch = task(rng)
        inputs = np.vstack([inputs, np.hstack([epoch[name] for name in task.inputs])])
        labels = np.append(labels, np.where(epoch.given["Output"], epoch["Output"].argmax(1), -1))
        while len(labels) >= STEPS:
            yield inputs[:STEPS], labels[:STEPS]
            inputs, labels = inputs[STEPS:], labels[STEPS:]


@ns.define_experiment(sweep={"task": list(TASKS)})
def gru(seed, task: TaskName = "12ax"):
    """64 units, trained by Adam through 25 trials at a time. Nothing was tuned."""
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    chosen = TASKS[task](seed)
    stream = chunks(chosen, np.random.default_rng(seed))
    memory = torch.nn.GRU(sum(map(len, chosen.inputs.values())), UNITS)
    readout = torch.nn.Linear(UNITS, len(chosen.outputs))
    optimiser = torch.optim.Adam([*memory.parameters(), *readout.parameters()], LRATE)
    state = torch.zeros(1, UNITS)

    def answer(learn):
        nonlocal state
        inputs, labels = map(torch.from_numpy, next(stream))
        hidden, state = memory(inputs, state.detach())
        scores, labels = readout(hidden)[labels >= 0], labels[labels >= 0]
        if learn and len(labels):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(scores, labels).backward()
            optimiser.step()
        return (scores.argmax(1) == labels).tolist()

    trials, streak, longest = 0, 0, 0
    while trials < BUDGET and longest < STREAK:
        trials += STEPS
        for right in answer(learn=True):
            streak = (streak + 1) * right
            longest = max(longest, streak)
    with torch.no_grad():
        accuracy = np.mean([x for _ in range(TEST_TRIALS // STEPS) for x in answer(learn=False)])
    return {"converged": longest >= STREAK and accuracy >= PASS_MARK, "trials": trials}


def main(runs: int = 20, seed: int = 1000, workers: int = 1) -> None:
    """Print the runs solved, and their median trials in thousands."""
    table = gru.run(runs, seed=seed, workers=workers).runs
    for task, rows in table.groupby("task", sort=False):
        solved = rows[rows["converged"]]
        print(f"| {task} | {len(solved)} | {solved['trials'].median() / 1000:.0f} |")
    print(f"| all | {table['converged'].mean():.0%} | |")


if __name__ == "__main__":
    typer.run(main)
