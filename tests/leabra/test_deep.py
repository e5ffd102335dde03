"""Deep Leabra: bursts, context and the pulvinar."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import neurosim as ns
from neurosim import leabra

CUES = np.eye(4)


def area():
    net = ns.Network()
    leabra.add_deep_area(net, "Deep", 12, [net.add(leabra.Input("Input", 4))])
    return net


def test_context_is_the_last_trials_bursts_from_any_layer_until_a_reset():
    sim, wanted = ns.Simulator(area()), 0
    sim.run_trial({"Input": CUES[0]}, learn=False)
    for sender, variable in [("Deep", "burst"), ("DeepCT", "act"), ("Input", "act")]:
        sent, name = sim[f"{sender}.{variable}"].ravel(), f"{sender}ToDeepCT"
        assert sent.max() > 0.1 or sender == "DeepCT"
        wanted += sim[f"{name}.gscale"] * np.nan_to_num(sim.weights(name)) @ (sent * (sent > 0.1))
    sim.start_trial({"Input": CUES[1]})
    sim.run_phase("minus")
    assert_allclose(sim["DeepCT.ge_bias"].ravel(), wanted, atol=1e-6)
    sim.reset_activity()
    assert not sim["DeepCT.ge_bias"].any()


def test_context_learns_though_activity_decays_between_trials():
    net = area()
    net["Deep"].neuron.decay = 1
    sim = ns.Simulator(net)
    before = sim["DeepToDeepCT.wt"]
    sim.train({"Input": CUES}, epochs=3)
    assert np.abs(sim["DeepToDeepCT.wt"] - before).max() > 0.01


POOLS = [0.9, 0.0, 0.3, 0.45, 0.6, 0.3, 0.0, 0.0]


@pytest.mark.parametrize(
    ("drive", "wanted"),
    [
        ({}, [0.9, 0.45, 0.6, 0.3]),
        ({"all_pools": True}, [0.9, 0.45, 0.9, 0.45]),
        ({"all_pools": True, "mean_share": 1}, [0.75, 0.15, 0.75, 0.15]),
        ({"binary": True, "binary_threshold": 0.6, "binary_off": 0.1}, [0.3, 0.1, 0.3, 0.1]),
        ({"off": True}, [0, 0, 0, 0]),
    ],
)
def test_a_pulvinars_pools_hear_the_drivers_pools(drive, wanted):
    net = ns.Network()
    source = net.add(leabra.Input("Input", (1, 4, 1, 2)))
    pulvinar = leabra.Pulvinar("P", (1, 2, 1, 3), drive=leabra.Drive(scale=0.9, **drive))
    net.add(pulvinar).attach("driver", leabra.Driver(source=source))
    sim = ns.Simulator(net)
    sim.run_trial({"Input": POOLS})
    assert_allclose(sim["P.ge"][..., :2].ravel(), wanted, atol=1e-5)
    assert not sim["P.ge"][..., 2].any()
    assert sim["P.act_m"].max() < 0.01


def test_drivers_that_do_not_fit_are_refused():
    net = area()
    net["DeepP"].attach("more", leabra.Driver(source=net["Deep"]))
    with pytest.raises(ns.ValidationError, match="need 16 units"):
        ns.Simulator(net)
    with pytest.raises(ns.ValidationError, match="at least one layer"):
        leabra.add_deep_area(area(), "Other", 4, [])


def test_sheets_know_its_names():
    net = area()
    sheet = {
        "Layer": {"Burst.BurstQtr": "Q2|Q4", "Burst.ThrRel": "0.2"},
        ".PulvinarLayer": {"Pulvinar.DriveScale": "0.5", "Pulvinar.BurstQtr": [1]},
        ".CTLayer": {"Inhib.Layer.Gi": 1.5},
        ".CTCtxtPath": {"WtScale.Rel": 0.7},
    }
    assert ns.apply_sheet(net, sheet) == {
        "Deep.burst.phases": ("q2", "plus"),
        "Deep.burst.relative": 0.2,
        "DeepCT.burst.phases": ("q2", "plus"),
        "DeepCT.inhibition.gi": 1.5,
        "DeepP.drive.phases": ("q2",),
        "DeepP.drive.scale": 0.5,
        "InputToDeepCT.relative": 0.7,
        "DeepToDeepCT.relative": 0.7,
        "DeepCTToDeepCT.relative": 0.7,
    }
    with pytest.raises(ns.ValidationError, match=r"like 'Q2\|Q4'"):
        ns.apply_sheet(net, {"Layer": {"Burst.BurstQtr": "Q5"}})
