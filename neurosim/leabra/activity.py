"""Further measures of how active a layer is."""

from neurosim import Mechanism, Site, ValidationError, Variable, View, kernel, param
from neurosim.kernels import lanes, mean
from neurosim.leabra.sending import ExpectedActivity
from neurosim.leabra.units import rate_of


class MeanActivity(Mechanism):
    """Each unit's running mean, for you to read: act_avg += (act - act_avg) / tau."""

    tau: float = param(200.0, low=1)
    """In cycles."""

    act_avg = Variable("unit", learned=True)
    mean_act_avg = Variable("one", logged=True)
    """Its mean over the layer, at the end of the trial."""

    rate = rate_of("tau")

    @kernel("modulate")
    def follow(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.act_avg[i] += self.rate * (layer.act[i] - self.act_avg[i])

    @kernel("trial_end")
    def log(self, layer: View) -> None:
        self.mean_act_avg[0] = mean(self.act_avg, 0, layer.size)


class PatternActivity(ExpectedActivity):
    """Expects the mean of each trial's own pattern, so few units count for as much as many.

    `initial` holds on a trial whose pattern is missing or empty.
    """

    unused = ("fixed", "tau", "use_first")

    def used_up(self) -> tuple[str, ...]:
        return ()

    def check(self, site: Site) -> None:
        if getattr(site.part, "clamp", None) is None:
            raise ValidationError(f"PatternActivity needs patterns, and {site.part.name} has none.")

    @kernel("present")
    def update(self, layer: View) -> None:  # type: ignore[override]
        share = mean(layer.pattern, 0, layer.size)
        self.act_m_avg[0] = self.act_p_avg[0] = share if share > 0 else self.initial
