"""Why a network has not learned its task: its gates, or its cortex."""

from __future__ import annotations

import copy
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import checked
from neurosim.describe.trials import Task, Trials, draw_epoch
from neurosim.models.pbwm import stripe_table
from neurosim.models.pbwm.analysis import gate_names
from neurosim.models.pbwm.lesions import layers_with_receptors, pfc_paths
from neurosim.models.pbwm.match import Comparison
from neurosim.models.pbwm.protocol import PASS_MARK

if TYPE_CHECKING:
    import pandas

Fault = Literal["none", "gating", "output gating", "cortex"]
FEWEST_ANSWERS, MOST_TRIALS_AN_ANSWER = 30, 30

ADVICE = {
    "none": "The task is learned.",
    "cortex": "The cortex is at fault: it gets what the answer needs, and has not learned to use "
    "it. Train for longer, or give it more hidden units.",
    "output gating": "The output gates are at fault: the stripes hold what the answer needs, and "
    "the wrong one is released. Train for longer, or raise `direct`.",
    "gating": "The gating is at fault: the stripes do not hold what the answer needs. Train for "
    "longer, start with shorter delays, name the `cues`, or add stripes. Check too that what was "
    "shown determines the answer.",
}


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What `diagnose` found. Print it for a summary."""

    fault: Fault
    accuracy: float
    """The network's own, with learning off."""
    decoded: dict[str, float]
    """The accuracy of a decoder that sees the "input" alone, or also the "stripes", or also only
    the "released stripe"."""
    stripes: pandas.DataFrame
    """A row per gate: how often it `opens`, whether it is `stuck` open or shut, and what it `opens
    on`. For a maintenance stripe also what it `holds` when an answer is due, and
    the median `age` of that in trials; and its `worth`, the accuracy that is lost without it."""
    notes: tuple[str, ...]
    """Causes that lie in how the network or the task is set up."""

    def __repr__(self) -> str:
        decoded = ", ".join(f"{score:.0%} from the {name}" for name, score in self.decoded.items())
        summary = [
            ADVICE[self.fault],
            *self.notes,
            f"The network gets {self.accuracy:.0%} right. A decoder gets {decoded}.",
        ]
        table = self.stripes.to_string(na_rep="", float_format=lambda x: f"{x:.2f}")
        return "\n".join([*(textwrap.fill(line, 100) for line in summary), "", table])


def diagnose(sim: ns.Simulator, task: Task, answers: int = 2000) -> Diagnosis:
    """Tell what each stripe holds, which gates are stuck, and where any errors come from.

    The task runs on a copy of the simulator, with learning off. A forest of decision trees then
    learns the answer from what the stripes held. If it succeeds where the network fails, the
    cortex is at fault. If it fails too, the gating is.

    Args:
        sim: A simulator of a network with stripes, which answers in the layer "Output".
        task: As for `Simulator.train`.
        answers: How many labelled trials to look at.
    """
    net = checked(sim, ns.Simulator, "sim").network
    held = stripe_table.maintained_layers(net)
    if not held:
        raise ns.ValidationError(f"{net.name} has no stripes of the class pbwm.Deep to look into.")
    epochs = _draw(task, checked(answers, int, "answers", low=FEWEST_ANSWERS), sim.seed)
    inputs = [name for name in epochs[0].patterns if name in net and _is_input(net[name])]
    released = [projection.sender.name for projection in pfc_paths(net)]
    matches = [layer.name for layer in net.layers if isinstance(layer.neuron, Comparison)]
    sources = {"input": [], "stripes": [*(layer.name for layer in held), *matches]}
    if released and not {layer.name for layer in held} <= {*released}:
        sources["released stripe"] = released
    layers = {*inputs, *(name for names in sources.values() for name in names)}
    receptors = [f"{layer.name}.da_lrn" for layer in layers_with_receptors(net)]
    watched = [*(f"{name}.act_m" for name in layers), *gate_names(net), *receptors]
    seen = _run(copy.deepcopy(sim), epochs, watched)
    answered = ~np.isnan(seen["correct"])
    labels = np.concatenate([_flat(epoch["Output"]).argmax(axis=1) for epoch in epochs])[answered]
    decoded = {
        source: _decode([seen[f"{name}.act_m"][answered] for name in inputs + names], labels)
        for source, names in sources.items()
    }
    accuracy = float(seen["correct"][answered].mean())
    table = _table(sim, epochs, seen, {name: seen[f"{name}.act_m"] for name in inputs})
    notes = _notes(sim, has_dopamine=any(seen[name].any() for name in receptors))
    return Diagnosis(_fault(accuracy, decoded), accuracy, decoded, table, tuple(notes))


def _is_input(part: Any) -> bool:
    return isinstance(part, leabra.Input)


def _flat(rows: NDArray[Any]) -> NDArray[Any]:
    return rows.reshape(len(rows), -1)


def _draw(task: Task, answers: int, seed: int) -> list[Trials]:
    rng, epochs, labelled, trials = np.random.default_rng(seed), [], 0, 0
    while labelled < answers and trials < MOST_TRIALS_AN_ANSWER * answers:
        epochs.append(epoch := draw_epoch(task, rng))
        labelled += (epoch.given.get("Output", False) & epoch.scored).sum()
        trials += epoch.count
    if labelled < FEWEST_ANSWERS:
        raise ns.ValidationError(
            f"Only {labelled} of {trials:,} trials are scored and have a label in the column "
            "'Output'. A diagnosis needs to know the right answers."
        )
    return epochs


def _run(
    sim: ns.Simulator, epochs: Sequence[Trials], collect: Sequence[str] = ()
) -> dict[str, NDArray[Any]]:
    runs = [sim.run(epoch, learn=False, collect=collect) for epoch in epochs]
    seen = {name: np.concatenate([run[name] for run in runs]) for name in ["correct", *collect]}
    seen["correct"][~np.concatenate([epoch.scored for epoch in epochs])] = np.nan
    return seen


def _decode(layers: Sequence[NDArray[Any]], labels: NDArray[Any]) -> float:
    """Fit on the first three quarters of the answers, and score on the rest."""
    from sklearn.ensemble import ExtraTreesClassifier

    features, cut = np.hstack([_flat(each) for each in layers]).round(1), 3 * len(labels) // 4
    forest = ExtraTreesClassifier(40, max_features=0.5, random_state=0)
    return float(forest.fit(features[:cut], labels[:cut]).score(features[cut:], labels[cut:]))


def _fault(accuracy: float, decoded: dict[str, float]) -> Fault:
    """The fault is where most errors arise: in storing, in releasing, or in using."""
    if accuracy >= PASS_MARK:
        return "none"
    stored = max(decoded["input"], decoded["stripes"])
    passed = max(decoded["input"], decoded.get("released stripe", stored))
    losses: dict[Fault, float] = {
        "gating": 1 - stored,
        "output gating": stored - passed,
        "cortex": passed - accuracy,
    }
    return max(losses, key=lambda fault: losses[fault])


def _table(
    sim: ns.Simulator,
    epochs: Sequence[Trials],
    seen: dict[str, NDArray[Any]],
    inputs: dict[str, NDArray[Any]],
) -> pandas.DataFrame:
    import pandas

    net, answered = sim.network, ~np.isnan(seen["correct"])
    symbols, names = stripe_table.symbols_shown(net, inputs), gate_names(net)
    opened = {signal: _flat(seen[signal]) > 0 for signal in names}
    rows = {
        name: stripe_table.describe_gate(opened[signal][:, gate], symbols)
        for signal in names
        for gate, name in enumerate(names[signal])
    }
    few = epochs[: -(-len(epochs) // 4)]
    intact = np.nanmean(seen["correct"][: sum(epoch.count for epoch in few)])
    for held in stripe_table.maintained_layers(net):
        signal, gates = held.maintenance.gates.name, list(held.maintenance.stripes)
        contents = stripe_table.describe_contents(
            net, held, opened[signal][:, gates], answered, symbols
        )
        for stripe, description in enumerate(contents):
            twin = copy.deepcopy(sim)
            twin.lesion(held, units=stripe * held.pool_size + np.arange(held.pool_size))
            worth = intact - np.nanmean(_run(twin, few)["correct"])
            rows[names[signal][gates[stripe]]] |= description | {"worth": worth}
    return pandas.DataFrame.from_dict(rows, "index")


def _notes(sim: ns.Simulator, has_dopamine: bool) -> Iterator[str]:
    if not has_dopamine:
        yield (
            "No dopamine reaches the Matrix, so no gate can learn. Look for a lesion, a clamp, or "
            "a column `feedback` of zeros."
        )
    paths = pfc_paths(sim.network)
    if paths and not any(each.scale * each.relative for each in paths):
        yield "No stripe reaches the cortex: each projection of the class FromPFC is silenced."
