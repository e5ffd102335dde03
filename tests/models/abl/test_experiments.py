import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image
from sklearn.datasets import load_iris

import neurosim as ns
from neurosim.models import abl
from neurosim.models.abl import experiments
from neurosim.tasks.vowel import vowels


def accuracy(experiment, runs, **settings):
    results = [experiment(seed=seed, **settings) for seed in range(runs)]
    return np.mean([result.measures["test_accuracy"] for result in results])


def test_waveforms_reach_the_papers_accuracy():
    assert accuracy(experiments.waveform, 5) > 0.835


def test_the_bias_towards_generalists_is_what_helps():
    paper, unbiased, reversed_bias = (
        accuracy(experiments.waveform, 2, samples=150, noisy=True, variant=variant)
        for variant in ("paper", "unbiased", "reversed")
    )
    assert paper > max(unbiased, reversed_bias) + 0.03


def test_vowels_and_the_ensemble(shared):
    data = shared / "data" / "vowel"
    assert accuracy(experiments.vowel, 3, data=data) > 0.54
    split, model = vowels(data), experiments.classifier("ensemble", seed=0).set_params(n_networks=6)
    model.fit(split.train_features, split.train_labels)
    assert model.score(split.test_features, split.test_labels) > 0.62


@pytest.mark.parametrize(
    ("experiment", "setting"),
    [("waveform", "samples"), ("textures", "classes"), ("textures", "rows")],
)
def test_a_huge_size_is_one_refusal_before_any_run(experiment, setting, tmp_path):
    settings = {setting: 10**12} | ({"data": tmp_path} if experiment == "textures" else {})
    with pytest.raises(ns.ValidationError, match=f"Setting {setting} must be at most"):
        getattr(experiments, experiment).run(settings=settings, workers=1)


def test_textures_and_their_showcase(tmp_path):
    rng, (down, across) = np.random.default_rng(0), np.indices((128, 128))
    for name, stripes in {"rows": down, "columns": across, "plain": 0 * down}.items():
        pixels = 128 + 30 * np.sin(stripes) + rng.normal(0, 15, stripes.shape)
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / f"{name}.png")
    result = experiments.textures(seed=0, data=tmp_path, classes=3)
    assert result.measures["test_accuracy"] > 0.98
    shown = result.showcase()
    assert {"specialist_and_generalist", "confusion"} < shown.keys()
    assert "vigilance" in shown["learning"]
    pyplot.close("all")


@pytest.fixture(scope="module")
def iris():
    data = load_iris(as_frame=True)
    X, y = data.data, data.target_names[data.target]
    return abl.ABLClassifier("paper-dense", random_state=0).fit(X, y), X, y


@pytest.fixture
def ax():
    yield pyplot.figure().add_subplot()
    pyplot.close("all")


def test_figure_2_shows_the_generalist_gaining(iris, ax):
    assert abl.plot.receptive_fields(iris[0], ax=ax) is ax
    specialist, *generalist = (line.get_ydata().max() for line in ax.lines)
    assert specialist == 1 and len(generalist) == 5
    assert generalist[0] < 1 and (np.diff(generalist) > 0).all()


def test_the_feature_map_figure_shows_the_sample(iris, ax):
    model, X, _ = iris
    sample = X.min().where([True, False, True, False], X.max())
    assert abl.plot.feature_maps(model, sample[::-1], ax=ax) is ax
    assert ax.images[0].get_array().argmax(axis=1).tolist() == [0, 9, 0, 9]
    with pytest.raises(ns.ValidationError, match="one sample of 4"):
        abl.plot.feature_maps(model, X)


def test_the_vigilance_figure_shares_out_all_activity_and_changes_nothing(iris, ax):
    model, X, _ = iris
    before = model.predict_proba(X)
    assert abl.plot.vigilance(model, X.iloc[70], top=model.n_categories_, ax=ax) is ax
    curves = np.array([line.get_ydata() for line in ax.lines])
    np.testing.assert_allclose(curves.sum(axis=0), 1, rtol=1e-5)
    assert np.ptp(curves, axis=1).max() > 0.05
    np.testing.assert_array_equal(model.predict_proba(X), before)


def test_decision_regions_lie_under_their_samples(ax):
    X = np.random.default_rng(0).random((200, 2))
    y = np.where(X[:, 1] > 0.5, "up", "down")
    model = abl.ABLClassifier(pairs=[(0, 1)], n_networks=1, random_state=0).fit(X, y)
    assert abl.plot.decision_regions(model, X, y, ax=ax) is ax
    regions = ax.images[0].get_array()
    assert (regions[:60] == 0).all() and (regions[90:] == 1).all()
    assert abl.plot.feature_maps(model, X[0]).images[0].get_array().shape[0] == 2
