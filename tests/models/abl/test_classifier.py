import copy
import lzma
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from places import DATA
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import neurosim as ns
from neurosim.models.abl import ABLClassifier, reservoir
from neurosim.models.abl.committee import Committee


@pytest.fixture(scope="module")
def wine():
    data = datasets.load_wine(as_frame=True)
    return data.data, data.target_names[data.target]


@pytest.fixture(scope="module")
def fitted(wine):
    return ABLClassifier(random_state=0).fit(*wine)


def test_it_is_a_scikit_learn_estimator():
    results = check_estimator(ABLClassifier(n_networks=2), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def skewed():
    X, y = datasets.make_classification(600, 8, n_informative=5, n_classes=3, random_state=0)
    X = np.c_[np.exp(X), np.ones(600), X[:, 0] > 0]
    X[:4, :8] = [[1e12], [-1e12]] * 2
    return X, y


@pytest.mark.parametrize(
    "load",
    [
        lambda: datasets.load_digits(return_X_y=True),
        lambda: datasets.make_circles(600, noise=0.08, factor=0.7, random_state=0),
        lambda: datasets.make_blobs(200, 1000, centers=4, cluster_std=25, random_state=0),
        skewed,
    ],
    ids=["digits", "circles", "wide", "skewed"],
)
def test_the_defaults_keep_up_with_nearest_neighbours(load):
    X_train, X_test, y_train, y_test = train_test_split(*load(), test_size=0.5, random_state=0)
    ours, peer = (
        model.fit(X_train, y_train).score(X_test, y_test)
        for model in (
            ABLClassifier(random_state=0),
            make_pipeline(StandardScaler(), KNeighborsClassifier()),
        )
    )
    assert ours >= peer - 0.02


def test_self_organised_widths_beat_the_papers_where_the_data_are_dense():
    X = np.random.default_rng(0).random((1500, 2))
    y = np.floor(X * 4).sum(axis=1) % 2
    fixed, organised = (
        ABLClassifier(n_networks=1, width=width, random_state=0)
        .fit(X[:1000], y[:1000])
        .score(X[1000:], y[1000:])
        for width in (0.75, "auto")
    )
    assert organised > 0.9 and fixed < 0.8


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_values_outside_the_training_range_get_finite_answers_without_refitting(preset):
    """https://github.com/NiklasMelton/AdaptiveResonanceLib/issues/127"""
    X = np.linspace(0, 1, 60)[:, None]
    model = ABLClassifier(preset, random_state=0).fit(X, np.where(X[:, 0] < 0.5, "low", "high"))
    before, far = model.predict_proba(X), [[-5], [5], [-1e300], [1e300]]
    np.testing.assert_allclose(model.predict_proba(far).sum(axis=1), 1)
    assert model.predict(far).tolist() == ["low", "high"] * 2
    np.testing.assert_array_equal(model.predict_proba(X), before)


def test_units_do_not_matter(wine, fitted):
    X, y = wine
    rescaled = X * 2.0 ** np.arange(-60, 70, 10)
    model = ABLClassifier(random_state=0).fit(rescaled, y)
    np.testing.assert_allclose(model.predict_proba(rescaled), fitted.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_a_circular_feature_wraps_round(preset):
    rng = np.random.default_rng(0)
    angles = np.r_[rng.uniform(0, 40, 50), rng.uniform(140, 220, 50)]
    X = pd.DataFrame({"noise": rng.random(100), "hue": angles})
    model = ABLClassifier(preset, circular={"hue": 360}, random_state=0)
    model.fit(X, np.repeat(["red", "cyan"], 50))
    new = pd.DataFrame({"noise": 0.5, "hue": [355, -5, 715, 540]})
    assert model.predict(new).tolist() == ["red", "red", "red", "cyan"]
    typical = model.explain(new[:1], top=1)["typical hue"].item()
    assert 0 < typical < 40


def test_one_category_on_a_plane_holds_what_two_lines_cannot():
    X = np.random.default_rng(0).uniform(-1, 1, (900, 3))
    y = X[:, 0] * X[:, 2] > 0
    lines, plane = (
        ABLClassifier(n_networks=1, max_categories=1, pairs=pairs, random_state=0)
        .fit(X[:600], y[:600])
        .score(X[600:], y[600:])
        for pairs in (None, [(0, 2)])
    )
    assert plane > 0.9 and lines < 0.7


def test_classes_may_arrive_one_at_a_time():
    X, y = datasets.load_iris(return_X_y=True)
    names, model = np.array(["z", "a-long-name", "m"])[y], ABLClassifier(random_state=0)
    for label in range(3):
        model.partial_fit(X[y == label][:35], names[y == label][:35])
    unseen = np.arange(150) % 50 >= 35
    assert model.classes_.tolist() == ["a-long-name", "m", "z"]
    assert model.score(X[unseen], names[unseen]) > 0.9


def test_samples_may_arrive_one_at_a_time(wine):
    X_train, X_test, y_train, y_test = train_test_split(*wine, train_size=60, random_state=0)
    model = ABLClassifier(n_networks=1, random_state=0)
    for row in range(60):
        model.partial_fit(X_train[row : row + 1], y_train[row : row + 1])
    assert model.score(X_test, y_test) > 0.9


def in_batches(rows, size):
    return np.split(rows, range(size, len(rows), size))


ORDERS = {
    "class by class": lambda X, y: [np.flatnonzero(y == k) for k in range(4)],
    "sorted": lambda X, y: in_batches(np.argsort(y), 100),
    "returning": lambda X, y: [np.flatnonzero(y == k)[i::2] for i in (0, 1) for k in range(4)],
    "drifting": lambda X, y: in_batches(np.argsort(X[:, 0]), 200),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("order", ORDERS)
def test_batches_end_within_three_points_of_one_fit(order):
    data = datasets.make_classification(9000, 8, n_informative=6, n_classes=4, random_state=1)
    X, X_test, y, y_test = train_test_split(*data, train_size=5000, random_state=0)
    whole, online = (ABLClassifier(n_networks=2, random_state=0) for _ in range(2))
    for rows in ORDERS[order](X, y):
        online.partial_fit(X[rows], y[rows])
    assert online.score(X_test, y_test) > whole.fit(X, y).score(X_test, y_test) - 0.03


@pytest.fixture
def small_reservoir(monkeypatch):
    monkeypatch.setattr(reservoir, "_room", lambda feature_count: 300)


def test_a_class_keeps_its_weight_when_few_of_its_samples_are_kept(small_reservoir):
    rng, model = np.random.default_rng(0), ABLClassifier(max_categories=3, random_state=0)
    for label, count in enumerate([9000, 1000]):
        model.partial_fit(rng.random((count, 2)), [label] * count)
    assert model.predict_proba(rng.random((500, 2)))[:, 0].mean() > 0.8


def test_a_late_class_among_many_is_mixed_into_the_trained_networks():
    X = np.random.default_rng(0).random((2700, 2))
    y = (np.floor(3 * X) @ [3, 1]).astype(int)
    model = ABLClassifier(n_networks=2, random_state=0).fit(X[y != 4], y[y != 4])
    first = model.simulators_[0]
    model.partial_fit(X[y == 4], y[y == 4])
    assert model.simulators_[0] is first and first.shape("Output") == (1, 9)
    assert min(model.score(X[y == k], y[y == k]) for k in range(9)) > 0.85
    model.partial_fit(X[:20] + 40, [9] * 20).partial_fit(X[:20] + 80, [10] * 20)
    assert model.predict([[40.5, 40.5], [80.5, 80.5], [0.5, 0.5]]).tolist() == [9, 10, 4]


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_the_last_class_is_predicted_about_as_often_as_after_one_fit(preset):
    data = datasets.make_classification(5000, 8, n_informative=6, n_classes=6, random_state=1)
    X, X_test, y, _ = train_test_split(*data, train_size=1200, random_state=1)
    whole, online = (ABLClassifier(preset, n_networks=2, random_state=1) for _ in range(2))
    for label in range(6):
        online.partial_fit(X[y == label], y[y == label])
    expected = np.mean(whole.fit(X, y).predict(X_test) == 5)
    assert np.mean(online.predict(X_test) == 5) == pytest.approx(expected, rel=0.25)


def test_only_a_change_in_a_long_stream_makes_it_relearn(small_reservoir):
    X, y = np.random.default_rng(0).random((12_000, 2)), np.arange(12_000) % 2
    model = ABLClassifier(n_networks=1, max_categories=4, random_state=0).fit(X[:4000], y[:4000])
    first = model.simulators_[0]
    assert model.partial_fit(X[4000:8000], y[4000:8000]).simulators_[0] is first
    assert model.partial_fit(X[8000:] / 2, y[8000:]).simulators_[0] is not first


def test_an_endless_drift_costs_lessons_in_proportion_to_its_length(monkeypatch):
    lessons, train = [], Committee.train

    def counted(self, features, labels, epochs, merit=0):
        lessons.append(len(labels) * epochs)
        return train(self, features, labels, epochs, merit)

    monkeypatch.setattr(Committee, "train", counted)
    X = np.arange(10_000.0)[:, None]
    y, model = X[:, 0] // 500, ABLClassifier(n_networks=1, epochs=1, random_state=0)
    for rows in in_batches(np.arange(len(y)), 50):
        model.partial_fit(X[rows], y[rows])
    assert sum(lessons) < 12 * len(y) and model.score(X, y) > 0.8


def test_what_it_keeps_stops_growing():
    rng, sizes = np.random.default_rng(0), []
    model = ABLClassifier(n_networks=1, max_categories=2, random_state=0)
    for _ in range(3):
        model.partial_fit(rng.random((22_000, 8)), np.arange(22_000) % 2)
        sizes.append(len(pickle.dumps(model)))
    assert sizes[-1] < 1.05 * sizes[0]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_pickle_of_the_first_release_predicts_and_learns_on():
    """It learned the first two classes of these samples, and is stored with some answers."""
    stored = DATA / "abl_classifier_version1.pickle.xz"
    model, answers = pickle.loads(lzma.decompress(stored.read_bytes()))
    X = np.random.default_rng(0).random((3000, 2))
    y = np.digitize(X[:, 0], [0.6, 0.8])
    np.testing.assert_allclose(model.predict_proba(X[:20]), answers, atol=1e-4)
    assert len(model.explain(X[:1])) == 3
    outlier = model.simulators_[0].run({"Maps": [[50, 0.5]]}, learn=False)
    assert outlier["choice"].tolist() == [1]
    np.testing.assert_allclose(list(model._examples.seen.values()), np.bincount(y)[:2], rtol=0.1)
    assert model.partial_fit(X[y == 2], y[y == 2]).score(X, y) > 0.95


@pytest.mark.parametrize(
    "change",
    [
        {"preset": "paper"},
        {"n_networks": 2},
        {"bias": "none"},
        {"circular": {"hue": 2}},
        {"pairs": [(0, 1)]},
        {"random_state": 1},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_setting_that_changes_between_batches_is_refused(wine, fitted, change):
    model = copy.deepcopy(fitted).set_params(**change)
    pd.testing.assert_frame_equal(model.explain(wine[0][:2]), fitted.explain(wine[0][:2]))
    with pytest.raises(ns.ValidationError, match=f"^{next(iter(change))} has changed"):
        model.partial_fit(*wine)


def test_a_later_batch_of_measurements_is_refused():
    model = ABLClassifier(n_networks=1).fit([[0], [1]], [0, 1])
    with pytest.raises(ValueError, match="Unknown label type"):
        model.partial_fit([[0], [1]], [0.5, 1.5])


def test_an_explanation_adds_up_to_the_prediction(wine, fitted):
    X = wine[0][::40]
    table = fitted.explain(X, top=fitted.n_categories_)
    samples = table.groupby("sample")
    assert samples["prediction"].first().tolist() == fitted.predict(X).tolist()
    np.testing.assert_allclose(
        samples["contribution"].sum(), fitted.predict_proba(X).max(axis=1), atol=1e-4
    )
    best = fitted.explain(X, top=1)
    assert best["contribution"].tolist() == samples["contribution"].max().tolist()
    means = wine[0].groupby(wine[1])["proline"].mean()
    np.testing.assert_allclose(best["typical proline"], means[best["prediction"]], rtol=0.3)


def test_its_network_runs_on_the_engine(wine):
    model = ABLClassifier("paper", random_state=0).fit(*wine)
    trials = model.simulators_[0].test(model.trials(*wine))
    assert trials["correct"].mean() == pytest.approx(model.score(*wine))
    assert "vigilance" in model.network_.to_networkx()


def test_pickles_and_threads_give_the_same_answers(wine, fitted):
    X = pd.concat([wine[0]] * 20)
    expected = fitted.predict_proba(X)
    with ThreadPoolExecutor(3) as pool:
        models = [fitted, fitted, fitted, pickle.loads(pickle.dumps(fitted))]
        for found in pool.map(lambda model: model.predict_proba(X), models):
            np.testing.assert_array_equal(found, expected)


def test_pipelines_and_searches(wine):
    pipeline = make_pipeline(StandardScaler(), ABLClassifier("paper", epochs=3, random_state=0))
    search = GridSearchCV(pipeline, {"ablclassifier__width": [50, 0.5]}, cv=2).fit(*wine)
    assert search.best_params_ == {"ablclassifier__width": 0.5}
    assert cross_val_score(search.best_estimator_, *wine, cv=2).min() > 0.85


def test_memory_does_not_grow_with_samples_times_categories():
    rng = np.random.default_rng(0)
    model = ABLClassifier(n_networks=1, random_state=0)
    model.fit(rng.random((2000, 4)), rng.integers(2, size=2000))
    X = rng.random((200_000, 4))
    tracemalloc.start()
    model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.n_categories_ > 150 and peak < len(X) * model.n_categories_


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preset": "papre"}, "Did you mean 'paper'"),
        ({"width": -1}, "width.*above 0"),
        ({"nodes": 1}, "nodes.*at least 2"),
        ({"bias": "generalist"}, "Did you mean 'generalists'"),
        ({"circular": {"Hue": 360}}, "Did you mean 'hue'"),
        ({"circular": {"hue": 0}}, "period of hue"),
        ({"pairs": [(0, 1), (1, 2)]}, "one map only"),
        ({"pairs": [(0, 13)]}, "at most 12"),
        ({"circular": {"alcohol": 20, 0: 30}}, "two periods"),
        ({"preset": "paper", "axes": "adapted"}, "needs n_networks"),
        ({"axes": "rotated", "circular": dict.fromkeys(range(12), 9)}, "neither circular"),
        ({"preset": "paper", "axes": "rotated"}, "drown"),
        *(
            ({name: 10**12}, f"{name} must be at most")
            for name in ("n_networks", "nodes", "epochs", "max_categories")
        ),
    ],
)
def test_a_bad_setting_is_named(wine, settings, message):
    with pytest.raises(ns.ValidationError, match=message):
        ABLClassifier(**settings).fit(*wine)
