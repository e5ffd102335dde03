"""The basis, category and output nodes. Numbers in brackets are the paper's equations."""

import numpy as np

from neurosim import Layer, Mechanism, Signal, Variable, View, kernel, param
from neurosim.kernels import LANES, at_least, lanes, peak, row, strongest, total, where

BLOCK = LANES
"""Categories learn in runs of this many, and a run in which none is active is passed over."""


class BasisNodes(Mechanism):
    """A pool per map, and in it a node per category. Vigilance inhibits most the nodes that are
    usually most active when they learn: the specialists.

    x_ji = match_ji / (1 + ρ T_ji)    (1)
    ΔT_ji = γ y_j (x_ji - T_ji)    (12)
    """

    vigilance: Signal
    """ρ, which inhibits them."""
    categories: Layer
    """The layer that they belong to."""
    blank_match: float = param(above=0)
    """The match of uniform weights to any lump: 1 / the number of nodes in a map."""
    gamma: float = param(0.01, low=0, high=1)
    """The learning rate of the inhibitory weights."""
    favour_specialists: bool = False
    """Reverse the bias, by multiplying where (1) divides."""

    match = Variable("unit", checked=False)
    """The activity at ρ = 0, set aside once vigilance rises."""
    inhibited = Variable("one")
    act = Variable("unit", activity=True, checked=False)
    selectivity = Variable("unit", learned=True, checked=False)
    """The inhibitory weights T."""

    @kernel("send", during="search")
    def attend(self, layer: View, clock: View) -> None:
        again = self.inhibited[0] != 0 and clock.phase_cycle > 0
        self.inhibited[0] = again or self.vigilance[0] != 0
        if not self.inhibited[0]:
            return
        for pool in range(layer.pools):
            for j in lanes(layer.live[0]):
                unit = row(pool, layer.pool_size) + j
                bias = 1 + self.vigilance[0] * self.selectivity[unit]
                match = self.match[unit] = where(again, self.match[unit], self.act[unit])
                self.act[unit] = match * bias if self.favour_specialists else match / bias

    @kernel("phase_end", during="feedback")
    def join_new_category(self, layer: View, categories: View) -> None:
        if layer.live[0] < categories.live[0]:
            for pool in range(layer.pools):
                self.act[pool * layer.pool_size + layer.live[0]] = self.blank_match
            layer.live[0] += 1

    @kernel("learn")
    def learn(self, layer: View, categories: View) -> None:
        for pool in range(layer.pools):
            for j in lanes(layer.live[0]):
                unit = row(pool, layer.pool_size) + j
                step = self.gamma * categories.share[j]
                self.selectivity[unit] += step * (self.act[unit] - self.selectivity[unit])


class CategoryNodes(Mechanism):
    """Categories compete for a total activity of 1. If the search fails, a new one takes it all.

    y_j ∝ prod_i x_ji in the search, and is then multiplied by the top-down expectation    (2, 7)
    rate_j = α y_j / (α β + n_j)    (9)
    Δn_j = α y_j (1 - n_j)    (8)
    """

    resonance: Signal
    """1 if the search succeeded."""
    outputs: Layer
    """The layer of classes."""
    alpha: float = param(1e-7, above=0, high=1)
    """The learning rate after endless experience."""
    beta: float = param(4.0, low=1)
    """A new category moves 1 / β of the way to its first sample."""
    most_per_class: int = param(2**31 - 1, low=1)
    """Once a class has called up this many categories, they adapt and no more are added."""
    least_share: float = param(1e-4, low=0, high=1)
    """A category that is less active than this does not learn, which saves time."""

    mantissa = Variable("unit", checked=False)
    exponent = Variable("unit", dtype=np.int32)
    act = Variable("unit", activity=True)
    expected = Variable("unit", checked=False)
    share = Variable("unit", checked=False)
    """Its activity, if it learns on this trial."""
    rate = Variable("unit", checked=False)
    busy = Variable("unit", dtype=np.uint32)
    busy_count = Variable("one", dtype=np.uint32)
    """The first of each run of `BLOCK` categories in which some learn, and how many there are."""
    experience = Variable("unit", dtype=np.float64, learned=True)
    recruited = Variable("one")
    categories = Variable("one", learned=True, logged=True)

    @kernel("send", during="search")
    def clear(self, layer: View) -> None:
        for j in lanes(layer.live[0]):
            self.mantissa[j], self.exponent[j] = 1, 0

    @kernel("integrate", during="search")
    def compete(self, layer: View) -> None:
        count, highest = layer.live[0], -1e30
        for j in lanes(count):
            exists = np.int32(j) < np.int32(count)
            if layer.lesioned:  # the living share all the activity
                self.mantissa[j] *= layer.alive[j]
                exists &= layer.alive[j] > 0
            self.act[j] = where(exists, np.float32(self.exponent[j]), -1e30)
            highest = peak(highest, self.act[j])
        for j in lanes(count):
            biased = np.int32(at_least(self.act[j] - highest + 127, 0.0))
            self.act[j] = self.mantissa[j] * np.int32(biased << 23).view(np.float32)
        _normalise(self, count)

    @kernel("activate", during="feedback")
    def take_feedback(self, layer: View, outputs: View) -> None:
        self.recruited[0] = 0
        if not outputs.teaching[0]:
            return
        count, target = layer.live[0], outputs.target[0]
        if self.resonance[0] == 0 and outputs.recruits[target] < self.most_per_class:
            for j in range(count):
                self.act[j] = 0
            self.act[count] = self.recruited[0] = 1
            outputs.recruits[target] += 1
            layer.live[0] += 1
            self.categories[0] = layer.live[0]
        else:
            for j in lanes(count):
                self.act[j] *= self.expected[j]
            _normalise(self, count)

    @kernel("trial_end")
    def set_rates(self, layer: View, outputs: View, clock: View) -> None:
        if not clock.learning:
            return
        for j in lanes(layer.live[0]):
            y = where(self.act[j] >= self.least_share, self.act[j] * outputs.teaching[0], 0)
            self.share[j] = y
            self.rate[j] = (
                self.alpha * y / (self.alpha * self.beta + np.float32(self.experience[j]))
            )
        found = 0
        for block in range((layer.live[0] + BLOCK - 1) // BLOCK):
            self.busy[found] = block * BLOCK
            found += total(self.share, block, BLOCK) > 0
        self.busy_count[0] = found

    @kernel("learn")
    def learn(self, layer: View) -> None:
        for j in lanes(layer.live[0]):
            self.experience[j] += self.alpha * self.share[j] * (1 - self.experience[j])


def _normalise(self: CategoryNodes, count: int) -> None:
    scale = 1 / at_least(total(self.act, 0, count), 1e-37)
    for j in lanes(count):
        self.act[j] *= scale


class OutputNodes(Mechanism):
    """A node per class. The most active one before vigilance rises is the answer    (4)

    The layer's pattern marks the correct class. It acts only on a learning trial, where it
    judges the search and then clamps the nodes    (6)
    """

    pattern = Variable("unit")
    given = Variable("one")
    act = Variable("unit", activity=True)
    target = Variable("one", dtype=np.int32)
    teaching = Variable("one")
    recruits = Variable("unit", dtype=np.int32, learned=True)
    """How many categories each class has called up."""
    choice = Variable("one", dtype=np.int32, logged=True)
    error = Variable("one", np.nan, logged=True)
    correct = Variable("one", np.nan, logged=True)

    @kernel("present")
    def present(self, layer: View, clock: View) -> None:
        self.target[0] = strongest(self.pattern, layer.live[0])
        self.given[0] = self.pattern[self.target[0]] > 0
        self.teaching[0] = self.given[0] if clock.learning else 0

    @kernel("modulate", during="search")
    def answer(self, layer: View, clock: View) -> None:
        if clock.phase_cycle == 0:
            self.choice[0] = strongest(self.act, layer.live[0])
            self.correct[0] = (self.choice[0] == self.target[0]) * 1.0 if self.given[0] else np.nan
            self.error[0] = 1 - self.correct[0]

    @kernel("send", during="feedback")
    def clamp(self, layer: View) -> None:
        if self.teaching[0]:
            for k in range(layer.live[0]):
                self.act[k] = k == self.target[0]


class UnloggedOutputNodes(OutputNodes):
    """Output nodes within a larger network, which leave the log to the layer that answers."""

    choice = Variable("one", dtype=np.int32)
    error = Variable("one", np.nan, checked=False)
    correct = Variable("one", np.nan, checked=False)
