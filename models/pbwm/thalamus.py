"""GPi and thalamus as one layer, which weighs Go against NoGo and opens the gates."""

from neurosim import Mechanism, Signal, Site, ValidationError, View, derived, kernel, leabra, param


class Gating(Mechanism):
    """At one cycle of some phases, each stripe whose unit is active enough gates.

    ge_raw = (gain + nogo) * (Go input - nogo * NoGo input)
    gates[stripe] = act if act >= threshold, else 0, until the next decision or trial
    """

    gates: Signal
    """The signal that it sends, with a value for each stripe."""
    gate_now: Signal
    """1 for the one cycle after a decision."""
    threshold: float = param(0.2, above=0)
    """The activity at which a gate opens."""
    cycle: int = param(18, low=0)
    """The cycle of the phase, from 0, at which gates decide."""
    phases: tuple[str, ...] = ("q1", "minus")
    """The phases in which they do."""
    gain: float = param(3.0, low=0)
    """Multiplies the lead of Go over NoGo."""
    nogo: float = param(1.0, low=0)
    """The weight of NoGo against Go."""

    writes = ("gates", "gate_now")

    def check(self, site: Site) -> None:
        if self.gates.size != site.part.size:
            raise ValidationError(
                f"{site.part.name} has {site.part.size} units, one for each stripe, but the signal "
                f"{self.gates.name!r} has {self.gates.size} values."
            )
        for name in self.phases:
            cycles = site.network.schedule[site.network.phase_number(name)].cycles
            if self.cycle >= cycles:
                raise ValidationError(
                    f"The phase {name} has {cycles} cycles, so no cycle {self.cycle}."
                )

    @derived
    def deciding(self, site: Site) -> tuple[bool, ...]:
        return tuple(bool({*phase.names} & {*self.phases}) for phase in site.network.schedule)

    @kernel("modulate")
    def decide(self, layer: View, clock: View) -> None:
        now = clock.phase_cycle == self.cycle and self.deciding[clock.phase]
        self.gate_now[0] = now
        if now or clock.cycle == 0:
            for stripe in range(layer.size):
                opens = now and layer.act[stripe] >= self.threshold
                self.gates[stripe] = layer.act[stripe] if opens else 0


class GoPathway(leabra.Excitatory):
    """The transmission from Matrix Go to the Thalamus."""

    @derived
    def gain(self, site: Site) -> float:
        gating = site.part.receiver.gating
        return gating.gain + gating.nogo


class NoGoPathway(leabra.Excitatory):
    """The transmission from GPe to the Thalamus."""

    effect = "inhibitory"

    @derived
    def gain(self, site: Site) -> float:
        gating = site.part.receiver.gating
        return -gating.nogo * (gating.gain + gating.nogo)


class Thalamus(leabra.Layer):
    """One unit for each stripe."""

    gating: Gating
    """Turns the units' activity into gates."""
    inhibition: Mechanism | None = param(lambda: leabra.FFFB(fb=0.2))
    expected: leabra.ExpectedActivity = param(
        lambda: leabra.ExpectedActivity(initial=1, fixed=True)
    )
