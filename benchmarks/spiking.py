"""Measures how well trained networks agree with their spiking exports.

Usage: python benchmarks/spiking.py [NETWORK ...] [--seed 5000] [--runs 10]
"""

import argparse
import functools
import time

import numpy as np
import pandas

import neurosim as ns
from neurosim import leabra, spiking
from neurosim.leabra.associator import random_pairs
from neurosim.models.pbwm.scene_network import scene_network
from neurosim.tasks.scenes import SceneTask


def associator(seed: int, depth: int = 1, kwta: bool = False) -> tuple[ns.Simulator, ns.Trials]:
    net = ns.Network("associator")
    below = net.add(leabra.Input("Input", (5, 5)))
    for level in range(depth):
        inhibition = leabra.AverageKWTA(k=10) if kwta else leabra.FFFB()
        hidden = net.add(leabra.Hidden(f"Hidden{level + 1}", (7, 7), inhibition=inhibition))
        net.connect(below, hidden, feedback=0.2 if level else None)
        below = hidden
    inhibition = leabra.AverageKWTA(k=6) if kwta else leabra.FFFB(gi=1.4)
    net.connect(
        below, net.add(leabra.Target("Output", (5, 5), inhibition=inhibition)), feedback=0.2
    )
    sim, pairs = ns.Simulator(net, seed), random_pairs(seed)
    sim.train(pairs, epochs=100, until_clean=2)
    return sim, pairs


def scenes(seed: int, distractors: int = 0) -> tuple[ns.Simulator, ns.Trials]:
    task = SceneTask(seed, distractors=distractors)
    sim = ns.Simulator(scene_network(task), seed)
    sim.train(task, epochs=500, until_clean=2)
    return sim, task.present(task.test, np.random.default_rng(seed))


NETWORKS = {
    "associator": associator,
    "two-hidden": functools.partial(associator, depth=2),
    "kwta": functools.partial(associator, kwta=True),
    "scenes": scenes,
    "distractors": functools.partial(scenes, distractors=3),
}


def measure(sim: ns.Simulator, trials: ns.Trials) -> dict[str, float]:
    started = time.process_time()
    replay = spiking.export(sim, trials).run()
    seconds = time.process_time() - started
    agreement = replay.agreement()
    # The answer is the stored pattern that the output points at most. For one unit a class, that
    # is the most active unit.
    targets = trials["Output"][trials.scored].reshape(trials.scored.sum(), -1)
    stored = np.eye(targets.shape[1]) if (targets.sum(axis=1) == 1).all() else targets
    fired, act = replay.rates("Output")[trials.scored], replay.activity("Output")[trials.scored]
    same = (fired @ stored.T).argmax(axis=1) == (act @ stored.T).argmax(axis=1)
    return {
        "hidden r": agreement["r"].filter(like="Hidden").min(),
        "least r": agreement["r"].min(),
        "same answer": np.mean(same & fired.any(axis=1)),
        "same pattern": agreement["same_pattern"]["Output"],
        "trials": trials.count,
        "CPU s": seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", help=f"any of {', '.join(NETWORKS)}; default all")
    parser.add_argument("--seed", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    if unknown := set(options.networks) - NETWORKS.keys():
        parser.error(f"no such network: {', '.join(sorted(unknown))}")
    for name in options.networks or NETWORKS:
        seeds = range(options.seed, options.seed + options.runs)
        runs = pandas.DataFrame([measure(*NETWORKS[name](seed)) for seed in seeds])
        print(f"{name}\n{runs.agg(['mean', 'min']).round(3)}\n", flush=True)
