"""Train a small network, then draw it, and write a page on which to watch it think."""

import numpy as np

import neurosim as ns
from neurosim import leabra

# Each input is one of ten lines on a 5 × 5 retina, and the answer is its direction.
rows = np.eye(5)[:, :, None].repeat(5, axis=2)
direction = np.repeat([0, 1], 5)
lines = ns.Trials(
    {"Retina": np.concatenate([rows, rows.transpose(0, 2, 1)]), "Output": np.eye(2)[direction]},
    info={"name": [f"{kind} {n}" for kind in ("row", "column") for n in range(1, 6)]},
)

net = ns.Network("lines")
retina = net.add(leabra.Input("Retina", (5, 5)))
hidden = net.add(leabra.Hidden("Hidden", (4, 6)))
answer = net.add(leabra.Target("Output", 2, labels=("across", "down")))
answer.inhibition = leabra.FFFB(gi=1.3)
net.connect(retina, hidden)
net.connect(hidden, answer, feedback=0.2)

sims = [ns.Simulator(net, seed=seed) for seed in range(8)]
logs = [sim.train(lines, epochs=60, until_clean=5) for sim in sims]
shown = ns.view.before_and_after(sims[0], lines)
trained = shown["after training"]

drawn = {
    "learning_curves": ns.plot.learning_curves(logs),
    "raster": ns.plot.raster(trained),
    "activations": ns.plot.activations(trained, trial=0),
    "receptive_fields": ns.plot.receptive_fields(trained, "RetinaToHidden"),
    "clusters": ns.plot.clusters(trained, "Hidden", phase="minus"),
}
for name, ax in drawn.items():
    ax.figure.savefig(f"{name}.png", dpi=150)
ns.view.NetView(shown).save("lines.html")
print(f"Wrote lines.html, {', '.join(f'{name}.png' for name in drawn)}.")
