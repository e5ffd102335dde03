"""Prefrontal stripes. A gate copies a stripe's superficial layer into its deep one, to stay."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import Mechanism, Parameters, Signal, Site, Variable, View, derived, kernel, param
from neurosim.kernels import span
from neurosim.leabra.neuron import relax_membrane
from neurosim.leabra.units import relax_units


class Profile(Parameters):
    """How strongly a stripe holds its contents, t updates after it gated.

    From `initial` it rises in a line to 1 at t = rise, and then falls to 0 over `fall` updates.
    A time of 0 leaves that part out.
    """

    initial: float = param(1.0, low=0, high=1)
    """The strength just after gating."""
    rise: float = param(0.0, low=0)
    """The updates that it takes to reach 1."""
    fall: float = param(0.0, low=0)
    """The updates that it then takes to reach 0."""


def _strength(initial: float, rise: float, fall: float, t: float) -> float:
    if t <= 0:
        return initial
    if rise > 0 and (fall == 0 or t <= rise):
        value = initial + (1 - initial) * t / rise
    elif fall > 0:
        value = (1 if rise > 0 else initial) * (1 - (t - rise) / fall)
    else:
        value = initial
    return min(max(value, 0.001), 1)


class Maintenance(Mechanism):
    """Excites a deep stripe with what its superficial stripe held when it last gated.

    After each of `phases`, a stripe that has just gated takes maint = gain * superficial act.
    It keeps that until it gates again or has held it for `longest` updates.
    """

    superficial: ns.Layer
    """The layer whose stripes it takes in."""
    gates: Signal
    """Above 0 for a gate that is open."""
    gate_now: Signal
    """1 in the cycle after the gates have decided."""
    stripes: tuple[int, ...] = param(low=0)
    """For each of the layer's stripes, its place in `gates`."""
    gain: float = param(0.8, low=0)
    """The excitation that holds a unit. Lower it for weak maintenance."""
    longest: int | None = param(None, low=0)
    """By default it holds until it gates."""
    phases: tuple[str, ...] = ("q2", "plus")
    """The phases at whose end the stripes are updated."""
    listens: tuple[str, ...] = ("q1", "q2", "minus", "plus")
    """The phases in which it obeys its gates."""
    clear: float = param(0.0, low=0, high=1)
    """How far the superficial stripe returns to rest when it gates, or is emptied."""
    profiles: tuple[Profile, ...] = param(lambda: (Profile(),))
    """With several, a deep stripe is that many copies of the superficial one, one for each."""
    empties: ns.Layer | None = None
    """A deep layer whose stripe lets go of its contents when the same stripe here gates."""

    maint = Variable("unit")
    age = Variable("pool", -1)
    """0 just after gating, then the updates since. Negative while the stripe is empty."""

    overrides = ("age", "gi", "inet")

    def check(self, site: Site) -> None:
        layer, superficial = site.part, self.superficial
        wanted = (superficial.pools, superficial.pool_size * len(self.profiles))
        if (layer.pools, layer.pool_size) != wanted:
            raise ns.ValidationError(
                f"{layer.name} needs {wanted[0]} stripes of {wanted[1]} units, to hold "
                f"{superficial.name} once for each profile, but has the shape {layer.shape}."
            )
        if len(self.stripes) != layer.pools or max(self.stripes) >= self.gates.size:
            raise ns.ValidationError(
                f"{layer.name} needs a gate from 0 to {self.gates.size - 1} for each of its "
                f"{layer.pools} stripes, not {self.stripes}."
            )
        if self.empties and self.empties.pools < layer.pools:
            raise ns.ValidationError(f"{self.empties.name} has fewer stripes than {layer.name}.")

    @property
    def oldest(self) -> float:
        return np.inf if self.longest is None else float(self.longest)

    @property
    def profile_table(self) -> Any:
        return np.array([(p.initial, p.rise, p.fall) for p in self.profiles], np.float32)

    @property
    def cleared(self) -> ns.Layer:
        return self.empties.maintenance.superficial if self.empties else self.superficial

    @property
    def cleared_neuron(self) -> Mechanism | None:
        return self.cleared.neuron

    @property
    def clearing(self) -> float:
        return self.empties.maintenance.clear if self.empties else self.clear

    @property
    def clears(self) -> bool:
        return self.clearing > 0

    @property
    def is_emptying(self) -> bool:
        return self.empties is not None

    @derived
    def cleared_fbi(self, site: Site) -> Any:
        if isinstance(self.cleared.pool_inhibition, ns.leabra.FFFB):
            return ns.Reference(self.cleared, "pool_inhibition.fbi")
        return np.zeros(self.cleared.pools, np.float32)

    @derived
    def cleared_conductances(self, site: Site) -> tuple[ns.Reference, ...]:
        """Those that the cleared units have besides their own: of inhibition, and of adaptation."""
        parts = [self.cleared, *site.network.incoming(self.cleared)]
        return tuple(
            ns.Reference(part, f"{slot}.{name}")
            for part in parts
            for slot, mechanism in part.mechanisms().items()
            for name in ("gi_self", "gi_syn", "gk")
            if name in mechanism.variables()
        )

    @derived
    def clears_conductances(self, site: Site) -> bool:
        return self.clears and bool(self.value("cleared_conductances", site))

    @derived
    def cleared_age(self, site: Site) -> Any:
        """A stripe is cleared only from this age on, which for the layer's own means always."""
        return (
            ns.Reference(self.empties, "age")
            if self.empties
            else np.ones(site.part.pools, np.float32)
        )

    @kernel("activate", during=lambda self: self.listens, when="clears")
    def clear_superficial(self, cleared: View) -> None:
        for stripe in range(len(self.stripes) if self.gate_now[0] else 0):
            if _is_cleared(self, stripe):
                neuron: View = self.cleared_neuron
                self.cleared_fbi[stripe] *= 1 - self.clearing
                for i in span(stripe, cleared.pool_size):
                    relax_units(neuron, cleared, i, self.clearing)
                    relax_membrane(neuron, cleared, i, self.clearing)

    @kernel("activate", during=lambda self: self.listens, when="clears_conductances")
    def clear_conductances(self, cleared: View) -> None:
        for stripe in range(len(self.stripes) if self.gate_now[0] else 0):
            if _is_cleared(self, stripe):
                for conductance in self.cleared_conductances:
                    for i in span(stripe, cleared.pool_size):
                        conductance[i] *= 1 - self.clearing

    @kernel("activate", during=lambda self: self.listens, when="is_emptying")
    def empty_maintenance(self, empties: View) -> None:
        for stripe in range(len(self.stripes) if self.gate_now[0] else 0):
            if self.gates[self.stripes[stripe]] > 0 and empties.age[stripe] >= 1:
                empties.age[stripe] = -1

    @kernel("activate", during=lambda self: self.listens)
    def obey(self) -> None:
        for stripe in range(len(self.stripes) if self.gate_now[0] else 0):
            if self.gates[self.stripes[stripe]] > 0:
                self.age[stripe] = 0
            if self.age[stripe] >= self.oldest:
                self.age[stripe] = -1

    @kernel("phase_end", during=lambda self: self.phases)
    def update(self, layer: View, superficial: View) -> None:
        size, profiles = superficial.pool_size, self.profile_table
        for stripe in range(layer.pools):
            self.age[stripe] = age = self.age[stripe] + (1 if self.age[stripe] >= 0 else -1)
            for copy in range(len(profiles)):
                strength = _strength(
                    profiles[copy, 0], profiles[copy, 1], profiles[copy, 2], age - 1
                )
                for unit in range(size):
                    i = stripe * layer.pool_size + copy * size + unit
                    if age <= 1:
                        self.maint[i] = (
                            self.gain * superficial.act[stripe * size + unit] if age > 0 else 0
                        )
                    layer.ge_bias[i] = strength * self.maint[i]


def _is_cleared(self: Maintenance, stripe: int) -> bool:
    return self.gates[self.stripes[stripe]] > 0 and self.cleared_age[stripe] >= 1


class Superficial(ns.leabra.Hidden):
    """Stripes that follow their inputs, each with its own inhibition."""

    inhibition: Mechanism | None = None
    pool_inhibition: Mechanism | None = param(ns.leabra.FFFB)
    expected: ns.leabra.ExpectedActivity = param(
        lambda: ns.leabra.ExpectedActivity(initial=0.2, fixed=True)
    )


class Deep(Superficial):
    """Stripes that hold what a gate let in."""

    maintenance: Maintenance
    """Fills a stripe when its gate opens, and keeps it firing."""

    def incoming_defaults(self) -> dict[str, Any]:
        early = tuple(phase for phase in self.maintenance.phases if phase == "q2")
        return super().incoming_defaults() | {"rule": ns.leabra.XCAL(also_after=early)}
