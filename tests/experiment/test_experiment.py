import errno
import functools
import json
import math
import os
import random
import shlex
import sys
import time
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from neurosim import param
from neurosim.errors import SimulationError, ValidationError
from neurosim.experiment import Experiment, Result, define_experiment
from neurosim.experiment.helper import Helper
from neurosim.experiment.plan import Plan
from neurosim.experiment.settings import parse_assignments
from neurosim.stats.intervals import interval


@define_experiment(
    runs=lambda settings: 2 if settings["lesion"] == "pfc" else 4,
    sweep={"level": [1, 2]},
    published=lambda settings: {"epochs if converged": 10 * settings["level"]},
)
def toy(
    seed,
    level: int = param(1, low=1),
    lesion: Literal["none", "pfc"] = "none",
    gain=1.0,
    noisy=False,
    note="plain",
    shape: tuple[int, int] = (5, 5),
    data: Path | None = None,
):
    """A toy."""
    rng = np.random.default_rng(seed)
    measures = {"converged": np.bool_(seed % 2), "epochs": seed + 1, "score": gain * rng.random()}
    return Result(measures, log=pd.DataFrame({"sse": rng.random(seed + 1)}))


def typed(*assignments, runs=1):
    return toy.run(runs, settings=parse_assignments(assignments))


def test_ten_seeds_give_ten_different_repeatable_rows():
    first, second = (toy.run(10, seed=3, settings={"level": 1}).runs for _ in range(2))
    assert first.seed.tolist() == list(range(3, 13))
    assert first.score.nunique() == 10
    pd.testing.assert_frame_equal(first, second, check_exact=True)
    assert first.score[2] == toy(seed=5).measures["score"]


def test_default_sweep_and_runs_follow_the_settings():
    results = toy.run(settings={"lesion": ["none", "pfc"]})
    assert results.swept == ["level", "lesion"]
    assert results.runs.groupby(["level", "lesion"]).size().tolist() == [4, 2, 4, 2]
    log = results.epochs.query("level == 2 and lesion == 'none' and seed == 2")
    assert log.epoch.tolist() == [1, 2, 3]
    assert log.sse.tolist() == toy(seed=2).log.sse.tolist()


def test_summary_gives_all_runs_and_converged_ones_beside_the_published_figure():
    results = toy.run(4)
    rows = results.summary.query("level == 2").set_index("measure")
    assert rows.loc["epochs", ["runs", "mean"]].tolist() == [4, 2.5]
    assert rows.loc["epochs if converged", ["runs", "mean", "published"]].tolist() == [2, 3, 20]
    assert rows.loc["converged", "mean"] == 0.5
    assert ["epochs", "2.50", "0.45", "to", "4.55", "4"] in map(
        str.split, repr(results).split("\n")
    )


def test_the_table_has_one_row_for_a_measure_if_every_run_converged():
    table = toy.run(1, seed=1, settings={"level": 2}).table().set_index("measure")
    assert table["published"].to_dict() == {"converged": "", "epochs": "20", "score": ""}


def test_intervals_agree_with_scipy():
    values = [3.0, 1.0, 4.0, 1.5, 9.0]
    assert interval(values)[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    for hits in (0, 7, 30):
        expected = stats.binomtest(hits, 30).proportion_ci(method="wilson")
        assert interval([n < hits for n in range(30)])[1:] == pytest.approx(expected)
    assert math.isnan(interval([2.0])[1])


@pytest.mark.parametrize(
    ("assignment", "column"),
    [
        ("gain=2", [2.0]),
        (" gain = 1e-3, .5 ", [0.001, 0.5]),
        ("noisy=TRUE,no", [True, False]),
        ("lesion=None,PFC", ["none", "pfc"]),
        ("note=007,true", ["007", "true"]),
        (r"note=a\,b=c", ["a,b=c"]),
        ("shape=[2,3],(4, 5)", ["[2,3]", "[4,5]"]),
        ("data=none", ["none"]),
    ],
)
def test_typed_values_take_their_settings_type_and_the_command_repeats_them(assignment, column):
    results = typed("level=1", assignment)
    assert results.runs[assignment.partition("=")[0].strip()].tolist() == column
    again = typed(*shlex.split(results.command)[8::2])
    pd.testing.assert_frame_equal(results.runs, again.runs)


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        (["lesoin=pfc"], "Did you mean 'lesion'"),
        (["lesion=pcf"], "lesion cannot be 'pcf'"),
        (["level=0"], "at least 1"),
        (["level=1.5"], "whole number"),
        (["gain=nan"], "finite"),
        (["gain=high"], "must be a number, not 'high'"),
        (["gain=1,1.0"], "distinct"),
        (["gain=1", "gain=2"], "set twice"),
        (["gain"], "key=value"),
        (["gain=1,"], "key=value"),
        (["noisy=maybe"], "True or False"),
        (["data=absent.csv"], "no file 'absent.csv'"),
        (["seed=1,2"], "--seed"),
    ],
)
def test_bad_settings_are_refused(assignments, message):
    with pytest.raises(ValidationError, match=message):
        typed(*assignments)


def test_too_many_runs_are_refused_at_once():
    with pytest.raises(ValidationError, match="limit"):
        toy.run(settings={"level": range(1, 2000), "gain": range(2000)})


def test_a_toml_file_sets_sweeps_and_finds_data_beside_itself(tmp_path):
    (tmp_path / "data.csv").write_text("x")
    file = tmp_path / "night.toml"
    text = 'runs = 2\nseed = 7\nlevel = 3\ngain = [1, 2.5]\nshape = [2, 3]\ndata = "data.csv"\n'
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    runs = toy.run(settings=file).runs
    assert runs[["gain", "seed"]].to_numpy().tolist() == [[1, 7], [1, 8], [2.5, 7], [2.5, 8]]
    assert (runs["shape"][0], runs.data[0]) == ("[2,3]", str(tmp_path / "data.csv"))
    file.write_text("level = 3\nlesion = pfc\n")
    with pytest.raises(ValidationError, match=r"night\.toml.*line 2, column 10"):
        toy.run(settings=file)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda seed: None, "must return its measures"),
        (lambda seed: {"curve": [1, 2]}, "'curve' must be one number"),
        (lambda seed: Result({}, {"a": [1], "b": [1, 2]}), "equally long"),
        (lambda seed, epochs=5: {"epochs": 3}, "Rename"),
        (lambda seed, size: {}, "needs a value for size"),
        (lambda gain=1: {}, "needs a `seed`"),
    ],
)
def test_a_faulty_definition_is_explained(function, message):
    with pytest.raises((ValidationError, SimulationError), match=message):
        Experiment(function).run(2)


def test_a_setting_may_share_a_name_with_a_summary_column():
    results = Experiment(lambda seed, mean=0: {"x": mean + seed}).run(2, settings={"mean": [1, 5]})
    assert results.summary[["mean (setting)", "mean"]].to_numpy().tolist() == [[1, 1.5], [5, 5.5]]


def wait_for(file):
    deadline = time.monotonic() + 60
    while not file.exists() and time.monotonic() < deadline:
        time.sleep(0.01)


@functools.cache
def constant():
    return 7


def test_a_helper_gives_the_same_rows_and_is_replaced_if_a_run_kills_it(tmp_path):
    def run(seed, serial=False):
        """This process is held in run 0 while helpers make all the others."""
        print("noise")
        if seed == 0 and not serial:
            wait_for(tmp_path / "3")
        if seed == 2:
            sys.exit(3) if serial else os._exit(3)
        (tmp_path / str(seed)).touch()
        draws = {"numpy": np.random.random(), "python": random.random()}
        return Result({"x": seed / constant(), **draws}, {"y": [seed] * seed})

    parallel = Experiment(run).run(4, workers=2)
    serial = Experiment(run).run(4, workers=1, settings={"serial": True})
    assert parallel.failures == {"seed 2": "Its process died, with status 3."}
    columns = ["seed", "x", "numpy", "python", "failed"]
    pd.testing.assert_frame_equal(parallel.runs[columns], serial.runs[columns], check_exact=True)
    assert parallel.runs.numpy[3] == np.random.RandomState(3).random()
    assert parallel.epochs.y.tolist() == serial.epochs.y.tolist() == [1, 3, 3, 3]


def test_a_helper_that_is_killed_with_input_unsent_closes_quietly(monkeypatch):
    class WindowsPipe:
        def close(self):
            raise OSError(errno.EINVAL, "Invalid argument")

    helper = Helper(Plan(toy, {}).packed)
    with helper._process.stdin:
        monkeypatch.setattr(helper._process, "stdin", WindowsPipe())
        helper.close()
    assert not helper.is_alive


def test_a_failing_run_is_reported_and_costs_no_other(caplog):
    results = Experiment(lambda seed: {"x": 6 / (seed - 1)}).run(4)
    assert results.runs.failed.tolist() == [False, True, False, False]
    assert results.runs.x.dropna().tolist() == [-6, 6, 3]
    assert "ZeroDivisionError" in results.runs.failure[1]
    assert "test_experiment.py, line" in results.failures["seed 1"]
    assert "A run failed (seed 1)" in caplog.text
    assert results.summary.set_index("measure")["mean"].to_dict() == {"x": 1, "failed": 0.25}


def test_a_swept_setting_that_changes_nothing_is_named(caplog):
    def run(seed, used=1, idle=1):
        return Result({"x": 0}, pd.DataFrame({"epoch": [1], "error": [seed * used]}))

    Experiment(run).run(2, settings={"used": [1, 2], "idle": [1, 2]}, workers=1)
    assert "whatever idle was" in caplog.text and "whatever used was" not in caplog.text


def test_the_files_record_the_settings_and_keep_text_as_text(tmp_path):
    results = toy.run(1, settings={"note": "=1+1"}, out=tmp_path, report=False)
    summary = json.loads((tmp_path / "summary.json").read_text(), parse_constant=pytest.fail)
    assert summary["settings"]["level"] == [1, 2]
    assert summary["seeds"] == [0]
    assert summary["versions"]["numpy"] == np.__version__
    runs = pd.read_csv(tmp_path / "runs.csv", converters={"score": float})
    assert runs.note.tolist() == ["'=1+1"] * 2
    assert runs.score.tolist() == results.runs.score.tolist()
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("name", "values", "options", "expected"),
    [
        ("accuracy", [1.0, 1.0, 0.9], {}, (0.823, 1)),
        ("accuracy", [100, 100, 90], {}, (82.324, 100)),
        ("errors", [0, 0, 9], {}, (0, 15.908)),
        ("epochs", [50, 50, 41], {}, (34.092, 50)),
        ("epochs", [2, 2, 11], {}, (1, 17.908)),
        ("change", [-1, -1, 8], {}, (-10.908, 14.908)),
        ("bias", [0, 0, 0.9], {"ranges": {"bias": (-1, 1)}}, (-0.991, 1)),
    ],
)
def test_an_interval_stays_within_what_is_possible(name, values, options, expected):
    experiment = Experiment(lambda seed, max_epochs=50: {name: values[seed]}, **options)
    row = experiment.run(3, workers=1).summary.iloc[0]
    assert (row.low, row.high) == pytest.approx(expected, abs=0.001)


@define_experiment(
    implied=lambda settings: {"size": 8 if settings["kind"] == "old" else 2},
    ignored=lambda settings: {"gain": "needs kind=new"} if settings["kind"] == "old" else {},
)
def versioned(seed, kind="new", size: int | None = None, gain=1.0):
    return {"built": size}


def test_the_tables_show_implied_settings_and_no_ignored_one():
    runs = versioned.run(1, settings={"kind": ["new", "old"], "gain": [2, 3]}, workers=1).runs
    assert runs[["kind", "size", "built", "gain"]].to_numpy().tolist() == [
        ["new", 2, 2, 2],
        ["new", 2, 2, 3],
        ["old", 8, 8, "none"],
    ]


def test_a_setting_that_every_condition_ignores_is_refused():
    with pytest.raises(ValidationError, match="gain needs kind=new"):
        versioned.run(settings={"kind": "old", "gain": [1, 2]})
    with pytest.raises(ValidationError, match="gain needs kind=new"):
        versioned(kind="old", gain=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 10**12}, "--runs"),
        ({"runs": 10**6}, "--runs with the sweep of level"),
        ({"settings": {"gain": range(10**30)}}, "sweep of gain"),
        ({"runs": 10**4, "workers": 10**4}, "--workers"),
    ],
)
def test_an_absurd_number_of_runs_or_workers_is_refused_by_name(options, message):
    with pytest.raises(ValidationError, match=message):
        toy.run(**options)


def test_a_size_that_no_memory_holds_is_refused_once_and_by_name(caplog):
    experiment = Experiment(lambda seed, samples=3: {"x": np.random.randint(2, size=samples).sum()})
    with pytest.raises(
        ValidationError, match=f"Cannot run samples={10**17}: MemoryError.*test_experiment"
    ):
        experiment.run(25, settings={"samples": [3, 10**17]}, workers=1)
    assert not caplog.text


def test_a_refusal_that_only_one_seed_meets_costs_no_other_run(caplog):
    def fussy(seed, gain=1):
        if seed == 0:
            raise ValidationError("Bad draw.")
        return {"x": gain}

    results = Experiment(fussy).run(3, settings={"gain": 2}, workers=1)
    assert results.runs.failed.tolist() == [True, False, False]
    assert "Bad draw" in caplog.text
