import numpy as np
from view_networks import gated_network, gated_trials

import neurosim as ns
from neurosim.models.pbwm import emergent
from neurosim.plot.gates import gates_in
from neurosim.plot.samples import Samples
from neurosim.view.holding import holdings


def test_a_stripe_holds_from_its_go_through_dips_until_it_empties():
    data = ns.view.capture(ns.Simulator(gated_network()), gated_trials())
    activity = np.zeros(data["Hidden.act"].shape)
    activity[20:60, 0, 0] = activity[:, 0, 1] = 1
    activity[::20] = 0  # as each trial starts
    data["Hidden.act"].values = activity
    samples = Samples(data)
    left, right = holdings(samples, "gates", gates_in(samples)["gates"])
    assert left == [(4, 60, "store")]
    assert right == [(0, 64, "earlier"), (64, 80, "recall")]


def test_gates_in_emergents_grid_find_their_stripes():
    net = emergent.build_network({"Input": "AB"}, "AB", stripes=4)
    data = ns.view.capture(ns.Simulator(net), {"Input": np.eye(2)})
    for layer in ("PFCmntD", "PFCoutD"):
        data[f"{layer}.act"].values = np.zeros(data[f"{layer}.act"].shape)
    data["PFCmntD.act"].values[:, 1, 0] = 1
    samples = Samples(data)
    ((signal, gates),) = gates_in(samples).items()
    holding = [stripe for stripe, spans in enumerate(holdings(samples, signal, gates)) if spans]
    assert holding == [net["GPiThal"].shape[1]]  # the first gate of the second row
