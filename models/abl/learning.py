"""The learning rules: weights track activity, at the rate of the category that owns them."""

from neurosim import Layer, Mechanism, View, kernel, param
from neurosim.kernels import LANES, lanes
from neurosim.models.abl.transmission import row


class Tracking(Mechanism):
    prune: float = param(0.005, low=0, high=1)
    """A weight that falls below this (the paper's Γ) is 0 for good."""


def _tracked(self: Tracking, weight: float, goal: float, rate: float) -> float:
    moved = weight + rate * (goal - weight)
    pruned = (moved < self.prune) | ((weight == 0) & (self.prune > 0))
    return 0.0 if pruned & (rate > 0) else moved


class FeatureLearning(Tracking):
    """Δw_jih = rate_j (f_ih - w_jih)    (10)"""

    categories: Layer

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View, categories: View) -> None:
        for block in range((receiver.live[0] + LANES - 1) // LANES):
            first, busy = row(block, LANES), 0.0
            for j in range(LANES):
                busy += categories.rate[first + j]
            if busy == 0:
                continue
            for s in range(sender.size):
                start = row(s, receiver.pool_size) + first
                for j in range(LANES):
                    projection.wt[start + j] = _tracked(
                        self, projection.wt[start + j], sender.act[s], categories.rate[first + j]
                    )


class OutputLearning(Tracking):
    """Δp_jk = rate_j (z_k - p_jk), from p = 1 / the number of classes in a new category    (11)"""

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        classes = receiver.live[0]
        if sender.recruited[0]:
            for k in range(classes):
                projection.wt[row(sender.live[0] - 1, receiver.pool_size) + k] = 1 / classes
        for j in range(sender.live[0]):
            if sender.rate[j] > 0:
                start = row(j, receiver.pool_size)
                for k in lanes(classes):
                    projection.wt[start + k] = _tracked(
                        self, projection.wt[start + k], receiver.act[k], sender.rate[j]
                    )
