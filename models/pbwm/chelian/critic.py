"""The PVLV critic of 2010, whose dopamine is a change in value from one trial to the next."""

from collections.abc import Sequence

import neurosim as ns
from neurosim import Layer, Mechanism, Signal, Site, Variable, View, kernel, leabra, param
from neurosim.kernels import at_least, total
from neurosim.models.pbwm.chelian.gating import require_both_rows
from neurosim.models.pbwm.chelian.matrix import go_of
from neurosim.models.pbwm.chelian.neuron import GATING_PHASES
from neurosim.models.pbwm.chelian.values import ValueCodeRule, ValueUnits
from neurosim.models.pbwm.critic import was_given


class Verdict(Mechanism):
    """Sits on PVr, which learns when feedback comes, and works out the trial's reward.

    reward = the task's own, or else 1 if no output was wrong and 0 if any was; 0.5 without feedback
    """

    answer: leabra.Target
    """The layer that is judged."""
    feedback: Signal
    """0 on a trial whose outcome is withheld."""
    reward: Signal
    """The task's reward, or else the one that this works out."""
    judged: Signal
    """It sends 1 if feedback came."""
    expected: Signal
    """It sends 1 while PVr's value is above the threshold."""
    pv_filter: Signal
    """It sends 1 if feedback came or was expected."""
    pvr_target: Signal
    """It sends what PVr should learn: 1 with feedback, and 0.5 without."""
    threshold: float = param(0.7, low=0, high=1)
    """The value above which a reward is expected."""

    writes = ("reward", "judged", "expected", "pv_filter", "pvr_target")

    reward_given = was_given("reward")

    @kernel("activate", during=GATING_PHASES)
    @kernel("phase_end", during="minus")
    def expect(self, layer: View) -> None:
        self.expected[0] = layer.decoded[0] > self.threshold

    @kernel("trial_end")
    def judge(self, answer: View) -> None:
        self.judged[0] = self.feedback[0] != 0 and answer.given[0] + self.reward_given[0] > 0
        if not self.judged[0]:
            self.reward[0] = 0.5
        elif not self.reward_given[0]:
            self.reward[0] = 1 - answer.error[0]
        self.pv_filter[0] = max(self.judged[0], self.expected[0])
        self.pvr_target[0] = 0.5 + 0.5 * self.judged[0]


class DerivativePVLV(Mechanism):
    """The source of dopamine, one value for each gate, when the trial ends.

    D(v) is v less its value on the trial before, which counts as 0 if pv_filter was 1 then.
    If pv_filter is 1:   da = pv_gain * D(reward - max(PVi-, floor))
    Otherwise, with b = max(LVi+, floor):
        output gates:       da = g = D(LVe+ - b) + novelty_gain * D(max(NV- - familiar, 0))
        maintenance gates:  da = (g + D(Patch+ - b)) / 2
    dopamine = go * da, plus `burst` for a random Go, which the other gates of its row pay for.
    """

    pvi: Layer
    """The expected reward."""
    lve: Layer
    """The quickly learned value of the inputs and the stripes."""
    lvi: Layer
    """The slowly learned value, which comes to cancel it."""
    novelty: Layer
    """A value that starts at 1 and fades with use."""
    patch: Layer
    """Like LVe, for each stripe alone."""
    reward: Signal
    """0.5 without feedback."""
    pv_filter: Signal
    """1 if feedback came or was expected."""
    gate: Signal
    """The maintenance Gos."""
    output_gate: Signal
    """The output Gos."""
    random_go: Signal
    """1 for each gate that was pushed."""
    pv_gain: float = param(0.1, low=0)
    """The weight of the primary reward."""
    novelty_gain: float = param(0.1, low=0)
    """The weight of novelty."""
    familiar: float = 0.1
    """Novelty counts only above this."""
    floor: float = 0.4
    """The least that PVi and LVi take away."""
    burst: float = param(10.0, low=0)
    """The dopamine that a random Go brings."""

    last_pv = Variable("one")
    last_lv = Variable("one")
    last_patch = Variable(lambda critic, _: (critic.patch.pools,))

    def check(self, site: Site) -> None:
        for stripes in (self.patch.pools, self.gate.size, self.output_gate.size):
            for part in (site.part, self.random_go):
                require_both_rows(part, stripes)

    @kernel("trial_end")
    def release(
        self, signal: View, pvi: View, lve: View, lvi: View, novelty: View, patch: View
    ) -> None:
        at_reward, baseline = self.pv_filter[0] != 0, at_least(lvi.decoded[0], self.floor)
        pv = self.reward[0] - at_least(pvi.decoded_m[0], self.floor)
        lv = lve.decoded[0] - baseline
        lv += self.novelty_gain * at_least(novelty.decoded_m[0] - self.familiar, 0)
        shared = self.pv_gain * (pv - self.last_pv[0]) if at_reward else lv - self.last_lv[0]
        for stripe in range(patch.pools):
            own = patch.decoded[stripe] - baseline
            da = shared if at_reward else (shared + own - self.last_patch[stripe]) / 2
            signal.value[stripe] = _for_gate(self, stripe, da)
            signal.value[patch.pools + stripe] = _for_gate(self, patch.pools + stripe, shared)
            self.last_patch[stripe] = 0 if at_reward else own
        self.last_pv[0] = 0 if at_reward else pv
        self.last_lv[0] = 0 if at_reward else lv


def _for_gate(self: DerivativePVLV, pool: int, da: float) -> float:
    stripes = len(self.gate)
    pushed = total(self.random_go, pool // stripes, stripes)
    if self.random_go[pool] or not pushed:
        return go_of(self, pool) * da + self.burst * self.random_go[pool]
    return go_of(self, pool) * da - self.burst / (stripes - pushed)


def add_critic(net: ns.Network, cues: Sequence[ns.Layer], pfc: ns.Layer) -> None:
    """Add the value layers, which hear the inputs and PFC. The signals must be there already."""
    reward, pv_filter = net["reward"], net["pv_filter"]
    values = {
        "PVr": (
            ValueUnits(each_cycle=True),
            ValueCodeRule(target=net["pvr_target"], lrate=0.02, decreases=0.01),
        ),
        "PVi": (ValueUnits(), ValueCodeRule(target=reward, lrate=0.01)),
        "LVe": (ValueUnits(), ValueCodeRule(target=reward, only_if=pv_filter, lrate=0.05)),
        "LVi": (ValueUnits(), ValueCodeRule(target=reward, only_if=pv_filter, lrate=0.001)),
        "NV": (ValueUnits(prior=1), ValueCodeRule(lrate=0.0005)),
        "Patch": (ValueUnits(), ValueCodeRule(target=reward, only_if=pv_filter, lrate=0.05)),
    }
    for name, (units, rule) in values.items():
        by_stripe = name == "Patch"
        layer = net.add(leabra.Layer(name, (1, pfc.pools, 1, 3) if by_stripe else 3, neuron=units))
        for sender in (*cues, pfc):
            pattern = ns.PoolToPool() if by_stripe and sender is pfc else ns.Full()
            net.connect(sender, layer, pattern=pattern, weights=0.1, rule=rule.replace())
    sent = {name: net[name] for name in ("feedback", *Verdict.writes)}
    net["PVr"].attach("outcome", Verdict(answer=net["Output"], **sent))
