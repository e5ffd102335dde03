"""A real scheduler and real worker processes, on loopback, that cannot see the user's files."""

import contextlib
import dataclasses
import pickle
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

distributed = pytest.importorskip("distributed")

from neurosim.errors import SimulationError, ValidationError  # noqa: E402
from neurosim.experiment import Experiment, cluster  # noqa: E402
from neurosim.experiment.plan import Plan  # noqa: E402

HELPER = """
import numpy as np

def draw(seed):
    return np.random.default_rng(seed).random(3)
"""
SCRIPT = """
import contextlib, os, pathlib, time
import helper
import neurosim as ns
from neurosim import leabra

MARKS = pathlib.Path(__file__).resolve().parent.parent

class Drift(ns.Mechanism):
    step: float = ns.param(0.01, low=0)

    @ns.kernel("learn")
    def learn(self, projection):
        for k in range(projection.size):
            projection.wt[k] += self.step

@ns.define_experiment(runs=4)
def toy(seed):
    net = ns.Network()
    net.connect(net.add(leabra.Input("In", 3)), net.add(leabra.Target("Out", 3)), rule=Drift())
    sim = ns.Simulator(net, seed=seed)
    log = sim.train({"In": [helper.draw(seed)], "Out": [[0, 1, 0]]}, epochs=2)
    if seed == 2 and (MARKS / "stall").exists():
        with contextlib.suppress(FileNotFoundError):
            (MARKS / "stall").rename(MARKS / f"{os.getppid()}.pid")
            time.sleep(60)
    return ns.Result({"x": sim["InToOut.wt"].sum()}, log)
"""


@pytest.fixture
def address(tmp_path):
    local = {"host": "127.0.0.1", "dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, processes=True, **local) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        workers = [subprocess.Popen(command, cwd=tmp_path) for _ in range(2)]
        yield scheduler.scheduler_address
        for worker in workers:
            with contextlib.suppress(psutil.NoSuchProcess):
                for child in psutil.Process(worker.pid).children():
                    child.kill()
            worker.kill()
            worker.wait()


def test_a_script_gives_the_same_tables_on_a_cluster_that_loses_a_worker(address, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    (home / "helper.py").write_text(HELPER)
    (home / "toy.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "neurosim", "run", "toy.py", "--no-report"]
    command += ["--set", "InToOut.rule.step=0.01,0.02"]
    subprocess.run([*command, "--out", "here"], cwd=home, check=True)
    (tmp_path / "stall").touch()
    with subprocess.Popen([*command, "--out", "there", "--cluster", address], cwd=home) as process:
        while not (stalled := list(tmp_path.glob("*.pid"))) and process.poll() is None:
            time.sleep(0.02)
        psutil.Process(int(stalled[0].stem)).kill()
        assert process.wait(50) == 0
    for name in ("runs.csv", "epochs.csv", "summary.json"):
        assert (home / "there" / name).read_bytes() == (home / "here" / name).read_bytes()
    assert pd.read_csv(home / "there/runs.csv").x.nunique() == 8


def test_an_address_where_nothing_listens_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.1)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ValidationError, match=f"No Dask scheduler answers at {address}"):
            Experiment(lambda seed: {"x": seed}).run(cluster=address)


@pytest.fixture(scope="module")
def two_threads(tmp_path_factory):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": True}
    local |= {"local_directory": tmp_path_factory.mktemp("dask"), "protocol": "tcp://"}
    local["scheduler_kwargs"] = {"dashboard": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as scheduler:
        yield scheduler.scheduler_address


def test_a_worker_with_two_threads_gives_each_seeds_numbers_and_can_import_brian2(two_threads):
    def draw(seed):
        time.sleep(0.2)
        x = np.random.random()
        import brian2

        return {"x": x, "ms": float(brian2.ms)}

    runs = Experiment(draw).run(6, cluster=two_threads).runs
    assert runs.x.tolist() == [np.random.RandomState(seed).random() for seed in range(6)]
    assert runs.ms.tolist() == [0.001] * 6


def test_a_worker_must_have_the_same_data(two_threads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("x.txt").write_text("7")
    reads = Experiment(lambda seed, data=Path("x.txt"): {"x": int(data.read_text())})
    assert reads.run(1, cluster=two_threads).runs.x.tolist() == [7]
    origin = dataclasses.replace(cluster._Origin.of(Plan(reads, {})), folder="C:/Users/student")
    monkeypatch.setattr(cluster._Origin, "of", lambda plan: origin)
    with pytest.raises(SimulationError, match=r"x\.txt is missing or is not what this machine"):
        reads.run(1, cluster=two_threads)


def test_no_path_of_one_system_travels():
    plan = Plan(Experiment(lambda seed, data=Path(__file__): {}), {})
    sent = pickle.dumps((plan.packed, plan.jobs, cluster._Origin.of(plan)))
    assert type(Path()).__name__.encode() not in sent
