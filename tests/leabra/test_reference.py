"""Replays numbers recorded from Go Leabra."""

import gzip
import json
import os
from pathlib import Path

import numpy as np
import pytest
from places import SHARED
from replaying import build, close, read_trace, replay, run_trial
from trace_network import TraceNetwork

import neurosim as ns
from neurosim import leabra
from neurosim.leabra.emergent import LAYER_NAMES
from neurosim.leabra.rate import nxx1
from neurosim.models.pbwm.emergent import sir2_network

pytestmark = pytest.mark.reference

FOLDER = Path(os.environ.get("NEUROSIM_REFERENCE", SHARED / "reference"))
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason=f"no reference traces in {FOLDER}"))


class RateProbe(ns.Mechanism):
    rate: leabra.NXX1

    pattern = ns.Variable("unit")
    given = ns.Variable("one")
    act = ns.Variable("unit")

    @ns.kernel("activate")
    def activate(self, layer):
        for i in range(layer.size):
            self.act[i] = nxx1(self.rate, self.pattern[i])


def compare_rates(tables):
    for table in tables:
        theirs = {key.split(".")[-1]: value for key, value in table["params"].items()}
        ours = {
            name.split(".")[-1]: theirs[key.split(".")[-1]]
            for key, name in LAYER_NAMES.items()
            if name.startswith("neuron.rate.") and key.split(".")[-1] in theirs
        }
        net = ns.Network("probe", [ns.Phase("once", 1)])
        net.add(ns.Layer("Probe", len(table["x"]), neuron=RateProbe(rate=leabra.NXX1(**ours))))
        sim = ns.Simulator(net)
        sim.run_trial({"Probe": table["x"]})
        close(sim["Probe.act"], table["y"], 1e-5, f"The rate with {ours}")


@pytest.mark.parametrize(
    "path",
    sorted(FOLDER.rglob("*.json.gz")) or [ABSENT],
    ids=lambda path: getattr(path, "name", ""),
)
def test_go_leabra_is_reproduced(path):
    with gzip.open(path) as file:
        recorded = json.load(file)
    if recorded["format"] == "leabra-nxx1/1":
        compare_rates(recorded["tables"])
    else:
        assert recorded["format"] == "leabra-trace/1"
        replay(recorded)


def test_empty_lists_may_be_null_and_unused_keys_missing(shared):
    trace = read_trace(shared, "g_td")
    for layer in trace["layers"]:
        layer["send_to"] = layer["send_to"] or None
        del layer["params"]["Act.KNa.Rate"]
    for trial in trace["trials"]:
        del trial["reward"]
    replay(trace)


def test_the_rules_for_traces_with_test_trials_learn_as_ours_do(shared):
    trace = read_trace(shared, "d_sir2")
    last = trace["trials"][-1]
    last |= {"learn": False, "synapses": None}
    replay(trace)


def test_a_traces_units_without_a_driver_keep_their_excitation(shared):
    trace = read_trace(shared, "next/j_deep")
    trace["layers"][-1]["drivers"] = ["Hidden"]
    sim = build(trace)
    ge = [sim["HigherP.ge"][0] for _ in run_trial(sim, trace, trace["trials"][0])]
    assert (ge[3] == ge[2]).tolist() == [False] * 16 + [True] * 7


def test_the_sir2_benchmark_is_the_network_of_the_trace(shared):
    trace = read_trace(shared, "d_sir2")
    traced, ours = build(trace), ns.Simulator(sir2_network())
    assert [x.name for x in ours.network.layers] == [x.name for x in traced.network.layers]
    for path in trace["paths"]:
        for sim in (ours, traced):
            sim[f"{path['name']}.wt"] = path["Wt"]
    traced.reset_activity()
    for trial in trace["trials"]:
        ours.run_trial(trial["inputs"] | {"feedback": trial["reward"] is not None})
        traced.start_trial(trial["inputs"])
        traced.run_phase("minus")
        traced.present({"Rew": traced["Output.correct"] if trial["reward"] else None})
        traced.finish_trial()
    for address in [*(f"{x['name']}.act" for x in trace["layers"]), "CtrlInputToMatrixGo.wt"]:
        close(ours[address], traced[address], 1e-6, address)


@pytest.mark.parametrize("name", ["MapToMap", "V4ToOutput", "V1ToV4"])
def test_our_scales_are_gos_wherever_its_tiles_keep_their_order(shared, name):
    trace = read_trace(shared, "next/k_tiles")
    path = next(each for each in trace["paths"] if each["name"] == name)
    sim = ns.Simulator(TraceNetwork(trace).net)
    ours, theirs = sim[f"{name}.wt_scale"], np.array(path["Scale"])
    receivers, pool = np.array(path["recv_idx"]), sim.network[path["recv"]].pool_size
    # A tile inside the sender keeps its order, and so does the first row of one cut off at its end.
    inner = {"MapToMap": 0, "V1ToV4": 4, "V4ToOutput": 1}[name]
    chosen = receivers // pool == inner
    chosen &= np.array(path["send_idx"]) < (18 if name == "V4ToOutput" else np.inf)
    close(ours[chosen], theirs[chosen], 1e-5, name)
