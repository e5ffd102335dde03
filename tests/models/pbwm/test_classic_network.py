"""The classic network as a whole."""

import numpy as np
import pytest

import neurosim as ns
from neurosim.models.pbwm import experiments
from neurosim.models.pbwm.classic import build_network
from neurosim.tasks.one_two_ax import OneTwoAX
from neurosim.tasks.scenes import SceneTask


@pytest.mark.parametrize(("lesion", "least", "most"), [("none", 0.25, 1), ("pfc", 0, 0.1)])
def test_it_tells_scenes_from_their_lookalikes_by_pfc(lesion, least, most):
    task = SceneTask(1, distribution="more-nontarget")
    sim = ns.Simulator(build_network({"Object": 8, "Sector": 4}, 5, lesion=lesion))
    sim.train(task, 60, until_clean=2)
    scores = task.evaluate(
        lambda trials: sim.run(trials, learn=False)["choice"][trials.scored],
        np.random.default_rng(0),
    )
    assert scores["test_accuracy"] > 0.7
    assert least <= scores["matched_pairs"] <= most


def test_it_learns_to_keep_the_digit_in_1_2_ax():
    sim = ns.Simulator(build_network({"Input": 8}, 2))
    assert sim.train(OneTwoAX(sequences=100), 150, until_clean=2).attrs["converged"]
    # Remembering only the last letter would get 2.3% of the trials wrong.
    assert sim.test(OneTwoAX(sequences=500))["error"].mean() < 0.015


def test_four_stripes_learn_the_1_2_ax_of_the_authors_project():
    result = experiments.one_two_ax(algorithm="classic", sequences="project", max_epochs=200)
    assert result.measures["converged"]


@pytest.mark.parametrize("lesion", ["none", "dopamine"])
def test_the_matrix_learns_from_dopamine_alone(lesion):
    sim = ns.Simulator(build_network({"Input": 8}, 2, lesion=lesion))
    before = sim["InputToMatrix.wt"]
    sim.train(OneTwoAX(), 5)
    assert (np.abs(sim["InputToMatrix.wt"] - before).max() > 1e-4) == (lesion == "none")


def test_a_stripe_holds_a_distributed_pattern_against_an_overlapping_one():
    sim = ns.Simulator(build_network({"Input": 8}, 2, active={"Input": 4}, stripes=1))
    stored = np.array([1, 1, 1, 1, 0, 0, 0, 0])
    sim.clamp("second_gate", 0)
    for gate, pattern in [(1, stored), (0, np.roll(stored, 1)), (0, 1 - stored)]:
        sim.clamp("gate", gate)
        sim.run_trial({"Input": pattern})
        assert list(sim["PFC.act"].ravel() > 0.5) == list(stored)


def test_a_saved_network_carries_on_exactly(tmp_path):
    sim = ns.Simulator(build_network({"Input": 8}, 2))
    sim.train(OneTwoAX(), 2)
    sim.save(tmp_path / "classic.nsim")
    copy = ns.load(tmp_path / "classic.nsim")
    assert copy.train(OneTwoAX(), 2).equals(sim.train(OneTwoAX(), 2))
    assert (copy["InputToMatrix.wt"] == sim["InputToMatrix.wt"]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": {}}, "at least one input"),
        ({"inputs": 8}, "inputs must be"),
        ({"inputs": {"Input": 0}}, "size of Input"),
        ({"active": {"input": 2}}, "no input"),
        ({"active": {"Input": 9}}, "at most 8"),
        ({"outputs": 1}, "outputs must be at least 2"),
        ({"stripes": 0}, "stripes must be at least 1"),
        ({"lesion": "PFC"}, "lesion cannot be"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ns.NeurosimError, match=message):
        build_network(**{"inputs": {"Input": 8}, "outputs": 2} | arguments)
