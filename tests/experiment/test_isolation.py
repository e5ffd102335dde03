"""A seed's result depends on no other run, and not on the process that makes it."""

import gc
import os
import sqlite3
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import neurosim as ns
from neurosim import leabra
from neurosim.models.pbwm import circuit

PART = """
import sqlite3
import other_part
GAIN, calls, unused = 1, [], sqlite3.connect(":memory:")
def gain(): return GAIN
"""
SCRIPT = """
from __future__ import annotations
import dataclasses, enum, functools, os, pathlib, pickle, sys, time
import numpy as np
import neurosim as ns
from neurosim import leabra
import lab.inner, part

class Step(ns.Parameters):
    size: float = 0.01

class Drift(ns.Mechanism):
    step: Step = ns.param(Step)

    @ns.kernel("learn")
    def learn(self, projection):
        for k in range(projection.size):
            projection.wt[k] += self.step.size

class Mode(enum.Enum):
    ON = enum.auto()

@dataclasses.dataclass
class Counter:
    mode: Mode = Mode.ON
    seen = []
    def count(self): return len(self.seen) + len(history)

@functools.cache
def cached(): return []

def network():
    net = ns.Network()
    net.connect(net.add(leabra.Input("In", 2)), net.add(leabra.Target("Out", 2)), rule=Drift())
    return net

net, history, rng = network(), [], np.random.default_rng(0)
sim = ns.Simulator(net)
sim.save("start.nsim")

@ns.define_experiment(runs=4)
def leaky(seed, default=[]):
    import late, part as same_part
    pathlib.Path(f"{seed}.started").touch()
    while seed == 0 and "2" in sys.argv and not os.path.exists("3.started"):
        time.sleep(0.01)
    lists = history, default, Counter.seen, cached(), part.calls, late.calls, lab.inner.calls
    for each in lists:
        each.append(seed)
    same_part.GAIN += 1
    net.set("InToOut.rule.step", Step(size=2 * net.get("InToOut.rule.step.size")))
    before = sim["InToOut.wt"].mean()
    sim.run_trial({"In": [1, 0], "Out": [0, 1]})
    return {
        "lengths": sum(map(len, lists)) + pickle.loads(pickle.dumps(Counter())).count(),
        "gain": part.gain(),
        "drift": round(float(sim["InToOut.wt"].mean() - before), 4),
        "draw": rng.integers(10**6) == np.random.default_rng(0).integers(10**6),
        "own_class": type(ns.load("start.nsim").network["InToOut"].rule) is Drift,
    }

if __name__ == "__main__":
    leaky.run(workers=int(sys.argv[1]), out="out", report=False)
    assert type(ns.load("start.nsim").network["InToOut"].rule) is Drift
    assert Counter.count.__globals__ is globals()
    assert (Counter().count(), part.GAIN, sim.trial) == (0, 1, 0)
"""
BY_COMMAND = ["-m", "neurosim", "run", "leaky.py", "--no-report", "--out", "out", "--workers", "1"]


@pytest.mark.parametrize("words", [["leaky.py", "2"], BY_COMMAND], ids=["python", "neurosim"])
def test_nothing_that_a_run_changes_reaches_the_next(tmp_path, words):
    (tmp_path / "lab").mkdir()
    files = {"leaky": SCRIPT, "part": PART, "other_part": "import part"}
    for name, text in (files | dict.fromkeys(["late", "lab/inner"], "calls = []")).items():
        (tmp_path / f"{name}.py").write_text(text)
    subprocess.run([sys.executable, *words], cwd=tmp_path, check=True, timeout=200)
    runs = pd.read_csv(tmp_path / "out" / "runs.csv").loc[:, "lengths":"failed"]
    assert runs.to_numpy().tolist() == [[9, 2, 0.02, True, True, False]] * 4


def test_a_network_given_as_a_setting_is_copied_too():
    def lowers(seed, net=None):
        net["Hidden"].inhibition.gi -= 1
        return {"gi": net["Hidden"].inhibition.gi}

    net = ns.Network()
    net.add(leabra.Hidden("Hidden", 4, inhibition=leabra.FFFB(gi=3)))
    assert ns.Experiment(lowers).run(2, settings={"net": net}, workers=1).runs.gi.tolist() == [2, 2]


def test_a_lock_is_renewed_and_what_cannot_be_copied_is_refused():
    lock, database = threading.Lock(), sqlite3.connect(":memory:")
    locks = ns.Experiment(lambda seed: {"free": lock.acquire(blocking=False)})
    assert locks.run(2, workers=1).runs.free.tolist() == [True, True]
    with pytest.raises(ns.SimulationError, match=r"a Connection cannot be copied\. Create it"):
        ns.Experiment(lambda seed: {"x": database.total_changes}).run(2, workers=1)
    database.close()


def test_a_recording_that_would_stay_empty_in_each_run_is_refused():
    net = ns.Network()
    net.add(leabra.Hidden("Hidden", 4))
    recording = ns.Simulator(net).record("Hidden.act")
    with pytest.raises(ns.SimulationError, match="a Recording cannot be copied"):
        ns.Experiment(lambda seed: {"x": len(recording.data)}).run(1)


def test_experiments_in_two_threads_keep_their_own_numbers():
    experiment = ns.Experiment(lambda seed: {"x": time.sleep(0.02) or np.random.random()})
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda _: experiment.run(4, workers=1).runs.x.tolist(), range(2)))
    assert both == [[np.random.RandomState(seed).random() for seed in range(4)]] * 2


def test_a_run_that_changes_folder_moves_no_other_run_and_no_result(tmp_path, monkeypatch):
    def wanders(seed):
        start = Path.cwd()
        os.chdir("inner")
        Path(f"{seed}.started").touch()
        deadline = time.monotonic() + 60
        while seed == 0 and not Path("3.started").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        return {"start": start.name}

    monkeypatch.chdir(tmp_path)
    Path("inner").mkdir()
    runs = ns.Experiment(wanders).run(4, workers=2, out="out", report=False).runs
    assert runs.start.tolist() == [tmp_path.name] * 4
    assert len(list(Path("out/.neurosim").glob("run-*"))) == 4


def test_a_constant_of_neurosim_that_a_run_changes_is_put_back():
    def doubles(seed):
        circuit.STRIPES *= 2
        return {"stripes": circuit.STRIPES}

    usual = circuit.STRIPES
    assert ns.Experiment(doubles).run(2, workers=1).runs.stripes.tolist() == [2 * usual] * 2


def test_a_change_to_neurosim_that_helpers_would_miss_is_refused(tmp_path, monkeypatch):
    def reads(seed):
        (tmp_path / str(seed)).touch()
        deadline = time.monotonic() + 60
        while not (tmp_path / "1").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        return {"stripes": circuit.STRIPES}

    monkeypatch.setattr(circuit, "STRIPES", 3)
    with pytest.raises(ns.ValidationError, match=r"circuit\.STRIPES was changed outside"):
        ns.Experiment(reads).run(2, workers=2)


def test_the_copies_of_a_scripts_data_do_not_pile_up():
    names = {"__name__": "__main__", "ns": ns, "DATA": np.ones(10**6)}
    cell = (
        "class Rule(ns.Mechanism):\n  gain: float = 1.0\n  def size(self): return DATA.size\n"
        "def f(seed): return {'x': Rule().size()}"
    )
    exec(cell, names)
    experiment = ns.Experiment(names["f"])
    experiment.run(1)
    tracemalloc.start()
    try:
        experiment.run(10, workers=1)
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 2 * names["DATA"].nbytes
    finally:
        tracemalloc.stop()
