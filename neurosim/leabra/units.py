"""What every Leabra layer has: activity, and excitation that follows its inputs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim import (
    Fed,
    Mechanism,
    Network,
    Phase,
    Site,
    ValidationError,
    Variable,
    View,
    derived,
    kernel,
    param,
)
from neurosim.kernels import Real, at_least, lanes, mean, peak, total

QUARTERS = (Phase("q1", 25), Phase("q2", 25), Phase("minus", 25), Phase("plus", 25))
"""A trial. The network's own answer stands at the end of "minus"; "plus" shows the outcome."""


def allow_settling(net: Network) -> None:
    """Lengthen each phase to a quarter, which layers with the usual time constants need."""
    least = QUARTERS[0].cycles
    net.schedule = [phase.replace(cycles=max(phase.cycles, least)) for phase in net.schedule]


def phase_switches(site: Site, names: tuple[str, ...]) -> NDArray[np.int64]:
    """Return 1 for each phase that is named and 0 for the others, to index by `clock.phase`."""
    switches = np.zeros(len(site.network.schedule), np.int64)
    switches[[site.network.phase_number(name) for name in names]] = 1
    return switches


def is_taught(layer: Any) -> bool:
    """Return whether a layer's plus phase is imposed on it, as a target's is."""
    return any(getattr(each, "teaches", False) for each in layer.mechanisms().values())


def rate_of(time_constant: str) -> Any:
    """A property that is 1 over a parameter, which spares each cycle a division."""
    return property(lambda mechanism: 1 / getattr(mechanism, time_constant))


@derived
def plus_phase(mechanism: Mechanism, site: Site) -> int:
    """The number of the plus phase, to compare with `clock.phase`."""
    return site.network.phase_number("plus")


@derived
def layer_decay(mechanism: Mechanism, site: Site) -> float:
    """How far the mechanism's layer returns to rest at the start of a trial."""
    return site.part.neuron.decay


class Units(Mechanism):
    """Integrates excitation. A subclass says how activity follows from it.

    ge += integ / g_tau * (ge_gain * ge_raw + ge_bias - ge)
    """

    integ: float = param(1.0, above=0)
    """Scales every rate of change in the unit. Lower it if activity oscillates."""
    g_tau: float = param(1.4, above=0)
    """Time constant of the conductances, in cycles."""
    decay: float = param(1.0, low=0, high=1)
    """How far the unit returns to rest at the start of a trial."""
    act_init: float = 0.0
    """Activity at rest."""
    ge_init: float = 0.0
    """Excitation at rest."""

    act = Variable("unit", "act_init", activity=True)
    act_m = Variable("unit", activity=True)
    """Activity at the end of the minus phase."""
    act_p = Variable("unit", activity=True)
    """Activity at the end of the plus phase."""
    act_q0 = Variable("unit", activity=True)
    """Activity at the end of the trial before."""
    ge = Variable("unit", "ge_init", activity=True)
    ge_raw = Variable("unit", dtype=np.float64)
    """The sum of the excitatory inputs. It adds up many small changes, so float32 would drift."""
    ge_in = Variable("unit")
    """Projections add here what their input has changed by in this cycle."""
    ge_bias = Variable("unit", summed=True)
    """Lasting excitation from within the layer: a soft clamp, or maintenance."""
    ge_gain = Variable("one", 1)

    has_input, has_bias, has_gain = Fed("ge_in"), Fed("ge_bias"), Fed("ge_gain")

    @property
    def g_rate(self) -> float:
        return self.integ / self.g_tau

    def check(self, site: Site) -> None:
        if site.part.grows:
            raise ValidationError(f"{site.part.name} is a Leabra layer, and those cannot grow.")

    @kernel("trial_start")
    def start(self, layer: View) -> None:
        for i in range(layer.size):
            self.act_q0[i] = self.act_p[i]
            relax_units(self, layer, i, self.decay)
            self.ge_raw[i] = 0

    @kernel("integrate")
    def integrate(self, layer: View) -> None:
        for i in lanes(layer.size):
            if self.has_input:
                self.ge_raw[i] += self.ge_in[i]
                self.ge_in[i] = 0
            drive = np.float32(self.ge_raw[i])
            drive = self.ge_gain[0] * drive if self.has_gain else drive
            drive = drive + self.ge_bias[i] if self.has_bias else drive
            self.ge[i] += self.g_rate * (drive - self.ge[i])

    @kernel("phase_end", during="minus")
    def keep_minus(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.act_m[i] = self.act[i]

    @kernel("phase_end", during="plus")
    def keep_plus(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.act_p[i] = self.act[i]


class Formula(Units):
    """Units whose activity follows from other layers' by a formula, so they take no excitation."""

    unused = ("integ", "g_tau", "ge_init", "ge_in", "ge_bias", "ge_gain")

    integrate = None  # type: ignore[assignment]


def require_units(mechanism: Mechanism, site: Site, count: int = 1) -> None:
    if site.part.size != count:
        raise ValidationError(
            f"{type(mechanism).__name__} computes {count} unit{'s' * (count > 1)}, but "
            f"{site.part.name} has {site.part.size}."
        )


def is_dead(layer: View, i: int) -> bool:
    return layer.lesioned and layer.alive[i] == 0


def living(layer: View, nth: int, size: int) -> Real:
    """Return how many of the nth run of `size` units are not lesioned."""
    return total(layer.alive, nth, size) if layer.lesioned else np.float32(size)


def over_living(layer: View, nth: int, size: int) -> Real:
    """Return what turns a mean over such a run, whose dead units are 0, into one over the rest."""
    return np.float32(size) / at_least(living(layer, nth, size), 1)


def living_mean(layer: View, values: Any) -> Real:
    over_all = mean(values, 0, layer.size)
    return over_all * over_living(layer, 0, layer.size) if layer.lesioned else over_all


def highest(values: Any) -> Real:
    """Return the largest of some values, and at least 0."""
    result = 0.0
    for i in range(len(values)):
        result = peak(result, values[i])
    return result


def squared_misses(layer: View, outcome: Any, tolerance: float) -> Real:
    """Sum the squared errors of the living units whose minus phase is `tolerance` or more off."""
    sse = 0.0
    for i in range(layer.size):
        miss = outcome[i] - layer.act_m[i]
        sse += miss * miss if abs(miss) >= tolerance and not is_dead(layer, i) else 0
    return sse


def relax_units(neuron: Any, units: View, i: int, amount: float) -> None:
    """Move one unit's activity and excitation some of the way back to rest."""
    units.act[i] += amount * (neuron.act_init - units.act[i])
    units.ge[i] += amount * (neuron.ge_init - units.ge[i])
