"""One run of each PBWM experiment. The figures over many seeds are in the manual."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import neurosim as ns
from neurosim import leabra
from neurosim.models import pbwm
from neurosim.models.pbwm import battery, experiments
from neurosim.models.pbwm.scene_network import scene_network
from neurosim.tasks.scenes import SceneTask
from neurosim.tasks.working_memory import TASKS


def test_scenes_are_learned_with_memory_and_not_without():
    intact = experiments.scenes(seed=1, distribution="more-nontarget", max_epochs=40)
    assert intact.measures["converged"]
    assert intact.measures["matched_pairs"] > 0.5
    assert intact.log["dip"].iloc[0] > intact.log["dip"].iloc[-1] == 0
    cut = experiments.scenes(seed=1, distribution="more-nontarget", lesion="pfc", max_epochs=15)
    assert cut.measures["matched_pairs"] == 0
    assert isinstance(intact.showcase()["gating"], Figure)


def test_gates_learn_to_keep_distractors_out():
    task = SceneTask(1, distribution="more-nontarget", distractors=3)
    sim = ns.Simulator(scene_network(task), seed=1)
    trials = task(np.random.default_rng(0))
    untrained = pbwm.gate_rates(sim, trials, by="role")
    assert (untrained["first"] - untrained["distractor"]).max() < 0.5
    sim.train(task, epochs=100, until_clean=2)
    rates = pbwm.gate_rates(sim, trials, by="role")
    assert (rates["first"] - rates["distractor"]).max() > 0.8


def test_distractors_are_not_kept_out_with_dopamine_held_at_0():
    task = SceneTask(1, distribution="more-nontarget", distractors=3)
    sim = ns.Simulator(scene_network(task), seed=1)
    sim.clamp("dopamine", 0)
    assert not sim.train(task, epochs=100, until_clean=2).attrs["converged"]


@pytest.mark.parametrize("task", TASKS)
def test_one_set_of_defaults_solves_each_task(task):
    assert any(battery.tasks(seed, task=task).measures["converged"] for seed in (1, 2))


def test_no_streak_comes_without_dopamine():
    measures = battery.tasks(1, task="rule", lesion="dopamine", max_trials=20_000).measures
    assert not measures["converged"] and measures["trials"] >= 20_000


def test_a_task_without_labels_cannot_be_solved():
    sim = ns.Simulator(pbwm.build_cortex({"Cue": 2}, 2))
    with pytest.raises(ns.ValidationError, match="No scored trial has a label"):
        pbwm.solve(sim, {"Cue": [[1, 0]] * 500}, budget=1000)


def test_output_gates_learn_which_stripe_to_release():
    measures = battery.tasks(1, task="sir2", output_gates="learned").measures
    assert measures["converged"] and measures["accuracy_forced_open"] < 0.85


def test_a_circuit_serves_an_ordinary_leabra_network():
    task, net = TASKS["2-back"](0), ns.Network("own")
    letter = net.add(leabra.Input("Letter", 5))
    hidden, answer = net.add(leabra.Hidden("Hidden", 49)), net.add(leabra.Target("Output", 2))
    net.connect(letter, hidden)
    net.connect(hidden, answer, feedback=0.2)
    pbwm.add_critic(net, [letter], answer)
    pbwm.add_circuit(net, [letter], [letter], hidden, stripes=3)
    assert isinstance(net["PFCmntDToHidden"].rule, leabra.XCAL)
    assert ns.Simulator(net, seed=1).train(task, 20)["correct"].iloc[-1] > 0.9


def test_sir2_needs_dopamine():
    assert experiments.sir2(seed=1, max_epochs=100).measures["converged"]
    lesioned = experiments.sir2(seed=1, lesion="dopamine", max_epochs=40)
    assert lesioned.log["error"].iloc[-10:].min() > 0.03


def test_12ax_is_learned():
    assert experiments.one_two_ax(seed=1, max_epochs=250).measures["converged"]


def test_the_loop_generalises():
    assert experiments.loop(seed=1, max_epochs=30).measures["test_accuracy"] > 0.9


@pytest.mark.parametrize(
    "settings",
    [
        {"layout": "what-where"},
        {"layout": "anterior"},
        {"output_empties": True},
        {"stripes": 3},
        {"burst_gain": 0.0},
        {"dip_gain": 0.0},
        {"tonic_dopamine": -0.1},
        {"acetylcholine": 2.0},
        {"early_label": "not-yet"},
        {"algorithm": "classic"},
        {"algorithm": "emergent"},
    ],
    ids=str,
)
def test_each_setting_changes_the_run(settings):
    changed, usual = (experiments.scenes(max_epochs=3, **each) for each in (settings, {}))
    assert changed.log["sse"].tolist() != usual.log["sse"].tolist()


def test_the_classic_model_refuses_settings_that_it_lacks():
    with pytest.raises(ns.ValidationError, match="layout needs algorithm=modern"):
        experiments.scenes(algorithm="classic", layout="anterior")
