"""The thirteen tasks, each checked by an observer that works out the answers for itself."""

import itertools

import numpy as np
import pytest

import neurosim as ns
from neurosim.tasks.episodes import episodic
from neurosim.tasks.working_memory import TASKS, change_detection


def stream(task, epochs=1):
    """Yield each trial's symbols by input, and its answer."""
    rng = np.random.default_rng(0)
    for trials in (task(rng) for _ in range(epochs)):
        for row in range(trials.count):
            shown = {
                name: symbols[trials[name][row].argmax()]
                for name, symbols in task.inputs.items()
                if trials[name][row].any()
            }
            labelled = trials.given["Output"][row]
            assert labelled == trials.scored[row]
            yield shown, task.outputs[trials["Output"][row].argmax()] if labelled else None


def verdict(same):
    return "same" if same else "different"


def latest(past, **wanted):
    return next(n for n in reversed(range(len(past))) if wanted.items() <= past[n].items())


OBSERVERS = {
    "2-back": lambda past, now: verdict(now == past[-2]),
    "3-back": lambda past, now: verdict(now == past[-3]),
    "reference-back": lambda past, now: verdict(
        now["Letter"] == past[latest(past, Frame="red")]["Letter"]
    ),
    "first-item": lambda past, now: past[latest(past, Input="start") + 1]["Input"],
    "match-to-sample": lambda past, now: verdict(
        now["Item"] == past[latest(past, Step="sample")]["Item"]
    ),
    "change-detection": lambda past, now: verdict(
        now["Colour"] == past[latest(past, Place=now["Place"])]["Colour"]
    ),
    "rule": lambda past, now: now[[x["Rule"] for x in past if "Rule" in x][-1].title()],
    "blank-delay": lambda past, now: next(filter(None, reversed(past)))["Input"],
    "loop": lambda past, now: past[-3]["Input"],
}


@pytest.mark.parametrize("name", OBSERVERS)
def test_the_answers_follow_from_what_was_shown(name):
    shown, answers = zip(*stream(TASKS[name](0)), strict=True)
    due = [trial for trial, answer in enumerate(answers) if answer is not None]
    assert len(due) > 30
    assert [OBSERVERS[name](shown[:trial], shown[trial]) for trial in due] == [
        answers[trial] for trial in due
    ]


@pytest.mark.parametrize(
    ("name", "same"),
    [("2-back", 0.4), ("reference-back", 0.5), ("match-to-sample", 0.5), ("change-detection", 0.5)],
)
def test_probes_are_copies_at_the_stated_rate(name, same):
    answers = [answer for _, answer in stream(TASKS[name](0), 40) if answer]
    assert answers.count("same") / len(answers) == pytest.approx(same, abs=0.04)


@pytest.mark.parametrize(
    ("task", "shortest", "longest"),
    [
        (TASKS["first-item"](0), 3, 7),
        (TASKS["match-to-sample"](0), 7, 22),
        (TASKS["blank-delay"](0), 7, 17),
        (TASKS["change-detection"](0), 2, 5),
        (change_detection(places=6), 2, 7),
    ],
)
def test_episodes_have_the_stated_lengths(task, shortest, longest):
    due = [trial for trial, (_, answer) in enumerate(stream(task, 10)) if answer]
    assert {*np.diff(due)} == {*range(shortest, longest + 1)}


def test_a_faulty_episode_is_refused_by_name():
    for rows, complaint in [
        ([{"Iten": "A"}], "Did you mean 'Item'"),
        ([{"Item": "C"}], "no symbol 'C'"),
        ([], "no trials"),
        (itertools.repeat({}), "gave more"),
    ]:
        task = episodic({"Item": "AB"}, "AB")(lambda rng, rows=rows: rows)
        with pytest.raises(ns.ValidationError, match=complaint):
            task(np.random.default_rng(0))


@pytest.mark.parametrize("symbols", [3, "ABA"])
def test_an_input_needs_distinct_symbols(symbols):
    with pytest.raises(ns.ValidationError, match="Item needs its symbols"):
        episodic({"Item": symbols}, "AB")
