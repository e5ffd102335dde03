"""Train PBWM on the scene task, replay three scenes as spikes in Brian2, and draw the raster.

Usage: python spikes.py [FOLDER]. It needs the extra `spiking`.
"""

import sys
from pathlib import Path

import numpy as np

import neurosim as ns
from neurosim import spiking
from neurosim.models.pbwm.scene_network import scene_network
from neurosim.tasks.scenes import SceneTask

task = SceneTask(seed=1)
sim = ns.Simulator(scene_network(task), seed=1)
sim.train(task, epochs=200, until_clean=2)

fixations = task.present(task.test[:3], np.random.default_rng(1))
model = spiking.export(sim, fixations)
print(model)
replay = model.run()
agreement = replay.agreement()
print(f"Hidden's firing and its rate code correlate at r = {agreement['r']['Hidden']:.3f}.")
print(f"Both give the same answer to {agreement['same_winner']['Output']:.0%} of the scenes.")

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)
ax = spiking.raster(replay, trials=range(fixations.count))
note = "Gating, dopamine and the input that maintains deep PFC are replayed from the rate run."
ax.figure.supxlabel(note, size="small")
ax.figure.savefig(folder / "spike_raster.png", dpi=200)
print("Wrote", folder / "spike_raster.png")
