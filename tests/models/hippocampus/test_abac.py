"""The hippocampus on its task, alone and in one network with PBWM and Deep Leabra."""

import numpy as np
from numpy.testing import assert_array_equal

import neurosim as ns
from neurosim import leabra
from neurosim.models import pbwm
from neurosim.models.hippocampus.abac import abac
from neurosim.tasks.paired_associates import SHAPE, ab_ac_items, recalled
from neurosim.tasks.sir import SIR2


def test_it_learns_ac_and_keeps_some_of_ab():
    measures = abac(seed=0).measures
    assert (measures["ac_recall"], measures["lure_recall"]) == (1, 0)
    assert measures["ab_recall"] >= 0.4


def test_it_learns_in_one_network_with_pbwm_and_deep_leabra(tmp_path):
    net, alone = (pbwm.build_network({"Input": 4, "Control": 5}, 4, stripes=4) for _ in range(2))
    leabra.add_hippocampus(net, net.add(leabra.Input("Scene", SHAPE)))
    leabra.add_deep_area(net, "Tune", (6, 6), [net.add(leabra.Input("Note", 4))])
    alone.schedule = net.schedule
    items = ab_ac_items(np.random.default_rng(0), items=4).take(slice(4))
    sir = SIR2()(np.random.default_rng(0)).patterns
    beside = {"Scene": items["Item"][np.arange(100) % 4], "Note": np.tile(np.eye(4), (25, 1))}

    sim = ns.Simulator(net, seed=1)
    log = sim.train(ns.Trials(sir | beside, ordered=True), epochs=6)
    usual = ns.Simulator(alone, seed=1).train(ns.Trials(sir, ordered=True), epochs=6)
    assert_array_equal(log["error"], usual["error"])
    assert log["error"].iloc[-1] < log["error"].iloc[0]
    assert log["prediction_sse"].iloc[-1] < log["prediction_sse"].iloc[0] / 4
    sim.save(tmp_path / "all.nsim")
    answers = [
        each.run({"Scene": items["Probe"]}, learn=False, collect=["ECout.act_m", "TuneP.act_m"])
        for each in (sim, ns.load(tmp_path / "all.nsim"))
    ]
    assert recalled(answers[0]["ECout.act_m"], items["Item"], items["Probe"]).all()
    assert_array_equal(answers[0]["TuneP.act_m"], answers[1]["TuneP.act_m"])


def test_both_can_be_wired_into_pbwms_own_layers():
    net = pbwm.build_network({"Input": 4, "Control": 5}, 4, stripes=4)
    leabra.add_hippocampus(net, "Input", dg=40, ca3=30)
    leabra.add_deep_area(net, "Next", (4, 4), ["Control", "PFCmntD"], drivers=["Control"])
    for name in ("ECout", "NextCT"):
        net.connect(name, "Hidden", relative=0.05)
    sim = ns.Simulator(net, seed=1)
    first = sim["NextCTToHidden.wt"]
    log = sim.train(SIR2(), epochs=20)
    assert log["error"].iloc[-1] < 0.7 * log["error"].iloc[0]
    assert (sim["NextCTToHidden.wt"] != first).any()
