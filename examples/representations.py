"""What does PBWM hold across a delay, and where? Decode each layer, and compare their geometry.

An item is stored, three lures follow, and the item is recalled. A decoder tries to name the stored
item from a layer's activity at each step. Representational similarity then asks whether a layer's
patterns during the delay are arranged by the stored item, or by the lure on show.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score

import neurosim as ns
from neurosim.models import pbwm
from neurosim.tasks.episodes import episodic, pick

ITEMS, LAYERS = "ABCD", ["Item", "PFCmntD", "Hidden"]


@episodic({"Item": ITEMS, "Order": ["store", "ignore", "recall"]}, ITEMS, info=["stored", "step"])
def task(rng):
    item = pick(rng, ITEMS)
    yield {"Item": item, "Order": "store", "stored": item, "step": "1 store"}
    for step in range(2, 5):
        yield {"Item": pick(rng, ITEMS), "Order": "ignore", "stored": item, "step": f"{step} lure"}
    yield {"Order": "recall", "Output": item, "stored": item, "step": "5 recall"}


def patterns(trials, layer):
    """A row per trial, from the end of the minus phase: before the label is shown."""
    return np.stack(trials[f"{layer}.act_m"]).reshape(len(trials), -1).astype(float)


def decoding(trials):
    for step, rows in trials.groupby("step"):
        for layer in LAYERS:
            scores = cross_val_score(RidgeClassifier(), patterns(rows, layer), rows["stored"], cv=4)
            yield {"step": step, "layer": layer, "decoded": scores.mean()}


def similarity(trials):
    """Correlate the distances between the 16 kinds of lure trial: each layer's, and two ideals."""
    kinds = trials[trials["Order shown"] == "ignore"].groupby(["stored", "Item shown"])
    stored, shown = np.array([[ITEMS.index(item) for item in kind] for kind, _ in kinds]).T
    distances = pd.DataFrame(
        {layer: pdist([patterns(rows, layer).mean(0) for _, rows in kinds]) for layer in LAYERS}
    )
    distances["stored item"] = pdist(stored[:, None], "hamming")
    distances["shown item"] = pdist(shown[:, None], "hamming")
    for (layer, other), r in distances.corr().loc[LAYERS].stack().items():
        yield {"layer": layer, "compared with": other, "similarity": r}


decoded, similar = [], []
for seed in range(4):
    sim = ns.Simulator(pbwm.build_network(task.inputs, task.outputs), seed)
    sim.train(task, epochs=60, until_clean=2)
    trials = sim.test(task, collect=[f"{layer}.act_m" for layer in LAYERS])
    decoded += [row | {"seed": seed} for row in decoding(trials)]
    similar += [row | {"seed": seed} for row in similarity(trials)]
decoded, similar = pd.DataFrame(decoded), pd.DataFrame(similar)
print(decoded.pivot_table("decoded", "layer", "step").round(2))
print(similar.pivot_table("similarity", "layer", "compared with").round(2))
assert decoded.query("layer == 'PFCmntD' and step == '5 recall'")["decoded"].min() > 0.9

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
ns.plot.means(decoded, "decoded", ["step", "layer"], ax=left)
left.axhline(1 / len(ITEMS), color="grey", linestyle=":")  # chance
left.set_ylabel("stored item decoded")
ideals = similar[~similar["compared with"].isin(LAYERS)]
ns.plot.means(ideals, "similarity", ["layer", "compared with"], ax=right)
right.set_ylabel("similarity (Pearson's r)")
figure.savefig("representations.png")
