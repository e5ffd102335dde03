import re
from collections import Counter

import numpy as np
import pytest

from neurosim.errors import ValidationError
from neurosim.tasks.behaviour import BEHAVIOURS, Behaviour
from neurosim.tasks.loop import split_loop
from neurosim.tasks.one_two_ax import OneTwoAX
from neurosim.tasks.scene_baselines import score_baseline
from neurosim.tasks.scene_classes import read_classes
from neurosim.tasks.scenes import SceneTask
from neurosim.tasks.sir import SIR2
from neurosim.tasks.symbols import one_hot


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def answers(trials):
    return trials["Output"][trials.scored].argmax(axis=1)


def test_one_hot_masks_none_and_refuses_strangers():
    assert one_hot(["b", None], "ab").tolist() == [[0, 1], [None, None]]
    with pytest.raises(ValidationError, match="no symbol 'c'"):
        one_hot("c", "ab")


def test_12ax_answers_follow_the_rule(rng):
    trials = OneTwoAX(sequences=2000)(rng)
    text = "".join(trials.labels)
    assert re.fullmatch("([12]([ABC][XYZ]){1,4}){2000}", text)
    expected = np.zeros(len(text), int)
    for sequence in re.finditer("[12][A-Z]+", text):
        for pair in re.finditer({"1": "AX", "2": "BY"}[sequence[0][0]], sequence[0]):
            expected[sequence.start() + pair.end() - 1] = 1
    assert (answers(trials) == expected).all()
    assert expected.mean() == pytest.approx(0.23, abs=0.01)


def test_sir2_recalls_what_was_stored_and_rewards_only_recall(rng):
    trials = SIR2(trials=500)(rng)
    stores = {}
    for control, shown, answer, feedback in zip(
        trials["control"], trials["Input"], answers(trials), trials["feedback"], strict=True
    ):
        assert feedback == (control[0] == "R") == (not shown.any())
        assert answer == (stores.pop(control[1]) if feedback else shown.argmax())
        if control[0] == "S":
            assert control[1] not in stores
            stores[control[1]] = answer
    assert len(set(trials["control"])) == 5


def test_loop_recalls_in_order_and_tests_on_other_sequences(rng):
    training, test = split_loop(rng)
    assert len({*map(tuple, training.sequences), *map(tuple, test.sequences)}) == 600
    trials = training(rng)
    heard = trials["Input"].reshape(300, 2, 3, 10)
    assert not heard[:, 1].any()
    assert (heard[:, 0].argmax(axis=2).ravel() == answers(trials)).all()
    assert (trials.given["Output"] == trials.scored).all()


def test_behaviour_is_set_by_the_first_and_last_glimpse(rng):
    trials = Behaviour()(rng)
    episodes = np.split(trials["place"], np.flatnonzero(trials.scored)[:-1] + 1)
    for places, answer in zip(episodes, answers(trials), strict=True):
        assert set(places[1:-1]) == {"gate"}
        assert list(BEHAVIOURS)[answer] == (places[0], places[-1])


def test_the_papers_scene_counts():
    task = SceneTask()
    assert [len(pool) for pool in task.pools.values()] == [1, 2, 2, 4, 327]
    assert len(task.pairs) == 85
    assert len(SceneTask(nontargets="lookalike").pools["non-target"]) == 68


@pytest.mark.parametrize(
    ("distribution", "shares"),
    [
        ("even", [0.2] * 5),
        ("more-nontarget", [0.125] * 4 + [0.5]),
        ("by-difficulty", [0.04, 0.11, 0.11, 0.24, 0.5]),
    ],
)
def test_training_scenes_follow_the_distribution(distribution, shares):
    tasks = [SceneTask(seed, distribution=distribution) for seed in range(60)]
    counts = Counter(task.label(scene) for task in tasks for scene in task.training)
    assert [counts[name] / 3000 for name in tasks[0].pools] == pytest.approx(shares, abs=0.025)


def test_test_scenes_are_unseen_wherever_their_class_has_any():
    for seed in range(10):
        task = SceneTask(seed)
        for scene in set(task.test) & set(task.training):
            assert set(task.pools[task.label(scene)]) <= set(task.training)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"scenes": "long", "distractors": 2},
        {"scenes": "varying"},
        {"scenes": "repeated"},
        {"objects": 16, "sectors": 8},
        {"distractors": 3, "distractor_kind": "shared"},
        {"object_code": "distributed"},
        {"place_code": "relative", "distractors": 2},
    ],
    ids=str,
)
def test_only_the_last_fixation_is_labelled_and_pairs_need_memory(settings, rng):
    task = SceneTask(1, **settings)
    trials = task(rng)
    assert trials.scored.sum() == 50
    assert (trials.scored == trials.given["Output"]).all()
    assert (trials.scored == trials["feedback"]).all()
    assert (trials["role"][np.roll(trials.scored, 1)] == "first").all()
    assert task.evaluate(answers, rng) == dict.fromkeys(task.evaluate(answers, rng), 1)
    assert score_baseline(task, "perfect", rng)["matched_pairs"] > 0.15
    if "place_code" not in settings:  # an offset tells something of the object before
        assert score_baseline(task, "none", rng)["matched_pairs"] == 0


def test_distractors_have_their_own_objects_or_their_own_sector(rng):
    for kind, column, first_unit in [("dedicated", "Object", 8), ("shared", "Sector", 4)]:
        trials = SceneTask(distractors=3, distractor_kind=kind)(rng)
        distracting = trials["role"] == "distractor"
        assert (distracting == (trials[column].argmax(axis=1) >= first_unit)).all()
        assert set(np.bincount(trials["scene"])) == {2, 3, 4, 5}


def test_relative_places_add_up_to_the_sector(rng):
    task = SceneTask(place_code="relative")
    scene = task.pools["4"][0][:1] + task.pools["4"][2][1:]
    assert task.present([scene], rng)["Sector"].argmax(axis=1).tolist() == [0, 2]


def test_outputs_that_should_be_off_are_scored_in_training_only(rng):
    task = SceneTask(early_label="off")
    trials = task(rng)
    assert trials.scored.all() and not np.ma.is_masked(trials["Output"])
    assert trials["Output"].sum(axis=1).tolist() == trials["feedback"].tolist() == [0, 1] * 50
    assert task.present(task.test, rng).scored.tolist() == [False, True] * 25
    usual, off = (score_baseline(each, "perfect", rng) for each in (SceneTask(), task))
    assert usual["test_accuracy"] == off["test_accuracy"]


def test_the_authors_1_2_ax_rewards_pairs_and_has_decoys(rng):
    trials = OneTwoAX(sequences=2000, either_target=True, reward_pairs=True)(rng)
    seconds = np.isin(trials["symbol"], list("XYZ"))
    assert (trials["feedback"] == seconds).all()
    assert trials["Output"][seconds, 1].mean() == pytest.approx(1 / 4 + 1 / 18, abs=0.02)


def test_an_early_label_is_taught_but_not_scored(rng):
    trials = SceneTask(early_label="not-yet")(rng)
    assert trials.given["Output"].all()
    assert (trials["Output"][:, 5] == ~trials.scored).all()


def test_a_class_table_reads_the_same_however_it_was_typed(tmp_path):
    clean, typed = tmp_path / "clean.csv", tmp_path / "typed.csv"
    clean.write_text("class,scene\nfarm,barn@1 cow@2\nfarm,barn@1 cow@3\n")
    typed.write_text("My scenes\n\nScene;CLASS\ncow @ 2, barn@1;farm\n\nbarn@1  cow@3;farm\n")
    assert read_classes(typed) == read_classes(clean)
    assert SceneTask(classes=typed).outputs == ["farm", "non-target"]


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("b,A@1 X,1", "line 3, column 'scene'.*such as 'A@1 X@2'"),
        ("b,A@1,1", "two or more"),
        ("b,A@2 X@2,1", "sector of its own"),
        ("b,A@0 X@2,1", "from 1 to 100"),
        ("b,X@2 A@1,1", "line 2 already"),
        ("A,B@1 X@2,1", "line 3, column 'class': 'A' may be a slip for 'a'"),
        ("b,B@1 x@2,1", "line 3, column 'scene': 'x' may be a slip for 'X'"),
        (",B@1 X@2,1", "line 3, column 'class'"),
        ("b,B@1 X@2,0", "line 3, column 'difficulty'.*above 0"),
    ],
)
def test_a_bad_class_table_is_refused_with_its_place(tmp_path, row, complaint):
    path = tmp_path / "classes.csv"
    path.write_text(f"class,scene,difficulty\na,A@1 X@2,1\n{row}\n")
    with pytest.raises(ValidationError, match=complaint):
        read_classes(path)


def test_too_few_objects_are_refused():
    with pytest.raises(ValidationError, match="use 8 objects"):
        SceneTask(objects=5)
