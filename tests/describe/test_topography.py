"""Tiles, circles and rectangles, and the scales of their synapses."""

import itertools
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neurosim as ns
from neurosim import leabra

TILES = ns.Tiles(size=(2, 2), step=(1, 1), topography=ns.Topography(low=0.3, high=1.4))


def fields(pattern, sender, receiver=None):
    """Return a matrix with a row for each receiver: its scales, or 1, and 0 for no synapse."""
    sender = ns.Layer("S", sender)
    receiver = ns.Layer("R", receiver) if receiver else sender
    synapses = pattern.connect(sender, receiver, None)
    assert pattern.count(sender, receiver) == synapses.size
    matrix = np.zeros((receiver.size, sender.size))
    scales = pattern.scales(sender, receiver, synapses) if pattern.scaled else 1
    matrix[synapses.pairs()[::-1]] = scales
    return matrix


def tiled(pattern=TILES, **settings):
    net = ns.Network()
    net.add(leabra.Input("In", (3, 3, 2, 2)))
    net.add(leabra.Target("Out", (3, 3, 1, 2)))
    net.connect("In", "Out", pattern=pattern, **settings)
    return ns.Simulator(net, seed=1)


def train(sim):
    rng = np.random.default_rng(0)
    sim.train({"In": rng.random((4, 36)) < 0.3, "Out": rng.random((4, 18)) < 0.3}, epochs=10)


@pytest.mark.parametrize(("wrap", "first"), [(True, [0, 1, 4]), (False, [0, 1])])
def test_a_tile_wraps_or_is_cut_off(wrap, first):
    pattern = ns.Tiles(size=(1, 3), step=(1, 2), start=(0, -1), wrap=wrap)
    pools = fields(pattern, (1, 5, 1, 2), (1, 2, 3, 1)).reshape(2, 3, 5, 2)
    assert_array_equal(pools.min(axis=(1, 3)), pools.max(axis=(1, 3)))
    assert [np.flatnonzero(row).tolist() for row in pools[:, 0, :, 0]] == [first, [1, 2, 3]]


def test_a_wrapped_or_cut_tile_has_the_scales_of_an_inner_one():
    wrapped, cut = (
        fields(TILES.replace(wrap=wrap), (3, 3, 2, 2), (3, 3, 2, 2)) for wrap in (True, False)
    )
    by_pool = wrapped.reshape(3, 3, 4, 3, 3, 4)
    assert_allclose(np.roll(by_pool[0, 0], (1, 1), axis=(1, 2)), by_pool[1, 1])
    assert_allclose(cut[cut > 0], wrapped[cut > 0])
    assert np.ptp(cut[cut > 0]) > 0.5


@pytest.mark.parametrize("wrap", [True, False])
@pytest.mark.parametrize("step", [(1, 1), (0.5, 1.5), None])
def test_a_circle_has_the_senders_whose_distance_rounds_to_its_radius(wrap, step):
    got = fields(ns.Circle(radius=2, start=(1, 0), step=step, wrap=wrap, sigma=0.7), (9, 4), (3, 3))
    steps = step or (7 / 3, 4 / 3)
    for r, s in itertools.product(range(9), range(36)):
        offsets = np.abs(np.divmod(s, 4) - (np.multiply(np.divmod(r, 3), steps) + np.array([1, 0])))
        distance = np.hypot(*(np.minimum(offsets, (9, 4) - offsets) if wrap else offsets))
        wanted = np.exp(-(distance**2) / (2 * 1.4**2)) * (distance < 2.5)
        assert got[r, s] == pytest.approx(wanted)


@pytest.mark.parametrize("own", [True, False])
def test_a_unit_reaches_itself_only_if_asked(own):
    matrix = fields(ns.Circle(radius=2, self_connections=own), (7, 7))
    assert set(matrix.sum(axis=1)) == {20 + own}
    assert set(matrix.diagonal()) == {own}


def test_a_rectangle_counts_positions_in_the_layer_as_drawn():
    pattern = ns.Rectangle(size=(1, 2), start=(1, 1), step=(0, 0.5), wrap=False)
    rows = fields(pattern, (1, 2, 2, 2), (1, 5))
    assert [np.flatnonzero(row).tolist() for row in rows] == [[3, 6], [3, 6], [6, 7], [6, 7], [7]]


def test_a_reciprocal_pattern_is_the_transpose():
    shapes = (3, 4, 2, 2), (2, 3, 1, 2)
    assert_allclose(fields(TILES.replace(reciprocal=True), *shapes[::-1]).T, fields(TILES, *shapes))


@pytest.mark.parametrize("pattern", [ns.Circle(radius=1, sigma=1), ns.Rectangle(size=(1, 3))])
def test_building_takes_memory_by_the_synapse(pattern):
    layer = ns.Layer("Line", 20_000)
    tracemalloc.start()
    synapses = pattern.connect(layer, layer, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * synapses.size  # a mask would take 10,000 bytes for each


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pattern": ns.Tiles()}, "wrap onto itself"),
        ({"pattern": ns.Rectangle(start=(9, 9), wrap=False)}, "makes no synapse"),
        ({"rule": leabra.GeneRec()}, "without regard to its `wt_scale`"),
    ],
)
def test_what_cannot_work_is_refused(settings, message):
    with pytest.raises(ns.ValidationError, match=message):
        tiled(**settings)


def test_feedback_starts_with_the_same_scaled_weights():
    sim = tiled(feedback=0.2, weights=ns.Uniform(0.5, 0.6))
    assert_allclose(sim.weights("OutToIn").T, sim.weights("InToOut"), rtol=1e-6)
    assert_allclose(sim["OutToIn.wt"] / sim["OutToIn.wt_scale"], 0.55, atol=0.0501)


@pytest.mark.parametrize("rule", [leabra.XCAL(lrate=0.2), leabra.CHL(lrate=0.2)], ids=repr)
def test_learning_keeps_to_the_scales(rule):
    sim = tiled(rule=rule)
    first = sim["InToOut.lwt"]
    train(sim)
    linear = sim["InToOut.lwt"]
    assert np.abs(linear - first).max() > 0.1
    plain = 1 / (1 + (rule.contrast.offset * (1 - linear) / linear) ** 6)
    assert_allclose(sim["InToOut.wt"], sim["InToOut.wt_scale"] * plain, atol=1e-5)


def test_setting_scales_moves_the_weights_and_not_what_was_learned():
    sim = tiled(weights=0.5)
    sim["InToOut.wt_scale"] = 3
    assert_allclose(sim["InToOut.wt"], 1.5)
    assert_allclose(sim["InToOut.lwt"], 0.5)
    with pytest.raises(ns.ValidationError, match="above 0"):
        sim["InToOut.wt_scale"] = 0


def test_checkpoints_and_weight_files_hold_the_scales(tmp_path):
    sim, other = tiled(), tiled()
    sim["InToOut.wt_scale"] = sim["InToOut.wt_scale"][::-1]
    train(sim)
    sim.save(tmp_path / "run.nsim")
    ns.io.save_weights(sim, tmp_path / "run.wts")
    ns.io.load_weights(other, tmp_path / "run.wts")
    for twin, name in itertools.product(
        [ns.load(tmp_path / "run.nsim"), other], ["wt", "wt_scale"]
    ):
        assert_array_equal(twin[f"InToOut.{name}"], sim[f"InToOut.{name}"])
    assert_allclose(other["InToOut.lwt"], sim["InToOut.lwt"], atol=1e-3)


def test_runs_hold_the_same_synapses_though_some_senders_have_none():
    rows = [[], [*range(20), *range(30, 70)], [], range(70, 100), [*range(5, 50), 99], []]
    synapses = ns.Synapses.listed([np.array(each, int) for each in rows])
    firsts, runs = synapses.in_runs()
    numbers, receivers = runs.pairs()
    assert np.diff(firsts).tolist() == [1, 2, 1, 1, 2, 1]
    assert_array_equal([np.searchsorted(firsts, numbers, "right") - 1, receivers], synapses.pairs())
