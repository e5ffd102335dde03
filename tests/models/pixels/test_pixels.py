import copy

import numpy as np
import pytest
from matplotlib import pyplot

import neurosim as ns
from neurosim.models.pixels import Viewer
from neurosim.models.pixels.experiments import scenes_from_pixels
from neurosim.tasks.patches import patches
from neurosim.tasks.scenes import SceneTask


@pytest.fixture(scope="module")
def trained():
    task = SceneTask(1, distribution="more-nontarget")
    viewer = Viewer(task, patches(task.inputs["Object"]), seed=1)
    viewer.learn_names(1)
    viewer.sim.train(viewer.epoch, 40, until_clean=2)
    return viewer


@pytest.fixture
def viewer(trained):
    return copy.deepcopy(trained)


def test_a_run_learns_and_its_figure_has_every_row():
    result = scenes_from_pixels(seed=1, distribution="more-nontarget")
    measures = result.measures
    assert measures["converged"] and measures["matched_pairs"] > 0.55
    errors = measures["recognition_errors"] + measures["memory_errors"]
    assert errors == pytest.approx(1 - measures["test_accuracy"])
    figure = result.showcase()["story"]
    assert all(ax.images or ax.patches or ax.child_axes for ax in figure.axes)
    pyplot.close(figure)


def test_a_name_teaches_abl_and_leaves_no_trace_in_pbwm(viewer):
    trials = viewer.epoch(np.random.default_rng(0))
    right = {name: rows[0] for name, rows in trials.patterns.items() if trials.given[name][0]}
    wrong = {k: np.roll(v, 1) if k.endswith(("Output", "Vote")) else v for k, v in right.items()}
    sims = viewer.sim, copy.deepcopy(viewer.sim)
    for sim, patterns in zip(sims, (right, wrong), strict=True):
        sim.run_trial(patterns)
    assert sims[1].cycle > sims[0].cycle  # it searched for longer
    changed = {
        address
        for address in sims[0].variables
        if not np.array_equal(sims[0][address], sims[1][address], equal_nan=True)
    }
    assert "ITMapsToBasis.wt" in changed
    assert {each for each in changed if not each.startswith("IT")} <= {"Output.reaction_time"}


def test_the_object_input_is_the_graded_vote_and_takes_no_pattern(viewer):
    rng = np.random.default_rng(0)
    trials = viewer.trials(viewer.task(rng), rng, held_out=True, named=False)
    seen = viewer.sim.run(trials, learn=False, collect=["Object.act", "ITVote.act"])
    np.testing.assert_array_equal(seen["Object.act"], seen["ITVote.act"].clip(0, 0.95))
    assert ((seen["Object.act"] > 0.1) & (seen["Object.act"] < 0.9)).any()
    with pytest.raises(ns.ValidationError, match="overwrite a pattern for Object"):
        viewer.sim.run_trial({"Object": np.eye(8)[0]})


@pytest.mark.parametrize(
    ("part", "kind", "other"),
    [("ITVote", "recognition", "memory"), ("PFCmntD", "memory", "recognition")],
)
def test_a_lesion_of_either_model_shows_as_its_own_kind_of_error(viewer, part, kind, other):
    viewer.sim.lesion(part)
    measures = viewer.evaluate(np.random.default_rng(0))
    assert measures["matched_pairs"] < 0.05  # not 0, since a pair's pictures differ
    assert measures[f"{kind}_errors"] > 0.1 > measures[f"{other}_errors"]
