import copy

import numpy as np
import pytest

import neurosim as ns
from neurosim.kernels import synapse


class Pattern(ns.Mechanism):
    pattern = ns.Variable("unit")
    given = ns.Variable("one")


class Memories(ns.Mechanism):
    born = ns.Variable("unit", -1)

    @ns.kernel("learn")
    def grow(self, layer, clock):
        self.born[layer.live[0]] = clock.trial
        layer.live[0] += 1


class Imprint(ns.Mechanism):
    @ns.kernel("learn")
    def learn(self, projection, sender, receiver):
        for s in range(sender.size):
            k, _ = synapse(projection, s, receiver.live[0] - 1)
            projection.wt[k] = sender.pattern[s]


@pytest.fixture
def sim():
    net = ns.Network("memory", [ns.Phase("look", 1)])
    net.add(ns.Layer("In", 3, neuron=Pattern()))
    net.add(ns.Layer("Store", 0, grows=True, neuron=Memories()))
    net.connect("In", "Store", weights=0.0, rule=Imprint())
    return ns.Simulator(net)


PATTERNS = np.random.default_rng(0).random((150, 3), np.float32)


def test_a_layer_keeps_what_it_learned_as_it_outgrows_its_room(sim):
    sim.run({"In": PATTERNS}, learn=True)
    assert sim.shape("Store") == (1, 150)
    assert sim["Store.born"].tolist() == [list(range(150))]
    np.testing.assert_array_equal(sim.weights("InToStore"), PATTERNS)


def test_a_recording_shows_nan_before_a_unit_existed(sim):
    recording = sim.record("Store.born", "InToStore.wt")
    sim.run({"In": PATTERNS}, learn=True)
    born = recording["Store.born"].values[:, 0]
    assert born.shape == (150, 150)
    np.testing.assert_array_equal(np.isnan(born), np.triu(np.ones((150, 150)), 1))
    assert born[100, 100] == 100
    assert np.isnan(recording["InToStore.wt"].values[3, 0, :6, 0, 0]).tolist() == [0, 0, 0, 0, 1, 1]
    np.testing.assert_array_equal(recording["InToStore.wt"][-1].squeeze(), PATTERNS)


def test_a_copy_carries_on_growing(sim):
    sim.run({"In": PATTERNS[:40]}, learn=True)
    other = copy.deepcopy(sim)
    for pattern in PATTERNS[40:]:
        other.run_trial({"In": pattern})
    assert sim.shape("Store") == (1, 40)
    np.testing.assert_array_equal(other.weights("InToStore"), PATTERNS)


def test_python_can_add_units(sim):
    sim.grow("Store", 70)
    assert sim["Store.born"].tolist() == [[-1] * 70]
    with pytest.raises(ns.ValidationError, match="cannot grow"):
        sim.grow("In")


def test_irregular_patterns_cannot_grow(sim):
    with pytest.raises(ns.ValidationError, match="growing layer"):
        sim.network.connect("In", "Store", name="other", pattern=ns.Sparse(0.5))
