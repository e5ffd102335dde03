"""Users' own connectivity patterns and first weights."""

import numpy as np
import pytest

import neurosim as ns
from neurosim import leabra


class Coin(ns.Pattern):
    chance: float = 0.3

    def connect(self, sender, receiver, rng):
        receivers, senders = np.nonzero(rng.random((receiver.size, sender.size)) < self.chance)
        return ns.Synapses.between(sender, receiver, senders, receivers)


class Nearness(ns.FirstWeights):
    def draw(self, sender, receiver, synapses, rng):
        senders, receivers = synapses.pairs()
        return 1 / (1 + abs(senders - receivers))


def pair(seed=0, **settings):
    net = ns.Network()
    net.connect(net.add(leabra.Input("A", 20)), net.add(leabra.Target("B", 30)), **settings)
    return ns.Simulator(net, seed)


def test_a_pattern_may_draw_any_number_of_synapses(tmp_path):
    sims = [pair(seed, pattern=Coin(), weights=Nearness(), feedback=0.2) for seed in range(3)]
    assert len({len(sim["AToB.wt"]) for sim in sims}) > 1
    sim = sims[0]
    senders, receivers = sim.synapses("AToB")
    assert sim["AToB.wt"] == pytest.approx(1 / (1 + abs(senders - receivers)))
    np.testing.assert_array_equal(sim.weights("BToA"), sim.weights("AToB").T)
    sim.train({"A": np.eye(20), "B": np.eye(30)[:20]})
    sim.network.set("AToB.rule.momentum", False)
    sim.save(tmp_path / "own.nsim")
    assert (ns.load(tmp_path / "own.nsim")["AToB.wt"] == sim["AToB.wt"]).all()


def test_normal_and_given_weights():
    drawn = pair(weights=ns.Normal(0.4, 0.05))["AToB.wt"]
    assert (drawn.mean(), drawn.std()) == pytest.approx((0.4, 0.05), abs=0.01)
    matrix = np.random.default_rng(0).random((30, 20), np.float32)
    assert (pair(weights=ns.Given(matrix)).weights("AToB") == matrix).all()
    with pytest.raises(ns.ValidationError, match="has no synapse"):
        pair(weights=ns.Given(matrix), pattern=ns.Sparse(0.5))


@pytest.mark.parametrize(
    ("senders", "receivers", "message"),
    [([0], [30], "from 0 to 29"), ([-1], [0], "from 0 to 19"), ([1, 1], [2, 2], "Two synapses")],
)
def test_faulty_synapses_are_refused(senders, receivers, message):
    class Faulty(ns.Pattern):
        def connect(self, sender, receiver, rng):
            return ns.Synapses.between(sender, receiver, senders, receivers)

    with pytest.raises(ns.ValidationError, match=message):
        pair(pattern=Faulty())


@pytest.mark.parametrize("drawn", [np.ones((30, 20)), np.full(600, np.nan)])
def test_faulty_weights_are_refused(drawn):
    class Faulty(ns.FirstWeights):
        def draw(self, sender, receiver, synapses, rng):
            return drawn

    with pytest.raises(ns.ValidationError, match=r"Faulty\.draw must give AToB 600"):
        pair(weights=Faulty())
