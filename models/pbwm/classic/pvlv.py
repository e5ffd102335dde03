"""The PVLV critic: dopamine from primary rewards (PV) and from stimuli's learned values (LV)."""

from neurosim import Layer, Mechanism, Signal, Site, ValidationError, View, kernel, leabra, param
from neurosim.kernels import fan_out, synapse
from neurosim.models.pbwm.classic.stripes import require_stripes
from neurosim.models.pbwm.critic import was_given


class PrimaryValue(Mechanism):
    """Sits on PVi, the unit that expects reward, and compares it with the reward itself, PVe.

    reward = the task's own, or else 1 if right and 0 if wrong; 0.5 without feedback
    pv_error = reward - PVi
    pv_filter = 1 if either is below `low` or above `high`: feedback came, or was expected
    """

    answer: leabra.Target
    """The layer that is judged."""
    feedback: Signal
    """0 on a trial whose outcome is withheld."""
    reward: Signal
    """The task's reward, or else the one that this works out."""
    pv_error: Signal
    """It sends the reward less the expected one."""
    pv_filter: Signal
    """It sends 1 if feedback came or was expected."""
    low: float = 0.2
    """A value below this counts as a punishment."""
    high: float = 0.8
    """A value above this counts as a reward."""

    writes = ("reward", "pv_error", "pv_filter")

    reward_given = was_given("reward")

    @kernel("phase_start", during="plus")
    def compare(self, layer: View, answer: View) -> None:
        judged = self.feedback[0] != 0 and (answer.given[0] != 0 or self.reward_given[0] != 0)
        earned = self.reward[0] if self.reward_given[0] else answer.correct[0]
        self.reward[0] = reward = earned if judged else 0.5
        expected = layer.act_m[0]
        self.pv_error[0] = reward - expected
        self.pv_filter[0] = min(reward, expected) < self.low or max(reward, expected) > self.high


class LearnedValueRule(Mechanism):
    """Trains LVe or LVi, a unit per stripe, on the part of the reward that PVi did not expect.

    wt += lrate * pv_filter * (pv_error - y-) * x+
    """

    pv_error: Signal
    """The reward less the expected one."""
    pv_filter: Signal
    """It learns only while this is 1."""
    lrate: float = param(0.003, low=0)
    """The learning rate. LVi's is much lower than LVe's."""

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        for s in range(sender.size):
            rate = self.lrate * self.pv_filter[0] * sender.act_p[s]
            for j in range(fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                projection.wt[k] += rate * (self.pv_error[0] - receiver.act_m[r])


class PVLV(Mechanism):
    """The source of dopamine, one value per stripe, in the update phase.

    dopamine = tonic + (the change in LVe - LVi since the plus phase)
               + pv_gain * pv_filter * pv_error + burst * random_go
    """

    lve: Layer
    """The quickly learned value of what each stripe holds."""
    lvi: Layer
    """The slowly learned value, which comes to cancel it."""
    pv_error: Signal
    """The reward less the expected one."""
    pv_filter: Signal
    """1 if feedback came or was expected."""
    random_go: Signal
    """1 for a stripe whose Go was forced."""
    tonic: float = 0.006
    """Keeps up a Go that costs nothing. Without it, stripes settle on holding one item for good."""
    pv_gain: float = param(0.35, low=0)
    """The weight of the primary reward."""
    burst: float = param(0.3, low=0)
    """The dopamine that a forced Go brings."""

    def check(self, site: Site) -> None:
        require_stripes(site, self.lve, self.lvi, self.random_go)
        for layer in (self.lve, self.lvi):
            if layer.pool_size != 1:
                raise ValidationError(f"{layer.name} needs one unit a stripe, not {layer.shape}.")

    @kernel("trial_start")
    def start(self, signal: View, lve: View) -> None:
        for stripe in range(lve.size):
            signal.value[stripe] = 0

    @kernel("modulate", during="update")
    def release(self, signal: View, lve: View, lvi: View) -> None:
        shared = self.tonic + self.pv_gain * self.pv_filter[0] * self.pv_error[0]
        for stripe in range(lve.size):
            gained = (lve.act[stripe] - lvi.act[stripe]) - (lve.act_p[stripe] - lvi.act_p[stripe])
            signal.value[stripe] = shared + gained + self.burst * self.random_go[stripe]
