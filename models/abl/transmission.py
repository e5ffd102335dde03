"""How activity travels up from the maps to the outputs, and back to the categories.

Every weight is stored with the categories innermost, so that all loops vectorise over them.
"""

import numpy as np
from numpy.typing import NDArray

from neurosim import Mechanism, Reference, Site, ValidationError, View, derived, kernel, param
from neurosim.kernels import dot, lanes, row, where
from neurosim.models.abl.maps import FeatureMaps

LOWEST = -(2**24)
"""An exponent below that of any living category."""


class Match(Mechanism):
    """From a map to its basis nodes: x_ji = background + sum_h f_ih w_jih    (1, with ρ = 0)"""

    background: float = param(1e-8, low=1e-8)
    """What a node gets far from its receptive field. It limits the veto of a single feature."""

    def check(self, site: Site) -> None:
        maps = site.part.sender
        if not isinstance(maps.neuron, FeatureMaps):
            raise ValidationError(f"{site.part.name} needs FeatureMaps as {maps.name}'s neuron.")

    @derived
    def lengths(self, site: Site) -> NDArray[np.int32]:
        """How many nodes of each map may be active."""
        maps = site.part.sender
        if maps.shape[-2] > 1:
            return np.full(maps.pools, maps.pool_size, np.int32)
        return maps.neuron.value("lengths", Site(site.network, maps, "neuron"))

    @kernel("trial_start")
    def transmit(self, projection: View, sender: View, receiver: View) -> None:
        for pool in range(receiver.pools):
            node, left = pool * sender.pool_size + sender.first[pool], self.lengths[pool]
            fresh = True
            while left > 0:  # several nodes at a time, to spare loads and stores
                if left >= 6 and left != 8:
                    taken = _add(self, projection, sender, receiver, pool, node, 6, fresh)
                elif left >= 4:
                    taken = _add(self, projection, sender, receiver, pool, node, 4, fresh)
                else:
                    taken = _add(self, projection, sender, receiver, pool, node, 1, fresh)
                node, left, fresh = node + taken, left - taken, False


def _add(
    self: Match,
    projection: View,
    sender: View,
    receiver: View,
    pool: int,
    node: int,
    count: int,
    fresh: bool,
) -> int:
    """Add the input from 1, 4 or 6 map nodes to a pool of basis nodes, and return that count."""
    f, w, room = sender.act, projection.wt, receiver.pool_size
    h, start, unit = row(node, 1), row(node, room), row(pool, room)
    for j in lanes(receiver.live[0]):
        k = start + j
        x = where(fresh, self.background, receiver.act[unit + j]) + f[h] * w[k]
        if count > 1:
            x += f[h + 1] * w[k + room] + f[h + 2] * w[k + 2 * room] + f[h + 3] * w[k + 3 * room]
        if count > 4:
            x += f[h + 4] * w[k + 4 * room] + f[h + 5] * w[k + 5 * room]
        receiver.act[unit + j] = x
    return count


class Conjunction(Mechanism):
    """From basis nodes to their category: y_j = prod_i x_ji    (2)

    A few dozen factors would underflow, so the product is kept as mantissa × 2^exponent.
    """

    @kernel("transmit", during="search")
    def transmit(self, sender: View, receiver: View) -> None:
        x, room, whole = sender.act, sender.pool_size, sender.pools - sender.pools % 4
        for i in range(0, whole, 4):
            a, b, c, d = row(i, room), row(i + 1, room), row(i + 2, room), row(i + 3, room)
            for j in lanes(receiver.live[0]):
                _multiply(receiver, j, (x[a + j] * x[b + j]) * (x[c + j] * x[d + j]))
        for i in range(whole, sender.pools):
            for j in lanes(receiver.live[0]):
                _multiply(receiver, j, x[row(i, room) + j])
        if sender.lesioned:  # the product is then 0, which no exponent can stand for
            for i in range(sender.pools):
                for j in range(receiver.live[0]):
                    if not sender.alive[row(i, room) + j]:
                        receiver.mantissa[j] *= 0
                        receiver.exponent[j] += min(LOWEST - receiver.exponent[j], 0)


def _multiply(receiver: View, j: int, factor: float) -> None:
    bits = np.float32(receiver.mantissa[j] * factor).view(np.int32)
    receiver.mantissa[j] = np.int32(bits & 0x007FFFFF | 0x3F800000).view(np.float32)
    receiver.exponent[j] += np.int32((bits >> 23) - 127)


class Prediction(Mechanism):
    """From the categories to the outputs: z_k = sum_j y_j p_jk    (3)

    The weights p serve both ways, and belong to the projection that runs back.
    """

    def check(self, site: Site) -> None:
        categories, outputs = site.part.sender, site.part.receiver
        if getattr(categories.neuron, "outputs", None) is not outputs:
            raise ValidationError(
                f"{site.part.name} needs {categories.name}'s neuron to be "
                f"CategoryNodes(outputs={outputs.name})."
            )

    @derived
    def weights(self, site: Site) -> Reference:
        back = site.network.incoming(site.part.sender)
        return Reference(next(each for each in back if each.sender is site.part.receiver), "wt")

    @kernel("activate", during="search")
    def transmit(self, sender: View, receiver: View) -> None:
        for k in range(receiver.live[0]):
            start = row(k, sender.pool_size)
            receiver.act[k] = dot(sender.act, self.weights, start, sender.live[0])


class Expectation(Mechanism):
    """From the correct output back to the categories.

    expected_j = sum_k z_k p_jk, where z is 1 for the correct output and else 0    (6, 7)
    """

    effect = "modulatory"

    @kernel("transmit", during="feedback")
    def transmit(self, projection: View, sender: View, receiver: View) -> None:
        if sender.teaching[0]:
            start = row(sender.target[0], receiver.pool_size)
            for j in lanes(receiver.live[0]):
                receiver.expected[j] = projection.wt[start + j]
