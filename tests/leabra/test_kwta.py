"""Both kinds of kWTA. With the default neuron, g_theta = 2 ge - 0.08."""

import numpy as np
import pytest

import neurosim as ns
from neurosim import leabra
from neurosim.leabra import KWTA, AverageKWTA

FIVE = [0.1, 0.5, 0.3, 0.4, 0.2]  # g_theta: .12, .92, .52, .72, .32


def simulator(shape, **slots):
    net = ns.Network()
    net.add(leabra.Layer("Layer", shape, **slots))
    return ns.Simulator(net)


def settle(sim, ge):
    sim.clamp("Layer.ge", ge)
    sim.run_trial({})
    return sim["Layer.gi"].ravel(), sim["Layer.act"].ravel()


@pytest.mark.parametrize(
    ("inhibition", "ge", "level", "winners"),
    [
        (KWTA(k=2), FIVE, 0.52 + 0.25 * (0.72 - 0.52), [1, 3]),
        (AverageKWTA(k=2), FIVE, 0.32 + 0.6 * (0.82 - 0.32), [1, 3]),
        (KWTA(k=5), FIVE, 0.25 * 0.12, [0, 1, 2, 3, 4]),
        (AverageKWTA(k=5), FIVE, 0.6 * 0.52, [1, 2, 3]),
        (KWTA(k=2), [0.3, 0.5, 0.3, 0.3, 0.1], 0.52, [1]),
        (AverageKWTA(k=2), [0.3, 0.5, 0.3, 0.3, 0.1], 1.16 / 3 + 0.6 * (0.72 - 1.16 / 3), [1]),
        (KWTA(k=2), [0.3] * 5, 0.52, []),
        (AverageKWTA(k=2), [0.3] * 5, 0.52, []),
        (KWTA(k=2, tie_gap=0.2), [0.3] * 5, 0.416 + 0.25 * 0.104, [0, 1, 2, 3, 4]),
        (KWTA(k=2), [0.0] * 5, 0, []),
    ],
)
def test_five_units_get_the_inhibition_worked_out_by_hand(inhibition, ge, level, winners):
    gi, act = settle(simulator(5, inhibition=inhibition), ge)
    assert gi == pytest.approx(level, abs=1e-6)
    assert list(np.flatnonzero(act > 0.5)) == winners


def test_the_threshold_follows_the_neuron():
    neuron = leabra.Neuron(erev_l=0.15, erev_i=0.15, gbar_i=2, rate=leabra.NXX1(threshold=0.25))
    gi, _ = settle(simulator(5, neuron=neuron, inhibition=KWTA(k=2)), FIVE)
    assert gi == pytest.approx((0.325 * 0.75 - 0.1 * 0.1) / 0.1 / 2)


def test_each_pool_has_its_own_winners_unless_the_layer_inhibits_more():
    sim = simulator((1, 2, 1, 3), pool_inhibition=KWTA(k=1), inhibition=KWTA(k=4))
    gi, _ = settle(sim, [0.6, 0.5, 0.4, 0.3, 0.1, 0.2])
    assert gi == pytest.approx([0.97] * 3 + [0.37] * 3)
    sim.network.set("Layer.inhibition.k", 3)
    assert settle(sim, [0.6, 0.5, 0.4, 0.3, 0.1, 0.2])[0] == pytest.approx([0.97] * 3 + [0.57] * 3)


@pytest.mark.parametrize("size", [2, 3, 9, 200])
@pytest.mark.parametrize("kind", [KWTA, AverageKWTA])
def test_the_search_agrees_with_sorting(kind, size):
    rng, sim = np.random.default_rng(size), simulator(size, inhibition=kind())
    for digits in [1, 1, 2, 7, 7] * 4:  # few digits make many ties
        k, ge = rng.integers(1, size), (rng.random(size) ** 3).round(digits)
        sim.network.set("Layer.inhibition.k", k)
        ranked = np.sort(2 * ge - 0.08)[::-1]
        high, low = ranked[k - 1 : k + 1] if kind is KWTA else map(np.mean, np.split(ranked, [k]))
        assert settle(sim, ge)[0] == pytest.approx(max(low + kind().q * (high - low), 0), abs=1e-5)


@pytest.mark.parametrize(
    ("slots", "message"),
    [
        ({"inhibition": KWTA(k=7)}, "6 units, so it cannot have k=7"),
        ({"pool_inhibition": KWTA(k=4)}, "3 units, so it cannot have k=4"),
        ({"inhibition": KWTA(), "neuron": leabra.RewardPrediction()}, "needs a leabra.Neuron"),
        ({"inhibition": KWTA(), "neuron": leabra.Neuron(erev_i=0.5)}, "erev_i below"),
    ],
)
def test_impossible_settings_are_refused(slots, message):
    with pytest.raises(ns.ValidationError, match=message):
        simulator((1, 2, 1, 3), **slots)


@pytest.mark.parametrize(
    ("k", "ge", "shares"),
    [
        (1, [0.3, 0.9, 0.3], [0, 0.95, 0]),
        (1, [0.5, 0.5, 0.1], [0.475, 0.475, 0]),
        (1, [0.5] * 5, [0.19] * 5),
        (2, [0.9, 0.2, 0.9], [0.95, 0, 0.95]),
    ],
)
def test_soft_wta_shares_out_the_activity_of_k_winners(k, ge, shares):
    _, act = settle(simulator(len(ge), inhibition=leabra.SoftWTA(k=k)), ge)
    assert act == pytest.approx(shares, abs=0.02)
