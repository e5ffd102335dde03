"""The scene-category task of Chelian, Bhattacharyya & O'Reilly (2011), and its extensions."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim.describe.parameters import Parameters, param
from neurosim.describe.trials import Trials
from neurosim.errors import ValidationError
from neurosim.tasks.scene_classes import MAX_SECTORS, NON_TARGET, Fixation, Scene, read_classes
from neurosim.tasks.scene_space import SceneSpace, up_to
from neurosim.tasks.symbols import one_hot

Distribution = Literal["even", "more-nontarget", "by-difficulty"]
NonTargets = Literal["uniform", "lookalike"]
ClassSet = Literal["paper", "long", "varying", "repeated"]
DistractorKind = Literal["dedicated", "shared"]
ObjectCode = Literal["localist", "distributed"]
PlaceCode = Literal["absolute", "relative"]
EarlyLabel = Literal["none", "off", "not-yet", "non-target"]

TRAINING_SCENES, TEST_SCENES = 50, 25
DISTRACTORS = ("dis 1", "dis 2", "dis 3", "dis 4")
_MAX_NON_TARGETS, _MAX_LOOKALIKES = 3000, 40


class SceneSettings(Parameters):
    """The defaults are the paper's task."""

    distribution: Distribution = "even"
    nontargets: NonTargets = "uniform"
    """Draw them from all other scenes, or from those that end as some target does."""
    scenes: ClassSet = "paper"
    """Which of the bundled class tables to use."""
    classes: Path | None = None
    """A class table of your own."""
    objects: int | None = param(None, low=1, high=100)
    """How many objects there are, if more than the classes name. Likewise `sectors`."""
    sectors: int | None = param(None, low=1, high=MAX_SECTORS)
    distractors: int = param(0, low=0, high=100)
    """Up to this many fixations come between the first object of a scene and its last."""
    distractor_kind: DistractorKind = "dedicated"
    """Four extra objects in any sector, or the task's objects in one extra sector."""
    object_code: ObjectCode = "localist"
    """One unit an object, or three units that overlap with those of other objects."""
    place_code: PlaceCode = "absolute"
    """An object's sector, or its offset from the scene's previous object."""
    early_label: EarlyLabel = "none"
    """The label of the fixations before the last, which are never rewarded. "off" wants every
    output off, and is the only one that is scored in training."""

    def validate(self) -> None:
        if self.classes and self.scenes != "paper":
            raise ValidationError(f"Give either classes= or scenes={self.scenes}, not both.")


class SceneTask:
    """One run's training and test scenes. Calling it gives an epoch of the training scenes.

    Columns: Object, Sector, Output (the classes, then non-target), feedback. Only a scene's last
    fixation is scored, unless `early_label` is "off". The keywords are those of `SceneSettings`.
    """

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        self.settings = SceneSettings(**settings)
        bundled = Path(__file__).with_name(f"scenes_{self.settings.scenes}.csv")
        self.classes = read_classes(self.settings.classes or bundled)
        self.labels = {
            scene: name for name, members in self.classes.members.items() for scene in members
        }
        self.space = self._space()
        self.pairs = [
            (target, other)
            for target in self.labels
            for other in up_to(_MAX_LOOKALIKES, self.space, len(target), target[-1])
            if other not in self.labels
        ]
        """Each target beside each non-target of its length that ends in the same fixation."""
        self.pools = self.classes.members | {NON_TARGET: self._non_targets()}
        self.outputs = [*self.pools, *["not yet"] * (self.settings.early_label == "not-yet")]
        self._set_codes()
        rng = np.random.default_rng(seed)
        self.training = self.draw(TRAINING_SCENES, rng)
        self.test = self.draw(TEST_SCENES, rng, seen=self.training)

    def __call__(self, rng: np.random.Generator) -> Trials:
        scenes = [self.training[i] for i in rng.permutation(len(self.training))]
        return self.present(scenes, rng, score_all=self.settings.early_label == "off")

    def present(
        self, scenes: Sequence[Scene], rng: np.random.Generator, score_all: bool = False
    ) -> Trials:
        """Return the scenes as one unbroken stream of fixations, by default scoring each last."""
        early = {"not-yet": "not yet", "non-target": NON_TARGET}.get(self.settings.early_label)
        rows = []
        for number, scene in enumerate(scenes):
            origin = 0
            for fixation, role in self._scan_path(scene, rng):
                label = self.label(scene) if role == "last" else early
                rows.append((fixation, fixation.sector - origin, role, label, number))
                if self.settings.place_code == "relative" and role != "distractor":
                    origin = fixation.sector
        fixations, places, roles, labels, numbers = zip(*rows, strict=True)
        last = np.array(roles) == "last"
        targets = one_hot(labels, self.outputs)
        return Trials(
            {
                "Object": np.array([self._codes[fixation.object] for fixation in fixations]),
                "Sector": one_hot(places, self._places),
                "Output": targets.filled(0) if self.settings.early_label == "off" else targets,
                "feedback": last,
            },
            info={
                "fixation": list(map(str, fixations)),
                "object": [fixation.object for fixation in fixations],
                "role": roles,
                "scene": numbers,
            },
            scored=last | score_all,
            ordered=True,
        )

    def label(self, scene: Scene) -> str:
        return self.labels.get(scene, NON_TARGET)

    def evaluate(
        self, classify: Callable[[Trials], ArrayLike], rng: np.random.Generator
    ) -> dict[str, float]:
        """Score `classify`, which returns the chosen Output unit of each scored trial."""

        def judge(scenes: list[Scene]) -> NDArray[np.bool_]:
            trials = self.present(scenes, rng)
            return np.asarray(classify(trials)) == trials["Output"][trials.scored].argmax(axis=1)

        def mean(values: Any) -> float:
            return float(np.mean(values)) if np.size(values) else np.nan

        right = judge(self.test)
        paired = list(dict.fromkeys(scene for pair in self.pairs for scene in pair))
        paired = [paired[i] for i in rng.permutation(len(paired))]
        solved = dict(zip(paired, judge(paired), strict=True)) if paired else {}
        return {
            "test_accuracy": mean(right),
            "unseen_accuracy": mean(right[[scene not in self.training for scene in self.test]]),
            "matched_pairs": mean([solved[target] & solved[other] for target, other in self.pairs]),
        }

    def _space(self) -> SceneSpace:
        fixations = [fixation for scene in self.labels for fixation in scene]
        named = sorted({fixation.object for fixation in fixations}, key=lambda n: (len(n), n))
        least = {"objects": len(named), "sectors": max(fixation.sector for fixation in fixations)}
        for name, needed in least.items():
            if (getattr(self.settings, name) or needed) < needed:
                raise ValidationError(f"The classes use {needed} {name}, so {name}= needs as many.")
        extra = (f"obj {i + 1}" for i in range(len(named), self.settings.objects or 0))
        repeats = any(len({name for name, _ in scene}) < len(scene) for scene in self.labels)
        return SceneSpace((*named, *extra), self.settings.sectors or least["sectors"], repeats)

    def _non_targets(self) -> list[Scene]:
        if self.settings.nontargets == "lookalike":
            scenes = [other for _, other in self.pairs]
        else:
            lengths = sorted(set(map(len, self.labels)))
            scenes = [s for n in lengths for s in up_to(_MAX_NON_TARGETS, self.space, n)]
        if others := [scene for scene in dict.fromkeys(scenes) if scene not in self.labels]:
            return others
        raise ValidationError(
            f"These classes leave no {self.settings.nontargets} non-targets. Raise objects=."
        )

    def _set_codes(self) -> None:
        objects, sectors = self.space.objects, self.space.sectors
        self._distractors: list[Fixation] = []
        if self.settings.distractors and self.settings.distractor_kind == "shared":
            sectors += 1
            self._distractors = [Fixation(name, sectors) for name in objects]
        elif self.settings.distractors:
            objects += DISTRACTORS
            self._distractors = [Fixation(n, s + 1) for n in DISTRACTORS for s in range(sectors)]
        backwards = self.settings.place_code == "relative" and self.settings.distractors
        self._places = range(2 - sectors if backwards else 1, sectors + 1)
        codes = np.eye(len(objects), dtype=np.float32)
        if self.settings.object_code == "distributed":
            if len(objects) < 5:
                raise ValidationError("A distributed code needs objects=5 or more.")
            codes += np.roll(codes, 1, axis=1) + np.roll(codes, 3, axis=1)
        self._codes = dict(zip(objects, codes, strict=True))
        self.active = {"Object": int(codes[0].sum())}
        """How many units are on at once."""
        self.inputs = {"Object": list(objects), "Sector": list(map(str, self._places))}
        """The name of each unit. A distributed code spreads an object from its own unit on."""

    def draw(self, count: int, rng: np.random.Generator, seen: Sequence[Scene] = ()) -> list[Scene]:
        """Draw by class: from a class's unseen scenes where it has any, else from all of them."""
        weights = np.ones(len(self.classes.members))
        if self.settings.distribution == "by-difficulty":
            weights = np.array(list(self.classes.difficulty.values()))
        weights = np.append(weights, 1 if self.settings.distribution == "even" else weights.sum())
        known = set(seen)
        pools = [[s for s in pool if s not in known] or pool for pool in self.pools.values()]
        drawn = rng.choice(len(pools), count, p=weights / weights.sum())
        return [pools[i][rng.integers(len(pools[i]))] for i in drawn]

    def _scan_path(self, scene: Scene, rng: np.random.Generator) -> list[tuple[Fixation, str]]:
        roles = ["first", *["middle"] * (len(scene) - 2), "last"]
        path = list(zip(scene, roles, strict=True))
        for _ in range(rng.integers(self.settings.distractors + 1) if self._distractors else 0):
            distractor = self._distractors[rng.integers(len(self._distractors))]
            path.insert(rng.integers(1, len(path)), (distractor, "distractor"))
        return path
