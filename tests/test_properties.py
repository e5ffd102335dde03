"""What must hold in any network, tried on seeded random ones."""

import itertools

import numpy as np
import pytest
from comparing import assert_same
from numpy.testing import assert_array_equal

import neurosim as ns
from neurosim import leabra


def random_network(rng):
    def maybe(value):
        return value if rng.random() < 0.5 else None

    net = ns.Network("random")
    net.schedule = [ns.Phase(name, rng.integers(1, 30)) for name in ("minus", "plus")]
    kinds = [leabra.Input, *[leabra.Hidden] * rng.integers(3), leabra.Target]
    for number, kind in enumerate(kinds):
        shape = rng.integers(1, 4, 4) if rng.random() < 0.4 else rng.integers(1, 7, 2)
        layer = kind(
            f"L{number}",
            shape,
            neuron=leabra.Neuron(decay=rng.choice([0, 0.5, 1]), gbar_l=rng.uniform(0, 0.3)),
            inhibition=maybe(leabra.FFFB(gi=rng.uniform(0, 4), max_vs_avg=rng.random())),
            pool_inhibition=maybe(leabra.FFFB()) if len(shape) == 4 else None,
            self_inhibition=maybe(leabra.SelfInhibition()),
            adaptation=maybe(leabra.KNa()),
            noise=maybe(leabra.Noise(sd=rng.uniform(0, 0.1))),
        )
        net.add(layer)
    layers = net.layers
    pairs = [*itertools.pairwise(layers), *(rng.choice(layers, 2) for _ in range(rng.integers(4)))]
    for number, (sender, receiver) in enumerate(pairs):
        patterns = [ns.Full(), ns.Mask(rng.random((receiver.size, sender.size)) < rng.random())]
        patterns += [ns.Sparse(rng.uniform(0.5, 1))] if sender.size > 1 else []
        patterns += [ns.OneToOne()] if sender.size == receiver.size else []
        patterns += [ns.PoolToPool()] if sender.pools == receiver.pools else []
        net.connect(
            sender,
            receiver,
            name=f"P{number}",
            pattern=rng.choice(patterns),
            scale=rng.uniform(0, 3),
            weights=ns.Uniform(*np.sort(rng.random(2))),
            transmission=leabra.Inhibitory() if rng.random() < 0.15 else leabra.Excitatory(),
            rule=leabra.XCAL(lrate=rng.uniform(0, 1)) if rng.random() < 0.8 else None,
            feedback=maybe(0.3) if number < len(layers) - 1 else None,
        )
    return net


def random_case(seed):
    rng = np.random.default_rng(seed)
    net = random_network(rng)
    ends = net.layers[0], net.layers[-1]
    return net, {layer.name: rng.random((6, *layer.shape)) < rng.random() for layer in ends}


SEEDS = pytest.mark.parametrize("seed", range(20))


@SEEDS
def test_activities_and_weights_stay_in_range_and_recording_changes_nothing(seed):
    net, task = random_case(seed)
    watched, unwatched = ns.Simulator(net, seed), ns.Simulator(net, seed)
    recording = watched.record("*.act", every="cycle")
    for sim in watched, unwatched:
        sim.train(task, epochs=4)
    weights = [watched[f"{projection.name}.wt"] for projection in net.projections]
    for values in [*recording.data.values(), *weights]:
        assert ((values >= 0) & (values <= 1)).all()
    assert_same(watched, unwatched)


@SEEDS
def test_saving_and_loading_is_exact(seed, tmp_path):
    net, task = random_case(seed)
    sim, other = ns.Simulator(net, seed), ns.Simulator(net, seed)
    sim.train(task, epochs=2)
    sim.save(tmp_path / "run.nsim")
    ns.io.save_weights(sim, tmp_path / "run.wts")
    ns.io.load_weights(other, tmp_path / "run.wts")
    for projection in net.projections:
        assert_array_equal(other.weights(projection), sim.weights(projection))
    loaded = ns.load(tmp_path / "run.nsim")
    for each in sim, loaded:
        each.train(task, epochs=2)
    assert_same(loaded, sim)
