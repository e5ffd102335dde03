import numpy as np
from view_networks import gated_network, gated_trials

import neurosim as ns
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
    assert right == [(0, 64, "earlier")]
