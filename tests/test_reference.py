"""Replays numbers recorded from Go Leabra."""

import gzip
import json
import os
from pathlib import Path

import numpy as np
import pytest
from conftest import SHARED
from trace_network import PHASES, TraceNetwork

import neurosim as ns
from neurosim import leabra
from neurosim.leabra.emergent import LAYER_NAMES
from neurosim.leabra.rate import nxx1
from neurosim.models.pbwm.emergent import sir2_network

pytestmark = pytest.mark.reference

FOLDER = Path(os.environ.get("NEUROSIM_REFERENCE", SHARED / "reference"))
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason=f"no reference traces in {FOLDER}"))


def tolerances(trace):
    """Return those for activity and for weights. Sending thresholds amplify rounding."""
    thresholds = [v for x in trace["layers"] for k, v in x["params"].items() if "OptThresh" in k]
    if not any(thresholds):
        return 1e-4, 1e-5
    return 1e-2, 3e-3 if trace["name"].startswith("h_") else 1e-3


def close(ours, theirs, tolerance, what):
    theirs = np.asarray(theirs, np.float32)
    error = np.abs(np.reshape(ours, theirs.shape) - theirs).max()
    assert error <= tolerance, f"{what} is off by {error}"


def build(trace):
    net = TraceNetwork(trace).net
    sim = ns.Simulator(net)
    for path in trace["paths"]:
        sim[f"{path['name']}.wt"] = path["Wt"]
        if isinstance(net[path["name"]].rule, leabra.XCAL):
            sim[f"{path['name']}.lwt"] = path["LWt"]
    for projection in net.projections:
        if isinstance(projection.transmission, leabra.Salience):
            # Go starts its maxima at -3.4e38, which counts as salient in the very first cycle.
            start = trace["initial"][projection.sender.name]["pool"]["ActMax"][0][0]
            sim[f"{projection.name}.highest"] = np.float32(start)
    return sim


def run_trial(sim, trace, trial):
    """Run one trial as Go did, and yield the quarter's number after each."""
    net, given, reward = sim.network, trial.get("inputs") or {}, trial.get("reward")
    if trace["input_timing"] == "after_init":
        # Go's example starts the trial while the last one's patterns are still in place.
        inputs = [layer.name for layer in net.layers if isinstance(layer, leabra.Input)]
        sim.start_trial({name: sim[f"{name}.pattern"] for name in inputs}, learn=trial["learn"])
        sim.present(dict.fromkeys(inputs) | given)
    else:
        sim.start_trial(given, learn=trial["learn"])
    for quarter, phase in enumerate(PHASES):
        if phase == "plus" and reward:
            sim.present({reward["layer"]: reward["value"]})
        sim.run_phase()
        yield quarter


def replay(trace):
    act_tolerance, weight_tolerance = tolerances(trace)
    sim = build(trace)
    gates = [signal.name for signal in sim.network.signals if signal.name.startswith("gates")]
    recording = sim.record("*.act", *gates, every="cycle", last=4 * trace["cycles_per_quarter"])
    for number, trial in enumerate(trace["trials"]):
        for quarter in run_trial(sim, trace, trial):
            for name, series in trial["quarters"].items():
                what = f"{name}'s activity after quarter {quarter} of trial {number}"
                close(sim[f"{name}.act"], series["unit"]["Act"][quarter], act_tolerance, what)
        for name, scale in (trial.get("gscale") or {}).items():
            assert sim[f"{name}.gscale"] == pytest.approx(scale, rel=1e-5), f"{name}, {number}"
        sim.finish_trial()
        cycles = recording.data
        for name, series in (trial.get("cycles") or {}).items():
            what = f"{name}'s activity during trial {number}"
            close(cycles[f"{name}.act"].values, series["unit"]["Act"], act_tolerance, what)
        for decision in trial.get("gates") or ():
            gated = np.flatnonzero(cycles[gates[0]].values[decision["cycle"]]).tolist()
            wanted = decision.get("gated") or []
            assert gated == wanted, f"trial {number}, cycle {decision['cycle']}"
        if trial.get("reward"):
            assert sim[f"{next(iter(trial['sse']))}.choice"] == trial["reward"]["chosen_unit"]
        for name, synapses in (trial.get("synapses") or {}).items():
            for theirs, ours in [("Wt", "wt"), ("LWt", "lwt"), ("Tr", "trace")]:
                if synapses.get(theirs) and (ours == "wt" or f"{name}.{ours}" in sim.variables):
                    what = f"{name}.{ours} after trial {number}"
                    close(sim[f"{name}.{ours}"], synapses[theirs], weight_tolerance, what)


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
    "path", sorted(FOLDER.glob("*.json.gz")) or [ABSENT], ids=lambda path: getattr(path, "name", "")
)
def test_go_leabra_is_reproduced(path):
    with gzip.open(path) as file:
        recorded = json.load(file)
    if recorded["format"] == "leabra-nxx1/1":
        compare_rates(recorded["tables"])
    else:
        assert recorded["format"] == "leabra-trace/1"
        replay(recorded)


def read_trace(folder, name):
    with gzip.open(folder / "reference" / f"{name}.json.gz") as file:
        return json.load(file)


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
