import tomllib

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import neurosim as ns
from neurosim import leabra
from neurosim.describe.changes import differences
from neurosim.leabra import emergent

PAIRS = {"Input": np.eye(4), "Output": np.eye(4)[::-1]}


def network():
    net = ns.Network("sheets")
    net.add(leabra.Input("Input", 4))
    net.add(leabra.Hidden("Hidden", (1, 2, 2, 3), classes=["Deep Wide"]))
    net.add(leabra.Target("Output", 4, classes=["Wide"]))
    net.connect("Input", "Hidden")
    net.connect("Hidden", "Output", feedback=0.2)
    net.connect("Output", "Output", transmission=leabra.Inhibitory(), rule=None)
    return net


@pytest.fixture
def net():
    return network()


@pytest.mark.parametrize(
    ("selector", "parts"),
    [
        ("Layer", "Input Hidden Output"),
        ("Path", "InputToHidden HiddenToOutput OutputToHidden OutputToOutput"),
        ("#Hidden", "Hidden"),
        (".Wide", "Hidden Output"),
        (".Hidden", "Hidden"),
        (".SuperLayer", "Hidden"),
        (".InputLayer", "Input"),
        (".Target", "Output"),
        (".Back", "OutputToHidden"),
        (".BackPath", "OutputToHidden"),
        (".ForwardPath", "InputToHidden HiddenToOutput"),
        (".InhibPath", "OutputToOutput"),
    ],
)
def test_selectors(net, selector, parts):
    applied = ns.apply_sheet(net, {selector: {"classes": ["picked"]}})
    assert list(applied) == [f"{name}.classes" for name in parts.split()]
    assert [part.name for part in net.parts if part.classes == ("picked",)] == parts.split()


def test_the_last_match_wins_in_either_spelling(net):
    base = [("#Output", {"inhibition.gi": 1.4}), ("Layer", {"Layer.Inhib.Layer.Gi": "2"})]
    ns.apply_sheet(net, base, {"#Input": {"inhibition.gi": ".5"}})
    assert [layer.inhibition.gi for layer in net.layers] == [0.5, 2, 2]


def test_a_later_mechanism_overrides_an_earlier_switch(net):
    ns.apply_sheet(
        net, {"Layer": {"Inhib.Layer.On": False}, "#Output": {"inhibition": leabra.FFFB()}}
    )
    assert [layer.inhibition is None for layer in net.layers] == [True, True, False]


def test_a_toml_file_is_a_sheet(net):
    ns.apply_sheet(net, tomllib.loads('[".Back"]\nPrjn.WtScale.Rel = 0.3\nrule.momentum = false'))
    assert (net["OutputToHidden"].relative, net["OutputToHidden"].rule.momentum) == (0.3, False)


def test_switches_work_wherever_they_stand(net):
    sheet = {
        "Layer": {"Layer.Inhib.Pool.Gi": "2.2", "Layer.Act.KNa.Fast.On": "false"},
        "Path": {"Path.Learn.WtBal.HiGain": "3", "Path.Learn.WtBal.On": "true"},
        ".Wide": {"Layer.Inhib.Pool.On": "true", "Layer.Inhib.Layer.On": "false"},
        "#Output": {"Layer.Act.KNa.Fast.Rise": "0.3", "Layer.Act.KNa.On": "true"},
        "#Input": {"Layer.Act.Clamp.Avg": "true", "Layer.Act.Clamp.AvgGain": "0.4"},
        "#InputToHidden": {"Path.Learn.XCal.SetLLrn": "true", "Path.WtInit.Var": "0.125"},
        ".Back": {"Path.Learn.Lrate": "0.1", "Path.Learn.Learn": "false"},
    }
    ns.apply_sheet(net, sheet)
    expected = {
        "Hidden.pool_inhibition.gi": 2.2,
        "Hidden.inhibition": None,
        "Output.pool_inhibition": None,
        "Output.adaptation.fast.rise": 0,
        "Output.adaptation.medium.rise": 0.02,
        "Input.clamp.mix": 0.4,
        "InputToHidden.rule.balance.high_gain": 3,
        "InputToHidden.rule.hebbian": 1,
        "InputToHidden.weights.low": 0.375,
        "InputToHidden.weights.high": 0.625,
        "HiddenToOutput.rule.balance": None,
        "OutputToHidden.rule": None,
    }
    assert {address: net.get(address) for address in expected} == expected


def test_every_name_of_emergents_leads_to_a_parameter(net):
    on = ["Inhib.Pool.On", "Inhib.Self.On", "Act.KNa.On", "Learn.WtBal.On"]
    ns.apply_sheet(net, {"Layer": dict.fromkeys(on[:3], True), "Path": {on[3]: True}})
    net["Hidden"].clamp = leabra.InputClamp()
    net["Hidden"].extras = {"burst": leabra.Burst(), "drive": leabra.Drive()}
    for name in "Hidden", "InputToHidden":
        for path in emergent.names(net[name]).values():
            net.get(f"{name}.{path}")


def test_a_mechanism_is_not_shared_between_parts(net):
    ns.apply_sheet(net, {"Layer": {"noise": leabra.Noise(sd=0.1)}})
    net["Hidden"].noise.sd = 0.3
    assert [layer.noise.sd for layer in net.layers] == [0.1, 0.3, 0.1]


@pytest.mark.parametrize(
    ("selector", "values", "message"),
    [
        ("#hidden", {}, "'#hidden'. Did you mean '#Hidden'"),
        ("Hidden", {}, "Did you mean '[#.]Hidden'"),
        (".Dep", {}, "Did you mean '.Deep'"),
        ("Layer", {"inhibition.gii": 2}, "Did you mean 'inhibition.gi'"),
        ("Layer", {"Layer.Inhib.Layr.Gi": 2}, "Did you mean 'Layer.Inhib.Layer.Gi'"),
        ("#Hidden", {"Path.WtScale.Rel": 2}, "has the parameter 'Path.WtScale.Rel'"),
        ("Layer", {"Layer.Inhib.Pool.Gi": 2}, "no effect.*Switch that on"),
        ("#Output", {"Layer.Inhib.Pool.On": True}, "no effect"),
        ("Path", {"Path.Learn.XCal.LLrn": 0.5}, "no effect"),
        ("#Output", {"inhibition.gi": "high"}, "inhibition.gi of Output.*a number, not 'high'"),
        ("#Output", {"Layer.Inhib.Layer.On": "no"}, "true or false"),
        ("#Output", {"averages": None}, "needs running averages"),
        (".Inhib", {"Path.Learn.Learn": True}, "no learning rule"),
        ("Layer", 2, "entry of a parameter sheet"),
    ],
)
def test_a_faulty_sheet_changes_nothing(net, selector, values, message):
    before = net.own_copy()
    with pytest.raises(ns.ValidationError, match=message):
        ns.apply_sheet(net, [("Layer", {"inhibition.gi": 3}), (selector, values)])
    assert not differences(net, before)


def test_a_sheet_between_epochs_takes_effect_or_is_refused(net):
    sim = ns.Simulator(net)
    sim.train(PAIRS)
    ns.apply_sheet(net, {"#InputToHidden": {"Path.Learn.Lrate": 0}})
    before = sim["InputToHidden.wt"]
    sim.train(PAIRS)
    assert_array_equal(sim["InputToHidden.wt"], before)
    ns.apply_sheet(net, {"Path": {"Path.WtInit.Mean": 0.4}})
    with pytest.raises(ns.ValidationError, match="cannot take effect"):
        sim.train(PAIRS)


def test_a_schedule_scales_the_rates_and_survives_a_checkpoint(net, tmp_path):
    by_hand = ns.Simulator(network())
    for rate in 0.04, 0.02, 0.02, 0.004:
        ns.apply_sheet(by_hand.network, {"Path": {"rule.lrate": rate}})
        by_hand.train(PAIRS)
    sim, factors = ns.Simulator(net), {1: 0.5, 3: 0.1}
    log = ns.train_scheduled(
        sim, PAIRS, 4, lrate=factors, after_epoch=lambda _: sim.save(tmp_path / f"{sim.epoch}")
    )
    resumed = ns.load(tmp_path / "2")
    ns.train_scheduled(resumed, PAIRS, 2, lrate=factors)
    assert log["lrate_factor"].tolist() == [1, 0.5, 0.5, 0.1]
    assert net.get("InputToHidden.rule.lrate") == 0.04
    for each in sim, resumed:
        assert_array_equal(each["InputToHidden.wt"], by_hand["InputToHidden.wt"])
