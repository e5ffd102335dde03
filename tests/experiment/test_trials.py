"""Trial tables, and folders that are opened again."""

import json
import shutil

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import neurosim as ns

LABELS = ["007", "=1+1", "NA", "", "é,\n"]
FILES = ("runs.csv", "epochs.csv", "trials.csv", "summary.json")


@ns.define_experiment(published={"score": 1}, claims={"It runs.": lambda results: True})
def study(seed, size: int | None = None, note="1.10"):
    if seed == 2 and size == 2:
        raise ns.SimulationError("broke")
    trials = pd.DataFrame({"label": LABELS, "time": [seed / 7, None, 1e-30, 3, 4], "=odd": True})
    trials["hand"] = pd.array(["left", None, "1", "2", "3"], dtype="string")
    return ns.Result({"converged": seed > 0, "score": seed / 3}, {"sse": [0.1, 0]}, trials=trials)


def run(folder, runs=3, sizes=(None, 2)):
    return study.run(runs, settings={"size": sizes}, out=folder, workers=1, report=False)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run(tmp_path_factory.mktemp("trials") / "out")


@pytest.fixture
def copy(results, tmp_path):
    return shutil.copytree(results.folder, tmp_path / "c", ignore=shutil.ignore_patterns(".*"))


def test_trials_are_gathered_with_their_settings_and_seed(results):
    table = results.trials
    assert list(table) == ["size", "note", "seed", "trial", "label", "time", "=odd", "hand"]
    assert table["trial"].tolist() == [1, 2, 3, 4, 5] * 5
    assert table.query("trial == 1")["time"].tolist() == [0, 1 / 7, 2 / 7, 0, 1 / 7]
    assert ",'=1+1," in (results.folder / "trials.csv").read_text("utf-8")


def test_more_seeds_and_values_give_the_tables_of_one_command(results, tmp_path):
    run(tmp_path, 2, [2])
    run(tmp_path)
    for name in FILES:
        assert (tmp_path / name).read_bytes() == (results.folder / name).read_bytes()


def test_stored_trials_that_no_longer_repeat_are_refused(tmp_path):
    run(tmp_path, 1, [2])
    (file,) = tmp_path.glob(".neurosim/run-*.json")
    file.write_text(file.read_text().replace("left", "right"))
    with pytest.raises(ns.ValidationError, match="gives another hand"):
        run(tmp_path, 2, [2])


def test_an_opened_folder_equals_the_results_that_wrote_it(results, copy):
    opened = ns.open_results(copy)
    for name in ("runs", "epochs", "trials", "summary"):
        assert_frame_equal(getattr(opened, name), getattr(results, name), check_exact=True)
    assert (repr(opened), opened.checks) == (repr(results), results.checks)
    assert opened.failures == results.failures != {}


def test_a_folder_of_version_1_opens(results, copy):
    summary = json.loads((copy / "summary.json").read_text())
    newer = ("tables", "checks", "verdict", "swept", "glossary")
    (copy / "summary.json").write_text(json.dumps({k: summary[k] for k in summary.keys() - newer}))
    opened = ns.open_results(copy)
    assert_frame_equal(opened.runs, results.runs)
    assert opened.swept == ["size"] and opened.trials.empty
    with (copy / "runs.csv").open("a") as file:
        file.write("Total,,6,,,,\n")
    with pytest.raises(ns.ValidationError, match="such as a total"):
        ns.open_results(copy)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("runs.csv", lambda text: text.replace(b",", b";"), "runs.csv: it was changed"),
        ("trials.csv", None, "Cannot read .*trials.csv"),
        ("summary.json", None, "folder of a finished experiment"),
        ("summary.json", lambda text: text[:50], "not the summary"),
        ("summary.json", lambda text: b"[]", "not the summary"),
    ],
)
def test_a_damaged_folder_is_refused(copy, file, change, message):
    path = copy / file
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(ns.ValidationError, match=message):
        ns.open_results(copy)


@pytest.mark.parametrize(
    ("trials", "message"),
    [
        ({"seed": [5]}, "already have a column"),
        ({"act": [[1, 2], [3, 4]]}, "'act' must have one value per trial"),
        ({"a": [1], "b": [1, 2]}, "equally long"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns 'a'"),
        ([1], "DataFrame or a dict"),
    ],
)
def test_a_bad_trial_table_is_refused(trials, message):
    with pytest.raises(ns.NeurosimError, match=message):
        ns.Experiment(lambda seed: ns.Result(trials=trials)).run(1, workers=1)
