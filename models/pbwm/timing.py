"""Reaction times for PBWM: the answer waits for the gates, and then builds up."""

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import checked
from neurosim.models.pbwm.layers import free_name
from neurosim.models.pbwm.thalamus import Thalamus

DEADLINE = 100


def time_answers(net: ns.Network, deadline: int = DEADLINE) -> None:
    """Give "Output" an `Accumulator` that starts when the last of the gates has decided.

    The minus phase then lasts until the response. Where the basal ganglia pick the answer, it
    builds up at a rate in proportion to its gate's unit in the thalamus.

    Args:
        net: A network with all its circuits.
        deadline: The last cycle of the trial in which a response counts.
    """
    checked(net, ns.Network, "What you time")
    thalami = [layer for layer in net.layers if isinstance(layer, Thalamus)]
    if not thalami:
        raise ns.ValidationError(f"{net.name} has no thalamus, so no gates to wait for.")
    answer, minus = net["Output"], net.phase_number("minus")
    if isinstance(answer.response, leabra.Accumulator):
        raise ns.ValidationError(f"{net.name} is timed already.")
    last = max(thalami, key=lambda layer: _first_decision(net, layer))
    start = sum(phase.cycles for phase in net.schedule[:minus])
    checked(deadline, int, "deadline", low=start + net.schedule[minus].cycles)
    net.schedule = [
        phase.replace(cycles=deadline - start) if number == minus else phase
        for number, phase in enumerate(net.schedule)
    ]
    answer.response = leabra.Accumulator(
        after=last.gating.gate_now,
        vigour=last if "enactment" in answer.mechanisms() else None,
        stop=net.add(ns.Signal(free_name(net, "answered"), ends="minus")),
    )


def _first_decision(net: ns.Network, thalamus: Thalamus) -> tuple[int, int]:
    return min(map(net.phase_number, thalamus.gating.phases)), thalamus.gating.cycle
