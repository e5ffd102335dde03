"""Small functions for use in kernels. They have no branch or library call, so loops vectorise."""

from typing import Any, TypeAlias

import numpy as np

from neurosim.describe.mechanism import View
from neurosim.describe.parameters import Parameters

Real: TypeAlias = Any
"""A float32, which type checkers do not accept as a float."""

LANES = 16
"""Every variable has room for this many more elements after its end."""
CACHED, PIECE = 20_000, 128
"""With more synapses than the first, a loop does well to `prefetch` after each so many."""


def lanes(count: int) -> range:
    """Like `range(count)`, but compiled code runs on to the end of a vector, `LANES` at most.

    That spares a slow scalar tail. Use it for element-wise updates of whole variables. The extra
    elements hold junk, so a sum needs `total` instead.
    """
    return range(count)


def peak(so_far: Real, value: Real) -> Real:
    """Return the larger one. As a running maximum it vectorises, which `max` does not."""
    return max(so_far, value)


def where(condition: Any, if_true: Real, if_false: Real) -> Real:
    """Choose without a branch. Use it where an `if` keeps a loop from vectorising."""
    return if_true if condition else if_false


def fan_out(projection: View, sender: int) -> Any:
    """Return how many synapses a sending unit has."""
    return np.int64(np.uint32(projection.starts[sender + 1] - projection.starts[sender]))


def synapse(projection: View, sender: int, nth: int) -> tuple[Any, Any]:
    """Return the position of a sender's nth synapse, and the unit that it reaches."""
    position = np.int64(projection.starts[sender]) + nth
    if projection.contiguous:
        return position, np.int64(projection.first[sender]) + nth
    return position, np.int64(projection.receivers[position])


def runs(projection: View, sender: int) -> range:
    """Return a sender's rows in `projection.runs`, for `fan_out` and `synapse` to loop over.

    That is faster than the sender's one row where its receivers lie in a few unbroken runs.
    """
    return range(first_run(projection, sender), first_run(projection, sender + 1))


def first_run(projection: View, sender: int) -> Any:
    return np.int64(projection.runs.of_sender[sender]) if projection.runs.split else sender


def row(nth: int, length: int) -> Any:
    """Return where a row of a flat array starts, with a promise that it is not negative."""
    return np.int64(np.uint32(nth * length))


def strongest(values: Any, count: int) -> int:
    """Return where the first of the highest lies, among the first `count` values."""
    best, highest = 0, values[0]
    for k in range(count):
        best, highest = (k, values[k]) if values[k] > highest else (best, highest)
    return best


def span(nth: int, size: int) -> range:
    """Return the units of the nth run of `size`, as in `span(pool, layer.pool_size)`."""
    first = row(nth, size)
    return range(first, first + size)


def total(values: Any, nth: int, size: int) -> Real:
    """Return the sum of the nth run of `size` values."""
    result = 0.0
    for i in span(nth, size):
        result += values[i]
    return result


def dot(values: Any, weights: Any, first: int, count: int) -> Real:
    """Return the sum of values[j] * weights[first + j], for the first `count` values."""
    result = 0.0
    for j in range(count):
        result += values[j] * weights[first + j]
    return result


def mean(values: Any, nth: int, size: int) -> Real:
    """Return the mean of the nth run of `size` values."""
    return total(values, nth, size) * (1 / np.float32(size))


def means(values: Any, size: int, results: Any) -> None:
    """Fill `results` with the means of successive runs of `size` values, such as pools."""
    for nth in range(len(results)):
        results[nth] = mean(values, nth, size)


def repeat(values: Any, times: int, results: Any) -> None:
    """Fill `results` with each of the values so many times, as from pools to their units."""
    for i in range(len(results)):
        results[i] = values[i // times]


def list_nonzero(values: Any, positions: Any) -> int:
    """Write where the float32 values are not 0 into the uint32 array, and return how many."""
    found = np.flatnonzero(values)
    positions[: len(found)] = found
    return len(found)


def prefetch(values: Any, first: int, end: int) -> None:
    """Start to bring `values[first:end]` in from memory, and do not wait for them."""


def at_least(x: Real, low: Real) -> Real:
    return where(x < low, low, x)


def at_most(x: Real, high: Real) -> Real:
    return where(x > high, high, x)


def clip(x: Real, low: Real, high: Real) -> Real:
    """Limit x to a range. A NaN stays a NaN, so that it is noticed."""
    return at_most(at_least(x, low), high)


def exp(x: Real) -> Real:
    """Return e^x within a few parts in a million, for x limited to -87..88."""
    return power_of_two(clip(x * 1.44269504, -126.0, 127.0))


def power_of_two(x: Real) -> Real:
    """Return 2^x within a few parts in a million. Outside -126..127 the result is junk."""
    shifted = np.float32(x + 12582912.0)  # 1.5 * 2^23, which leaves x rounded in the lowest bits
    f = x - (shifted - 12582912.0)
    # A polynomial for 2^f on -0.5..0.5, in pairs of terms that need not wait for each other.
    high_terms = (0.24024745 + f * 0.05591786) + f * f * 0.0095701
    fraction = np.float32((0.99999926 + f * 0.69312181) + f * f * high_terms)
    return np.int32(fraction.view(np.int32) + np.int32(shifted.view(np.int32) << 23)).view(
        np.float32
    )


def log(x: Real) -> Real:
    """Return the natural logarithm within a few parts in a million, for x of at least 1e-37."""
    bits = np.float32(at_least(x, 1e-37)).view(np.int32)
    twos = np.int32(bits - 0x3F3504F3) >> 23  # leaves a mantissa between 1/sqrt(2) and sqrt(2)
    mantissa = np.int32(bits - (twos << 23)).view(np.float32)
    s = (mantissa - 1) / (mantissa + 1)
    s2 = s * s
    series = 2 * s * (1 + s2 * (1 / 3 + s2 * (1 / 5 + s2 * (1 / 7))))
    return series + np.float32(np.int32(twos)) * 0.69314718


class Power(Parameters):
    """An exponent for `raised`. A whole one below 8 is compiled in, as a few multiplications."""

    exponent: float
    """Above 0."""

    is_small_whole = property(lambda self: self.exponent in range(8))
    has_ones = property(lambda self: bool(int(self.exponent) & 1))
    has_twos = property(lambda self: bool(int(self.exponent) & 2))
    has_fours = property(lambda self: bool(int(self.exponent) & 4))


def raised(x: Real, power: Power) -> Real:
    """Return x to a power, for x of at least 0."""
    if not power.is_small_whole:
        return where(x > 0, exp(power.exponent * log(x)), 0)
    square = x * x
    low_powers = (x if power.has_ones else 1) * (square if power.has_twos else 1)
    return low_powers * (square * square if power.has_fours else 1)


def uniform(stream: Any) -> Real:
    """Draw from [0, 1), advancing a `random_stream()`. The generator is SplitMix64."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    z = stream[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.float32(np.int32((z ^ (z >> np.uint64(31))) >> np.uint64(40))) * 2.0**-24


def normal(stream: Any) -> Real:
    """Draw from the standard normal distribution, by the Box-Muller method."""
    radius = np.sqrt(-2 * log(1 - uniform(stream)))
    # A library's cosine differs between machines, so this is the series of a uniform angle's sine.
    x = 3.14159265 * (uniform(stream) - 0.5)
    x2 = x * x
    tail = 1 - x2 / 42 * (1 - x2 / 72 * (1 - x2 / 110))
    return radius * x * (1 - x2 / 6 * (1 - x2 / 20 * tail))
