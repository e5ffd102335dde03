"""One or more ABL networks that learn the same samples, each along its own axes, and vote."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from neurosim import Simulator, Trials
from neurosim.models.abl.encoding import REACH, Axes, Encoding, Floats
from neurosim.models.abl.ensemble import VOTE, member_prefix
from neurosim.models.abl.maps import FeatureMaps
from neurosim.models.abl.network import abl_network
from neurosim.models.abl.organising import Labels, Maps, organise
from neurosim.models.abl.recipes import Recipe

if TYPE_CHECKING:
    import pandas

BATCH_VALUES = 2**18
"""Samples are encoded a few at a time, so that memory does not grow with their number."""
MOST_JUDGED = 1600
"""Errors count as if among at most this many samples, or on a large table one vote would be all."""


@dataclass
class Committee:
    """A class is known here by the number of its output node."""

    encoding: Encoding
    axes: list[Axes]
    simulators: list[Simulator]
    shares: Sequence[float] = ()
    """Each network's part of the vote. By default they are equal."""

    def __post_init__(self) -> None:
        self.shares = self.shares or [1 / len(self.simulators)] * len(self.simulators)
        self._in_use = threading.Lock()  # a simulator runs one trial at a time
        for simulator in self.simulators:
            for layer in simulator.network.layers:
                # Files of format version 1 do not say that their maps take outliers.
                if isinstance(layer.neuron, FeatureMaps) and layer.neuron.saturation is None:
                    layer.neuron.saturation = REACH

    def __reduce__(self) -> tuple[Any, ...]:
        return Committee, (self.encoding, self.axes, self.simulators, self.shares)

    @classmethod
    def organised(
        cls,
        features: Floats,
        labels: Labels,
        class_names: Sequence[str],
        recipe: Recipe,
        periods: Mapping[int, float],
        pairs: Sequence[int],
        rng: np.random.Generator,
    ) -> Committee:
        """Return untrained networks whose maps suit these samples."""
        encoding, all_maps = organise(features, labels, recipe, periods, pairs, rng)
        room = min(len(labels) // 4, 255)
        simulators = [
            _simulator(maps, class_names, recipe, number, room, int(rng.integers(2**32)))
            for number, maps in enumerate(all_maps)
        ]
        return cls(encoding, [maps.axes for maps in all_maps], simulators)

    @property
    def class_count(self) -> int:
        return self.simulators[0].shape("Output")[-1]

    def grow_to(self, class_count: int) -> None:
        count = class_count - self.class_count
        for simulator in self.simulators if count else ():
            simulator.network["Output"].labels = ()  # a description's labels cannot grow
            simulator.grow("Output", count)

    def trials(self, features: Floats, labels: Labels | None, network: int | None) -> Trials:
        """Return the trials of one network, or with None, those of them all joined into one."""
        placed = self.encoding(features)
        if network is not None:
            return self._trials(placed, labels, self.axes[network])
        patterns = {
            member_prefix(number) + name: rows
            for number, axes in enumerate(self.axes)
            for name, rows in self._trials(placed, labels, axes).items()
        }
        return Trials(patterns if labels is None else patterns | {VOTE: patterns["Output"]})

    def _trials(self, placed: Floats, labels: Labels | None, axes: Axes) -> Trials:
        patterns = axes.patterns(placed)
        if labels is not None:
            patterns["Output"] = (labels[:, None] == np.arange(self.class_count)).astype(np.float32)
        return Trials(patterns)

    def train(
        self, features: Floats, labels: Labels, epochs: int, merit: float = 0
    ) -> pandas.DataFrame:
        """Return a row per epoch: the mean error before each lesson, and all the categories.

        With `merit`, share out the vote by the errors of the first epoch. A network answers each
        sample before it learns it, so those are errors on samples that it has not seen.
        """
        placed = self.encoding(features)
        with self._in_use:
            logs = [
                simulator.train(self._trials(placed, labels, axes), epochs)
                for axes, simulator in zip(self.axes, self.simulators, strict=True)
            ]
        if merit:
            errors = np.array([log["error"].iloc[0] for log in logs]) * min(
                len(labels), MOST_JUDGED
            )
            odds = np.exp(-merit * (errors - errors.min()) / np.sqrt(errors.min() + 1))
            self.shares = (odds / odds.sum()).tolist()
        return logs[0][["epoch"]].assign(
            error=np.mean([log["error"] for log in logs], axis=0),
            categories=np.sum([log["categories"] for log in logs], axis=0),
        )

    def responses(self, features: Floats, address: str) -> Iterator[tuple[slice, int, Floats]]:
        """Yield some rows, a network's number, and a variable's values there for those rows."""
        size = max(BATCH_VALUES // max(features.shape[1], 32), 1)
        for rows in (slice(start, start + size) for start in range(0, len(features), size)):
            placed = self.encoding(features[rows])
            for number, simulator in enumerate(self.simulators):
                with self._in_use:
                    patterns = self.axes[number].patterns(placed)
                    results = simulator.run(patterns, learn=False, collect=[address])
                yield rows, number, results[address][:, 0]

    def probabilities(self, features: Floats) -> Floats:
        votes = np.full((len(features), self.class_count), 1e-30)
        for rows, number, outputs in self.responses(features, "Output.act"):
            votes[rows] += self.shares[number] * outputs
        return votes / votes.sum(axis=1, keepdims=True)


def _simulator(
    maps: Maps, class_names: Sequence[str], recipe: Recipe, number: int, room: int, seed: int
) -> Simulator:
    planes, lines = (
        FeatureMaps(
            widths=tuple(widths),
            circular=tuple(np.flatnonzero(wraps)),
            cutoff=recipe.cutoff,
            saturation=REACH,
        )
        if len(widths)
        else None
        for widths, wraps in zip(
            np.split(maps.widths, [maps.axes.paired]),
            np.split(maps.circular, [maps.axes.paired]),
            strict=True,
        )
    )
    learning = recipe.learning.replace(beta=recipe.member(number).beta or recipe.learning.beta)
    network = abl_network(
        class_names, lines, planes=planes, nodes=maps.nodes, learning=learning, room=room
    )
    return Simulator(network, seed)
