"""The hippocampus learns a second list of pairs, and keeps much of the first."""

from typing import Any, Literal

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.benchmark import Workload, epochs_command
from neurosim.tasks.paired_associates import LISTS, SHAPE, ab_ac_items, recalled

EMERGENT = {
    "#ECinToDG": {"rule.lrate": 0.4, "rule.hebbian": 0.5},
    "#CA3ToCA3": {"relative": 0.1},
    "#CA3ToCA1": {"rule.hebbian": 0.01},
}
"""Where the parameters of Emergent's example differ from ours, which keep more of AB."""

Variant = Literal["tuned", "emergent"]


def build_network(variant: Variant = "tuned") -> ns.Network:
    net = ns.Network("hippocampus")
    leabra.add_hippocampus(net, net.add(leabra.Input("Input", SHAPE)))
    if variant == "emergent":
        ns.apply_sheet(net, EMERGENT)
    return net


def _studied(items: ns.Trials, name: str) -> ns.Trials:
    return items.take(items["list"] == name).drop("Probe").rename(Item="Input")


@ns.define_experiment(name="hip-abac")
def abac(
    seed: int,
    items: int = ns.param(10, low=1, high=1000),
    max_epochs: int = ns.param(20, low=2),
    variant: Variant = "tuned",
) -> ns.Result:
    """The hippocampus learns the list AB and then AC, as in Emergent's hip example.

    Each list has `items` pairs, and is studied until all are recalled. AB gets at most one epoch
    more than half of `max_epochs`. Lures are never studied. The `variant` "emergent" has that
    example's parameters.
    """
    lists = ab_ac_items(np.random.default_rng(seed), items)
    probes = lists.rename(Probe="Input", Item="ECout")
    sim, studying, rows = ns.Simulator(build_network(variant), seed), "ab", []
    for epoch in range(1, max_epochs + 1):
        sim.train(_studied(lists, studying))
        answers = sim.run(probes, learn=False, collect="ECout.act_m")["ECout.act_m"]
        right = recalled(answers, lists["Item"], lists["Probe"])
        recall = {f"{name}_recall": right[lists["list"] == name].mean() for name in LISTS}
        rows.append(recall)
        is_known = recall[f"{studying}_recall"] == 1
        if converged := is_known and studying == "ac":
            break
        if is_known or epoch > min(max_epochs // 2, max_epochs - 2):
            studying = "ac"

    def showcase() -> dict[str, Any]:
        return ns.view.before_and_after(sim, probes.take(slice(None, None, max(1, items // 2))))

    log = {name: [row[name] for row in rows] for name in recall}
    return ns.Result(recall | {"converged": converged, "epochs": len(rows)}, log, showcase)


def workload(epochs: int, seed: int = 0) -> Workload:
    def make() -> tuple[ns.Network, ns.Task]:
        return build_network("emergent"), _studied(ab_ac_items(np.random.default_rng(seed)), "ab")

    return Workload("hip", {"epochs": epochs}, make, seed, score="recall_sse")


benchmark = epochs_command(
    workload,
    "Time the hippocampus of Go Leabra's hip example, as it learns the list AB.",
    usual=10,
    trials=10,
)
