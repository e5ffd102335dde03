"""Each mechanism of PBWM, on a circuit whose gates the test controls through its weights."""

import numpy as np
import pytest

import neurosim as ns
from neurosim.models import pbwm
from neurosim.models.pbwm.matrix import TraceRule

ITEMS, GO, NOGO = np.eye(3), [1, 0], [0, 1]


def network(**circuit):
    inputs = {"Item": 3, "Cue": 2}
    return pbwm.build_network(inputs, 3, contents=["Item"], cues=["Cue"], stripes=1, **circuit)


def obedient(net):
    """A simulator whose every stripe gates on the first cue and not on the second."""
    sim = ns.Simulator(net, seed=0)
    stripes = net["Thalamus"].size
    sim.set_weights("CueToMatrixGo", [GO] * stripes)
    sim.set_weights("CueToMatrixNoGo", [NOGO] * stripes)
    return sim


def show(sim, item, cue, learn=False, **more):
    return sim.run_trial({"Item": ITEMS[item], "Cue": cue, **more}, learn=learn)


def held(sim, layer="PFCmntD"):
    return np.flatnonzero(sim[f"{layer}.act_m"] > 0.5).tolist()


def test_a_stripe_holds_an_item_from_the_next_trial_until_its_next_go():
    sim, seen = obedient(network()), []
    for item, cue in [(0, GO), (1, NOGO), (2, NOGO), (1, GO), (2, NOGO)]:
        show(sim, item, cue)
        seen.append(held(sim))
    assert seen == [[], [0], [0], [0], [1]]


@pytest.mark.parametrize("empties", [False, True])
def test_an_output_gate_releases_for_one_trial_and_may_empty_the_stripe(empties):
    sim = obedient(network(output_gates=True, output_empties=empties))
    sim.set_weights("CueToMatrixGo", [GO, [0, 0]])
    sim.set_weights("CueToMatrixNoGo", [NOGO, [1, 1]])
    show(sim, 2, GO)
    show(sim, 0, NOGO)
    assert (held(sim), held(sim, "PFCoutD")) == ([2], [])
    sim.set_weights("CueToMatrixGo", [GO, [0, 1]])
    sim.set_weights("CueToMatrixNoGo", [NOGO, [1, 0]])
    show(sim, 0, NOGO)
    assert held(sim, "PFCoutD") == [2]
    show(sim, 0, [0, 0])
    assert held(sim) == ([] if empties else [2])


def test_a_stripe_lets_go_after_its_longest_hold_and_clearing_needs_no_inhibition():
    net = network()
    net["PFCmntD"].maintenance = net["PFCmntD"].maintenance.replace(longest=2, clear=0.5)
    sim, seen = obedient(net), []
    for cue in [GO, NOGO, NOGO, NOGO]:
        show(sim, 1, cue)
        seen.append(held(sim))
    assert seen == [[], [1], [1], []]


def gate_rate(learn=True, **values):
    net = network()
    for address, value in values.items():
        net.set(address, value)
    sim = ns.Simulator(net, seed=0)
    for name in ("CueToMatrixGo", "CueToMatrixNoGo"):
        sim[f"{name}.wt"] = 0.5
    return sim.run({"Cue": [GO] * 600}, learn=learn, collect=["gates"])["gates"].mean()


def test_gates_explore_only_while_learning():
    assert gate_rate() == pytest.approx(0.3, abs=0.06)
    assert gate_rate(learn=False) == 0


def test_acetylcholine_sets_exploration_and_tonic_dopamine_opens_gates():
    assert gate_rate(**{"acetylcholine.initial": 2.0}) == pytest.approx(0.4, abs=0.06)
    tonic = {"MatrixGo.receptors.tonic": 0.1, "MatrixNoGo.receptors.tonic": 0.1}
    assert gate_rate(**tonic) == pytest.approx(0.7, abs=0.06)


def test_dopamine_is_reward_less_prediction_and_needs_a_label_and_feedback():
    sim = obedient(network())
    choice = show(sim, 0, NOGO)["choice"]
    assert sim["dopamine"] == 0
    for label, reward in [(choice, 1), ((choice + 1) % 3, 0)]:
        show(sim, 0, NOGO, Output=ITEMS[label], feedback=1)
        assert sim["dopamine"] == pytest.approx(reward - 0.475, abs=0.01)
    show(sim, 0, NOGO, Output=ITEMS[choice], feedback=0)
    assert sim["dopamine"] == 0


def test_dopamine_credits_the_last_go_and_the_nogos_since():
    net = network()
    net["CueToMatrixGo"].rule.relaxation = 0
    sim, expected, rng = ns.Simulator(net, seed=0), np.zeros(2), np.random.default_rng(0)
    gated = []
    for cue in np.eye(2)[rng.integers(2, size=30)]:
        before = sim["CueToMatrixGo.wt"]
        show(sim, 0, cue, learn=True, Output=ITEMS[rng.integers(3)])
        change = net["CueToMatrixGo"].rule.lrate * sim["dopamine"] * expected
        assert sim["CueToMatrixGo.wt"] - before == pytest.approx(change, abs=1e-5)
        gated.append(sim["gates"].item())
        expected = expected * (1 - gated[-1]) + sim["Thalamus.surprise"].item() * 0.95 * cue
    assert 3 < sum(gated) < 25


def test_dips_and_not_bursts_reopen_a_settled_gate():
    sim = obedient(network())
    for dopamine, weight in [(1, 1), (-1, 1 - 0.5 * sim.network["CueToMatrixGo"].rule.relaxation)]:
        sim.clamp("dopamine", dopamine)
        show(sim, 0, GO, learn=True)
        assert sim.weights("CueToMatrixGo")[0, 0] == pytest.approx(weight)
        assert sim.weights("CueToMatrixNoGo")[0, 0] == pytest.approx(1 - weight, abs=1e-6)


@pytest.mark.parametrize(("delay", "low", "high"), [(1, 0.55, 0.75), (0, -0.1, 0.1)])
def test_a_forecast_values_contents_that_foretell_the_answer(delay, low, high):
    sim = obedient(network(forecast=1.0))
    sim.freeze("CueToMatrixGo", "CueToMatrixNoGo")
    items = ITEMS[np.random.default_rng(0).integers(3, size=500)]
    trials = {"Item": items, "Cue": [GO] * 500, "Output": np.roll(items, delay, axis=0)}
    assert low < sim.run(trials, learn=True, collect=["bonus"])["bonus"][300:].mean() < high


@pytest.mark.parametrize(("cue", "sign"), [(GO, 1), (NOGO, -1)])
def test_emergents_trace_rule_rewards_the_last_decision(cue, sign):
    net = network()
    rule = TraceRule(gates=net["gates"], acetylcholine=net["acetylcholine"], phases=())
    net["CueToMatrixGo"].rule = rule
    sim = obedient(net)
    sim.set_weights("CueToMatrixGo", [[0.6, 0.4]])
    show(sim, 0, cue, learn=True)
    before, y = sim["CueToMatrixGo.wt"], sim["MatrixGo.act"].item()
    trace = 0.95 * 2 * y * (1 - y) * (1 if sign > 0 else -rule.not_gated)
    assert sim["CueToMatrixGo.trace"] == pytest.approx(trace * np.array(cue))
    sim.clamp("dopamine", 1)
    show(sim, 0, cue, learn=True)
    assert (np.sign(sim["CueToMatrixGo.wt"] - before) == sign * np.array(cue)).all()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"contents": "Item"}, "list of one or more layers"),
        ({"cues": ["Iten"]}, "Did you mean 'Item'"),
        ({"stripes": 0}, "at least 1"),
        ({"output_empties": True}, "needs output_gates"),
    ],
)
def test_a_wrong_circuit_is_refused(arguments, complaint):
    with pytest.raises(ns.ValidationError, match=complaint):
        pbwm.build_network({"Item": 3}, 3, **arguments)
