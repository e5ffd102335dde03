import importlib.metadata
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from neurosim.cli import main

SCRIPT = """
import os, time
import numpy as np
from neurosim.experiment import Result, define_experiment

@define_experiment(runs=6, published={"score": 0.4242}, source="[bold]Someone")
def toy(seed, gain=1.0, fail=-1):
    with open("made.txt", "a") as file:
        print(seed, file=file)
    if seed >= 3 and os.path.exists("stall"):
        time.sleep(60)
    assert seed != fail, "unlucky"
    rng = np.random.default_rng(seed)
    return Result({"score": gain * rng.random()}, {"sse": rng.random(2)})

if __name__ == "__main__":
    raise SystemExit("only for python")
"""
RUN = ["run", "toy.py", "--no-report"]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command in this process, in a folder with a script. Gives status, stdout, stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "argv", list(sys.argv))
    Path("toy.py").write_text(SCRIPT)

    def call(*words):
        with pytest.raises(SystemExit) as exit:
            main(list(words))
        return exit.value.code, *capsys.readouterr()

    return call


def tables(folder):
    return [Path(folder, name).read_bytes() for name in ("runs.csv", "epochs.csv", "summary.json")]


def test_help_lists_every_command_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "neurosim", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, encoding="utf-8")
    assert {"list", "run", "view", "bench", "classify"} <= set(done.stdout.split())
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "pandas", "sklearn", "matplotlib", "scipy", "distributed"}


def test_list_names_every_experiment_with_its_settings(cli):
    status, out, _ = cli("list")
    assert status == 0
    assert "Cannot be loaded" not in out
    assert {"pbwm-scenes", "abl-waveform", "lesion=none|pfc|dopamine"} <= set(out.split())


def test_every_command_has_help(cli):
    for words in ["run", "list", "view", "classify", "bench", "bench leabra", "bench sir2"]:
        status, out, _ = cli(*words.split(), "--help")
        assert status == 0
        assert f"neurosim {words}" in out


def greet(name: str, times: int = 1):
    print(name * times)


def test_another_package_can_add_a_command_and_a_benchmark(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "plug_in", sys.modules[__name__])
    entry = importlib.metadata.EntryPoint("greet", "plug_in:greet", "")
    monkeypatch.setattr(importlib.metadata, "entry_points", lambda group: [entry])
    assert cli("greet", "ab", "--times", "2")[:2] == (0, "abab\n")
    assert cli("bench", "greet", "c")[:2] == (0, "c\n")


def test_run_writes_the_tables_and_prints_ours_beside_the_published(cli):
    status, out, err = cli(*RUN, "--runs", "2", "--seed", "5", "--set", "gain=1,2", "--out", "o")
    assert status == 0
    runs = pd.read_csv("o/runs.csv")
    assert runs[["gain", "seed"]].to_numpy().tolist() == [[1, 5], [1, 6], [2, 5], [2, 6]]
    assert len(pd.read_csv("o/epochs.csv")) == 8
    assert {f"{runs.score[:2].mean():.3f}", "0.4242", "[bold]Someone"} <= set(out.split())
    assert "4/4" in err


def test_a_report_needs_no_window_system(cli):
    Path("matplotlibrc").write_text("backend: module://no_such_toolkit")
    shows = "Result({'x': 1}, None, lambda: {'f': pyplot.figure()})"
    Path("toy.py").write_text(
        f"from matplotlib import pyplot\n{SCRIPT}@define_experiment\ndef e(seed): return {shows}"
    )
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    command = [sys.executable, "-m", "neurosim", "run", "toy.py:e", "--runs", "1"]
    subprocess.run(command, env=environment, check=True)
    assert Path("results/e/f.png").exists()


def test_set_wins_over_a_settings_file(cli):
    Path("s.toml").write_text("runs = 1\ngain = [3, 4]\nfail = 99")
    cli(*RUN, "--settings", "s.toml", "--set", "gain=5")
    runs = pd.read_csv("results/toy/runs.csv")
    assert runs[["gain", "fail"]].to_numpy().tolist() == [[5, 99]]


def test_the_default_folder_suits_any_second_command(cli):
    def folder(*more):
        status, out, _ = cli(*RUN, *more)
        assert status == 0
        return Path(out.split()[-1]).name

    assert [folder(), folder("--set", "gain=2"), folder()] == ["toy", "toy-2", "toy"]
    Path("toy.py").write_text(SCRIPT.replace("random(2)", "random(20)"))
    assert folder() == "toy-3"
    assert "toy.py was changed" in cli(*RUN, "--out", "results/toy")[2]


def test_an_edit_to_a_module_or_file_that_the_script_loads_is_noticed(cli):
    script = SCRIPT.replace("gain *", "len(TEXT) *")
    Path("toy.py").write_text(f"import toy_part\nTEXT = open('x').read()\n{script}")
    for edited, message in [("x", "gives another score"), ("toy_part.py", "py was changed")]:
        Path("x").write_text("1")
        Path("toy_part.py").write_text("A = 1")
        assert cli(*RUN, "--out", "o")[0] == 0
        Path(edited).write_text("A = 22")
        assert message in cli(*RUN, "--out", "o")[2]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "pbwm-scene"], "Did you mean 'pbwm-scenes'?"),
        (["run", "absent.py"], "no script absent.py"),
        (["run", "toy.py:toys"], "Did you mean 'toy'?"),
        ([*RUN, "--set", "gian=2"], "Did you mean 'gain'?"),
        ([*RUN, "gain=2"], "--set key=value"),
        ([*RUN, "--runs", "0"], "at least 1"),
        (["run", "pbwm-scenes", "--set", "stripes=1000000"], "stripes must be at most"),
        (["run", "pbwm-scenes", "--set", "objects=1000000"], "objects must be at most"),
        (["run", "pbwm-wcst", "--set", "decks=1000000000000"], "decks must be at most"),
        ([*RUN, "--seed", "-1"], "at least 0"),
        ([*RUN, "--workers", "0"], "at least 1"),
        ([*RUN, "--out", "toy.py"], "is a file"),
        ([*RUN, "--settings", "absent.toml"], "absent.toml"),
    ],
)
def test_a_mistake_gets_one_line(cli, words, message):
    status, out, err = cli(*words)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_a_failed_run_shows_in_the_status_and_the_tables(cli):
    status, _, err = cli(*RUN, "--set", "fail=2")
    assert status == 1
    assert "(seed 2): AssertionError: unlucky" in err
    assert pd.read_csv("results/toy/runs.csv").failed.tolist() == [n == 2 for n in range(6)]


def test_a_script_without_an_experiment_runs_once_as_with_python(cli):
    Path("plain.py").write_text("print('top')\nif __name__ == '__main__': print('main')")
    assert cli("run", "plain.py") == (0, "top\nmain\n", "")
    Path("echo.py").write_text("import sys; print(*sys.argv)")
    assert cli("run", "echo.py", "a.tsv", "--", "--fast")[1] == "echo.py a.tsv --fast\n"


@pytest.mark.parametrize(
    "option", ["--runs 3", "--seed 0", "--out o", "--workers 1", "--set a=1", "--settings s"]
)
def test_a_script_without_an_experiment_is_refused_an_option_that_it_would_ignore(cli, option):
    Path("plain.py").write_text("print('ran')")
    status, out, err = cli("run", "plain.py", *option.split())
    assert (status, out) == (1, "")
    assert f"would ignore {option.split()[0]}" in err


def test_the_default_folder_is_another_once_the_data_have_changed(cli):
    Path("toy.py").write_text(SCRIPT.replace("gain *", "os.path.getsize('x') *"))
    for text, folder in [("1", "toy"), ("22", "toy-2"), ("1", "toy")]:
        Path("x").write_text(text)
        assert Path(cli(*RUN, "--workers", "1")[1].split()[-1]).name == folder


@pytest.mark.parametrize("rest", ["", SCRIPT])
def test_a_mistake_in_a_script_names_its_line(cli, rest):
    Path("toy.py").write_text(f"import neurosim as ns\nns.Network()['Hidden']\n{rest}")
    status, _, err = cli(*RUN)
    assert (status, err.count("\n")) == (1, 1)
    assert err.endswith("toy.py, line 2)\n")


def test_one_of_several_experiments_is_picked_by_name(cli):
    Path("toy.py").write_text(SCRIPT + "@define_experiment\ndef other(seed): return {'y': 1}")
    assert "toy.py:toy or toy.py:other" in cli(*RUN)[2]
    cli("run", "toy.py:other", "--no-report")
    assert pd.read_csv("results/other/runs.csv").y.tolist() == [1] * 10


@pytest.mark.parametrize("how", ["kill"] + ["ctrl-c"] * (os.name == "posix"))
def test_the_same_command_carries_on_after_an_interruption(cli, how):
    def both_workers_are_stalled():
        saved = list(Path().glob("o/.neurosim/run-*"))
        return len(saved) == 3 and len(Path("made.txt").read_text().split()) == 5

    Path("stall").touch()
    words = [*RUN, "--workers", "2", "--out", "o"]
    command = [sys.executable, "-c", "import neurosim.cli; neurosim.cli.main()", *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not both_workers_are_stalled():
            time.sleep(0.02)
        process.kill() if how == "kill" else process.send_signal(signal.SIGINT)
        # The helper shares this pipe, so it closes only when both processes have gone.
        err = process.communicate(timeout=5)[1].decode()
    if how == "ctrl-c":
        assert (process.returncode, "Traceback" in err, "carries on" in err) == (130, False, True)
    Path("stall").unlink()
    Path("made.txt").unlink()
    assert cli(*words)[0] == 0
    assert sorted(Path("made.txt").read_text().split()) == ["0", "3", "4", "5"]  # 0 is the check
    cli(*RUN, "--workers", "1", "--out", "straight")
    assert tables("o") == tables("straight")
