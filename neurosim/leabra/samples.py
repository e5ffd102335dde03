"""Small networks with Leabra's mechanisms in their usual forms, for `neurosim compile`."""

import itertools
from collections.abc import Iterator
from typing import Any

import neurosim as ns
from neurosim import leabra


def networks() -> Iterator[ns.Network]:
    yield from (_cortex(), _dopamine(), _memory_and_prediction())
    net = ns.Network("actor and critic")
    leabra.add_actor_critic(net, [net.add(leabra.Input("Input", 3))], 3)
    yield net


def _cortex() -> ns.Network:
    net = ns.Network("cortex")
    net.add(leabra.Input("Input", 4))
    net.add(leabra.Input("Noisy", 4, noise=leabra.Noise()))
    net.add(leabra.Input("Soft", 4, clamp=leabra.InputClamp(hard=False)))
    settling = leabra.ReactionTime(settled=0.01, stop=net.add(ns.Signal("answered", ends="trial")))
    net.add(leabra.Target("Output", 4))
    net.add(leabra.Visible("Seen", 4, noise=leabra.UnitNoise()))
    net.add(leabra.Hidden("Spiking", 4, neuron=leabra.SpikingNeuron(), adaptation=leabra.KNa()))
    net.add(leabra.Target("Timed", 4, response=settling))
    kinds = [leabra.FFFB(), leabra.FFFB(max_vs_avg=0.5), leabra.KWTA(), leabra.AverageKWTA()]
    for number, kind in enumerate([*kinds, leabra.SoftWTA()]):
        net.add(
            leabra.Hidden(f"Pools{number}", (1, 2, 1, 2), inhibition=kind, pool_inhibition=kind)
        )
    extras: dict[str, Any] = {
        "self_inhibition": leabra.SelfInhibition(),
        "adaptation": leabra.KNa(),
    }
    net.add(leabra.Hidden("Hidden", 4, noise=leabra.Noise(each_cycle=True), **extras))
    switches = itertools.product([True, False], [None, leabra.Balance()])
    rules = [leabra.XCAL(normalize=on, momentum=on, balance=balance) for on, balance in switches]
    choices = itertools.product(
        [*rules, leabra.CHL(), leabra.GeneRec()], [ns.Full(), ns.Sparse(0.5)]
    )
    for number, (rule, pattern) in enumerate(choices):
        net.connect("Input", "Hidden", name=f"Path{number}", rule=rule, pattern=pattern)
    net.connect("Hidden", "Output", feedback=0.2)
    net.connect("Hidden", "Timed", scale_by={"plus": 0.5})
    for sender in ("Input", "Hidden"):
        net.connect(sender, "Hidden", name=f"{sender}Brake", transmission=leabra.Inhibitory())
    return net


def _memory_and_prediction() -> ns.Network:
    net = ns.Network("memory and prediction")
    pools, flat = net.add(leabra.Input("Pools", (1, 2, 2, 2))), net.add(leabra.Input("Flat", 4))
    leabra.add_hippocampus(net, pools, dg=4, ca3=4, ca1=2)
    leabra.add_deep_area(net, "Deep", 4, [pools, flat])
    for number, wide in enumerate([1, 2]):  # with and without gaps in a sender's receivers
        pattern = ns.Circle(radius=wide, sigma=1, self_connections=True, wrap=wide == 1)
        net.connect(flat, "Deep", name=f"Near{number}", pattern=pattern)
    return net


def _dopamine() -> ns.Network:
    net = ns.Network("temporal differences")
    dopamine = net.add(ns.Signal("dopamine"))
    cue = net.add(leabra.Input("Input", 3))
    value = net.add(leabra.Layer("Value", 1, neuron=leabra.ValuePrediction()))
    target = net.add(leabra.Layer("Target", 1, neuron=leabra.ValueTarget(prediction=value)))
    error = net.add(leabra.Layer("Error", 1, neuron=leabra.TemporalDifference(target=target)))
    error.attach("release", leabra.Dopamine(dopamine=dopamine))
    net.connect(cue, value, weights=0.0, rule=leabra.TDRule(dopamine=dopamine))
    return net
