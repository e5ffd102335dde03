"""Measures the classic PBWM for docs/classic-pbwm.md, on seeds that played no part in tuning.

python benchmarks/classic.py [--seed S] {scenes,12ax,12ax-lesion,12ax-project,parts}
"""

import argparse
import time

import pandas as pd
from scipy import stats

import neurosim as ns
from neurosim.models.pbwm import classic, experiments
from neurosim.tasks.one_two_ax import OneTwoAX

COMPARED = [("more-nontarget", "even"), ("by-difficulty", "more-nontarget")]
CHANGES = {
    "none": {},
    "no learned values": {"PFCToLVe.rule.lrate": 0, "PFCToLVi.rule.lrate": 0},
    "no LVi": {"PFCToLVi.rule.lrate": 0},
    "no PV dopamine": {"dopamine.source.pv_gain": 0},
    "no tonic dopamine": {"dopamine.source.tonic": 0},
    "dips no stronger than bursts": {"Matrix.receptors.dip_gain": 1},
    "no random Go": {f"random_go.source.{n}": 0 for n in ("rescue", "baseline", "per_shortfall")},
}


def scenes(seed):
    runs = experiments.scenes.run(runs=30, seed=seed, settings={"algorithm": "classic"}).runs
    print_table_3(runs, ["test_accuracy", "unseen_accuracy", "matched_pairs"])


def print_table_3(runs, scores):
    """The 2011 paper's Table 3, and its t tests, which count converged runs only."""
    converged = runs[runs["converged"].astype(bool)].groupby("distribution")
    print("All runs:", runs.groupby("distribution")[["converged", *scores]].mean(), sep="\n")
    print("Converged runs:", converged[["epochs", *scores]].agg(["mean", "std"]), sep="\n")
    for first, second in COMPARED:
        for score in ["epochs", *scores]:
            groups = (converged.get_group(name)[score].dropna() for name in (first, second))
            t = stats.ttest_ind(*groups)
            print(
                f"{score}, {first} - {second}: t({t.df:g}) = {t.statistic:.2f}, p = {t.pvalue:.2g}"
            )


def one_two_ax(seed, changes=CHANGES["none"], runs=20, max_epochs=1000, task=None, **keywords):
    """The runs of `pbwm-12ax`, each followed by a long test, since luck can meet the criterion."""
    net, task = classic.build_network({"Input": 8}, 2, **keywords), task or OneTwoAX()
    for address, value in changes.items():
        net.set(address, value)
    rows, trials, started = [], 0, time.process_time()
    for each in range(seed, seed + runs):
        sim = ns.Simulator(net, each)
        log = sim.train(task, max_epochs, until_clean=2)
        error = sim.test(task.replace(sequences=1000))["error"].mean()
        rows.append({"converged": log.attrs["converged"], "epochs": len(log), "test_error": error})
        trials += sim.trial
    print(pd.DataFrame(rows).astype(float).agg(["mean", "median", "min", "max"]))
    print(f"{1e6 * (time.process_time() - started) / trials:.0f} CPU microseconds per trial")


def project(seed):
    """The task of the authors' own project, with their four stripes."""
    one_two_ax(seed, max_epochs=500, task=experiments.PROJECT_12AX, stripes=4)


def parts(seed):
    """What 1-2-AX loses without each part of the model."""
    for name, changes in CHANGES.items():
        print(f"\nChange: {name}")
        one_two_ax(seed, changes=changes, runs=10, max_epochs=300)


if __name__ == "__main__":
    sections = {
        "scenes": scenes,
        "12ax": one_two_ax,
        "12ax-lesion": lambda seed: one_two_ax(seed, lesion="dopamine"),
        "12ax-project": project,
        "parts": parts,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=sections)
    parser.add_argument("--seed", type=int, default=1000)
    arguments = parser.parse_args()
    pd.set_option("display.width", 150, "display.max_columns", None, "display.precision", 4)
    sections[arguments.section](arguments.seed)
