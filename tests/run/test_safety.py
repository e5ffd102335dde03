"""A run that goes wrong stops early, says why, and loses nothing."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import neurosim as ns
from neurosim import leabra

PAIRS = {"Input": np.eye(4), "Output": np.eye(4)[::-1]}


def simulator(hidden=9, **slots):
    net = ns.Network("safety")
    net.add(leabra.Input("Input", 4))
    net.add(leabra.Hidden("Hidden", hidden, **slots))
    net.add(leabra.Target("Output", 4))
    net.connect("Input", "Hidden")
    net.connect("Hidden", "Output", feedback=0.2)
    return ns.Simulator(net)


@pytest.fixture
def peak_bytes():
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


class Spoiler(ns.Mechanism):
    numerator: float

    @ns.kernel("activate")
    def spoil(self, layer, clock):
        if clock.trial == 6:
            layer.ge_raw[0] = self.numerator / layer.ge_bias[0]


@pytest.mark.parametrize("numerator", [0, 1], ids=["nan", "infinity"])
def test_a_value_that_is_not_finite_stops_the_run_before_it_learns(numerator):
    sim, sound = simulator(extras={"spoiler": Spoiler(numerator=numerator)}), simulator()
    six = {name: np.resize(rows, (6, 4)) for name, rows in PAIRS.items()}
    for each in sim, sound:
        each.run(six, learn=True)
    with pytest.raises(ns.SimulationError, match=r"trial 6 .*Hidden\."):
        sim.train(PAIRS, epochs=3)
    assert_array_equal(sim["InputToHidden.wt"], sound["InputToHidden.wt"])


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda sim: sim.run_trial({"Input": np.ones(5)}), "Input needs the shape"),
        (lambda sim: sim.train({"Input": np.ones((3, 2, 2))}), "Input needs the shape"),
        (lambda sim: sim.run_trial({"Input": [0, 1, np.inf, 0]}), "infinite"),
        (lambda sim: sim.lesion("Hidden", units=[9]), "units 0 to 8"),
        (lambda sim: sim.clamp("Hidden.act", [1, 1]), "needs the shape"),
        (lambda sim: sim.set_weights("InputToHidden", np.ones((4, 9))), r"\(9, 4\)"),
        (lambda sim: sim.set_weights("InputToHidden", np.full((9, 4), 2)), r"0\.\.1"),
        (lambda sim: sim.__setitem__("Hidden.changed", 99), "count or index"),
    ],
)
def test_bad_shapes_indices_and_values_are_refused_and_change_nothing(misuse, message):
    sim, untouched = simulator(), simulator()
    with pytest.raises(ns.ValidationError, match=message):
        misuse(sim)
    for each in sim, untouched:
        each.train(PAIRS)
    assert_array_equal(sim["InputToHidden.wt"], untouched["InputToHidden.wt"])


def test_a_network_too_big_for_memory_is_refused_before_it_is_allocated(peak_bytes):
    net = ns.Network("huge")
    layers = [net.add(leabra.Hidden(f"L{number}", (200, 200))) for number in range(12)]
    for sender in layers:
        for receiver in layers:
            net.connect(sender, receiver)
    with pytest.raises(ns.ValidationError, match=r"'huge' needs [2-9],\d\d\d\.\d GB"):
        ns.Simulator(net)
    assert peak_bytes() < 50e6


def test_a_recording_too_big_for_memory_is_refused_before_the_run():
    sim = simulator()
    sim.record("Hidden.act", every="cycle")
    with pytest.raises(ns.ValidationError, match=r"recording of 400,000,000,000 samples.* GB"):
        sim.train(PAIRS, epochs=10**9)
    assert sim.trial == 0


def test_a_long_recording_streams_to_disk_in_bounded_memory(tmp_path):
    sim = simulator(hidden=400)
    streamed = sim.record("Hidden.act", every="cycle", to=tmp_path / "activity")
    latest = sim.record("Hidden.act", every="cycle", last=100)
    sim.train(PAIRS)
    tracemalloc.start()
    sim.train(PAIRS, epochs=79)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    streamed.stop()
    on_disk = ns.open_recording(tmp_path / "activity")["Hidden.act"]
    assert on_disk.nbytes == 80 * 4 * 100 * 400 * 4 > 10 * peak
    assert_array_equal(on_disk[-100:], latest["Hidden.act"])


COUNTING = """
import os, sys

def report_writes(event, details):
    if event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR) or event == "os.mkdir":
        print("writes", details[0])

sys.addaudithook(report_writes)
import neurosim as ns

class Counter(ns.Mechanism):
    count = ns.Variable("one")

    @ns.kernel("activate")
    def add(self):
        self.count[0] += 1

net = ns.Network("counting", [ns.Phase("all", 7)])
net.add(ns.Layer("Unit", 1, neuron=Counter()))
sim = ns.Simulator(net)
sim.run_trial({})
print("counted", sim["Unit.count"])
"""


def start_counting(folder, cache):
    (folder / "counting.py").write_text(COUNTING)
    return subprocess.Popen(
        [sys.executable, "-B", "counting.py"],
        cwd=folder,
        env=os.environ | {"NEUROSIM_CACHE": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_two_processes_share_an_empty_cache_and_write_nothing_into_the_install(tmp_path):
    processes = [start_counting(tmp_path, tmp_path / "cache") for _ in range(2)]
    outputs = [process.communicate()[0] for process in processes]
    outputs.append(start_counting(tmp_path, tmp_path / "cache").communicate()[0])
    assert all("counted 7.0" in output for output in outputs), outputs
    assert "compiling" not in outputs[2]
    written = [line for line in "".join(outputs).splitlines() if line.startswith("writes")]
    written = [line for line in written if line != f"writes {os.devnull}"]
    assert written and all(str(tmp_path / "cache") in line for line in written), written


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path):
    output = start_counting(tmp_path, tmp_path / "counting.py" / "cache").communicate()[0]
    assert "counted 7.0" in output and "Set NEUROSIM_CACHE" in output
