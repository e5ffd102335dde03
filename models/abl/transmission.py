"""How activity travels up from the maps to the outputs, and back to the categories.

Each loop runs along a row of receivers and takes in four senders, so it is short of neither
vector work nor registers.
"""

from typing import Any

import numpy as np

from neurosim import Mechanism, Reference, Site, View, derived, kernel, param
from neurosim.kernels import lanes, log


def row(nth: int, length: int) -> Any:
    """Return where a row of a flat array starts, as a number known not to count from the end."""
    return np.int64(np.uint32(nth * length))


def add_weighted(
    projection: View, sender: View, receiver: View, totals: Any, pool: int, count: int
) -> None:
    """Add the activity of a pool's first `count` senders, times their weights, to `totals`."""
    wt, room = projection.wt, receiver.pool_size
    first, target = row(pool, sender.pool_size), row(pool, room)
    last = first + count - 1
    for s in range(first, last + 1, 4):
        a, from_a = sender.act[np.uint32(s)], row(s, room)
        b, from_b = _sender_or_silence(sender, s + 1, last, room)
        c, from_c = _sender_or_silence(sender, s + 2, last, room)
        d, from_d = _sender_or_silence(sender, s + 3, last, room)
        for j in lanes(receiver.live[0]):
            totals[target + j] += (
                a * wt[from_a + j] + b * wt[from_b + j] + c * wt[from_c + j] + d * wt[from_d + j]
            )


def _sender_or_silence(sender: View, unit: int, last: int, room: int) -> tuple[float, int]:
    act = sender.act[np.uint32(min(unit, last))]
    return act if unit <= last else 0.0, row(min(unit, last), room)


class Match(Mechanism):
    """From a map to its basis nodes: match_ji = background + sum_h f_ih w_jih    (1)"""

    background: float = param(1e-8, low=1e-8)
    """What a node gets far from its receptive field. It limits the veto of a single feature."""

    @kernel("trial_start")
    def transmit(self, projection: View, sender: View, receiver: View) -> None:
        for pool in range(receiver.pools):
            for j in lanes(receiver.live[0]):
                receiver.match[row(pool, receiver.pool_size) + j] = self.background
            add_weighted(projection, sender, receiver, receiver.match, pool, sender.pool_size)


class Conjunction(Mechanism):
    """From basis nodes to their category: y_j = prod_i x_ji    (2)

    It is summed as a logarithm, since a few dozen factors would underflow.
    """

    @kernel("transmit", during="search")
    def transmit(self, sender: View, receiver: View) -> None:
        x, room, whole = sender.act, sender.pool_size, sender.pools - sender.pools % 4
        for i in range(0, whole, 4):
            a, b, c, d = row(i, room), row(i + 1, room), row(i + 2, room), row(i + 3, room)
            for j in lanes(receiver.live[0]):
                receiver.log_input[j] += log(x[a + j] * x[b + j] * x[c + j] * x[d + j])
        for i in range(whole, sender.pools):
            for j in lanes(receiver.live[0]):
                receiver.log_input[j] += log(x[row(i, room) + j])


class Prediction(Mechanism):
    """From the categories to the outputs: z_k = sum_j y_j p_jk    (3)"""

    @kernel("activate", during="search")
    def transmit(self, projection: View, sender: View, receiver: View) -> None:
        for k in lanes(receiver.live[0]):
            receiver.act[k] = 0
        add_weighted(projection, sender, receiver, receiver.act, 0, sender.live[0])


class Expectation(Mechanism):
    """From the correct output back to the categories, through the same weights.

    expected_j = sum_k z_k p_jk, where z is 1 for the correct output and else 0    (6, 7)
    """

    effect = "modulatory"

    @derived
    def forward_weights(self, site: Site) -> Reference:
        return Reference(site.network.incoming(site.part.sender)[0], "wt")

    @kernel("transmit", during="feedback")
    def transmit(self, sender: View, receiver: View) -> None:
        if sender.teaching[0]:
            for j in range(receiver.live[0]):
                k = np.uint32(j * sender.pool_size + sender.target[0])
                receiver.expected[j] = self.forward_weights[k]
