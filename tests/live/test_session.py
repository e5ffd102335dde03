import base64
import copy
import gc
import tracemalloc

import numpy as np
import pytest
from live_pages import ask, do, wait_for_run
from view_networks import AWKWARD, gated_network, gated_trials

import neurosim as ns
from neurosim.live import LiveView, curves
from neurosim.models.pbwm import build_network
from neurosim.tasks.one_two_ax import SYMBOLS, OneTwoAX

GI = "Hidden.inhibition.gi"


@pytest.fixture
def sim():
    return ns.Simulator(gated_network(), seed=3)


@pytest.fixture
def view(sim):
    return LiveView(sim, gated_trials(), epochs=5)


def assert_same(one, other):
    assert (one.epoch, one.trial) == (other.epoch, other.trial)
    for address in one.variables:
        if address.endswith((".wt", ".act")):
            np.testing.assert_array_equal(one[address], other[address], address)


def curve(frame, run=-1):
    return frame["curves"]["runs"][run]["points"]


def test_any_mix_of_steps_and_looks_trains_as_train_does():
    sim = ns.Simulator(build_network({"Input": SYMBOLS}, "LR"), seed=2)
    plain, look = copy.deepcopy(sim), {"layer": "Hidden", "unit": 3, "variable": "ge"}
    view = LiveView(sim, OneTwoAX(), epochs=200, until_clean=2)
    for size in ["cycle", "phase", "trial", "cycle", "epoch", "trial", "cycle"]:
        do(view, "step", look, size=size)
    frame = do(view, "start", look)
    log = plain.train(OneTwoAX(), 200, until_clean=2)
    assert log.attrs["converged"] and frame["status"].endswith("learned")
    assert curve(frame) == log[["epoch", "error"]].values.tolist()
    assert_same(view.sim, plain)
    assert frame["content"]["captures"][0]["trials"][-1]["number"] == plain.trial
    assert not sim.built.recordings


def test_steps_have_their_sizes(view, sim):
    moments = []
    for size in ["cycle", "phase", "phase", "trial", "cycle", "epoch"]:
        do(view, "step", size=size)
        moments.append((sim.epoch, sim.trial, sim.cycle))
    assert moments == [(0, 0, 1), (0, 0, 15), (0, 1, 20), (0, 2, 20), (0, 2, 1), (1, 4, 20)]


def test_a_test_in_mid_epoch_scores_as_test_does_and_the_epoch_goes_on(view, sim):
    do(view, "step", size="trial")
    twin = copy.deepcopy(sim)
    do(view, "choose", learn=False)
    frame = do(view, "start", {"measure": "sse"})
    expected = twin.test(gated_trials())["sse"]
    assert [dict(row[2])["sse"] for row in frame["scores"][-4:]] == expected.tolist()
    assert frame["curves"]["runs"][0]["tests"] == [[0, pytest.approx(expected.mean())]]
    do(view, "choose", learn=True)
    do(view, "step", size="epoch")
    twin.train(gated_trials())
    assert_same(sim, twin)


def test_a_checkpoint_from_mid_epoch_carries_on_and_a_page_stands_alone(view, sim, tmp_path):
    plain = copy.deepcopy(sim)
    do(view, "step", size="trial")
    file = ask(view, "export", kind="checkpoint")["file"]
    (path := tmp_path / file["name"]).write_bytes(base64.b64decode(file["base64"]))
    loaded = ns.load(path)
    assert loaded.train(gated_trials(), 2).equals(plain.train(gated_trials(), 2))
    assert_same(loaded, plain)
    page = base64.b64decode(ask(view, "export", kind="page")["file"]["base64"]).decode()
    assert '"count": 20' in page and "InputToHidden" in page and "connect-src" not in page


def test_the_lines_of_python_repeat_the_changes_whatever_the_names():
    name = AWKWARD + "'\nraise SystemExit"
    sim = ns.Simulator(gated_network(name))
    twin, view = copy.deepcopy(sim), LiveView(sim, gated_trials(name))
    do(view, "set", address=GI, text="2.5")
    do(view, "set", address="*.inhibition.gi", text="1.1")
    do(view, "set", address="schedule[0].cycles", text="9")
    do(view, "lesion", part=name, unit=2)
    do(view, "lesion", part="OutputToHidden")
    do(view, "clamp", address="Hidden.act", unit=4, value=0.7)
    do(view, "draw", layer=name, units=[0, 2], value=0.95)
    do(view, "step", size="trial")
    exec(view.python, {"sim": twin})
    assert sim.cycle == 14 and sim["Hidden.act"].flat[4] == np.float32(0.7)
    assert sim[f"{name}.act"].tolist() == [[pytest.approx(0.95), 0, 0]]
    assert_same(sim, twin)


def test_undoing_everything_leaves_the_scripts_own_lesions(view, sim):
    sim.lesion("Hidden", [0])
    sim.clamp("Hidden.act", 0.3, [5])
    sim.freeze("InputToHidden")
    twin = copy.deepcopy(sim)
    do(view, "set", address=GI, text="3")
    do(view, "set", address=GI, text="4")
    for unit in (1, None):
        do(view, "clamp", address="Hidden.act", unit=unit, value=1)
    do(view, "lesion", part="InputToHidden")
    do(view, "lesion", part="Hidden", unit=2)
    do(view, "lesion", part="Hidden", unit=3)
    frame = do(view, "lesion", part="Hidden", unit=2)  # a second click undoes the first
    assert ["Hidden", "lesioned", [0, 3]] in frame["marks"]
    for key, _ in frame["changes"]:
        do(view, "undo", key=key)
    assert view.python == ""
    sim.reset_activity()
    twin.reset_activity()
    do(view, "step", size="epoch")
    twin.train(gated_trials())
    assert_same(sim, twin)


@pytest.mark.parametrize(
    "command, arguments, message",
    [
        ("set", {"address": GI, "text": "-1"}, f"{GI} is unchanged. FFFB.gi must be at least 0"),
        ("set", {"address": GI, "text": "print(1)"}, "must be a number, not 'print(1)'"),
        ("set", {"address": GI, "text": "1e999"}, "finite"),
        ("set", {"address": "Hidden.neuron", "text": "None"}, "no parameter"),
        ("set", {"address": "Hidden.neuron.decay", "text": "0.5"}, "the trial under way"),
        ("draw", {"layer": "Hidden", "units": [0], "value": 1}, "Hidden takes no pattern"),
        ("draw", {"layer": "Input", "units": [0], "value": 7}, "Input takes values from"),
        ("lesion", {"part": "Hidden", "unit": 12}, "units 0 to 11"),
        ("clamp", {"address": "dopamine", "value": "much"}, "must be a number"),
        ("restart", {"seed": -1}, "at least 0"),
        ("step", {"size": "year"}, "cannot be 'year'"),
        ("step", {}, "Cannot step"),
        ("_adopt", {}, "no command"),
    ],
)
def test_a_bad_request_is_refused_by_name_and_the_run_goes_on(
    view, sim, command, arguments, message
):
    twin = copy.deepcopy(sim)
    do(view, "step", size="cycle")
    reply = ask(view, command, **arguments)
    assert message in reply["error"] and not reply["frame"]["changes"]
    do(view, "step", size="epoch")
    twin.train(gated_trials())
    assert_same(sim, twin)


def test_a_restart_keeps_changes_curves_and_weights_set_by_hand(sim):
    sim["InputToHidden.wt"] = 0.4
    view = LiveView(sim, gated_trials(), epochs=3)
    first = curve(do(view, "start", {"measure": "sse"}))
    frame = do(view, "set", address="HiddenToOutput.weights.high", text="0.3")
    assert "from the next restart" in frame["changes"][0][1]
    do(view, "lesion", part="Hidden", unit=0)
    do(view, "restart", seed=4)
    assert view.sim is not sim and view.sim["HiddenToOutput.wt"].max() <= 0.3
    expected = ns.Simulator(copy.deepcopy(view.sim.network), seed=4)
    expected["InputToHidden.wt"] = 0.4
    expected.lesion("Hidden", [0])
    expected.train(gated_trials(), 3)
    frame = do(view, "start", {"measure": "sse"})
    assert_same(view.sim, expected)
    assert curve(frame, 0) == first and len(first) == 3
    assert frame["curves"]["runs"][1]["label"].startswith("seed 4, ")


def test_a_picked_trial_runs_without_learning_until_it_is_undone(view, sim):
    weights = sim["InputToHidden.wt"]
    frame = do(view, "pick", row=3)
    assert frame["own"] == "recall" and sim["Input.act"].argmax() == 2
    do(view, "draw", layer="Input", units=[0], value=1)
    do(view, "step", size="trial")
    assert (sim["Input.act"] > 0).tolist() == [[True, False, True]]
    np.testing.assert_array_equal(sim["InputToHidden.wt"], weights)
    assert do(view, "undo", key="own input")["own"] is None


def test_a_run_goes_on_unwatched_and_reports_its_failure(sim):
    epochs = []

    def task(rng):
        epochs.append(sim.epoch)
        if len(epochs) == 300:
            raise ns.ValidationError("No more trials.")
        return gated_trials()

    view = LiveView(sim, task)
    ask(view, "start")
    wait_for_run(view, 60)
    assert "No more trials." in ask(view)["error"]
    assert epochs[:300] == list(range(300))


def test_a_search_finds_parameters_with_their_text_and_bounds(view):
    rows = do(view, look={"search": "gi"})["parameters"]["rows"]
    assert (rows[0]["address"], rows[0]["count"]) == ("*.inhibition.gi", 4)
    row = next(row for row in rows if row["address"] == GI)
    assert (row["value"], row["bounds"]) == ("1.8", "at least 0") and "strength" in row["text"]
    with pytest.raises(ns.UnknownNameError, match=GI):
        LiveView(view.sim, parameters=["Hidden.inhibition.g"])


def test_memory_stays_bounded_even_if_no_two_labels_are_alike(sim, monkeypatch):
    monkeypatch.setattr(curves, "MOST_POINTS", 8)

    def task(rng):
        return gated_trials().patterns | {"name": [f"{rng.random()}" * 20 for _ in range(4)]}

    view, sizes = LiveView(sim, task, epochs=150), []
    tracemalloc.start()
    try:
        for _ in range(3):
            frame = do(view, "start")
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[2] - sizes[1] < 100_000
    assert 4 <= len(curve(frame)) <= 8 and curve(frame)[-1][0] > 400


def test_another_task_starts_the_epoch_afresh_as_it_does_in_train(sim):
    other = gated_trials().take([0, 3, 3])
    view = LiveView(sim, gated_trials(), tasks={"other": other})
    for task in ("task", "other"):
        do(view, "choose", learn=True, task=task)
        do(view, "step", size="trial")
    do(view, "choose", learn=True, task="task")
    do(view, "step", size="epoch")
    assert (sim.epoch, sim.trial) == (1, 2 + 4)
