"""Inputs add, and a setting or a mechanism whose work would be lost is refused."""

import numpy as np
import pytest
from networks import FIRST, PAIRS, associator

import neurosim as ns
from neurosim import leabra
from neurosim.models import abl, pbwm
from neurosim.models.pbwm import classic, emergent


class Excite(ns.Mechanism):
    level: float = 0.0

    @ns.kernel("trial_start")
    def excite(self, layer):
        for i in range(layer.size):
            layer.ge_bias[i] = self.level


class Release(ns.Mechanism):
    signal: ns.Signal

    @ns.kernel("modulate")
    def release(self, layer):
        self.signal[0] = layer.act[0]


def test_what_several_mechanisms_give_a_unit_adds_up():
    net = associator()
    net["Hidden"].attach("first", Excite(level=0.25))
    net["Hidden"].attach("second", Excite(level=0.5))
    sim = ns.Simulator(net)
    sim.run_trial(FIRST)
    assert (sim["Hidden.ge_bias"] == 0.75).all()
    net["Hidden"].extras = {"first": net["Hidden"].first}
    sim.run_trial(FIRST)
    assert (sim["Hidden.ge_bias"] == 0.25).all()


def test_an_unused_soft_clamp_leaves_a_stripe_its_memory():
    held = []
    for clamp in None, leabra.InputClamp(hard=False):
        net = pbwm.build_network({"Input": 3}, 2, hidden=12, stripes=2)
        net["PFCmntD"].clamp = clamp
        trials = {"Input": np.eye(3)[[0, 1, 2] * 4]}
        held.append(ns.Simulator(net).run(trials, learn=False, collect=["PFCmntD.act_m"]))
    assert held[0]["PFCmntD.act_m"].max() > 0.5
    assert (held[0]["PFCmntD.act_m"] == held[1]["PFCmntD.act_m"]).all()


def test_two_mechanisms_that_set_one_variable_are_refused():
    net = associator()
    dopamine = net.add(ns.Signal("dopamine"))
    for name in ("Hidden", "Output"):
        net[name].attach("release", Release(signal=dopamine))
    with pytest.raises(ns.ValidationError, match=r"Hidden\.release.*Output\.release.*both set"):
        ns.Simulator(net)


def test_a_scale_that_no_mechanism_uses_is_refused():
    net = abl.abl_network(2, abl.FeatureMaps(widths=(0.1, 0.1)))
    net.projections[0].scale = 0.5
    with pytest.raises(ns.ValidationError, match="scale would have no effect"):
        ns.Simulator(net)


def test_a_clamp_on_a_working_value_is_refused():
    with pytest.raises(ns.ValidationError, match="would have no effect"):
        ns.Simulator(associator()).clamp("Hidden.ffi", 1)


def test_a_scale_acts_in_mid_trial():
    sim = ns.Simulator(associator())
    sim.network.set("OutputToHidden.scale", 0)
    sim.start_trial(FIRST)
    sim.run_cycles(20)
    before = sim["Hidden.ge_raw"]
    sim.network.set("InputToHidden.scale", 0.25)
    sim.run_cycles(1)
    assert before.min() > 0.1
    assert sim["Hidden.ge_raw"] == pytest.approx(before / 4, abs=1e-6)


def test_a_parameter_that_the_trials_start_used_is_refused_in_mid_trial():
    sim = ns.Simulator(associator())
    sim.start_trial(FIRST)
    sim.network.set("Hidden.neuron.decay", 0.5)
    with pytest.raises(ns.SimulationError, match=r"Hidden\.neuron\.decay cannot act"):
        sim.run_cycles(1)
    sim.network.set("Hidden.neuron.decay", 1.0)
    sim.finish_trial()


def test_noise_reaches_a_hard_clamped_input():
    net = associator()
    net["Input"].noise = leabra.Noise(sd=0.1)
    seen = ns.Simulator(net).run(
        {"Input": np.full((200, 9), 0.5)}, learn=False, collect="Input.act"
    )
    assert seen["Input.act"].mean() == pytest.approx(0.5, abs=0.01)
    assert seen["Input.act"].std() == pytest.approx(0.1, abs=0.01)


def test_a_back_projection_has_the_classes_too():
    net = pbwm.build_network({"Input": 3}, 2, hidden=12, stripes=2)
    ns.apply_sheet(net, {".Cortical": {"rule.lrate": 0}})
    sim = ns.Simulator(net)
    before = sim.weights("OutputToHidden")
    sim.train({"Input": np.eye(3), "Output": np.eye(2)[[0, 1, 0]]}, epochs=5)
    assert sim.weights("OutputToHidden") == pytest.approx(before, abs=1e-6)


@pytest.mark.parametrize(("layer", "factor"), [("Input", 255), ("Output", 2), ("Input", -1)])
def test_patterns_well_past_the_clamps_range_are_refused(layer, factor):
    sim = ns.Simulator(associator())
    with pytest.raises(ns.ValidationError, match=f"{layer} takes values from"):
        sim.train(PAIRS | {layer: PAIRS[layer] * factor})
    assert sim.trial == 0


def test_emergents_first_weights_are_clipped():
    net = associator()
    ns.apply_sheet(net, {"Prjn": {"Prjn.WtInit.Mean": 0.1}})
    weights = ns.Simulator(net).weights("InputToHidden")
    assert weights.min() == 0
    assert (weights == 0).mean() == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize(
    ("model", "column"), [(pbwm, "reward"), (classic, "reward"), (emergent, "Rew")]
)
def test_a_given_reward_is_the_reward(model, column):
    def dopamine(reward):
        sim = ns.Simulator(model.build_network({"Input": 3}, 2, stripes=2, hidden=9))
        sim.run_trial({"Input": [1, 0, 0], "Output": [1, 0], column: reward})
        return sim["dopamine"].mean()

    assert dopamine(1) > dopamine(0) + 0.3


def test_a_stripe_that_gates_clears_all_its_conductances():
    net = emergent.build_network({"Input": 3}, 2, stripes=2, hidden=9)
    net.set("PFCmntD.maintenance.clear", 1.0)
    net["PFCmnt"].self_inhibition, net["PFCmnt"].adaptation = leabra.SelfInhibition(), leabra.KNa()
    sim = ns.Simulator(net)
    gates, now = (net["PFCmntD"].maintenance.value(name, None) for name in ("gates", "gate_now"))
    sim.clamp(now.name, 0)
    sim.start_trial({"Input": [1, 0, 0]})
    sim.run_cycles(20)
    conductances = ["PFCmnt.gi_self", "PFCmnt.adaptation.gk"]
    assert all(sim[name].max() > 1e-3 for name in conductances)
    sim.clamp(now.name, 1)
    sim.clamp(gates.name, 1)
    sim.run_cycles(1)
    assert all(sim[name].max() == 0 for name in conductances)
