"""The rate code: firing as a function of excitation above threshold."""

import math

from neurosim import Parameters, param
from neurosim.kernels import at_most, power_of_two, where

SILENT = 50 * math.log2(math.e)
"""From this exponent on, the sigmoid counts as 0."""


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
    """The steepness of the part below threshold."""
    sigmoid_scale: float = param(0.33, low=0)
    """Multiplies the height of that part."""
    sigmoid_power: float = 0.8
    """How that height grows with gain * noise."""
    interp_range: float = param(0.01, above=0)
    """How far above threshold the straight part reaches."""
    correction: float = param(0.1, low=0, high=1)
    """How much of the gain is lost at x = 0."""
    correction_range: float = param(10.0, above=0)
    """How far that loss reaches, in multiples of `noise`."""

    @property
    def height(self) -> float:
        return self.sigmoid_scale * (self.gain * self.noise) ** self.sigmoid_power

    @property
    def steepness(self) -> float:
        """The sigmoid's exponent for x = 1, to the base 2."""
        return -math.log2(math.e) * self.sigmoid_gain / self.noise

    @property
    def gain_at_0(self) -> float:
        return self.gain * (1 - self.correction)

    @property
    def gain_rise(self) -> float:
        return self.gain * self.correction / (self.noise * self.correction_range)

    @property
    def slope(self) -> float:
        u = _drive(self, self.interp_range)
        return (u / (u + 1) - self.height / 2) / self.interp_range


def _drive(rate: NXX1, x: float) -> float:
    return x * at_most(rate.gain_at_0 + x * rate.gain_rise, rate.gain)


def nxx1(rate: NXX1, x: float) -> float:
    # The three pieces are fractions, above / (below + 1), so that one division serves them all.
    z, u, is_straight = x * rate.steepness, _drive(rate, x), x < rate.interp_range
    above = where(x < 0, rate.height, where(is_straight, rate.height / 2 + x * rate.slope, u))
    below = where(x < 0, power_of_two(z), where(is_straight, 0, u))
    return where(z > SILENT, 0, above / (below + 1))
