"""Small networks and tasks that, between them, put every built-in mechanism to work."""

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models import abl, pbwm
from neurosim.models.pbwm import chelian, classic, emergent

SHORT = [("q1", 4), ("q2", 4), ("minus", 12), ("plus", 8)]
TRIALS = 60


def _rows(rng, units, absent=0.0):
    return [
        None if rng.random() < absent else np.eye(units)[rng.integers(units)] for _ in range(TRIALS)
    ]


def _levels(rng, absent=0.3, size=()):
    return [None if rng.random() < absent else rng.random(size) for _ in range(TRIALS)]


def cortex(rng):
    net = ns.Network("cortex", [ns.Phase(*phase) for phase in SHORT])
    lingering = leabra.Neuron(decay=0.5)
    net.add(leabra.Input("Input", 6, noise=leabra.Noise()))
    net.add(leabra.Input("Soft", 4, clamp=leabra.InputClamp(hard=False, gain=0.6, mix=0.5)))
    extras = {"self_inhibition": leabra.SelfInhibition(), "adaptation": leabra.KNa()}
    extras |= {"pool_inhibition": leabra.FFFB(gi=1.4), "noise": leabra.Noise(each_cycle=True)}
    net.add(
        leabra.Hidden(
            "Pools", (1, 2, 2, 3), neuron=lingering, inhibition=leabra.FFFB(gi=1.2), **extras
        )
    )
    for kind in (leabra.KWTA, leabra.AverageKWTA, leabra.SoftWTA):
        net.add(leabra.Hidden(kind.__name__, 7, inhibition=kind(k=2)))
    net.add(leabra.Target("Output", 3, inhibition=leabra.FFFB(gi=1.2)))
    net.add(leabra.Target("Hinted", 3, clamp=leabra.TargetClamp(hard=False, mix=0.5, least=0.1)))
    xcal = leabra.XCAL(balance=leabra.Balance(interval=2, low=0.55, high=0.55), also_after=("q2",))
    net.connect("Input", "Pools", rule=xcal, feedback=0.5)
    net.connect("Soft", "Pools", feedback=0.5)
    for name, rule in [
        ("KWTA", leabra.CHL()),
        ("AverageKWTA", leabra.GeneRec()),
        ("SoftWTA", None),
    ]:
        net.connect("Input", name, rule=rule)
        net.connect(name, "Output", feedback=0.3)
    net.connect("Pools", "Hinted", feedback=0.3)
    for name in ("Input", "Soft"):
        net.connect(name, "Pools", name=f"{name}Brake", transmission=leabra.Inhibitory(), scale=0.1)
    sizes = {"Input": 6, "Soft": 4, "Output": 3, "Hinted": 3}
    return net, {name: _rows(rng, units, 0.2) for name, units in sizes.items()}


def roles_and_spikes(rng):
    net = ns.Network("roles and spikes", [ns.Phase("minus", 30), ns.Phase("plus", 10)])
    net.add(leabra.Input("Input", 6, expected=leabra.PatternActivity()))
    cell = leabra.SpikingNeuron(decay=0.5, max_hz=300)
    net.add(leabra.Hidden("Spiking", 6, neuron=cell, adaptation=leabra.KNa()))
    net.set("Spiking.inhibition.gi", 0.8)
    net.add(
        leabra.Hidden("Noisy", 4, noise=leabra.UnitNoise(), mean_activity=leabra.MeanActivity())
    )
    net.add(leabra.Visible("Seen", 3))
    net.add(leabra.Visible("Hinted", 3, clamp=leabra.RoleClamp(hard=False, mix=0.5)))
    net.connect("Input", "Spiking", feedback=1.0)
    net.connect("Input", "Noisy")
    net.connect("Noisy", "Spiking")
    for name in ("Seen", "Hinted"):
        net.connect("Spiking", name, feedback=0.3)
    inputs = [None if rng.random() < 0.2 else rng.random(6) < 0.5 for _ in range(TRIALS)]
    return net, {"Input": inputs, "Seen": _rows(rng, 3, 0.2), "Hinted": _rows(rng, 3, 0.2)}


def hippocampus(rng):
    net = ns.Network("hippocampus")
    net.add(leabra.Input("Input", (1, 2, 2, 2)))
    hip = leabra.add_hippocampus(net, "Input", dg=12, ca3=8, ca1=6)
    net.schedule = [ns.Phase(name, 10) for name, _ in SHORT]
    for name in ("ECinToCA3", "CA3ToCA1"):
        rule = net[name].rule
        rule.normalize, rule.momentum, rule.balance.interval = True, True, 2
    hip.dg.inhibition.gi = hip.ca3.inhibition.gi = hip.ca1.pool_inhibition.gi = 1.6
    soft = leabra.EchoClamp(source=hip.ec_in, hard=False, mix=0.5)
    net.connect(hip.ca1, net.add(leabra.Hidden("Echo", 8, clamp=soft)), feedback=0.5)
    return net, {"Input": [np.eye(4)[rng.integers(4, size=2)].ravel() for _ in range(TRIALS)]}


def deep_leabra(rng):
    net = ns.Network("deep")
    inputs = [
        net.add(leabra.Input("Input", (1, 2, 1, 3))),
        net.add(leabra.Input("Other", (1, 2, 1, 3))),
    ]
    lower = leabra.add_deep_area(net, "Lower", 8, inputs)
    higher = leabra.add_deep_area(net, "Higher", 8, ["Lower"])
    net.schedule = [ns.Phase(*phase) for phase in SHORT]
    lower.pulvinar.drive.all_pools = higher.pulvinar.drive.binary = True
    net.set("LowerToLowerCT.rule.balance", leabra.Balance(interval=2))
    return net, {each.name: _levels(rng, 0.1, 6) for each in inputs}


def temporal_differences(rng):
    net = ns.Network("TD", [ns.Phase(*phase) for phase in SHORT])
    dopamine = net.add(ns.Signal("dopamine"))
    net.add(leabra.Input("Input", 3))
    net.add(leabra.Input("Reward", 1))
    value = net.add(leabra.Layer("Value", 1, neuron=leabra.ValuePrediction(decay=0.5, g_tau=9)))
    target = net.add(
        leabra.Layer("Target", 1, neuron=leabra.ValueTarget(prediction=value, g_tau=9))
    )
    error = net.add(leabra.Layer("Error", 1, neuron=leabra.TemporalDifference(target=target)))
    error.attach("release", leabra.Dopamine(dopamine=dopamine))
    net.add(leabra.Layer("Listener", 1, neuron=leabra.RewardPrediction(low=-1, g_tau=9)))
    net.connect("Input", value, weights=0.2, rule=leabra.TDRule(dopamine=dopamine))
    net.connect("Reward", target, weights=1.0)
    for layer in (value, target, error):
        net.connect(layer, "Listener")
    return net, {"Input": _rows(rng, 3), "Reward": _levels(rng)}


def hasty(rng):
    net = ns.Network("hasty", [ns.Phase(*phase) for phase in SHORT])
    response = leabra.ReactionTime(threshold=0.1, stop=net.add(ns.Signal("answered", ends="minus")))
    net.connect(
        net.add(leabra.Input("Input", 3)), net.add(leabra.Target("Output", 3, response=response))
    )
    return net, {"Input": _rows(rng, 3), "Output": _rows(rng, 3)}


def actor_critic(rng):
    net = ns.Network("actor and critic", [ns.Phase("minus", 4), ns.Phase("plus", 3)])
    leabra.add_actor_critic(net, [net.add(leabra.Input("Input", 3))], 3)
    listener = net.add(leabra.Layer("Listener", 1, neuron=leabra.RewardPrediction(low=-1, g_tau=9)))
    for name in ("Action", "Value"):
        net.connect(name, listener)
    ends = rng.integers(2, size=TRIALS)
    return net, {"Input": _rows(rng, 3), "reward": _levels(rng, 0), "terminated": ends}


def _memory_task(rng):
    withheld = [0 if rng.random() < 0.2 else None for _ in range(TRIALS)]
    return {"Input": _rows(rng, 3, 0.1), "Output": _rows(rng, 2, 0.1), "feedback": withheld}


def _rewarded_task(rng):
    extras = {"reward": _levels(rng, 0.8), "payoff": _levels(rng, 0.8, 2)}
    return _memory_task(rng) | extras | {"terminated": rng.integers(2, size=TRIALS)}


def working_memory(rng):
    net = pbwm.build_network({"Input": 3}, 2, hidden=12, stripes=3, chained=1, teacher="reward")
    offers = [None if rng.random() < 0.7 else [0, 1] for _ in range(TRIALS)]
    return net, _rewarded_task(rng) | {"offered": offers}


def timed_choice(rng):
    net = ns.Network("timed", [ns.Phase("minus", 12), ns.Phase("plus", 2)])
    go, crossed, decided = (net.add(ns.Signal(name)) for name in ("go", "crossed", "decided"))
    pace = net.add(leabra.Input("Pace", 3))
    responses = {
        "Crossing": leabra.ReactionTime(after=decided, stop=crossed),
        "Race": leabra.Accumulator(threshold=1, after=go, vigour=pace, stop=decided),
    }
    for name, response in responses.items():
        net.add(leabra.Input(name, 3, response=response))
    columns = {name: _levels(rng, 0, 3) for name in ("Pace", *responses)}
    return net, columns | {"go": rng.integers(2, size=TRIALS)}


def learned_code(rng):
    circuit = {"stripe_shape": (2, 5), "output_gates": True, "output_empties": True, "forecast": 1}
    net = pbwm.build_network({"Input": 3}, 2, hidden=12, stripes=2, **circuit)
    net.set("Thalamus.gating.calm", 0.9)
    net.set("PFCmntD.maintenance.profiles", (pbwm.Profile(initial=0.3, rise=2, fall=3),))
    return net, _rewarded_task(rng)


def independent_gates(rng):
    net = pbwm.build_network({"Input": 3}, 2, hidden=12, stripes=2, output_gates=True)
    old = net["Thalamus"].gating.values()
    shared = ("gates", "gate_now", "acetylcholine", "maintenance_stripes", "cycle")
    net.set("Previous.neuron.g_tau", 9)
    net.set("GPe.neuron.g_tau", 3)
    net["Thalamus"].gating = pbwm.ExploringGating(**{name: old[name] for name in shared})
    return net, _rewarded_task(rng)


def soft_rehearsal(rng):
    net = pbwm.build_cortex({"Input": 3}, 2, hidden=12, teacher="reward")
    net.set("Premotor.clamp.hard", False)
    return net, _memory_task(rng)


def go_leabra(rng):
    net = emergent.build_network({"Input": 3}, 2, stripes=2, hidden=9)
    net.set("GPiThal.gating.threshold", 0.02)
    net.set("PFCmntD.maintenance.clear", 0.5)
    net.set("CIN.neuron.threshold", 0.7)
    net["PFCmnt"].self_inhibition = leabra.SelfInhibition()
    listener = net.add(leabra.Layer("Listener", 1, neuron=leabra.RewardPrediction(low=-1, g_tau=9)))
    for name in ("SNc", "CIN"):
        net.connect(name, listener)
    net.set("InputToMatrixGo.rule.ach_decay", 0.5)
    net.add(leabra.Input("Praise", 1, clamp=net["Rew"].clamp.replace(hard=False), inhibition=None))
    return net, _memory_task(rng) | {"Rew": _levels(rng, 0.6)}


def classic_pbwm(rng):
    net = classic.build_network({"Input": 3}, 2, stripes=3, hidden=8)
    net.set("random_go.source.rate", 0.5)
    net.set("random_go.source.idle_trials", 2)
    net.set("random_go.source.per_shortfall", 1)
    return net, _memory_task(rng) | {"reward": _levels(rng, 0.8)}


def chelian_pbwm(rng):
    net = chelian.build_network({"Input": 3}, 2, stripes=3, hidden=8, dopamine_gain=0.01)
    net.set("Matrix.exploring.wait", 1)
    net.set("Matrix.exploring.units", 3)
    net.set("PFCmnt.maintenance.longest", 4)
    net.set("settled.source.least_cycles", 20)
    net.set("pace.source.every", 1)
    net.set("InputToPVr.rule.lrate", 0.2)
    net.set("PVr.neuron.g_tau", 6)
    net.set("InputToLVi.rule.lrate", 0.1)
    task = _memory_task(rng) | {"reward": _levels(rng, 0.8)}
    return net, task | {"feedback": [float(row is not None and row[0]) for row in task["Input"]]}


def classifier(rng):
    maps, planes = abl.FeatureMaps(widths=(0.08, 0.15)), abl.FeatureMaps(widths=(0.2, 0.2))
    net = abl.abl_network(3, maps, planes=planes, nodes=10)
    values = {name: list(rng.random((TRIALS, 2))) for name in ("Maps", "Planes")}
    return net, values | {"Output": _rows(rng, 3)}


def ensemble(rng):
    member = abl.abl_network(3, abl.FeatureMaps(widths=(0.08, 0.15)), nodes=10)
    values = {name: list(rng.random((TRIALS, 2))) for name in ("Maps", "Net2Maps")}
    labels = dict.fromkeys(["Output", "Net2Output", "Vote"], _rows(rng, 3))
    return abl.ensemble_network([member, member]), values | labels


HOSTS = [
    cortex,
    roles_and_spikes,
    hasty,
    temporal_differences,
    actor_critic,
    working_memory,
    learned_code,
    independent_gates,
    soft_rehearsal,
    go_leabra,
    classic_pbwm,
    chelian_pbwm,
    classifier,
    timed_choice,
    hippocampus,
    deep_leabra,
    ensemble,
]
