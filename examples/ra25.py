"""Emergent's 25-pattern associator, from the pattern file in emer/leabra's examples/ra25."""

import sys

import neurosim as ns
from neurosim import leabra

if len(sys.argv) != 2:
    sys.exit("Usage: python ra25.py random_5x5_25.tsv (from emer/leabra, in examples/ra25)")
pairs = ns.io.read_patterns(sys.argv[1])

net = ns.Network("ra25")
net.add(leabra.Input("Input", (5, 5)))
net.add(leabra.Hidden("Hidden1", (7, 7)))
net.add(leabra.Hidden("Hidden2", (7, 7)))
net.add(leabra.Target("Output", (5, 5), inhibition=leabra.FFFB(gi=1.4)))
net.connect("Input", "Hidden1")
net.connect("Hidden1", "Hidden2", feedback=0.2)
net.connect("Hidden2", "Output", feedback=0.2)

sim = ns.Simulator(net, seed=1)
log = sim.train(pairs, epochs=200, until_clean=5)
print(log[["epoch", "sse", "error"]].iloc[::5].to_string(index=False))
print(f"After {len(log)} epochs, {sim.test(pairs)['error'].sum():.0f} of {pairs.count} are wrong.")
