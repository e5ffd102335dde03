"""Joins ABL, as the temporal cortex, to a PBWM network's input for objects."""

from collections.abc import Sequence

import neurosim as ns
from neurosim import Variable, View, kernel, leabra
from neurosim.leabra.clamping import engage, impose
from neurosim.models.abl.ensemble import VOTE, VoteNodes, ensemble_network
from neurosim.models.abl.nodes import UnloggedOutputNodes

PREFIX = "IT"
"""Starts the name of each of ABL's parts: inferotemporal cortex."""
NAMES = PREFIX + VOTE


class Naming(VoteNodes, UnloggedOutputNodes):
    """A vote that keeps what it was in the first cycle, before any label could raise vigilance."""

    belief = Variable("unit", activity=True)

    @kernel("modulate", during="search")
    def keep(self, layer: View, clock: View) -> None:
        if clock.phase_cycle == 0:
            for k in range(layer.live[0]):
                self.belief[k] = self.act[k]


class Percept(leabra.InputClamp):
    """Clamps a layer to another's graded belief, in place of a pattern from the task."""

    names: ns.Layer
    """The layer whose `belief` it takes, unit for unit."""

    def check(self, site: ns.Site) -> None:
        if self.names.labels != site.part.labels:
            raise ns.ValidationError(
                f"{site.part.name} has the units {site.part.labels}, so ABL needs those as its "
                f"classes, and not {self.names.labels}."
            )

    @kernel("present")
    def present(self, layer: View) -> None:
        """Unlike an input's, it never asks for a task's pattern, so the simulator refuses one."""
        for i in range(layer.size):
            self.pattern[i] = 0

    @kernel("phase_start", during="q1")
    def perceive(self, layer: View, names: View) -> None:
        for i in range(layer.size):
            self.pattern[i] = names.belief[i]
        engage(self, layer, True)
        if self.hard:
            impose(self, layer)


def pixel_network(recognisers: Sequence[ns.Network], memory: ns.Network) -> ns.Network:
    """Describe one network, in whose trials ABL's phases come first and PBWM's follow.

    Args:
        recognisers: ABL networks that vote, with a class for each object.
        memory: A PBWM network with the input "Object", which ABL then drives.
    """
    seeing, remembering = ensemble_network(recognisers, prefix=PREFIX), memory.own_copy()
    seeing[NAMES].neuron = Naming()
    # PBWM stands still meanwhile, or the length of a search would tell it of the label.
    own = tuple(part.name for part in [*seeing.layers, *seeing.signals])
    schedule = [*(phase.replace(only=own) for phase in seeing.schedule), *remembering.schedule]
    net = ns.Network.of("Scenes from pixels", schedule, [*seeing.parts, *remembering.parts])
    net["Object"].clamp = Percept(names=net[NAMES])
    net.check()
    return net
