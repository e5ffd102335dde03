import bdb
import errno
import hashlib
import json
import linecache
import os
import runpy
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock
import numpy as np
import pytest
from matplotlib.figure import Figure

import neurosim
from neurosim.errors import SimulationError, ValidationError
from neurosim.experiment import Experiment, Result
from neurosim.experiment.sources import is_library_file

TABLES = ("runs.csv", "epochs.csv", "summary.json")
TROUBLES = {"ctrl-c": KeyboardInterrupt, "memory": MemoryError, "debugger": bdb.BdbQuit}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def note(event):
    """Each run works on its own copy of this module, so only files can show what it did."""
    with Path("made.txt").open("a") as file:
        print(event, file=file)


def made():
    return [int(n) if n.isdigit() else n for n in Path("made.txt").read_text().splitlines()]


def trouble(seed, kind):
    Path(f"trouble-{seed}").write_text(kind)


def one_run(seed, gain=1.0, data: Path | None = None):
    if (file := Path(f"trouble-{seed}")).exists():
        kind = file.read_text()
        file.unlink()
        raise TROUBLES[kind]
    note(seed)

    def showcase():
        note(f"showcase {seed}")
        return {f"extra {gain}": Figure(figsize=(1, 1))}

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
    trouble(2, "ctrl-c")
    with pytest.raises(KeyboardInterrupt):
        run()
    run()
    assert made() == [0, 1, 1, 2, 3]  # one is repeated, as a check
    run("straight")
    assert tables("out") == tables("straight")


def test_after_a_full_disk_the_same_call_carries_on(monkeypatch):
    with monkeypatch.context() as patch:
        full = raising(OSError(errno.ENOSPC, "Full"))
        patch.setattr(os, "fsync", lambda _: Path("made.txt").exists() and 2 in made() and full())
        with pytest.raises(OSError, match="Full"):
            run()
    run()
    assert made() == [0, 1, 2, 1, 2, 3]
    run("straight")
    assert tables("out") == tables("straight")


def test_failed_and_damaged_runs_are_made_again():
    trouble(1, "memory")
    assert list(run().failures) == ["seed 1"]
    next(Path().glob("out/.neurosim/run-*-3.json")).write_text('{"measures": {"x"')
    assert not run().failures
    assert made() == [0, 2, 3, 2, 1, 3]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"settings": {"gain": 2}}, r"setting gain: 1\.0, not 2\.0"),
        ({"seed": 1}, "leaves out, such as one of seed 0"),
        ({"runs": 3}, "leaves out, such as one of seed 3"),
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
    with pytest.raises(ValidationError, match=r"data(.x\.txt)? was changed|gives another x"):
        run(**options)


CELL = """
RATES = {"a": 1}
def helper(seed): return RATES["a"] + 2 * (seed == 3)
def f(seed): return {"x": helper(seed)}
"""


@pytest.mark.parametrize(
    ("edit", "message"), [((": 1", ": 2"), "gives another x"), (("2 *", "5 *"), "the code")]
)
def test_an_edit_in_a_notebook_makes_other_results(edit, message, monkeypatch):
    def define(cell):
        names, file = {"__name__": "__main__"}, f"<cell {hash(cell)}>"
        monkeypatch.setitem(linecache.cache, file, (0, None, cell.splitlines(True), file))
        exec(compile(cell, file, "exec"), names)
        return names["f"]

    for _ in range(2):
        run(function=define(CELL))
    with pytest.raises(ValidationError, match=message):
        run(function=define(CELL.replace(*edit)))


def test_a_second_command_waits_for_the_first_and_a_different_one_is_refused(caplog):
    run(runs=2)
    with ThreadPoolExecutor() as pool, filelock.FileLock("out/.neurosim/lock"):
        second = pool.submit(run)
        with pytest.raises(ValidationError, match="leaves out"):
            run(seed=9)
        while "Waiting" not in caplog.text and not second.done():
            time.sleep(0.01)
        assert made() == [0, 1]
    assert len(second.result().runs) == 4


def test_one_converged_run_is_showcased_and_only_for_a_report():
    run("plain")
    assert made() == [0, 1, 2, 3]
    results = run(report=True)
    assert made()[4:] == [0, 1, 2, 3, "showcase 1"]
    assert results.showcased == "seed 1"
    assert tables("out") == tables("plain")
    run("plain", report=True)
    assert made()[9:] == [1, "showcase 1"]
    assert {"report.html", "extra_1_0.png"} <= {file.name for file in Path("plain").iterdir()}


def test_a_change_deep_in_an_array_setting_makes_other_results():
    def summed(seed, values=None):
        return {"sum": values["x"].sum()}

    values = {"x": np.zeros(5000)}
    for _ in range(2):
        run(function=summed, settings={"values": values})
    values["x"][2500] = 1
    with pytest.raises(ValidationError, match="setting values"):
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
    trouble(1, "debugger")
    with pytest.raises(KeyboardInterrupt):
        run()
    assert made() == [0]


def test_the_libraries_of_another_environment_are_not_the_users_code(tmp_path):
    assert is_library_file(str(tmp_path / "site-packages" / "library.py"))
    assert not is_library_file(str(tmp_path / "script.py"))


def test_a_fraction_for_a_whole_setting_names_the_fix():
    with pytest.raises(ValidationError, match="gain: float"):
        run(function=lambda seed, gain=1: {}, settings={"gain": [0, 0.5]})


def test_more_runs_and_a_new_value_of_a_sweep_make_only_their_own():
    run(runs=2)
    run(runs=3)
    assert made() == [0, 1, 1, 2]
    grown = run(runs=3, settings={"gain": [1, 2]})
    assert made()[4:] == [1, 0, 1, 2]
    assert grown.runs.gain.tolist() == [1, 1, 1, 2, 2, 2]
    run("straight", runs=3, settings={"gain": [1, 2]})
    assert tables("out") == tables("straight")


@pytest.mark.parametrize("edit", ["add", "empty", "rename", "same size and time"])
def test_any_change_deep_in_a_data_folder_is_seen_though_no_repeat_would_show_it(edit):
    file = Path("data/cats/1.txt")
    file.parent.mkdir(parents=True)
    file.write_text("1")
    before = file.stat()
    for _ in range(2):
        run("data/results", settings={"data": "data"})
    if edit == "rename":
        file.rename(file.with_stem("2"))
    else:
        (file.with_stem("2") if edit == "add" else file).write_text("" if edit == "empty" else "2")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(ValidationError, match="data was changed"):
        run("data/results", settings={"data": "data"})


def test_each_condition_is_checked_against_a_file_that_no_setting_names():
    def reads(seed, gain=1):
        return Result({}, {"n": [len(Path(f"{gain}.txt").read_text())]})

    for name in ("1.txt", "2.txt"):
        Path(name).touch()
    run(function=reads, settings={"gain": [1, 2]})
    before = everything("out")
    Path("2.txt").write_text("filled")
    with pytest.raises(ValidationError, match=r"gain=2, seed 0\) that now gives another n"):
        run(function=reads, settings={"gain": [1, 2]})
    Path("2.txt").unlink()
    with pytest.raises(ValidationError, match="now fails: FileNotFoundError"):
        run(function=reads, settings={"gain": [1, 2]})
    assert everything("out") == before


def test_data_that_change_between_runs_stop_the_experiment():
    def spoils(seed, data: Path = Path("x.txt")):
        return {"x": data.write_text("22") if seed == 2 else 0}

    Path("x.txt").write_text("1")
    with pytest.raises(SimulationError, match=r"x\.txt changed while"):
        run(function=spoils)
    assert len(list(Path().glob("out/.neurosim/run-*"))) == 2


def test_a_measure_that_no_seed_fixes_must_be_declared():
    def timed(seed):
        return {"x": seed, "seconds": time.perf_counter_ns()}

    first = run(function=timed).runs
    with pytest.raises(ValidationError, match=r"unrepeatable=\['seconds'\]"):
        run(function=timed)
    again = Experiment(timed, unrepeatable=["seconds"]).run(4, out="out", report=False, workers=1)
    assert again.runs.equals(first)


def visible():
    return {file.name for file in Path("out").glob("[!.]*")}


def test_no_file_of_an_earlier_command_stays_and_none_of_the_users_goes():
    run(report=True)
    Path("out/mine.png").write_text("mine")
    run(report=True, settings={"gain": [2, 1]})
    assert {name for name in visible() if name.startswith("extra")} == {"extra_2_0.png"}
    run(settings={"gain": [2, 1]})
    assert visible() == {*TABLES, "mine.png"}
    Path("out/mine.png").rename("out/extra_2_0.png")
    with pytest.raises(ValidationError, match=r"extra_2_0\.png is a file of yours"):
        run(report=True, settings={"gain": [2, 1]})
    assert Path("out/extra_2_0.png").read_text() == "mine"


def test_a_table_that_is_open_elsewhere_is_named_and_nothing_is_lost(monkeypatch):
    run(runs=2)
    before, replace = tables("out"), Path.replace

    def as_on_windows(source, target):
        if Path("out/runs.csv") in (source, target):
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        with pytest.raises(SimulationError, match=r"runs\.csv\. If another program has it open"):
            run()
    assert tables("out") == before
    assert len(run().runs) == 4
    assert made() == [0, 1, 1, 2, 3, 1]


def test_a_folder_of_version_1_is_resumed_and_its_figures_are_replaced():
    def write(name, content):
        Path("out/.neurosim", name).write_text(json.dumps(content))

    def old(seed, data: Path = Path("x.txt")):
        note(seed)
        return {"x": seed / 2}

    Path("out/.neurosim").mkdir(parents=True)
    Path("x.txt").write_text("2")
    identity = {"format": 1, "experiment": "old", "setting data": ["x.txt"], "first seed": 0}
    identity |= {"number of runs": 4, "version of neurosim": "0.0.9", "code": "c0de"}
    identity |= {"data": [hashlib.sha256(b"1").hexdigest()]}
    write("plan.json", {"identity": identity, "home": None, "inputs": {neurosim.__file__: "01d"}})
    for seed in (0, 1):
        content = {"measures": {"x": seed / 2}, "log": {}, "has_showcase": False}
        write(f"run-{seed}.json", {"settings": {"data": "x.txt"}, "seed": seed} | content)
    Path("out/report.html").write_text('<a href="raster.png">raster.png</a>')
    for name in ("raster.png", "mine.png"):
        Path("out", name).touch()
    with pytest.raises(ValidationError, match=r"x\.txt was changed"):
        run(function=old)
    Path("x.txt").write_text("1")
    for _ in range(2):
        assert run(function=old).runs.x.tolist() == [0, 0.5, 1, 1.5]
    assert made() == [0, 2, 3, 0]
    assert visible() == {*TABLES, "mine.png"}


@pytest.mark.skipif(os.name == "nt", reason="a symlink needs privileges on Windows")
def test_the_standard_library_is_known_under_a_linked_prefix_as_with_homebrew(tmp_path):
    Path("opt").symlink_to(sys.base_prefix)
    linked = tmp_path / "opt" / Path(os.__file__).resolve().relative_to(Path("opt").resolve())
    check = f"""
import os, sys
sys.base_prefix = sys.base_exec_prefix = {str(tmp_path / "opt")!r}
from neurosim.experiment.sources import is_library_file
print(is_library_file(os.__file__), is_library_file({str(linked)!r}))
"""
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "True True\n"


def test_libraries_are_known_in_a_folder_that_pip_was_told_to_target(tmp_path):
    Path("libs/thing-1.dist-info").mkdir(parents=True)
    Path("libs/thing-1.dist-info/RECORD").write_text("thing/core.py,,\n")
    assert is_library_file(str(tmp_path / "libs" / "thing" / "core.py"))
    assert not is_library_file(str(tmp_path / "libs" / "mine.py"))
