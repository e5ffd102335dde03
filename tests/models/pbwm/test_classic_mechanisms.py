"""Each mechanism of the 2006 model, against numbers worked out by hand."""

import numpy as np
import pytest
from pytest import approx

import neurosim as ns
from neurosim import leabra
from neurosim.models.pbwm import classic

A, B = {"Input": [1, 0]}, {"Input": [0, 1]}


def small(**changes):
    """Two stripes, with no noise and no random Go unless a test asks for it."""
    net = classic.build_network({"Input": 2}, 2, stripes=2, hidden=7)
    net.set("Matrix.noise.sd", 0)
    for name in ("rescue", "baseline", "per_shortfall"):
        net.set(f"random_go.source.{name}", changes.pop(name, 0))
    assert not changes
    return ns.Simulator(net)


def set_gates(sim, first, second):
    sim.clamp("gate", first)
    sim.clamp("second_gate", second)


def held(sim):
    return (sim["PFC.act"] > 0.5).reshape(2, 2).astype(int).tolist()


def test_chl_mixes_error_driven_and_hebbian_change():
    net = ns.Network()
    sender = net.add(leabra.Layer("X", 2, expected=leabra.ExpectedActivity(initial=0.25)))
    rule = leabra.CHL(lrate=0.1, hebbian=0.2)
    net.connect(sender, net.add(leabra.Layer("Y", 1)), rule=rule)
    sim = ns.Simulator(net)
    sim["XToY.wt"] = 1 / (1 + (1.25 * 0.6 / 0.4) ** 6)  # a linear weight of 0.4
    for name, values in {
        "X.act_m": [1, 1],
        "X.act_p": [1, 0],
        "Y.act_m": 0.2,
        "Y.act_p": 0.8,
    }.items():
        sim.clamp(name, values)
    sim.run_trial({})
    m = 0.5 / (0.5 + 0.4 * (0.25 - 0.5))
    up = 0.4 + 0.1 * (0.2 * 0.8 * (m - 0.4) + 0.8 * 0.6 * (1 - 0.4))
    down = 0.4 + 0.1 * (0.2 * 0.8 * -0.4 + 0.8 * -0.2 * 0.4)
    linear = np.array([up, down])
    assert sim["XToY.lwt"] == approx(linear, rel=1e-5)
    assert sim["XToY.wt"] == approx(1 / (1 + (1.25 * (1 - linear) / linear) ** 6), rel=1e-4)


def test_chl_and_kwta_learn_xor_in_ordinary_leabra_layers():
    net = ns.Network()
    cue = net.add(leabra.Input("Input", 4))
    hidden = net.add(leabra.Hidden("Hidden", 24, inhibition=leabra.AverageKWTA(k=5)))
    answer = net.add(leabra.Target("Output", 2, inhibition=leabra.KWTA(k=1)))
    net.connect(cue, hidden, rule=leabra.CHL())
    net.connect(hidden, answer, rule=leabra.CHL(), feedback=0.5)
    bits = np.eye(2)
    xor = {
        "Input": np.hstack([bits[[0, 0, 1, 1]], bits[[0, 1, 0, 1]]]),
        "Output": bits[[0, 1, 1, 0]],
    }
    assert ns.Simulator(net).train(xor, 300, until_clean=3).attrs["converged"]


@pytest.mark.parametrize(
    ("expected", "trial", "reward", "is_open"),
    [
        (0.6, {"Output": [1, 0]}, 1, 1),
        (0.6, {"Output": [0, 1]}, 0, 1),
        (0.6, {"Output": [1, 0], "feedback": 0}, 0.5, 0),
        (0.6, {}, 0.5, 0),
        (0.9, {}, 0.5, 1),
        (0.1, {}, 0.5, 1),
    ],
)
def test_the_filter_opens_when_feedback_comes_or_is_expected(expected, trial, reward, is_open):
    sim = small()
    sim.clamp("Output.act", [0.9, 0])
    sim.clamp("PVi.act", expected)
    set_gates(sim, 0, 0)
    sim.run_trial(A | trial)
    assert (sim["reward"], sim["pv_filter"]) == (reward, is_open)
    assert sim["pv_error"] == approx(reward - expected)
    critic = sim.network["dopamine"].source
    assert sim["dopamine"] == approx(critic.tonic + critic.pv_gain * is_open * (reward - expected))


@pytest.mark.parametrize("is_open", [0, 1])
def test_lv_learns_the_unexpected_reward_only_through_the_filter(is_open):
    sim = small()
    sim.network.set("PFCToLVe.rule.lrate", 0.1)
    sim.clamp("PFC.act_p", [0.5, 0, 0, 1])
    sim.clamp("LVe.act_m", [0.1, 0.5])
    sim.clamp("pv_error", 0.3)
    sim.clamp("pv_filter", is_open)
    sim.run_trial(A)
    assert sim["PFCToLVe.wt"] == approx(is_open * np.array([0.01, 0, 0, -0.02]))


def test_dopamine_reports_what_a_go_changed_in_its_own_stripe():
    sim = small()
    for name in ("PFCToLVe", "PFCToLVi"):
        sim.network[name].scale = 2  # cancels the division by two active senders
    sim["PFCToLVe.wt"], sim["PFCToLVi.wt"] = [0.1, 0.4, 0.1, 0.4], [0, 0.1, 0, 0.1]
    set_gates(sim, 1, 1)
    sim.run_trial(A, learn=False)
    set_gates(sim, [1, 0], [1, 0])
    sim.clamp("random_go", [0, 1])
    sim.run_trial(B, learn=False)
    critic = sim.network["dopamine"].source
    lv = (0.4 - 0.1) - (0.1 - 0)  # times an activity a little under 1
    assert sim["dopamine"] - critic.tonic == approx([lv, critic.burst], rel=0.07)


@pytest.mark.parametrize(("dopamine", "current"), [(0.4, 0.02), (-0.4, -0.04)])
def test_dopamine_moves_go_and_nogo_apart_in_the_stripes_that_gated(dopamine, current):
    sim = small()
    sim.network["Matrix"].receptors = sim.network["Matrix"].receptors.replace(gain=0.1, dip_gain=2)
    sim.clamp("dopamine", dopamine)
    sim.clamp("Matrix.act_p", np.tile([1, 1, 0, 0], 8))
    set_gates(sim, [0.5, 0], 0)
    sim.run_trial(A)
    change = (sim["Matrix.ge"] - sim["Matrix.ge_p"]).reshape(2, -1)
    assert change[0] == approx(current * np.tile([1, -1, 0.5, -0.5], 4), abs=1e-6)
    assert change[1] == approx(0, abs=1e-6)


def test_the_matrix_learns_the_change_that_the_update_phase_brought():
    sim = small()
    sim.network.set("InputToMatrix.rule.lrate", 0.5)
    sim["InputToMatrix.wt"] = 0.25
    sim.clamp("Matrix.act_p", 0.5)
    sim.clamp("Matrix.act", np.tile([0.7, 0.1], 16))
    sim.run_trial(A)
    weights = sim.weights("InputToMatrix")
    assert weights[:2, 0] == approx(0.25 + 0.5 * 0.95 * np.array([0.2 * 0.75, -0.4 * 0.25]))
    assert weights[:, 1] == approx(0.25)


@pytest.mark.parametrize(
    ("go_and_nogo", "forced", "drive"),
    [
        ([(0.6, 0.2), (0.2, 0.6)], [0, 0], [0.5, 0]),
        ([(0, 0), (0.2, 0.6)], [0, 1], [0, 1]),
        ([(0.6, 0), (0.3, 0)], [0, 0], [1, 1]),
    ],
)
def test_snrthal_gates_where_go_outweighs_nogo(go_and_nogo, forced, drive):
    sim = small()
    sim.clamp("Matrix.act", np.tile(go_and_nogo, 8).ravel())
    sim.clamp("random_go", forced)
    sim.run_trial(A)
    assert sim["SNrThal.ge"].ravel() == approx(drive)
    assert list(sim["gate"] > 0) == list(sim["second_gate"] > 0) == [d > 0 for d in drive]


@pytest.mark.parametrize(
    ("means", "idle_for", "forced"),
    [
        ([-0.01, 0.01], 3, [1, 0]),  # stuck
        ([-0.01, 0.01], 2, [0, 0]),
        ([0.09, 0.03], 0, [0, 1]),  # lagging
        ([0.3, 0.11], 0, [0, 0]),
    ],
)
def test_random_go_rescues_stuck_and_lagging_stripes_while_learning(means, idle_for, forced):
    sim = small(rescue=1)
    sim.network.set("random_go.source.idle_trials", 3)
    sim["random_go.go_dopamine"], sim["random_go.idle"] = means, idle_for
    sim.run_trial(A, learn=False)
    assert not sim["random_go"].any()
    sim.run_trial(A)
    assert list(sim["random_go"]) == forced


def test_random_go_keeps_its_means_and_grows_with_the_shortfall():
    sim = small(baseline=0.1, per_shortfall=2)
    sim.network.set("random_go.source.rate", 0.5)
    set_gates(sim, [1, 0], 0)
    sim.clamp("dopamine", 0.04)
    sim.clamp("pv_error", -0.1)
    sim.run_trial(A)
    assert sim["random_go.go_dopamine"] == approx([0.02, 0])
    assert (list(sim["random_go.idle"]), sim["random_go.shortfall"]) == ([0, 1], approx(0.05))
    forced = sim.run({"Input": np.ones((2000, 2))}, learn=True, collect=["random_go"])["random_go"]
    assert forced.mean() == approx(0.1 + 2 * 0.1, abs=0.03)


@pytest.mark.parametrize(
    ("first", "second", "after_b", "full"),
    [(0, 0, [1, 0], 1), (0, 1, [1, 0], 1), (1, 1, [0, 1], 1), (1, 0, [0, 1], 0)],
)
def test_a_go_toggles_maintenance(first, second, after_b, full):
    sim = small()
    set_gates(sim, 1, 0)
    sim.run_trial(A)
    set_gates(sim, [first, 0], [second, 0])
    sim.run_trial(B)
    assert held(sim) == [after_b, [1, 0]]
    assert list(sim["PFC.full"]) == [full, 1]
    set_gates(sim, 0, 0)
    sim.run_trial(A)
    assert held(sim)[0] == (after_b if full else [1, 0])  # an empty stripe follows its input


def test_parts_that_do_not_fit_are_refused():
    net = classic.build_network({"Input": 2}, 2, stripes=2)
    receptors, gating = net["Matrix"].receptors, net["SNrThal"].gating
    for shape, message in [((1, 3, 1, 4), "3 stripes, but dopamine has 2"), ((1, 2, 1, 3), "even")]:
        with pytest.raises(ns.ValidationError, match=message):
            net.add(leabra.Layer("Other", shape, extras={"receptors": receptors}))
    with pytest.raises(ns.ValidationError, match="one unit a stripe"):
        net.add(leabra.Layer("Other", (1, 2, 1, 2), extras={"gating": gating}))
    net.add(leabra.Layer("Late", (1, 2, 1, 1), extras={"gating": gating}))
    with pytest.raises(ns.ValidationError, match="PFC would act before Late"):
        ns.Simulator(net)
