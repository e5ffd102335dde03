"""PBWM learns categories of scenes, and learns to keep distractors out of working memory."""

import numpy as np

import neurosim as ns
from neurosim.models import pbwm
from neurosim.models.pbwm.scene_network import scene_network
from neurosim.tasks.scenes import SceneTask

task = SceneTask(seed=1, distribution="more-nontarget", distractors=3)
sim = ns.Simulator(scene_network(task), seed=1)
log = sim.train(task, epochs=100, until_clean=2)
print(f"Converged: {log.attrs['converged']}, after {len(log)} epochs")

rng = np.random.default_rng(1)
scores = task.evaluate(lambda trials: sim.test(trials)["choice"][trials.scored], rng)
for name, score in scores.items():
    print(f"{name}: {score:.2f}")

print("How often each stripe gates:")
print(pbwm.gate_rates(sim, task(rng), by="role").round(2))
pbwm.plot_gate_rates(pbwm.gate_rates(sim, task(rng), by="object")).figure.savefig("gating.png")
print("Wrote gating.png")
