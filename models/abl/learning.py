"""The learning rule: weights track their senders, at the rate of the category that owns them."""

import numpy as np

from neurosim import Layer, Mechanism, View, kernel, param
from neurosim.kernels import row, where
from neurosim.models.abl.nodes import BLOCK


class Tracking(Mechanism):
    """A new category's weights are uniform, and sum to 1 over each pool of senders."""

    categories: Layer
    """The layer that sets each category's rate."""
    prune: float = param(0.005, low=0, high=1)
    """A weight that falls below this (the paper's Γ) is 0 for good."""

    @property
    def prunes(self) -> bool:
        return self.prune > 0


class FeatureLearning(Tracking):
    """Δw_jih = rate_j (f_ih - w_jih)    (10)"""

    @kernel("learn")
    def learn(self, projection: View, sender: View, categories: View) -> None:
        _track(self, projection, sender, categories, sender.size, sender.pool_size)


class OutputLearning(Tracking):
    """Δp_jk = rate_j (z_k - p_jk)    (11)"""

    @kernel("learn")
    def learn(self, projection: View, sender: View, categories: View) -> None:
        _track(self, projection, sender, categories, sender.live[0], sender.live[0])


def _track(
    self: Tracking, projection: View, sender: View, categories: View, senders: int, per_pool: int
) -> None:
    wt, room = projection.wt, categories.pool_size
    if categories.recruited[0]:
        for s in range(senders):
            wt[row(s, room) + categories.live[0] - 1] = 1 / per_pool
    for nth in range(categories.busy_count[0]):
        first = np.int64(categories.busy[nth])
        for s in range(senders):
            goal, start = sender.act[s], row(s, room)
            for j in range(BLOCK):
                old = wt[start + first + j]
                new = old + categories.rate[first + j] * (goal - old)
                if self.prunes:
                    new = where((old > 0) & (new >= self.prune), new, 0)
                wt[start + first + j] = new
