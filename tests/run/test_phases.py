"""Roles of phases, strengths that differ by phase, and trials that end early."""

import numpy as np
import pytest
from networks import FIRST, PAIRS, associator, everything

import neurosim as ns
from neurosim import leabra
from neurosim.models import pbwm


def test_phases_of_any_name_can_play_the_roles():
    usual, named = associator(), associator()
    usual.schedule = [ns.Phase("minus", 60), ns.Phase("plus", 20)]
    named.schedule = [ns.Phase("guess", 60, role="minus"), ns.Phase("told", 20, role="plus")]
    sims = [ns.Simulator(net, seed=1) for net in (usual, named)]
    for sim in sims:
        sim.train(PAIRS, epochs=3)
        sim.start_trial(FIRST)
        sim.run_phase("minus")
    assert everything(sims[0]) == everything(sims[1])
    assert sims[1].phase == "told"


def test_pbwm_goes_by_roles_too():
    usual, named = (pbwm.build_network({"Input": 9}, 6, stripes=2, hidden=9) for _ in range(2))
    named.schedule = [p.replace(name=p.name.upper(), role=p.name) for p in usual.schedule]
    sims = [ns.Simulator(net, seed=1) for net in (usual, named)]
    for sim in sims:
        sim.train(PAIRS, epochs=3)
    assert everything(sims[0]) == everything(sims[1])


def test_a_role_is_played_once():
    with pytest.raises(ns.ValidationError, match="different names and roles"):
        associator().schedule = [ns.Phase("minus", 1), ns.Phase("late", 1, role="minus")]


@pytest.mark.parametrize("learn", [True, False])
def test_a_projections_strength_follows_the_phase(learn):
    net = ns.Network()
    for name in "AB":
        net.add(leabra.Input(name, 1, expected=leabra.ExpectedActivity(initial=1, fixed=True)))
    net.add(leabra.Hidden("Sum", 1))
    net.connect("A", "Sum", weights=1.0, rule=None, scale_by={"q1": 0, "plus": 2})
    net.connect("B", "Sum", weights=1.0, rule=None, relative_by={"q2": 0, "test": 3})
    sim = ns.Simulator(net)
    with sim.record("Sum.ge_raw", every="phase") as recording:
        sim.run({"A": [[0.5]] * 2, "B": [[0.25]] * 2}, learn=learn)
    b = 1 if learn else 3
    expected = [0.25 * b / (1 + b), 0.5, (0.5 + 0.25 * b) / (1 + b), (1 + 0.25 * b) / (1 + b)]
    assert recording["Sum.ge_raw"].values.ravel() == pytest.approx(expected * 2, abs=1e-6)


def test_a_strength_for_an_unknown_phase_is_refused():
    net = associator()
    net["InputToHidden"].scale_by = {"plsu": 0}
    with pytest.raises(ns.UnknownNameError, match="Did you mean 'plus'"):
        ns.Simulator(net)


def trained():
    sim = ns.Simulator(associator(), seed=1)
    sim.train(PAIRS, epochs=100, until_clean=2)
    return sim


def test_a_trial_that_python_ends_is_scored_recorded_and_counted():
    sim = trained()
    count, recording = sim.trial, sim.record("Output.act")
    sim.start_trial(FIRST, learn=False)
    sim.run_cycles(40)
    answer = sim["Output.act"]
    scores = sim.end_trial()
    assert (sim.trial, sim.cycle, scores["correct"]) == (count + 1, 40, 1)
    assert (sim["Output.act_m"] == answer).all()
    assert (recording["Output.act"].values == answer).all()
    sim.run_trial(FIRST)
    assert sim.cycle == 100


def test_ending_the_minus_phase_leaves_the_plus_phase():
    sim = trained()
    sim.start_trial(FIRST)
    sim.run_cycles(10)
    sim.end_phase("minus")
    assert (sim.phase, sim.cycle) == ("plus", 10)
    sim.finish_trial()
    assert sim.cycle == 35


@pytest.mark.parametrize(("ended_at", "length"), [(20, 45), (75, 100), (80, 80)])
def test_a_learning_trial_that_python_ends_has_seen_its_target(ended_at, length):
    sim = ns.Simulator(associator(), seed=1)
    sim.start_trial(FIRST)
    sim.run_cycles(ended_at)
    sim.end_trial()
    assert sim.cycle == length
    np.testing.assert_allclose(sim["Output.act_p"].ravel(), 0.95 * np.ravel(FIRST["Output"]))


@pytest.mark.parametrize(
    ("ends", "learn", "more"), [("trial", False, 0), ("minus", True, 25), ("trial", True, 25)]
)
def test_a_response_can_end_a_trial(ends, learn, more):
    net = associator()
    stop = net.add(ns.Signal("answered", ends=ends))
    net["Output"].response = leabra.ReactionTime(threshold=0.6, stop=stop)
    sim = ns.Simulator(net, seed=1)
    with sim.record("Output.act", every="cycle") as recording:
        times = sim.run(PAIRS, learn=learn)["reaction_time"]
    peaks = recording["Output.act"].max(recording["Output.act"].dims[1:])
    for trial, time in enumerate(times):
        own = peaks.values[peaks.trial.values == trial]
        crossings = np.flatnonzero(own[:75] > 0.6)
        assert time == crossings[0] + 1 if len(crossings) else np.isnan(time)
        assert len(own) == (100 if np.isnan(time) else time + more)
    assert sim.trial == 6
    assert np.isfinite(times).sum() >= 3


def test_activity_left_from_the_trial_before_is_no_response():
    sim = trained()
    sim.network["Output"].neuron.decay = 0
    other = {name: PAIRS[name][1] for name in FIRST}
    sim.run_trial(other, learn=False)
    before = sim["Output.act"] > 0.5
    with sim.record("Output.act", every="cycle") as recording:
        time = sim.run_trial(FIRST, learn=False)["reaction_time"]
    is_on = np.concatenate([[before], recording["Output.act"].values > 0.5])
    assert 1 < time == (is_on[1:] & ~is_on[:-1]).any(axis=(1, 2)).argmax() + 1
    assert sim.run_trial(FIRST, learn=False)["reaction_time"] == 1  # the same answer again


def test_a_target_that_is_all_off_is_met_only_by_holding_back():
    off = np.zeros_like(FIRST["Output"])
    results = trained().test({"Input": [FIRST["Input"], np.zeros(9)], "Output": [off, off]})
    assert results["correct"].tolist() == [0, 1]
    assert results["error"].tolist() == [1, 0]


def test_a_silent_layer_chooses_nothing():
    sim = trained()
    sim.lesion("HiddenToOutput")
    results = sim.test(PAIRS)
    assert (results["choice"] == -1).all() and not results["correct"].any()


@pytest.mark.parametrize("feedback", [-1, 0.5, 2])
def test_feedback_is_on_or_off(feedback):
    sim = ns.Simulator(pbwm.build_network({"Item": 2}, 2, stripes=1))
    with pytest.raises(ns.ValidationError, match=f"takes 0 or 1, not {feedback}"):
        sim.run_trial({"Item": [1, 0], "feedback": feedback})


@pytest.mark.parametrize(
    ("phases", "message"),
    [
        ({"plus": {}, "minus": {}}, "must come after"),
        ({"minus": {}, "plus": {"only": ("Input", "Hidden")}}, "add it to the `only` of 'plus'"),
        ({"minus": {"until": ns.Signal("go", 3)}, "plus": {}}, "one value, but go has 3"),
    ],
)
def test_a_schedule_that_cannot_work_is_refused(phases, message):
    net = associator()
    if signal := phases["minus"].get("until"):
        net.add(signal)
    net.schedule = [ns.Phase(name, 25, **options) for name, options in phases.items()]
    with pytest.raises(ns.ValidationError, match=message):
        ns.Simulator(net)


def test_no_response_is_marked_and_is_no_slow_one():
    sim = trained()
    results = sim.test({"Input": [FIRST["Input"], np.zeros(9)], "Output": [FIRST["Output"]] * 2})
    assert results["responded"].tolist() == [1, 0]
    assert results["reaction_time"].isna().tolist() == [False, True]


def test_settling_comes_after_crossing():
    sim = trained()
    crossing = sim.test(PAIRS)["reaction_time"]
    sim.network.set("Output.response.settled", 0.001)
    assert (sim.test(PAIRS)["reaction_time"].dropna() - crossing).min() > 3


def test_the_order_of_updates_brings_like_steps_together_and_names_what_is_left_out():
    net = associator()
    net.connect("Hidden", net.add(leabra.Hidden("Idle", 2)))
    running, _, left_out = ns.Simulator(net).update_order(variables=True).partition("left out")
    assert "Neuron.fire: Input, Hidden, Output, Idle\n" in running
    assert running.index("Neuron.fire") < running.index("InputClamp.hold")
    assert "adds to ge_in" in running
    assert "Axons.send: Idle" in left_out


def test_a_phase_can_run_only_some_layers():
    net = associator()
    net.schedule = [ns.Phase("glance", 30, only=("Input", "Hidden")), *net.schedule]
    sim = ns.Simulator(net, seed=1)
    sim.start_trial(FIRST)
    sim.run_phase("glance")
    assert sim["Hidden.act"].max() > 0.1 and not sim["Output.ge"].any()
    sim.run_phase()
    assert sim["Output.ge"].any()
    net = associator()
    net.schedule = [ns.Phase("glance", 30, only=("Hiden",)), *net.schedule]
    with pytest.raises(ns.UnknownNameError, match="Hidden"):
        ns.Simulator(net)
