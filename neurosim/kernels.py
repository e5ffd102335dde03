"""Small functions for use in kernels. They have no branch or library call, so loops vectorise."""

from typing import Any

import numpy as np

from neurosim.describe.mechanism import View

LANES = 8
"""Every array has room after its end, up to a multiple of this."""


def lanes(count: int) -> range:
    """Like `range(count)`, but compiled code runs on to the next multiple of `LANES`.

    That spares a slow scalar tail. Use it for element-wise updates of whole variables, and never
    for a sum, since the extra elements hold junk.
    """
    return range(count)


def peak(so_far: float, value: float) -> float:
    """Return the larger one. As a running maximum it vectorises, which `max` does not."""
    return max(so_far, value)


def fan_out(projection: View, sender: int) -> Any:
    """Return how many synapses a sending unit has."""
    return np.int64(np.uint32(projection.starts[sender + 1] - projection.starts[sender]))


def synapse(projection: View, sender: int, nth: int) -> tuple[Any, Any]:
    """Return the position of a sender's nth synapse, and the unit that it reaches."""
    position = np.int64(projection.starts[sender]) + nth
    if projection.contiguous:
        return position, np.int64(projection.first[sender]) + nth
    return position, np.int64(projection.receivers[position])


def span(nth: int, size: int) -> range:
    """Return the units of the nth run of `size`, as in `span(pool, layer.pool_size)`."""
    first = np.int64(np.uint32(nth * size))  # unsigned: known not to count from the end
    return range(first, first + size)


def at_least(x: float, low: float) -> float:
    return low if x < low else x


def at_most(x: float, high: float) -> float:
    return high if x > high else x


def clip(x: float, low: float, high: float) -> float:
    """Limit x to a range. A NaN stays a NaN, so that it is noticed."""
    return at_most(at_least(x, low), high)


def exp(x: float) -> float:
    """Return e^x within a few parts in a million, for x limited to -87..88."""
    twos = clip(x, -87.0, 88.0) * 1.44269504
    whole = np.floor(twos + 0.5)
    f = twos - whole
    # A polynomial for 2^f on -0.5..0.5; the whole part goes into the exponent's bits.
    high_terms = 0.05550713 + f * (0.00967554 + f * 0.00132765)
    fraction = 1.00000008 + f * (0.69314697 + f * (0.2402212 + f * high_terms))
    return fraction * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


def log(x: float) -> float:
    """Return the natural logarithm within a few parts in a million, for x of at least 1e-37."""
    bits = np.float32(at_least(x, 1e-37)).view(np.int32)
    twos = np.int32(bits - 0x3F3504F3) >> 23  # leaves a mantissa between 1/sqrt(2) and sqrt(2)
    mantissa = np.int32(bits - (twos << 23)).view(np.float32)
    s = (mantissa - 1) / (mantissa + 1)
    s2 = s * s
    series = 2 * s * (1 + s2 * (1 / 3 + s2 * (1 / 5 + s2 * (1 / 7))))
    return series + np.float32(np.int32(twos)) * 0.69314718


def uniform(stream: Any) -> float:
    """Draw from [0, 1), advancing a `random_stream()`. The generator is SplitMix64."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    z = stream[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.float32(np.int32((z ^ (z >> np.uint64(31))) >> np.uint64(40))) * 2.0**-24


def normal(stream: Any) -> float:
    """Draw from the standard normal distribution, by the Box-Muller method."""
    radius = np.sqrt(-2 * log(1 - uniform(stream)))
    return radius * np.cos(6.2831853 * uniform(stream))
