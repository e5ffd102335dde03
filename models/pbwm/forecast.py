"""A critic for each stripe, which values its contents by how well they foretell the answer."""

from neurosim import (
    Layer,
    Mechanism,
    Network,
    PoolToPool,
    Signal,
    Site,
    ValidationError,
    Variable,
    View,
    kernel,
    leabra,
    param,
)
from neurosim.kernels import fan_out, synapse
from neurosim.models.pbwm.basal_ganglia import signal_name
from neurosim.models.pbwm.critic import Outcome
from neurosim.models.pbwm.gates import Graded


class Forecast(Mechanism):
    """Sends a stripe extra dopamine when its contents made the right answer likelier than usual.

    It sits on a layer with a pool for each stripe, and in each pool a unit for each answer.
        bonus = gain * (the right unit's activity - how often that answer is right)
    """

    answer: leabra.Target
    """The layer whose label is foretold."""
    feedback: Signal
    """0 on a trial whose outcome is withheld."""
    bonus: Signal
    """The signal that it sends, with a value for each stripe."""
    gain: float = param(1.0, low=0)
    """Multiplies the bonus."""
    tau: float = param(50.0, low=1)
    """Over how many labelled trials the answers are counted."""

    usual = Variable("unit", learned=True)
    miss = Variable("unit")
    """The label less the forecast, on a trial with feedback."""

    writes = ("bonus",)

    def check(self, site: Site) -> None:
        layer = site.part
        if layer.pool_size != self.answer.size or layer.pools > self.bonus.size:
            raise ValidationError(
                f"{layer.name} needs up to {self.bonus.size} pools of {self.answer.size} units, "
                f"one for each of {self.answer.name}'s, not the shape {layer.shape}."
            )

    @kernel("trial_start")
    def start(self, layer: View) -> None:
        for i in range(layer.size):
            layer.ge_bias[i] = self.usual[i]  # so contents that are new earn nothing either way
        for stripe in range(len(self.bonus)):
            self.bonus[stripe] = 0

    @kernel("phase_start", during="plus")
    def release(self, layer: View, answer: View, clock: View) -> None:
        judged = 1 if self.feedback[0] and answer.given[0] else 0
        for i in range(layer.size):
            label = answer.pattern[i % answer.size]
            self.bonus[i // answer.size] += (
                judged * self.gain * label * (layer.act[i] - self.usual[i])
            )
            self.miss[i] = judged * (label - layer.act[i])
            if judged and clock.learning:
                self.usual[i] += (label - self.usual[i]) / self.tau


class ForecastRule(Mechanism):
    """Trains a forecast by the delta rule: wt += lrate * miss * sender's activity."""

    lrate: float = param(0.1, low=0)
    """The learning rate."""

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        for s in range(sender.size):
            for j in range(fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                projection.wt[k] += self.lrate * receiver.miss[r] * sender.act[s]


def add_forecast(net: Network, held: Layer, thalamus: Layer, gain: float, prefix: str) -> Signal:
    """Add a layer "Forecast" for a circuit's stripes, and return the signal of its bonus."""
    outcome = next(each for _, each in net.sites() if isinstance(each, Outcome))
    bonus = net.add(Signal(signal_name(prefix, "bonus"), thalamus.size))
    shape = (1, held.pools, 1, outcome.answer.size)
    layer = net.add(leabra.Layer(f"{prefix}Forecast", shape, neuron=Graded()))
    layer.attach(
        "forecast",
        Forecast(answer=outcome.answer, feedback=outcome.feedback, bonus=bonus, gain=gain),
    )
    net.connect(held, layer, pattern=PoolToPool(), weights=0.0, rule=ForecastRule())
    return bonus
