"""The rate code: firing as a function of excitation above threshold."""

from neurosim import Parameters, param
from neurosim.kernels import at_least, exp, where


class NXX1(Parameters):
    """x / (x + 1), as it looks when blurred by Gaussian noise. It is pieced together from three:

    x < 0:             height / (1 + exp(-x * sigmoid_gain / noise))
    x < interp_range:  a straight line between the other two
    otherwise:         u / (u + 1),  u = x * gain, with the gain a little lower near 0
    """

    threshold: float = 0.5
    """The membrane potential at which the unit starts to fire."""
    gain: float = param(100.0, above=0)
    """Lower it, to 20 or 40, for more graded activity."""
    noise: float = param(0.005, above=0)
    """The width of the blur."""
    sigmoid_gain: float = param(3.0, above=0)
    sigmoid_scale: float = param(0.33, low=0)
    sigmoid_power: float = 0.8
    interp_range: float = param(0.01, above=0)
    correction: float = param(0.1, low=0, high=1)
    """How much of the gain is lost at x = 0."""
    correction_range: float = param(10.0, above=0)
    """How far that loss reaches, in multiples of `noise`."""

    @property
    def height(self) -> float:
        return self.sigmoid_scale * (self.gain * self.noise) ** self.sigmoid_power

    @property
    def steepness(self) -> float:
        return self.sigmoid_gain / self.noise

    @property
    def correction_fall(self) -> float:
        return 1 / (self.noise * self.correction_range)

    @property
    def slope(self) -> float:
        u = _drive(self, self.interp_range)
        return (u / (u + 1) - self.height / 2) / self.interp_range


def _drive(rate: NXX1, x: float) -> float:
    return x * rate.gain * (1 - rate.correction * at_least(1 - x * rate.correction_fall, 0))


def nxx1(rate: NXX1, x: float) -> float:
    # The three pieces are fractions, so that one division serves them all.
    z, u = -x * rate.steepness, _drive(rate, x)
    above = where(x < rate.interp_range, rate.height / 2 + x * rate.slope, u)
    below = where(x < rate.interp_range, 1, u + 1)
    return where(x < 0, where(z > 50, 0, rate.height), above) / where(x < 0, 1 + exp(z), below)
