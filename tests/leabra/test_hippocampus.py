"""The hippocampus: its theta cycle, its rules and its place in other networks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neurosim as ns
from neurosim import leabra
from neurosim.leabra import sending

ITEM = np.tile([1, 1, 1, *[0] * 9], 4)


def small(shape=(2, 2, 3, 4), **sizes):
    net = ns.Network()
    leabra.add_hippocampus(net, net.add(leabra.Input("Input", shape)), **sizes)
    return net


@pytest.mark.parametrize(("learn", "mossy"), [(True, 4), (False, 1)])
def test_theta_switches_ca1_between_the_cortex_and_ca3(learn, mossy):
    sim = ns.Simulator(small())
    seen = sim.record("*.gscale", every="phase")
    sim.run_trial({"Input": ITEM}, learn=learn)
    scales = {name: seen.data[f"{name}.gscale"].values for name in ("ECinToCA1", "CA3ToCA1")}
    assert (scales["ECinToCA1"] > 0).tolist() == [True, False, False, True]
    assert_array_equal(scales["CA3ToCA1"] > 0, scales["ECinToCA1"] == 0)
    perforant = seen.data["ECinToCA3.gscale"].values
    assert_allclose(perforant[0] / perforant[1:], (2 + mossy) / 2, rtol=1e-5)


def test_a_test_scores_ec_out_but_neither_clamps_it_nor_makes_it_hebbian():
    sims = [ns.Simulator(small()) for _ in range(2)]
    assert np.isnan(sims[0].run_trial({"Input": ITEM}, learn=False)["recall_sse"])
    assert sims[1].run_trial({"Input": ITEM, "ECout": 1 - ITEM}, learn=False)["recall_sse"] > 0
    assert_array_equal(sims[0]["ECout.act_p"], sims[1]["ECout.act_p"])
    sims[1].run_trial({"Input": ITEM, "ECout": 1 - ITEM})
    assert_allclose(sims[1]["ECout.act_p"], sims[1]["ECin.act_m"].clip(0, 0.95))
    assert not sims[1]["ECout.avg_l_lrn"].any()


def test_dg_and_ca3_draw_their_own_senders():
    sim = ns.Simulator(small(dg=30, ca3=30))
    assert (np.isnan(sim.weights("ECinToDG")) != np.isnan(sim.weights("ECinToCA3"))).any()


def test_a_tiny_one_works_beside_another():
    net = small(4, dg=3, ca3=2, ca1=2)
    with pytest.raises(ns.ValidationError, match="Pass a `prefix`"):
        leabra.add_hippocampus(net, "Input")
    leabra.add_hippocampus(net, "Input", dg=5, ca3=5, prefix="Left")
    scores = ns.Simulator(net).run_trial({"Input": [1, 0, 0, 0]})
    assert scores.keys() == {"ECout.recall_sse", "LeftECout.recall_sse"}


def test_it_needs_a_phase_to_encode_in():
    net = ns.Network(schedule=[ns.Phase("minus", 50), ns.Phase("plus", 25)])
    with pytest.raises(ns.ValidationError, match="a phase before 'minus'"):
        leabra.add_hippocampus(net, net.add(leabra.Input("Input", 4)))
    assert len(net.parts) == 1


def test_sending_by_whole_rows_gives_the_input_of_the_weights_as_they_stand():
    sim = ns.Simulator(small())
    assert sim["ECinToDG.wt"].size >= sending.SPREAD_SYNAPSES
    assert "ECinToDG.spread" in sim.variables
    for _ in range(3):
        weights = np.nan_to_num(sim.weights("ECinToDG"))
        sim.run_trial({"Input": ITEM})
        wanted = sim["ECinToDG.gscale"] * weights @ sim["ECin.act_sent"].ravel()
        assert_allclose(sim["DG.ge_raw"].ravel(), wanted, atol=1e-5)


def test_sheets_know_its_names():
    net = small()
    chl = {"CHL.Hebb": "0.2", "CHL.SAvgCor": 0.3, "CHL.SAvgThr": 0.01, "CHL.MinusQ1": "true"}
    ns.apply_sheet(net, {"Path": chl, "#ECinToDG": {"CHL.On": False, "Learn.Lrate": 0.3}})
    rule = net["CA3ToCA1"].rule
    assert (rule.hebbian, rule.sparse_correction, rule.least_activity) == (0.2, 0.3, 0.01)
    assert rule.minus == "q1"
    assert net["ECinToCA3"].rule.hebbian is None
    plain = net["ECinToDG"].rule
    assert (type(plain), plain.lrate, plain.hebbian) == (leabra.XCAL, 0.3, None)
    changed = ns.apply_sheet(net, {".EcCa1Path": {"Learn.Lrate": 0.01}})
    assert len(changed) == 5
