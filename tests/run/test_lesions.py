"""A dead unit is as if absent, and what it had learned stays as it was."""

import pytest
from networks import FIRST, PAIRS, associator

import neurosim as ns
from neurosim import leabra

INHIBITIONS = {
    "FFFB": {"inhibition": leabra.FFFB(max_vs_avg=0.3)},
    "KWTA": {"inhibition": leabra.KWTA(k=2)},
    "AverageKWTA": {"inhibition": leabra.AverageKWTA(k=2)},
    "SoftWTA": {"inhibition": leabra.SoftWTA(k=2)},
    "pools": {"inhibition": None, "pool_inhibition": leabra.FFFB()},
}


def two_pools(units, slots):
    net = ns.Network()
    net.add(leabra.Input("Input", 9))
    net.connect("Input", net.add(leabra.Hidden("Hidden", (1, 2, 1, units), **slots)))
    return ns.Simulator(net, seed=3)


@pytest.mark.parametrize("kind", INHIBITIONS)
def test_the_living_behave_and_learn_as_if_the_dead_were_removed(kind):
    whole, small = two_pools(10, INHIBITIONS[kind]), two_pools(5, INHIBITIONS[kind])
    small.set_weights("InputToHidden", whole.weights("InputToHidden")[::2])
    whole.lesion("Hidden", range(1, 20, 2))
    for pattern in PAIRS["Input"]:
        for sim in whole, small:
            sim.run_trial({"Input": pattern})
        assert small["Hidden.act"].max() > 0.2
        assert whole["Hidden.act"][..., ::2] == pytest.approx(small["Hidden.act"], abs=1e-3)
    assert whole.weights("InputToHidden")[::2] == pytest.approx(
        small.weights("InputToHidden"), abs=1e-4
    )


def test_synapses_of_dead_units_stay_as_they_are():
    sim = ns.Simulator(associator(), seed=1)
    sim.train(PAIRS, epochs=2)  # so that momentum would carry on
    sim.lesion("Hidden", range(8))
    into, out_of = sim.weights("InputToHidden"), sim.weights("HiddenToOutput")
    sim.train(PAIRS, epochs=3)
    moved_into = sim.weights("InputToHidden") != into
    moved_out = sim.weights("HiddenToOutput") != out_of
    assert moved_into[8:].any()
    assert moved_out[:, 8:].any()
    assert not moved_into[:8].any()
    assert not moved_out[:, :8].any()


def test_a_dead_output_unit_is_not_scored_but_a_dead_layer_is_wrong():
    sim = ns.Simulator(associator(), seed=1)
    sim.clamp("Output.act", 0, range(1, 6))
    sim.clamp("Output.act", 0.9, [1])
    sim.lesion("Output", [0])
    assert sim.run_trial(FIRST | {"Output": [1, 1, 0, 0, 0, 0]})["error"] == 0
    sim.lesion("Output")
    scores = sim.run_trial(FIRST, learn=False)
    assert (scores["error"], scores["choice"], scores["correct"]) == (1, -1, 0)


def test_a_lesion_is_saved_and_can_be_undone(tmp_path):
    sim = ns.Simulator(associator(), seed=1)
    sim.lesion("Hidden", range(8))
    sim.save(tmp_path / "hurt.nsim")
    loaded = ns.load(tmp_path / "hurt.nsim")
    for each in sim, loaded:
        each.run_trial(FIRST)
    assert (loaded["Hidden.act"] == sim["Hidden.act"]).all()
    loaded.release("Hidden")
    assert loaded.test(PAIRS, ["Hidden.act"])["Hidden.act"].sum()[:2].max() > 0.5
