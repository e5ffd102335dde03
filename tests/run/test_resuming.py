"""Carrying on after an interruption gives the unbroken run."""

import signal

import pytest
from networks import PAIRS, associator, everything

import neurosim as ns
from neurosim.run import hooks


@pytest.mark.parametrize("through_a_file", [False, True])
def test_an_epoch_carries_on_after_ctrl_c(tmp_path, through_a_file):
    unbroken = ns.Simulator(associator(), seed=1)
    expected = unbroken.train(PAIRS, epochs=3)
    presses = [signal.SIGINT]
    with hooks.hooked(tick=lambda: presses and signal.raise_signal(presses.pop())):
        sim = ns.Simulator(associator(), seed=1)
    with pytest.raises(KeyboardInterrupt):
        sim.train(PAIRS, epochs=3)
    assert (sim.epoch, sim.trial) == (0, 1)
    if through_a_file:
        sim.save(tmp_path / "broken.nsim")
        sim = ns.load(tmp_path / "broken.nsim")
    assert sim.train(PAIRS, epochs=3).equals(expected)
    assert everything(sim) == everything(unbroken)


@pytest.mark.parametrize("criterion", [{"until_clean": 5}, {"until_streak": 30}])
def test_a_streak_outlasts_a_checkpoint(tmp_path, criterion):
    unbroken, sim = (ns.Simulator(associator(), seed=1) for _ in range(2))
    assert unbroken.train(PAIRS, epochs=200, **criterion).attrs["converged"]
    sim.train(PAIRS, epochs=unbroken.epoch - 2, **criterion)
    sim.save(tmp_path / "nearly.nsim")
    sim = ns.load(tmp_path / "nearly.nsim")
    assert len(sim.train(PAIRS, epochs=200, **criterion)) == 2


def test_a_streak_does_not_count_for_another_task():
    sim = ns.Simulator(associator(), seed=1)
    sim.train(PAIRS, epochs=200, until_clean=10)
    sim.train(PAIRS, epochs=2, until_clean=3)
    easy = {name: column[:3] for name, column in PAIRS.items()}
    assert len(sim.train(easy, epochs=200, until_clean=3)) == 3
