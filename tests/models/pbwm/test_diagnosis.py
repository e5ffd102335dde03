"""`diagnose` on networks whose fault is known."""

import copy

import numpy as np
import pytest

import neurosim as ns
from neurosim.models import pbwm
from neurosim.models.pbwm import classic
from neurosim.tasks.working_memory import TASKS

SIR2 = TASKS["sir2"](0)


def trained(**circuit):
    net = pbwm.build_network(SIR2.inputs, SIR2.outputs, cues=["Control"], stripes=5, **circuit)
    sim = ns.Simulator(net, seed=1)
    assert pbwm.solve(sim, SIR2).solved
    return sim


@pytest.fixture(scope="module")
def skilled():
    return trained(chained=0)


def test_a_skilled_network_has_a_stripe_for_each_store(skilled):
    trial = skilled.trial
    found = pbwm.diagnose(skilled, SIR2)
    assert (found.fault, found.notes, skilled.trial) == ("none", (), trial)
    assert found.decoded["input"] < 0.85 < 0.97 < found.decoded["stripes"]
    needed = found.stripes[found.stripes["worth"] > 0.01]
    for store in ("S1", "S2"):
        assert needed["opens on"].str.fullmatch(f"Control = (R., )?{store}").any()
        assert needed["holds"].str.fullmatch(f".*; Control = (R., )?{store}").any()
    assert "The task is learned" in repr(found) and "maint 5" in repr(found)


@pytest.mark.parametrize(("level", "stuck", "age"), [(0, "shut", np.nan), (1, "open", 1)])
def test_stuck_gates_are_named_and_blamed(skilled, level, stuck, age):
    sim = copy.deepcopy(skilled)
    sim.clamp("gates", level)
    found = pbwm.diagnose(sim, SIR2, answers=1000)
    assert found.fault == "gating" and {*found.stripes["stuck"]} == {stuck}
    assert found.stripes["age"].to_numpy() == pytest.approx([age] * 5, nan_ok=True)


def test_a_cortex_that_ignores_good_stripes_is_blamed(skilled):
    sim = copy.deepcopy(skilled)
    sim["PFCmntDToHidden.wt"] = 0.5
    assert pbwm.diagnose(sim, SIR2).fault == "cortex"


def test_output_gates_that_release_the_wrong_stripe_are_blamed():
    sim = trained(chained=0, output_gates=True, direct=0)
    sim.clamp("gates", [1, 0, 0, 0, 0], units=range(5, 10))
    assert pbwm.diagnose(sim, SIR2).fault == "output gating"


@pytest.mark.parametrize(("kind", "note"), [("dopamine", "No dopamine"), ("pfc", "No stripe")])
def test_a_lesion_is_noticed(skilled, kind, note):
    sim = copy.deepcopy(skilled)
    pbwm.lesion(sim.network, kind)
    assert [each[: len(note)] for each in pbwm.diagnose(sim, SIR2, answers=300).notes] == [note]


def test_what_cannot_be_diagnosed_is_refused(skilled):
    with pytest.raises(ns.ValidationError, match="needs to know the right answers"):
        pbwm.diagnose(skilled, lambda rng: SIR2(rng).drop("Output"))
    with pytest.raises(ns.ValidationError, match="no stripes"):
        pbwm.diagnose(ns.Simulator(classic.build_network(SIR2.inputs, 4)), SIR2)
