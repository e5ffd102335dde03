"""Measures the scene paper's network for docs/chelian-pbwm.md.

python benchmarks/chelian.py [--seed S] [--runs N] {off,free,controls,sir2}
"""

import argparse

import numpy as np
import pandas as pd
from classic import print_table_3

import neurosim as ns
from neurosim.models.pbwm import chelian, experiments
from neurosim.tasks.scenes import TEST_SCENES, SceneTask

NO_DOPAMINE = {"Matrix.receptors.gain": 0}
CONTROLS = {
    "PFC code fixed": {
        "PFCmnt.biases.lrate": 0,
        **{f"{name}ToPFCmnt.rule.lrate": 0 for name in ("Object", "Sector", "Output")},
    },
    "no output Go": {"SNrThalOut.neuron.gbar_e": 0},
    "no dopamine": NO_DOPAMINE,
    "no dopamine or random Go": NO_DOPAMINE | {"Matrix.exploring.push": 0},
    "no maintenance Go": {"SNrThalMnt.neuron.gbar_e": 0},
}


def run(seed, changes=(), max_epochs=500, **settings):
    """A run of `pbwm-scenes`, with its measures and those of other readings of the test."""
    task = SceneTask(seed, **settings)
    net = chelian.scene_network(task)
    for address, value in dict(changes).items():
        net.set(address, value)
    sim, rng = ns.Simulator(net, seed), np.random.default_rng([seed, 1])
    log = sim.train(task, max_epochs, until_clean=2)
    scores = task.evaluate(lambda each: sim.run(each, learn=False)["choice"][each.scored], rng)
    outcome = {"seed": seed, "converged": log.attrs["converged"], "epochs": len(log)}
    return settings | outcome | scores | other_readings(sim, task, rng)


def other_readings(sim, task, rng):
    def right(scenes):
        trials = task.present(scenes, rng)
        return sim.run(trials, learn=False)["correct"][trials.scored].mean()

    def novel(candidates):
        fresh = [scene for scene in candidates if scene not in task.training]
        return [fresh[i] for i in rng.integers(len(fresh), size=TEST_SCENES)]

    trials = task.present(task.test, rng)
    errors = sim.run(trials, learn=False)["error"]
    by_class = [s for _ in range(40) for s in task.draw(TEST_SCENES, rng)]
    half = SceneTask(distribution="more-nontarget").draw(TEST_SCENES, rng, seen=task.training)
    return {
        "within 0.5": 1 - errors[trials.scored].mean(),
        "both fixations": 1 - np.nanmean(errors),
        "half non-targets": right(half),
        "seen ones redrawn": right(novel(by_class)),
        "any novel scene": right(novel(task.space.every(2))),
    }


def table_3(seeds, early_label):
    rows = [
        run(seed, distribution=distribution, early_label=early_label)
        for seed in seeds
        for distribution in experiments.TABLE_3
    ]
    runs = pd.DataFrame(rows)
    scores = list(runs.loc[:, "test_accuracy":])
    print_table_3(runs, scores)
    means = runs[runs["converged"]][["epochs", *scores]].agg(["mean", "sem"])
    print("All converged runs:", means, sep="\n")
    print(runs.pivot(index="seed", columns="distribution", values="epochs").T.to_string())


def controls(seeds):
    """On `more-nontarget`, within 200 epochs."""
    for early_label in ("none", "off"):
        for name, changes in {"intact": {}, **CONTROLS}.items():
            task = {"distribution": "more-nontarget", "early_label": early_label}
            runs = pd.DataFrame([run(seed, changes, 200, **task) for seed in seeds])
            print(
                f"early_label={early_label}, {name}: {runs['converged'].sum()} of {len(runs)} "
                f"converged, matched pairs {runs['matched_pairs'].mean():.2f}",
                flush=True,
            )


def sir2(seeds, lesions=("none", "dopamine")):
    """`pbwm-sir2` asks for five clean epochs in a row. The 2006 paper asked for two."""
    for lesion in lesions:
        rows = []
        for seed in seeds:
            result = experiments.sir2(seed=seed, algorithm="chelian", lesion=lesion)
            errors = result.log["error"]
            two = result.log["epoch"][errors.rolling(2).sum() == 0].min()
            five = len(errors) if result.measures["converged"] else np.nan
            rows.append({"two": two, "five": five, "last_error": errors.iloc[-20:].mean()})
        print(f"lesion={lesion}", pd.DataFrame(rows).agg(["count", "mean"]), sep="\n", flush=True)
        print("Epochs to five:", sorted(row["five"] for row in rows if row["five"] > 0), flush=True)


if __name__ == "__main__":
    sections = {
        "off": lambda seeds: table_3(seeds, "off"),
        "free": lambda seeds: table_3(seeds, "none"),
        "controls": controls,
        "sir2": sir2,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=sections)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=30)
    given = parser.parse_args()
    pd.set_option("display.width", 250, "display.max_columns", None, "display.precision", 3)
    sections[given.section](range(given.seed, given.seed + given.runs))
