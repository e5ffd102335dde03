import copy
import zipfile

import numpy as np
import pytest
from sklearn.datasets import load_wine

import neurosim as ns
from neurosim.models.abl import ABLClassifier, FeatureMaps, abl_network, ensemble_network
from neurosim.models.abl.ensemble import member_prefix, split

X, Y = load_wine(return_X_y=True)


@pytest.fixture(scope="module")
def trained():
    return ABLClassifier(n_networks=3, epochs=1, random_state=0).fit(X[::3], Y[::3])


@pytest.fixture
def model(trained):
    return copy.deepcopy(trained)


def collected(sim, trials, address):
    return sim.run(trials, learn=False, collect=[address])[address][:, 0]


def test_one_plain_checkpoint_holds_the_whole_ensemble_with_its_lesions(model, tmp_path):
    model.simulators_[1].lesion("Category", [0])
    model.ensemble().save(tmp_path / "all.nsim")
    names = zipfile.ZipFile(tmp_path / "all.nsim").namelist()
    assert all(name.endswith((".npy", ".json")) for name in names)
    sim, trials = ns.load(tmp_path / "all.nsim"), model.trials(X, Y, network=None)
    expected = model.predict_proba(X)
    np.testing.assert_allclose(collected(sim, trials, "Vote.act"), expected, atol=1e-5)
    assert sim.test(trials)["correct"].mean() == pytest.approx(model.score(X, Y))
    model.committee_.simulators = split(sim, 3)
    np.testing.assert_array_equal(model.predict_proba(X), expected)


def test_each_network_learns_in_the_ensemble_as_it_would_alone(model):
    sim, labels = model.ensemble(), np.random.default_rng(0).permutation(Y)  # long searches
    sim.run(model.trials(X, labels, network=None), learn=True)
    for number, alone in enumerate(model.simulators_):
        alone.run(model.trials(X, labels, network=number), learn=True)
        assert alone.shape("Category")[-1] > 32
        weights = sim.weights(member_prefix(number) + "MapsToBasis")
        np.testing.assert_array_equal(weights, alone.weights("MapsToBasis"))


@pytest.mark.parametrize("layer", ["Category", "Basis"])
def test_the_other_categories_take_over_from_a_lesioned_one(model, layer):
    sim, trials = model.simulators_[0], model.trials(X)
    before = collected(sim, trials, "Category.act")
    sim.lesion(layer, [1])
    after, rest = collected(sim, trials, "Category.act"), np.delete(before, 1, axis=1)
    assert before[:, 1].max() > 0.9 and not after[:, 1].any()
    np.testing.assert_allclose(np.delete(after, 1, 1), rest / rest.sum(1)[:, None], atol=1e-5)
    sim.release(layer)
    np.testing.assert_array_equal(collected(sim, trials, "Category.act"), before)


def test_a_lesioned_category_keeps_its_weights_while_new_ones_grow_and_learn(model):
    sim = model.simulators_[0]
    count, before = sim.shape("Category")[-1], sim.weights("OutputToCategory")
    sim.lesion("Category", range(count))
    sim.train(model.trials(X, np.random.default_rng(0).permutation(Y)))
    sim.train(model.trials(X, Y), epochs=3)
    assert sim.shape("Category")[-1] > 32
    np.testing.assert_array_equal(sim.weights("OutputToCategory")[:count], before)
    assert not collected(sim, model.trials(X), "Category.act")[:, :count].any()
    assert sim.test(model.trials(X, Y))["correct"].mean() > 0.8
    sim.lesion("Category")
    sim.train(model.trials(X, Y))
    assert not collected(sim, model.trials(X), "Category.act").any()


def test_a_lesioned_map_ignores_its_feature(model):
    sim, changed = model.simulators_[0], X.copy()
    changed[:, 0] = X[::-1, 0]

    def difference():
        first, second = (collected(sim, model.trials(rows), "Output.act") for rows in (X, changed))
        return abs(first - second).max()

    assert difference() > 0.1
    sim.lesion("Maps", range(sim.shape("Maps")[-1]))
    assert difference() == 0


def test_a_clamped_category_decides_the_answer(model):
    sim = model.simulators_[0]
    sim.clamp("Category.act", np.eye(sim.shape("Category")[-1])[2])
    outputs = collected(sim, model.trials(X), "Output.act")
    np.testing.assert_allclose(outputs, np.tile(sim.weights("OutputToCategory")[2], (len(X), 1)))


def test_the_default_tells_apart_classes_that_differ_only_in_spread():
    rng = np.random.default_rng(0)
    labels = np.arange(2000) % 2
    samples = rng.standard_normal((2000, 20)) * (1 + labels[:, None])
    varied, alike = (
        ABLClassifier(preset, random_state=0).fit(samples[:1000], labels[:1000])
        for preset in ("auto", "alike")
    )
    scores = [each.score(samples[1000:], labels[1000:]) for each in (varied, alike)]
    assert scores[0] > 0.92 > scores[1]
    assert varied.shares_[[2, 5, 7]].sum() > 0.9  # those with narrow lumps
    assert alike.shares_.tolist() == [0.2] * 5


def test_an_ensemble_needs_the_same_classes_and_a_share_for_each_network():
    two, three = (abl_network(count, FeatureMaps(widths=(0.1,))) for count in (2, 3))
    with pytest.raises(ns.ValidationError, match="same classes"):
        ensemble_network([two, three])
    with pytest.raises(ns.ValidationError, match="sum to 1"):
        ensemble_network([two, two], [0.5, 0.4])
