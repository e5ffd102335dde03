"""The joined network on its simulator, with the pictures and scenes that it is shown."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import neurosim as ns
from neurosim.models.abl.committee import Committee
from neurosim.models.abl.ensemble import member_prefix
from neurosim.models.abl.recipes import PRESETS
from neurosim.models.pbwm import lesions
from neurosim.models.pbwm.scene_network import scene_network
from neurosim.models.pixels.network import NAMES, PREFIX, pixel_network
from neurosim.tasks.patches import draw_patches
from neurosim.tasks.scenes import SceneTask
from neurosim.tasks.split import Split


class Viewer:
    """An untrained network, whose maps are laid out for the training pictures.

    Args:
        task: The scenes.
        pictures: Of the task's objects, as `tasks.patches.patches` returns them.
        seed: Decides the maps' axes, the first weights and the order of training.
        lesion: As for `pbwm.lesion`.

    Attributes:
        sim: The one simulator.
    """

    def __init__(
        self, task: SceneTask, pictures: Split, seed: int = 0, lesion: lesions.Lesion = "none"
    ) -> None:
        if task.active["Object"] > 1:
            raise ns.ValidationError('ABL has a unit for each object: use object_code="localist".')
        self.task, self.pictures = task, pictures
        samples = pictures.train_features, pictures.train_labels
        self._maps = Committee.organised(
            *samples, pictures.class_names, PRESETS["alike"], {}, [], np.random.default_rng(seed)
        )
        memory = scene_network(task)
        lesions.lesion(memory, lesion)
        self._memory = [projection.name for projection in memory.projections if projection.rule]
        recognisers = [each.network for each in self._maps.simulators]
        self.sim = ns.Simulator(pixel_network(recognisers, memory), seed)

    def learn_names(self, epochs: int = 2) -> None:
        """Show each training picture alone, with its name, while PBWM's weights are frozen.

        That ends by releasing PBWM's projections, so cut or freeze any of those afterwards.
        """
        lessons = self._seen(self.pictures.train_features, self.pictures.train_labels)
        self.sim.freeze(*self._memory)
        self.sim.train(lessons, epochs)
        for name in self._memory:
            self.sim.release(name)
        self.sim.reset_activity()

    def epoch(self, rng: np.random.Generator) -> ns.Trials:
        """Return the training scenes, newly written. Both models learn from them."""
        return self.trials(self.task(rng), rng, held_out=False, named=True)

    def trials(
        self, fixations: ns.Trials, rng: np.random.Generator, *, held_out: bool, named: bool
    ) -> ns.Trials:
        """Put a picture in the place of each of a scene task's objects.

        Args:
            fixations: As the task presents them.
            rng: Picks the pictures, which are kept in the column "patch".
            held_out: Whether they come from the test pictures.
            named: Whether ABL is told each object's name, to learn from.
        """
        labels = fixations["Object"].argmax(axis=1)
        pictures = draw_patches(self.pictures, labels, rng, held_out=held_out)
        trials, seen = fixations.drop("Object"), self._seen(pictures, labels if named else None)
        trials.patterns |= seen.patterns
        trials.given |= seen.given
        trials.info["patch"] = pictures
        return trials

    def evaluate(self, rng: np.random.Generator) -> dict[str, float]:
        """Return the scene task's measures on held-out pictures, and where its errors arose."""
        misnamed, wrong = [], []

        def classify(fixations: ns.Trials) -> NDArray[Any]:
            trials = self.trials(fixations, rng, held_out=True, named=False)
            results = self.sim.run(trials, learn=False, collect=[f"{NAMES}.choice"])
            slips = results[f"{NAMES}.choice"] != fixations["Object"].argmax(axis=1)
            slips &= trials["role"] != "distractor"
            misnamed.append(np.bincount(trials["scene"], slips) > 0)
            wrong.append(results["correct"][trials.scored] == 0)
            return results["choice"][trials.scored]

        measures = self.task.evaluate(classify, rng)  # which starts with the test scenes
        naming = self._seen(self.pictures.test_features, None)
        names = self.sim.run(naming, learn=False, collect=[f"{NAMES}.choice"])[f"{NAMES}.choice"]
        return measures | {
            "recognition_errors": float(np.mean(wrong[0] & misnamed[0])),
            "memory_errors": float(np.mean(wrong[0] & ~misnamed[0])),
            "naming_accuracy": float(np.mean(names == self.pictures.test_labels)),
            "categories": sum(self.sim.shape(name)[-1] for name in self.parts("Category")),
        }

    def parts(self, name: str) -> list[str]:
        """Return what each of ABL's networks calls one of its parts, such as "vigilance"."""
        return [PREFIX + member_prefix(n) + name for n in range(len(self._maps.simulators))]

    def _seen(self, pictures: NDArray[Any], labels: NDArray[Any] | None) -> ns.Trials:
        trials = self._maps.trials(pictures, labels, network=None)
        return trials.rename(**{name: PREFIX + name for name in trials})
