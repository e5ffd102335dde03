"""The striatum's Matrix: Go and NoGo units that learn, from dopamine, when a stripe should gate."""

from neurosim import Mechanism, Signal, Variable, View, kernel, leabra, param


class Receptors(Mechanism):
    """A Matrix layer's response to dopamine. Bursts teach Go (D1); dips teach NoGo (D2).

    da_lrn = dopamine * (burst_gain or dip_gain, by its sign), negated for D2
    ge gains baseline + tonic, with tonic negated for D2
    """

    dopamine: Signal
    """The signal that they respond to."""
    d2: bool = False
    """Whether they are D2 receptors, as on NoGo units."""
    burst_gain: float = param(1.0, low=0)
    """Multiplies bursts. Lower it for Parkinson's disease."""
    dip_gain: float = param(1.0, low=0)
    """Multiplies dips. Lower it for medication that fills them in."""
    tonic: float = 0.0
    """Tonic dopamine, relative to its usual level. More of it makes every gate readier to open."""
    baseline: float = 0.0
    """The excitation of a unit with no input, at the usual level of dopamine."""

    da_lrn = Variable("one")
    da_early = Variable("one")
    """da_lrn at the end of the minus phase: the response to the trial's cues, not its outcome."""

    @property
    def sign(self) -> float:
        return -1.0 if self.d2 else 1.0

    @kernel("change")
    @kernel("trial_start")
    def excite(self, layer: View) -> None:
        for i in range(layer.size):
            layer.ge_bias[i] = self.baseline + self.sign * self.tonic

    @kernel("activate")
    def respond(self) -> None:
        self.da_lrn[0] = response(self, self.dopamine[0])

    @kernel("phase_end", during="minus")
    def keep_early(self) -> None:
        self.da_early[0] = self.da_lrn[0]

    def blocked(self) -> "Receptors":
        """Return these receptors as the dopamine lesion leaves them."""
        return self.replace(burst_gain=0, dip_gain=0, tonic=0)


def response(receptors: Receptors, dopamine: float) -> float:
    return (
        receptors.sign * (receptors.burst_gain if dopamine > 0 else receptors.dip_gain) * dopamine
    )


class Matrix(leabra.Layer):
    """Go or NoGo units, in one pool per stripe."""

    receptors: Receptors
    """How dopamine acts here."""
    inhibition: Mechanism | None = param(lambda: leabra.FFFB(gi=1.9, fb=0.5))
    pool_inhibition: Mechanism | None = param(lambda: leabra.FFFB(gi=1.9, fb=0))
    self_inhibition: Mechanism | None = param(lambda: leabra.SelfInhibition(gi=0.3))
    cholinergic: Mechanism | None = None
    """Inhibition by acetylcholine."""
    expected: leabra.ExpectedActivity = param(
        lambda: leabra.ExpectedActivity(initial=0.2, fixed=True)
    )
