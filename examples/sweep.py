"""How does the hidden layer's inhibition change the speed of learning? Sweep it, and draw it.

The same runs from a shell:

    neurosim run leabra-associator --runs 5 --set Hidden.inhibition.gi=1.4,1.8,2.2
"""

import matplotlib.pyplot as plt

from neurosim.leabra.associator import associator

INHIBITION = "Hidden.inhibition.gi"

results = associator.run(runs=5, settings={INHIBITION: [1.4, 1.8, 2.2]})
print(results)

epochs = results.summary.query("measure == 'epochs'")
figure, axes = plt.subplots(layout="constrained")
axes.errorbar(epochs[INHIBITION], epochs["mean"], epochs["high"] - epochs["mean"], capsize=4)
axes.plot(results.runs[INHIBITION], results.runs["epochs"], ".", color="grey")
axes.set(xlabel="hidden inhibition (gi)", ylabel="epochs to learn (mean and 95% interval)")
figure.savefig("sweep.png")
