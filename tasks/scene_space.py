"""The scenes that can be made from some objects and sectors."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neurosim.tasks.scene_classes import Fixation, Scene


@dataclass(frozen=True)
class SceneSpace:
    """A scene has its objects in different sectors, and is fixated in the order of the sectors."""

    objects: tuple[str, ...]
    sectors: int
    repeats: bool

    def every(self, length: int, last: Fixation | None = None) -> Iterator[Scene]:
        """Yield all the scenes of a length, or those that end in the fixation `last`."""
        ending, count, objects, sectors = self._choices(length, last)
        for places in itertools.combinations(sectors, count):
            for chosen in (
                itertools.product(objects, repeat=count)
                if self.repeats
                else itertools.permutations(objects, count)
            ):
                yield (*map(Fixation, chosen, places), *ending)

    def draw(self, rng: np.random.Generator, length: int, last: Fixation | None = None) -> Scene:
        ending, count, objects, sectors = self._choices(length, last)
        chosen = rng.choice(objects, count, replace=self.repeats).tolist()
        places = sorted(rng.choice(sectors, count, replace=False).tolist())
        return (*map(Fixation, chosen, places), *ending)

    def _choices(self, length: int, last: Fixation | None) -> tuple[Scene, int, list[str], range]:
        if last is None:
            return (), length, list(self.objects), range(1, self.sectors + 1)
        objects = [name for name in self.objects if self.repeats or name != last.object]
        return (last,), length - 1, objects, range(1, last.sector)


@functools.lru_cache(maxsize=1024)
def up_to(limit: int, space: SceneSpace, length: int, last: Fixation | None = None) -> list[Scene]:
    """Return all such scenes if there are at most `limit`, or else a fixed random sample."""
    scenes = list(itertools.islice(space.every(length, last), limit + 1))
    if len(scenes) <= limit:
        return scenes
    rng = np.random.default_rng(0)
    return list(dict.fromkeys(space.draw(rng, length, last) for _ in range(limit)))
