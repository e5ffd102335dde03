"""A fused cycle, and another CPU, give the same bits."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from hosts import HOSTS
from networks import PAIRS, associator, everything

import neurosim as ns
from neurosim import leabra
from neurosim.compiler import fusion


@pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.__name__)
def test_a_fused_cycle_gives_the_bits_of_its_steps(host):
    net, trials = host(np.random.default_rng(0))
    stepwise, fused = ns.Simulator(net, seed=2), ns.Simulator(net, seed=2)
    fused.compile()
    assert "fused" in fused.update_order()
    for row in range(12):
        for sim in stepwise, fused:
            sim.run_trial({name: rows[row] for name, rows in trials.items()})
    assert "fused" not in stepwise.update_order()
    assert everything(fused) == everything(stepwise)


def test_a_long_run_fuses_by_itself_and_a_short_one_does_not(monkeypatch, tmp_path):
    sim = ns.Simulator(associator(hidden=(3, 11)))
    sim.train(PAIRS, epochs=0)
    monkeypatch.setenv("NEUROSIM_CACHE", str(tmp_path))
    monkeypatch.setattr(fusion, "WORTHWHILE_CYCLES", 20_000)
    sim.train(PAIRS, epochs=20)
    assert "fused" not in sim.update_order()
    sim.train(PAIRS, epochs=20)
    assert "fused" in sim.update_order()


class Overruns(ns.Mechanism):
    @ns.kernel("modulate", during="plus")
    def spill(self, layer):
        layer.gi_extra[layer.size] += 1


def test_a_failure_in_a_fused_cycle_names_its_kernel():
    net = associator()
    net["Hidden"].attach("faulty", Overruns())
    sim = ns.Simulator(net)
    sim.compile()
    with pytest.raises(ns.SimulationError, match=r"Overruns\.spill at Hidden\.faulty"):
        sim.train(PAIRS)
    assert sim.cycle == 75


DIGEST = """
import hashlib, numpy as np, neurosim as ns
from neurosim import leabra
net = ns.Network()
net.add(leabra.Input("In", 37))
pools = {"pool_inhibition": leabra.FFFB(), "noise": leabra.Noise()}
net.add(leabra.Hidden("Mid", (3, 7, 1, 5), **pools))
net.add(leabra.Target("Out", 21))
net.connect("In", "Mid")
net.connect("Mid", "Out", feedback=0.2)
sim, rng = ns.Simulator(net, seed=1), np.random.default_rng(1)
sim.train({"In": rng.random((9, 37)) < 0.2, "Out": rng.random((9, 21)) < 0.2}, epochs=4)
print(hashlib.sha256(b"".join(sim[a].tobytes() for a in ["InToMid.wt", "Mid.vm"])).hexdigest())
"""


def test_a_seed_gives_the_same_bits_with_any_width_of_vectors():
    names = ["x86-64", "x86-64-v3"] if platform.machine() in ("x86_64", "AMD64") else ["generic"]
    digests = {
        subprocess.check_output([sys.executable, "-c", DIGEST], env=os.environ | choice)
        for choice in [{}, *({"NUMBA_CPU_NAME": name} for name in names)]
    }
    assert len(digests) == 1


def test_a_large_projection_delivers_the_sum_of_what_is_active():
    net = ns.Network()
    for layer in leabra.Input("In", 400), leabra.Hidden("Out", 300):
        net.add(layer)
    net.connect("In", "Out")
    sim, rng = ns.Simulator(net), np.random.default_rng(0)
    sim.start_trial({"In": np.zeros(400)})
    for share in (0.5, 0.02, 0.03, 0.6, 0.61, 0):  # after a fall, the active rows are the fewer
        sim.present({"In": rng.random(400) < share})
        sim.run_cycles(2)
        expected = sim.weights("InToOut") @ sim["In.act"].ravel() * sim["InToOut.gscale"]
        assert sim["Out.ge_raw"].ravel() == pytest.approx(expected, abs=1e-5)
