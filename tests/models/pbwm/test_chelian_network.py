"""The scene paper's network as a whole."""

import numpy as np
import pytest

import neurosim as ns
from neurosim.models import pbwm
from neurosim.models.pbwm import chelian, experiments
from neurosim.tasks.scenes import SceneTask


def test_the_layers_have_the_shapes_of_the_paper():
    net = chelian.scene_network(SceneTask())
    shapes = {"Object": (2, 4), "Sector": (1, 4), "Hidden": (10, 6), "Output": (1, 5)}
    shapes |= dict.fromkeys(("PFCmnt", "PFCout"), (1, 2, 5, 6))
    assert {name: net[name].shape for name in shapes} == shapes
    assert net["ObjectToPFCmnt"].rule.lrate > 0


@pytest.mark.parametrize(("lesion", "learns"), [("none", True), ("pfc", False)])
def test_it_tells_scenes_from_their_lookalikes_by_pfc(lesion, learns):
    settings = {"distribution": "more-nontarget", "lesion": lesion, "max_epochs": 60}
    measures = experiments.scenes(seed=1, algorithm="chelian", **settings).measures
    assert measures["converged"] == learns
    assert (measures["matched_pairs"] > 0.1) == learns


def test_it_learns_to_store_on_the_first_fixation_and_to_output_on_the_second():
    task = SceneTask(0, early_label="off")
    sim = ns.Simulator(chelian.scene_network(task))
    assert sim.train(task, 100, until_clean=2).attrs["converged"]
    rates = pbwm.gate_rates(sim, task(np.random.default_rng(0)), "role")
    assert list(rates.index) == ["maint 1", "maint 2", "out 1", "out 2"]
    gates = sim.run(task(np.random.default_rng(0)), learn=False, collect=["gate", "output_gate"])
    stores, shows = (gates[name].any(axis=1).reshape(-1, 2) for name in ("gate", "output_gate"))
    assert stores.mean(axis=0) == pytest.approx([1, 0], abs=0.25)
    assert shows.mean(axis=0) == pytest.approx([0, 1], abs=0.25)


@pytest.mark.parametrize(("lesion", "learns"), [("none", True), ("dopamine", False)])
def test_it_learns_to_recall_in_sir2_by_dopamine(lesion, learns):
    log = experiments.sir2(seed=7, algorithm="chelian", lesion=lesion, max_epochs=80).log
    # Guessing at each recall would get a quarter of the trials wrong.
    assert (log["error"].iloc[-10:].mean() < 0.1) == learns


@pytest.mark.parametrize("cut", ["nothing", "lesion", "clamp"])
def test_the_matrix_learns_from_dopamine_alone(cut):
    task = SceneTask()
    net = chelian.scene_network(task)
    net.set("Matrix.exploring.wait", 1)
    pbwm.lesion(net, "dopamine" if cut == "lesion" else "none")
    sim = ns.Simulator(net)
    if cut == "clamp":
        sim.clamp("dopamine", 0)
    before = sim["ObjectToMatrix.wt"]
    sim.train(task, 2)
    assert (sim["ObjectToMatrix.wt"] != before).any() == (cut == "nothing")


def test_a_saved_network_carries_on_exactly(tmp_path):
    task = SceneTask()
    sim = ns.Simulator(chelian.scene_network(task))
    sim.train(task, 2)
    sim.save(tmp_path / "chelian.nsim")
    assert ns.load(tmp_path / "chelian.nsim").train(task, 2).equals(sim.train(task, 2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"shapes": {"input": (2, 4)}}, "no input"),
        ({"shapes": {"Input": (3, 3)}}, "has 8 units"),
        ({"stripes": 0}, "stripes must be at least 1"),
        ({"storing": 3}, "storing must be at most 2"),
        ({"hidden": 3}, "hidden must be at least 4"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ns.NeurosimError, match=message):
        chelian.build_network({"Input": 8}, 2, **arguments)


def test_it_refuses_the_settings_of_the_default_model():
    with pytest.raises(ns.ValidationError, match="output_empties needs algorithm=modern"):
        experiments.scenes(algorithm="chelian", output_empties=True)
