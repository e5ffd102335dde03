"""Checkpoints that release 0.1.0 wrote open, answer as they did, and go on learning."""

import numpy as np
import pytest

import neurosim as ns
from neurosim.tasks.one_two_ax import OneTwoAX


@pytest.mark.parametrize("name", ["abl", "classic_12ax", "leabra", "pbwm_12ax", "pbwm_scenes"])
def test_a_released_checkpoint_answers_as_it_did(shared, name):
    folder = shared / "data" / "version1"
    sim, arrays = ns.load(folder / f"{name}.nsim"), dict(np.load(folder / f"{name}.npz"))
    (collected,) = (key for key in arrays if "." in key)
    expected = arrays.pop(collected)
    assert sim.run(arrays, learn=False, collect=[collected])[collected] == pytest.approx(
        expected, abs=0.02
    )


def test_a_released_pbwm_keeps_its_skill_as_it_learns_on(shared):
    sim = ns.load(shared / "data" / "version1" / "pbwm_12ax.nsim")
    before = sim["InputToMatrixGo.wt"]
    assert sim.train(OneTwoAX(), epochs=20)["error"].mean() < 0.05
    assert (sim["InputToMatrixGo.wt"] != before).any()
