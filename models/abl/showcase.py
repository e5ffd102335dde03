"""What the report of an ABL experiment shows of one trained classifier."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

import neurosim as ns
from neurosim.models.abl import plot
from neurosim.models.abl.classifier import ABLClassifier
from neurosim.models.abl.encoding import Floats
from neurosim.plot.synapses import with_weights

CAPTIONS = {
    "confusion": "How the test samples of each class were answered. The diagonal is right.",
    "feature_maps": "One hard sample as the network sees it. Each row is a feature, whose value "
    "becomes a lump of activity.",
    "vigilance": "How the most active categories share that sample as vigilance rises.",
    "specialist_and_generalist": "How a narrowly and a widely tuned category respond along one "
    "feature. As vigilance rises, the generalist gains on the specialist.",
}


def showcase(model: ABLClassifier, features: Floats, truth: NDArray[Any]) -> dict[str, Any]:
    """Return figures, and a recording in which a copy of the first network goes on learning."""
    sim = model.simulators_[0]
    rows = np.random.default_rng(0).permutation(len(truth))[:500]
    trials = model.trials(features[rows], truth[rows])
    lengths = _search_lengths(sim, trials)
    # A few samples that vigilance puts right, between some that need no search.
    searches = np.argsort(-np.where(lengths < 30, lengths, 0), kind="stable")[:3]
    chosen = np.union1d(searches, np.flatnonzero(lengths == 1)[:5])
    hard = features[rows[searches[0]]]

    twin = copy.deepcopy(sim)
    lessons = ns.Trials(trials.patterns, info={"class": truth[rows]}).take(chosen)
    with twin.record("*.act", "vigilance", "resonance", every="cycle") as recording:
        twin.run(lessons, learn=True)
    figures = {
        "confusion": ns.plot.confusion(truth, model.predict(features)),
        "feature_maps": plot.feature_maps(model, hard),
        "vigilance": plot.vigilance(model, hard),
    }
    if sim.shape("Category")[-1] > 1:
        figures["specialist_and_generalist"] = plot.receptive_fields(model)
    for name, ax in figures.items():
        ax.figure.set_label(CAPTIONS[name])
    shown = {name: ax.figure for name, ax in figures.items()}
    return shown | {"learning": with_weights(recording.data, twin)}


def _search_lengths(sim: ns.Simulator, trials: ns.Trials) -> NDArray[Any]:
    twin, lengths = copy.deepcopy(sim), []
    for row in range(trials.count):
        twin.start_trial({name: patterns[row] for name, patterns in trials.patterns.items()})
        twin.run_phase("search")
        lengths.append(twin.cycle)
        twin.reset_activity()
    return np.array(lengths)
