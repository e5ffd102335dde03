"""Running averages of activity, from which XCAL learns."""

import numpy as np

from neurosim import Mechanism, Site, ValidationError, Variable, View, derived, kernel, param
from neurosim.kernels import at_least, lanes
from neurosim.leabra.units import is_dead, is_taught, living_mean, rate_of


class Averages(Mechanism):
    """Activity over three time scales: short (the outcome), medium (the expectation) and long.

    each cycle:  avg_ss follows act_lrn,  avg_s follows avg_ss,  avg_m follows avg_s
    each trial:  avg_l follows l_gain * avg_m, and is at least l_min
                 avg_l_lrn rises with avg_l, from hebbian_min to hebbian_max
    """

    initial: float = param(0.15, low=0)
    """Where the short and medium averages start."""
    ss_tau: float = param(2.0, low=1)
    """The time constant of avg_ss, in cycles."""
    s_tau: float = param(2.0, low=1)
    """The time constant of avg_s, in cycles."""
    m_tau: float = param(10.0, low=1)
    """The time constant of avg_m, in cycles. It must remember the minus phase."""
    m_share: float = param(0.1, low=0, high=1)
    """How much of avg_m goes into the outcome, so that a unit which turned off still learns."""
    l_initial: float = param(0.4, low=0)
    """Where avg_l stands before the first trial."""
    l_tau: float = param(10.0, low=1)
    """In trials."""
    l_gain: float = param(2.5, above=0)
    """Higher values make Hebbian learning favour weaker weights."""
    l_min: float = param(0.2, low=0)
    """The least avg_l."""
    hebbian_min: float = param(0.0001, low=0)
    """The rate of Hebbian learning in a unit that is rarely active."""
    hebbian_max: float = param(0.5, low=0)
    """The rate of Hebbian learning in a unit that is always active."""
    error_modulated: bool = True
    """Scale Hebbian learning by the layer's usual error, so that it never swamps that error."""
    error_min: float = param(0.01, low=0)
    """The least factor that `error_modulated` gives."""
    error_tau: float = param(100.0, low=1)
    """Over how many trials the usual error is taken."""

    avg_ss = Variable("unit", "initial", activity=True)
    avg_s = Variable("unit", "initial", activity=True)
    avg_m = Variable("unit", "initial", activity=True)
    avg_s_lrn = Variable("unit", activity=True)
    avg_l = Variable("unit", "l_initial", learned=True)
    avg_l_lrn = Variable("unit", learned=True)
    cos_diff = Variable("one")
    """The correlation of minus- and plus-phase activity."""
    cos_diff_avg = Variable("one", learned=True)
    hebbian_share = Variable("one", learned=True)

    def validate(self) -> None:
        if self.l_gain <= self.l_min:
            raise ValidationError(f"l_gain must be above l_min ({self.l_min}), not {self.l_gain}.")

    def used_up(self) -> tuple[str, ...]:
        return ("initial", "l_initial")

    ss_rate, s_rate, m_rate = rate_of("ss_tau"), rate_of("s_tau"), rate_of("m_tau")

    @derived
    def most_hebbian(self, site: Site) -> float:
        """A target layer learns from its errors alone."""
        return 0.0 if is_taught(site.part) else 1.0

    @kernel("trial_start")
    def update_long(self, layer: View, clock: View) -> None:
        if not clock.learning:
            return
        slope = (self.hebbian_max - self.hebbian_min) / (self.l_gain - self.l_min)
        slope *= self.hebbian_share[0] if self.error_modulated else 1
        for i in lanes(layer.size):
            moved = self.avg_l[i] + (self.l_gain * self.avg_m[i] - self.avg_l[i]) / self.l_tau
            self.avg_l[i] = at_least(moved, self.l_min)
            self.avg_l_lrn[i] = slope * (self.avg_l[i] - self.l_min)

    @kernel("modulate")  # after every layer's `activate`, so that the CPU need not wait for one
    def update(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.avg_ss[i] += self.ss_rate * (layer.act_lrn[i] - self.avg_ss[i])
            self.avg_s[i] += self.s_rate * (self.avg_ss[i] - self.avg_s[i])
            self.avg_m[i] += self.m_rate * (self.avg_s[i] - self.avg_m[i])

    @derived
    def read_early(self, site: Site) -> bool:
        """A rule that learns in mid-trial may run before this layer's own `phase_end`."""
        outgoing = (each for each in site.network.projections if each.sender is site.part)
        return any(getattr(each.rule, "also_after", ()) for each in outgoing)

    @kernel("modulate", when="read_early")
    @kernel("phase_end")
    def mix_outcome(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.avg_s_lrn[i] = (1 - self.m_share) * self.avg_s[i] + self.m_share * self.avg_m[i]

    @kernel("trial_end")
    def measure_error(self, layer: View) -> None:
        mean_m, mean_p = living_mean(layer, layer.act_m), living_mean(layer, layer.act_p)
        both = spread_m = spread_p = 0.0
        for i in range(layer.size):
            if is_dead(layer, i):
                continue
            minus, plus = layer.act_m[i] - mean_m, layer.act_p[i] - mean_p
            both += minus * plus
            spread_m += minus * minus
            spread_p += plus * plus
        spread = np.sqrt(spread_m * spread_p)
        self.cos_diff[0] = both / spread if spread > 0 else 0
        rate = 1 if self.cos_diff_avg[0] == 0 else 1 / self.error_tau
        self.cos_diff_avg[0] += rate * (self.cos_diff[0] - self.cos_diff_avg[0])
        self.hebbian_share[0] = self.most_hebbian * at_least(
            1 - self.cos_diff_avg[0], self.error_min
        )
