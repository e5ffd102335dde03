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


def test_a_clamp_stays_on_its_units_as_the_layer_outgrows_its_room(sim):
    sim.run({"In": PATTERNS[:32]}, learn=True)  # which fills the room
    sim.clamp("Store.born", [-5, -6], units=[3, 31])
    sim.clamp("InToStore.wt", 0.5, units=[32])  # the second sender's first synapse
    with pytest.raises(ns.ValidationError, match="units 0 to 31"):
        sim.clamp("Store.born", 0, units=[32])
    sim.run({"In": PATTERNS[32:]}, learn=True)
    born, weights = np.arange(150.0), PATTERNS.copy()
    born[[3, 31]], weights[0, 1] = (-5, -6), 0.5
    np.testing.assert_array_equal(sim["Store.born"][0], born)
    np.testing.assert_array_equal(sim.weights("InToStore"), weights)


def test_one_number_also_clamps_the_units_to_come_and_an_array_does_not(sim):
    sim.run({"In": PATTERNS[:2]}, learn=True)
    other = copy.deepcopy(sim)
    sim.clamp("Store.born", 7)
    other.clamp("Store.born", [7, 7])
    for each in (sim, other):
        each.run({"In": PATTERNS[2:]}, learn=True)
    assert sim["Store.born"].tolist() == [[7] * 150]
    assert other["Store.born"].tolist() == [[7, 7, *range(2, 150)]]
    fresh = sim.untrained()
    fresh.run({"In": PATTERNS[:3]}, learn=True)
    assert fresh["Store.born"].tolist() == [[7] * 3]


def test_a_growing_layer_streams_to_disk_as_it_records_in_memory(sim, tmp_path):
    addresses = "Store.born", "InToStore.wt", "In.pattern"
    in_memory = sim.record(*addresses)
    sim.record(*addresses, to=tmp_path)
    for rows in np.split(PATTERNS, [1, 3, 4, 40]):
        sim.run({"In": rows}, learn=True)
        assert ns.open_recording(tmp_path).identical(in_memory.data)
    assert len(list(tmp_path.glob("*.bin"))) == 4  # the outgrown files are gone
