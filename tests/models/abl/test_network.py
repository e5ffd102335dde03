import copy

import numpy as np
import pytest

import neurosim as ns
from neurosim.models import abl


def lumps(values, widths, nodes):
    heights = np.exp(-0.5 * ((values[:, None] - (np.arange(nodes) + 0.5) / nodes).T / widths) ** 2)
    return (heights / heights.sum(axis=0)).T


def by_the_paper(samples, labels, widths, nodes, bias):
    """Equations 1 to 13, as printed, with (5) the right way up."""
    count, classes = len(widths), labels.max() + 1
    w, p = np.zeros((0, count, nodes)), np.zeros((0, classes))
    t, n, searches = np.zeros((0, count)), np.zeros(0), []
    for values, k in zip(samples, labels, strict=True):
        f = lumps(values, widths, nodes)
        for rho in range(1 if bias == "none" else 101):
            x = (w * f).sum(axis=2) * (1 + rho * t) ** (1 if bias == "specialists" else -1)
            z = x.prod(axis=1) @ p
            if z[k] > 0 and z[k] >= 0.8 * z.max():
                x = (w * f).sum(axis=2) if bias == "search-only" else x
                y = x.prod(axis=1) * p[:, k]
                y /= y.sum()
                break
        else:
            w = np.concatenate([w, np.full((1, count, nodes), 1 / nodes)])
            p = np.vstack([p, np.full(classes, 1 / classes)])
            t, n = np.vstack([t, np.zeros(count)]), np.append(n, 0)
            x, y = np.full(t.shape, 1 / nodes), np.eye(len(n))[-1]
        searches.append(rho)
        rate = y * 1e-7 / (4e-7 + n)
        w = np.where(w > 0, w + rate[:, None, None] * (f - w), 0)
        p = np.where(p > 0, p + rate[:, None] * (np.eye(classes)[k] - p), 0)
        w[w < 0.005], p[p < 0.005] = 0, 0
        t += 0.01 * y[:, None] * (x - t)
        n += 1e-7 * y * (1 - n)
    return w, p, t, searches


def problem(samples=150, features=5):
    rng = np.random.default_rng(3)
    labels = rng.integers(3, size=samples)
    centres = rng.uniform(0.35, 0.65, (3, features))
    return centres[labels] + rng.normal(0, 0.13, (samples, features)), labels


def trials_of(samples, labels):
    return {"Maps": samples, "Output": np.eye(3)[labels]}


def simulator(widths, nodes=7, **learning):
    maps = abl.FeatureMaps(widths=widths, cutoff=1e-30)
    net = abl.abl_network(3, maps, nodes=nodes, learning=abl.Learning(**learning))
    net.set("Category.neuron.least_share", 0)
    return ns.Simulator(net)


@pytest.mark.parametrize(
    ("bias", "nodes"),
    [("generalists", 7), ("specialists", 8), ("none", 11), ("search-only", 3), ("generalists", 24)],
)
def test_the_network_follows_the_papers_equations(bias, nodes):
    samples, labels = problem()
    widths = 0.75 * samples.std(axis=0)
    w, p, t, searches = by_the_paper(samples, labels, widths, nodes, bias)
    sim = simulator(widths, nodes, bias=bias)
    recording = sim.record("vigilance")
    sim.run(trials_of(samples, labels), learn=True)

    assert sim.shape("Category") == (1, len(w))
    learned = sim["MapsToBasis.wt"].reshape(5, nodes, -1).transpose(2, 0, 1)
    np.testing.assert_allclose(learned, w, atol=1e-4)
    np.testing.assert_allclose(sim.weights("OutputToCategory"), p, atol=1e-4)
    np.testing.assert_allclose(sim["Basis.selectivity"][0, :, 0].T, t, rtol=1e-3, atol=1e-6)
    if bias == "generalists":
        assert any(0 < rho < 100 for rho in searches)
        assert (w == 0).any() == (nodes == 24)  # pruning came into play
        assert recording["vigilance"].values.tolist() == searches


def test_a_test_trial_is_answered_without_vigilance_and_without_its_label():
    samples, labels = problem()
    sim = simulator([0.1] * 5)
    sim.run(trials_of(samples, labels), learn=True)
    weights, shown = sim["MapsToBasis.wt"], ["Output.act", "vigilance"]
    blind = sim.run({"Maps": samples}, learn=False, collect=shown)
    misled = sim.run(trials_of(samples, (labels + 1) % 3), learn=False, collect=shown)
    np.testing.assert_array_equal(blind["Output.act"], misled["Output.act"])
    assert not misled["vigilance"].any() and misled["error"].mean() > 0.6
    sim.run({"Maps": samples}, learn=True)  # nothing to learn from
    np.testing.assert_array_equal(sim["MapsToBasis.wt"], weights)


def map_activity(values, nodes=8, planar=False, **settings):
    maps = abl.FeatureMaps(**settings)
    net = abl.abl_network(2, None if planar else maps, planes=maps if planar else None, nodes=nodes)
    sim, name = ns.Simulator(net), "Planes" if planar else "Maps"
    sim.run_trial({name: values}, learn=False)
    return sim[f"{name}.act"][0]


def test_a_lump_is_cut_off_only_where_it_is_negligible():
    values, widths = np.linspace(-0.2, 1.2, 30), np.geomspace(0.02, 0.3, 30)[::-1]
    cut = map_activity(values, nodes=12, widths=widths)[:, 0]
    np.testing.assert_allclose(cut, lumps(values, widths, 12), atol=1e-3)
    assert (cut == 0).any()


def test_a_value_far_outside_a_narrow_map_lights_its_end():
    act = map_activity([-1e30, 5], widths=[1e-4, 1e-4], saturation=100)[:, 0]
    np.testing.assert_allclose(act, np.eye(8)[[0, 7]], atol=1e-6)


@pytest.mark.parametrize("settings", [{}, {"planar": True}, {"circular": [0, 1]}], ids=str)
@pytest.mark.parametrize("values", [[0, 255], [0, 16], [-2.5, 1]], ids=str)
def test_values_that_were_never_scaled_are_refused(values, settings):
    with pytest.raises(ns.ValidationError, match="takes values from -1 to 2"):
        map_activity(values, widths=[0.1, 0.1], **settings)


def test_a_ring_has_no_ends():
    act = map_activity([0.5, 0, 2, 0], widths=[0.1] * 4, circular=[0, 1, 2])[:, 0]
    np.testing.assert_allclose(act[1:3], [np.roll(act[0], 4)] * 2, atol=1e-6)
    assert act[1, -1] > 0.3 and act[3, -1] == 0


def test_a_plane_is_the_product_of_two_lumps():
    values, widths = np.array([0.2, 0.7]), np.array([0.1, 0.2])
    act = map_activity(values, planar=True, widths=widths)[0]
    np.testing.assert_allclose(act, np.outer(*lumps(values, widths, 8)), atol=1e-6)


def test_a_thousand_features_do_not_underflow():
    samples, labels = problem(60, 1000)
    sim = simulator([0.1] * 1000)
    sim.train(trials_of(samples[:40], labels[:40]), epochs=2)
    results = sim.test(trials_of(samples[40:], labels[40:]), collect=["Category.act"])
    assert results["correct"].mean() == 1
    np.testing.assert_allclose([act.sum() for act in results["Category.act"]], 1, rtol=1e-5)


def test_categories_stop_at_their_limit_and_a_clamped_search_ends():
    samples, labels = problem()
    sim = simulator([0.1] * 5, most_per_class=4)
    sim.clamp("vigilance", 0)
    sim.train(trials_of(samples, labels), epochs=2)
    assert sim.shape("Category") == (1, 12)


def test_a_checkpoint_carries_on_exactly(tmp_path):
    trials = trials_of(*problem())
    sim = simulator([0.1] * 5, bias="none")
    sim.train(trials)
    sim.save(tmp_path / "abl.nsim")
    others = [ns.load(tmp_path / "abl.nsim"), copy.deepcopy(sim)]
    for each in [sim, *others]:
        each.train(trials, epochs=6)
    assert sim.shape("Category")[1] > 32  # it outgrew its room on the way
    for other in others:
        np.testing.assert_array_equal(other["MapsToBasis.wt"], sim["MapsToBasis.wt"])


def test_layers_that_do_not_fit_are_refused():
    with pytest.raises(ns.ValidationError, match="two each"):
        abl.abl_network(2, None, planes=abl.FeatureMaps(widths=[0.1] * 3))
    with pytest.raises(ns.ValidationError, match="circular"):
        abl.FeatureMaps(widths=[0.1], circular=[1])
    net = abl.abl_network(2, abl.FeatureMaps(widths=[0.1]))
    net["Maps"].neuron = None
    with pytest.raises(ns.ValidationError, match="MapsToBasis needs FeatureMaps"):
        ns.Simulator(net)
