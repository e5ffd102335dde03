"""Each mechanism of the 2010 model, against numbers worked out apart from it."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm

import neurosim as ns
from neurosim import leabra
from neurosim.models.pbwm import chelian

A, B = {"Input": [1, 0], "feedback": 0}, {"Input": [0, 1], "feedback": 0}


def small(changes=()):
    net = chelian.build_network({"Input": 2}, 2, hidden=8)
    for address, value in dict(changes).items():
        net.set(address, value)
    return ns.Simulator(net)


def gate(sim, maintenance=0, output=0):
    sim.clamp("gate", maintenance)
    sim.clamp("output_gate", output)


def test_the_rate_code_is_the_blurred_one_of_emergent():
    sim = small({"Hidden.neuron.max_step": 1e-9})
    potentials = np.linspace(0.24, 0.275, 8)
    sim.clamp("Hidden.vm", potentials)
    sim.run_trial(A)
    noise = np.linspace(-0.02, 0.02, 801)
    u = 600 * np.maximum(potentials[:, None] + noise - 0.25, 0)
    blurred = np.average(u / (u + 1), axis=1, weights=np.exp(-((noise / 0.005) ** 2)))
    assert sim["Hidden.act"].ravel() == approx(blurred, abs=0.007)


def test_the_cortex_starts_the_plus_phase_from_rest_and_pfc_does_not():
    sim = small()
    sim.start_trial(A)
    sim.run_phase("minus")
    assert 35 <= sim.cycle <= 60 and sim["Hidden.vm"].max() > 0.25
    sim.run_cycles(1)
    assert sim["Hidden.vm"].max() == approx(0.15 + 0.025)
    assert sim["PFCmnt.vm"].max() > 0.25


def test_a_near_tie_gives_the_losers_nearly_twice_the_inhibition():
    sim = small()
    ge = np.array([0.5] * 4 + [0.49] * 24)
    sim.clamp("Matrix.ge", np.tile(ge, 4))
    sim.run_trial(A)
    high, low = 7.5 * 0.5 - 0.1, 7.5 * 0.49 - 0.1
    tie = 1 - (high - low) / high / 0.2
    low *= 1 - 0.005 * tie
    expected = (low + 0.25 * (high - low)) * np.where(ge < 0.5, 1 + tie, 1)
    assert sim["Matrix.gi"].ravel()[:28] == approx(expected, rel=1e-4)


def test_a_value_is_decoded_from_blurred_linear_units():
    sim = small()
    sim.clamp("LVe.ge", [0.05, 0.12, 0.17])
    sim.run_trial(A)
    ge = np.array([0.05, 0.15, 0.17])
    g_theta = 41.5 * ge - 0.1
    gi = 0.1 * g_theta[:2].sum() / 3 + 0.9 * g_theta[2]
    z = ((ge + 0.15 * (0.1 + gi)) / (ge + 0.1 + gi) - 0.17) / 0.0071
    act = 220 * 0.0071 * (z * norm.cdf(z) + norm.pdf(z))
    assert sim["LVe.act"].ravel() == approx(act, abs=1e-3)
    assert sim["LVe.decoded"].item() == approx(act @ [0, 0.5, 1] / act.sum(), abs=1e-3)


def test_a_stripe_holds_its_pattern_until_an_output_go_has_shown_it():
    sim = small()
    gate(sim, [1, 0])
    sim.run_trial(A, learn=False)
    stored = sim["PFCmnt.act"].reshape(2, 30) > 0.5
    gate(sim)
    for _ in range(3):
        sim.run_trial(B, learn=False)
    now = sim["PFCmnt.act"].reshape(2, 30) > 0.5
    assert stored[0].any() and (now[0] == stored[0]).all() and (now[1] != stored[1]).any()
    assert not sim["PFCout.act"].any()
    gate(sim, output=[0.8, 0])
    sim.run_trial(B, learn=False)
    shown = sim["PFCmnt.act"].reshape(2, 30) * [[0.8], [0]]
    assert sim["PFCout.act"].reshape(2, 30) == approx(shown)
    assert not sim["PFCmnt.full"].any()


def test_the_target_teaches_the_code_mostly_where_a_stripe_gated():
    def change(go):
        sim = small({"InputToPFCmnt.rule.hebbian": 0})
        gate(sim, output=go)
        before = sim["InputToPFCmnt.lwt"]
        sim.run_trial(A | {"Output": [0, 0]})
        return np.abs(sim["InputToPFCmnt.lwt"] - before).sum()

    assert change(1) > 1e-3 and change(0) / change(1) == approx(0.05, rel=0.2)


@pytest.mark.parametrize(("target", "learns"), [([0, 1], True), ([0, 0], False)])
def test_a_silent_layer_teaches_nothing(target, learns):
    sim = small()
    before = sim["OutputToHidden.wt"]
    sim.run_trial(A | {"Output": target})
    assert (sim["OutputToHidden.wt"] != before).any() == learns


def test_the_first_gate_to_pass_threshold_wins_and_output_wins_a_tie():
    sim = small()
    sim.clamp("SNrThalMnt.act", [0.9, 0.7])
    sim.clamp("SNrThalOut.act", [0.6, 0.4])
    sim.start_trial(A)
    sim.run_cycles(10)
    assert not sim["gate"].any()
    sim.run_cycles(1)
    sim.clamp("SNrThalOut.act", 1)
    sim.finish_trial()
    assert sim["gate"] == approx([0, 0.7]) and sim["output_gate"] == approx([0.6, 0])


@pytest.mark.parametrize(
    ("expected", "factors"),
    [(0, [[1, 1], [1, 1], [0.9, 1], [0.5, 1]]), (1, [[0.5, 1], [0.5, 1], [1, 0.9], [0.5, 1]])],
)
def test_an_expected_reward_leans_from_storing_to_output(expected, factors):
    sim = small()
    gate(sim)
    sim.clamp("expected", expected)
    sim["PFCmnt.full"] = [1, 0]
    sim.run_trial(A)
    assert sim["Matrix.ge_factor"].reshape(4, 28)[:, :2] == approx(np.array(factors))


def test_dopamine_is_the_change_in_value_and_starts_afresh_after_a_reward():
    sim = small()
    gate(sim, [1, 0], [0, 0.5])
    fixed = {"LVi.decoded": 0.3, "NV.decoded_m": 0.6, "PVi.decoded_m": 0.7, "expected": 0}
    for address, value in fixed.items():
        sim.clamp(address, value)

    def dopamine(lve, patch, **reward):
        sim.clamp("LVe.decoded", lve)
        sim.clamp("Patch.decoded", patch)
        sim.run_trial(A | reward)
        return sim["dopamine"]

    first = [(0.15 + 0.2) / 2, 0, 0, 0.5 * 0.15]
    assert dopamine(0.5, 0.6) == approx(first)
    assert dopamine(0.9, 0.4) == approx([(0.4 - 0.2) / 2, 0, 0, 0.5 * 0.4])
    assert dopamine(0.9, 0.4, feedback=1, reward=1) == approx([0.05, 0, 0, 0.025])
    assert dopamine(0.5, 0.6) == approx(first)


def test_an_overdue_stripe_is_pushed_at_the_cost_of_the_other():
    sim = small()
    gate(sim)
    sim["PFCmnt.age"] = [40, 19]
    before = sim.weights("InputToMatrix")[:, 0]
    sim.run_trial(A)
    assert sim["dopamine"] == approx([10, -10, 0, 0])
    pushed = sim["Matrix.ge_bias"].reshape(4, 14, 2)[0]
    assert (pushed > 0.01).sum(axis=0).tolist() == [4, 0]
    step = 0.05 * 0.1 * 0.95 * np.outer([10, -10, 0, 0], [1, -1] * 14).ravel()
    step *= sim["Matrix.act_gate"].ravel() * np.where(step > 0, 1 - before, before)
    assert np.abs(step).max() > 0.005
    assert sim.weights("InputToMatrix")[:, 0] - before == approx(step, abs=1e-6)


def test_learning_slows_for_the_epoch_after_a_good_one():
    sim, paces = small(), []
    for rewards in ([1, 1], [1, 0], [1, 1], [0, 0]):
        sim.train({"Input": np.eye(2), "Output": np.eye(2), "reward": rewards}, 1)
        paces.append(sim["pace"].item())
    assert paces == approx([1, 0.1, 1, 0.1])


@pytest.mark.parametrize(
    ("address", "value", "message"),
    [
        ("Hidden.neuron.quiet", 0.5, "no effect"),
        ("Hidden.adaptation", leabra.KNa(), "cannot adapt"),
        ("Hidden.inhibition", chelian.TieBreakingKWTA(), "gating_only=True"),
        ("Matrix.exploring.units", 15, "needs 15 Go units"),
        ("InputToHidden.rule", chelian.ValueCodeRule(), "receiver of ValueUnits"),
    ],
)
def test_a_mechanism_refuses_what_it_cannot_do(address, value, message):
    with pytest.raises(ns.ValidationError, match=message):
        small({address: value})
