import bdb
import errno
import os
import runpy
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from neurosim.errors import SimulationError, ValidationError
from neurosim.experiment import Experiment, Result
from neurosim.experiment.inputs import is_library_file

TABLES = ("runs.csv", "epochs.csv", "summary.json")
made, trouble = [], {}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made.clear()
    trouble.clear()


def one_run(seed, gain=1.0, data: Path | None = None):
    if seed in trouble:
        trouble.pop(seed)()
    made.append(seed)

    def showcase():
        made.append(f"showcase {seed}")
        return {"extra": Figure(figsize=(1, 1))}

    measures = {"converged": seed > 0, "x": gain * seed / 7, "absent": float("nan")}
    return Result(measures, {"sse": [seed / 3, 0.1]}, showcase)


def run(out="out", runs=4, function=one_run, **options):
    return Experiment(function).run(runs, out=out, **{"report": False, "workers": 1} | options)


def tables(folder):
    return [Path(folder, name).read_bytes() for name in TABLES]


def everything(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*.*") if file.is_file()}


def raising(error):
    def act(*_):
        raise error

    return act


def test_after_an_interruption_only_the_missing_runs_are_made():
    trouble[2] = raising(KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        run()
    run()
    assert made == [0, 1, 2, 3]
    run("straight")
    assert tables("out") == tables("straight")


def test_after_a_full_disk_the_same_call_carries_on(monkeypatch):
    with monkeypatch.context() as patch:
        trouble[2] = lambda: patch.setattr(os, "fsync", raising(OSError(errno.ENOSPC, "Full")))
        with pytest.raises(OSError, match="Full"):
            run()
    run()
    assert made == [0, 1, 2, 2, 3]
    run("straight")
    assert tables("out") == tables("straight")


def test_failed_and_damaged_runs_are_made_again():
    trouble[1] = raising(MemoryError)
    assert list(run().failures) == ["seed 1"]
    Path("out/.neurosim/run-3.json").write_text('{"measures": {"x"')
    assert not run().failures
    assert made == [0, 2, 3, 1, 3]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"settings": {"gain": 2}}, r"setting gain: 1\.0, not 2\.0"),
        ({"seed": 1}, "first seed"),
        ({"runs": 3}, "number of runs: 4, not 3"),
        ({"function": lambda seed, gain=1.0, data=None: {"x": 1}}, "experiment"),
    ],
)
def test_other_results_are_left_alone(change, message):
    run()
    before = everything("out")
    with pytest.raises(ValidationError, match=message):
        run(**change)
    assert everything("out") == before


def test_foreign_files_are_left_alone():
    Path("out").mkdir()
    Path("out/runs.csv").write_text("mine")
    with pytest.raises(ValidationError, match=r"other files, such as runs\.csv"):
        run()
    assert [(file.name, file.read_text()) for file in Path("out").iterdir()] == [
        ("runs.csv", "mine")
    ]


def test_a_folder_in_which_nothing_finished_is_free():
    with pytest.raises(SimulationError, match="No run succeeded"):
        run(function=lambda seed: 1 / 0)
    assert len(run().runs) == 4


@pytest.mark.parametrize(
    "options",
    [
        {"settings": {"data": "data/x.txt"}},
        {"settings": {"data": "data"}},
        {"function": lambda seed: {"x": float(Path("data/x.txt").read_text())}},
    ],
)
def test_an_edited_data_file_makes_other_results(options):
    Path("data").mkdir()
    Path("data/x.txt").write_text("1")
    run(**options)
    run(**options)
    Path("data/x.txt").write_text("22")
    with pytest.raises(ValidationError, match=r"differ in data|x\.txt was changed"):
        run(**options)


CELL = """
import functools
import neurosim as ns
from neurosim import leabra

RATES = {"a": 1}
net = ns.Network()
net.add(leabra.Hidden("Hidden", 4))

class Rule(ns.Mechanism):
    @ns.kernel("learn")
    def learn(self, projection):
        projection.wt[0] = 5

@functools.cache
def helper():
    return RATES["a"] + 2

import functools
def scaled(x, *, by=10): return x * by
def shifted(x): return x + 20
class Task:
    def length(self): return 30
class Placed(ns.Mechanism):
    @ns.derived
    def share(self, site): return 40
    @ns.kernel("learn")
    def learn(self): pass
task, bound, easy, hard = Task(), functools.partial(shifted, 0), [0], [1]
used = [easy, hard, easy]
def f(seed):
    more = scaled(1), task.length(), bound(), Placed, used
    return {"x": helper() + len(net.schedule) + len(Rule().values()) + len(more)}
"""


@pytest.mark.parametrize(
    "edit",
    [
        *[(": 1", ": 2"), ("+ 2\n", "* 2\n"), (", 4", ", 9"), ("= 5", "= 6")],
        *[("=10", "=11"), ("20", "21"), ("30", "31"), ("40", "41")],
        *[('"learn"', '"trial_end"'), ("hard, easy]", "hard, hard]")],
    ],
)
def test_an_edit_in_a_notebook_makes_other_results(edit):
    def define(cell):
        names = {"__name__": "__main__"}
        exec(cell, names)
        return names["f"]

    used = define(CELL)
    for function in (used, used, define(CELL)):
        run(function=function)
    with pytest.raises(ValidationError, match="differ in code"):
        run(function=define(CELL.replace(*edit)))


def test_a_second_command_waits_for_the_first_and_a_different_one_is_refused(caplog):
    started, go_on = threading.Event(), threading.Event()
    trouble[1] = lambda: (started.set(), go_on.wait(20))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(run)
        started.wait(20)
        second = pool.submit(run)
        with pytest.raises(ValidationError, match="first seed"):
            run(seed=9)
        while "Waiting" not in caplog.text and not second.done():
            time.sleep(0.01)
        go_on.set()
    assert first.result().runs.equals(second.result().runs)
    assert made == [0, 1, 2, 3]


def test_one_converged_run_is_showcased_and_only_for_a_report():
    run("plain")
    assert made == [0, 1, 2, 3]
    results = run(report=True)
    assert made[4:] == [0, 1, 2, 3, "showcase 1"]
    assert results.showcased == "seed 1"
    assert tables("out") == tables("plain")
    run("plain", report=True)
    assert made[9:] == [1, "showcase 1"]
    assert {"report.html", "extra.png"} <= {file.name for file in Path("plain").iterdir()}


def test_a_change_deep_in_an_array_setting_makes_other_results():
    def summed(seed, values=None):
        return {"sum": values["x"].sum()}

    values = {"x": np.zeros(5000)}
    for _ in range(2):
        run(function=summed, settings={"values": values})
    values["x"][2500] = 1
    with pytest.raises(ValidationError, match="differ in data"):
        run(function=summed, settings={"values": values})


@pytest.mark.parametrize("changed", ["script.py", "gain.txt"])
def test_a_copied_project_shares_results_only_while_it_is_the_same(changed):
    def run_in(folder):
        run(function=runpy.run_path(f"{folder}/script.py")["f"])

    Path("old").mkdir()
    Path("old/gain.txt").write_text("1")
    Path("old/script.py").write_text(
        "from pathlib import Path\nOFFSET = 1\n"
        "def f(seed): return {'x': OFFSET + int(Path(__file__).with_name('gain.txt').read_text())}"
    )
    run_in("old")
    for folder in ("same", "other"):
        shutil.copytree("old", folder)
    run_in("same")
    Path("other", changed).write_text(Path("old", changed).read_text().replace("1", "2"))
    with pytest.raises(ValidationError, match="left as it is"):
        run_in("other")


def test_quitting_the_debugger_ends_the_experiment():
    def quit_debugger():
        raise bdb.BdbQuit

    trouble[1] = quit_debugger
    with pytest.raises(KeyboardInterrupt):
        run()
    assert made == [0]


def test_the_libraries_of_another_environment_are_not_the_users_code(tmp_path):
    assert is_library_file(str(tmp_path / "site-packages" / "library.py"))
    assert not is_library_file(str(tmp_path / "script.py"))


def test_a_fraction_for_a_whole_setting_names_the_fix():
    with pytest.raises(ValidationError, match="gain: float"):
        run(function=lambda seed, gain=1: {}, settings={"gain": [0, 0.5]})
