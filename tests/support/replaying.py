"""Runs a trace from Go Leabra, and compares every step."""

import gzip
import json

import numpy as np
import pytest
from trace_network import PHASES, TraceNetwork
from trace_quirks import count_as_hidden, send_afresh

import neurosim as ns
from neurosim import leabra
from neurosim.leabra.learning import SmoothedRule


def read_trace(folder, name):
    with gzip.open(folder / "reference" / f"{name}.json.gz") as file:
        return json.load(file)


def tolerances(trace):
    """Return those for activity and for weights. Sending thresholds amplify rounding."""
    thresholds = [v for x in trace["layers"] for k, v in x["params"].items() if "OptThresh" in k]
    if not any(thresholds):
        is_later = trace.get("theta") or any(
            path["type"] == "CTCtxtPath" or path.get("pattern_params") for path in trace["paths"]
        )
        return (1e-3, 1e-4) if is_later else (1e-4, 1e-5)
    adapts = any(layer["params"].get("Act.KNa.On") for layer in trace["layers"])
    return 1e-2, 3e-3 if adapts else 1e-3


def close(ours, theirs, tolerance, what):
    theirs = np.asarray(theirs, np.float32)
    error = np.abs(np.reshape(ours, theirs.shape) - theirs).max()
    assert error <= tolerance, f"{what} is off by {error}"


def build(trace, **settings):
    net = TraceNetwork(trace).net
    sim = ns.Simulator(net, **settings)
    for path in trace["paths"]:
        if path.get("pattern_params"):
            made = [each.tolist() for each in sim.synapses(path["name"])]
            assert made == [path["send_idx"], path["recv_idx"]], f"the synapses of {path['name']}"
            # Go's tiles give theirs in the wrong order, or none unless asked.
            sim[f"{path['name']}.wt_scale"] = path.get("Scale") or 1
        sim[f"{path['name']}.wt"] = path["Wt"]
        if isinstance(net[path["name"]].rule, SmoothedRule):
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
        if trace.get("theta") and phase in ("q2", "plus"):
            send_afresh(sim)
        sim.run_phase()
        yield quarter


def replay(trace, **settings):
    act_tolerance, weight_tolerance = tolerances(trace)
    sim = build(trace, **settings)
    variables = set(sim.variables)
    gates = [signal.name for signal in sim.network.signals if signal.name.startswith("gates")]
    recording = sim.record("*.act", *gates, every="cycle", last=4 * trace["cycles_per_quarter"])
    for number, trial in enumerate(trace["trials"]):
        for quarter in run_trial(sim, trace, trial):
            for name, series in trial["quarters"].items():
                what = f"{name}'s activity after quarter {quarter} of trial {number}"
                close(sim[f"{name}.act"], series["unit"]["Act"][quarter], act_tolerance, what)
                for theirs, ours in [("Burst", "burst"), ("CtxtGe", "ge_bias")]:
                    if theirs in series["unit"] and f"{name}.{ours}" in variables:
                        wanted = series["unit"][theirs][quarter]
                        close(sim[f"{name}.{ours}"], wanted, act_tolerance, f"{ours} with {what}")
            for name, scales in (trial.get("gscale_quarters") or {}).items():
                assert sim[f"{name}.gscale"] == pytest.approx(scales[quarter], rel=1e-5), name
        for name, scale in (trial.get("gscale") or {}).items():
            assert sim[f"{name}.gscale"] == pytest.approx(scale, rel=1e-5), f"{name}, {number}"
        sim.finish_trial()
        if trace.get("theta") and not trial["learn"]:
            count_as_hidden(sim, trace["theta"]["ec_out"])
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
                if synapses.get(theirs) and (ours == "wt" or f"{name}.{ours}" in variables):
                    what = f"{name}.{ours} after trial {number}"
                    close(sim[f"{name}.{ours}"], synapses[theirs], weight_tolerance, what)
