"""The experiments of the two PBWM papers, on any version of the model."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

import neurosim as ns
from neurosim import Result, define_experiment, param
from neurosim.models.pbwm import chelian, classic, emergent, lesions
from neurosim.models.pbwm.analysis import showcase
from neurosim.models.pbwm.glossary import MEMORY, SCENES
from neurosim.models.pbwm.layers import Units
from neurosim.models.pbwm.lesions import Lesion
from neurosim.models.pbwm.network import build_network
from neurosim.models.pbwm.scene_network import Layout, scene_network
from neurosim.tasks import scenes as scene_task
from neurosim.tasks.loop import LOOP_INPUTS, PHONEMES, split_loop
from neurosim.tasks.one_two_ax import SYMBOLS, OneTwoAX
from neurosim.tasks.scene_classes import MAX_SECTORS
from neurosim.tasks.sir import CONTROLS, SIR2

Algorithm = Literal["modern", "classic", "chelian", "emergent"]
VERSIONS: dict[str, Callable[..., ns.Network]] = {
    "modern": build_network,
    "classic": classic.build_network,
    "chelian": chelian.build_network,
    "emergent": emergent.build_network,
}

TABLE_3 = {
    "even": (0.5667, 157.88, 0.7318),
    "more-nontarget": (0.7333, 126.59, 0.8509),
    "by-difficulty": (0.7333, 120.57, 0.8476),
}
USUAL_STRIPES = {"modern": 2, "classic": 8, "chelian": 2, "emergent": 8}
CHELIAN_SETTINGS: dict[str, dict[str, Any]] = {
    "12ax": {"stripes": 4, "dopamine_gain": 0.2},
    "sir2": {"stripes": 4, "storing": 3, "dopamine_gain": 0.3},
    "loop": {"stripes": 8, "hidden": (10, 10), "dopamine_gain": 0.02},
}
"""That version has no one set of defaults. The gains are its authors' for each task."""
PROJECT_12AX = OneTwoAX(max_pairs=3, either_target=True, reward_pairs=True)
_DOPAMINE_SETTINGS = ("tonic_dopamine", "burst_gain", "dip_gain")
_MODERN_SETTINGS = ("layout", "output_empties", *_DOPAMINE_SETTINGS, "acetylcholine")


def _ignored_in_scenes(settings: Mapping[str, Any]) -> dict[str, str]:
    ignored: dict[str, str] = {}
    if settings["lesion"] == "dopamine":
        ignored |= dict.fromkeys(_DOPAMINE_SETTINGS, "needs a lesion other than dopamine")
    if settings["algorithm"] != "modern":
        ignored |= dict.fromkeys(_MODERN_SETTINGS, "needs algorithm=modern")
    if not settings["distractors"]:
        ignored["distractor_kind"] = "needs distractors above 0"
    if settings["classes"]:
        ignored["scenes"] = "needs classes=none"
    return ignored


def _table_3(settings: Mapping[str, Any]) -> dict[str, float]:
    readings = ["early_label"] * (settings["early_label"] == "off")  # the paper does not say
    free = ["distribution", "algorithm", *readings]
    if settings != scenes.complete({key: settings[key] for key in free}):
        return {}
    measures = ("converged", "epochs if converged", "test_accuracy if converged")
    return dict(zip(measures, TABLE_3[settings["distribution"]], strict=True))


def _always_learned(settings: Mapping[str, Any]) -> dict[str, float]:
    converged = {"none": 1.0, "dopamine": 0.0}.get(settings["lesion"])
    return {} if converged is None else {"converged": converged}


@define_experiment(
    name="pbwm-scenes",
    runs=30,
    sweep={"distribution": list(TABLE_3)},
    published=_table_3,
    source="Chelian et al. (2011)",
    glossary=SCENES,
    implied=lambda settings: {"stripes": USUAL_STRIPES[settings["algorithm"]]},
    ignored=_ignored_in_scenes,
)
def scenes(
    seed: int,
    distribution: scene_task.Distribution = "even",
    nontargets: scene_task.NonTargets = "uniform",
    lesion: Lesion = "none",
    distractors: int = param(0, low=0, high=100),
    algorithm: Algorithm = "modern",
    max_epochs: int = param(500, low=1),
    scenes: scene_task.ClassSet = "paper",
    classes: Path | None = None,
    objects: int | None = param(None, low=1, high=100),
    sectors: int | None = param(None, low=1, high=MAX_SECTORS),
    distractor_kind: scene_task.DistractorKind = "dedicated",
    object_code: scene_task.ObjectCode = "localist",
    place_code: scene_task.PlaceCode = "absolute",
    early_label: scene_task.EarlyLabel = "none",
    layout: Layout = "fused",
    stripes: int | None = param(None, low=1, high=100),
    output_empties: bool = False,
    tonic_dopamine: float = 0.0,
    burst_gain: float = param(1.0, low=0),
    dip_gain: float = param(1.0, low=0),
    acetylcholine: float = param(1.0, low=0),
) -> Result:
    """PBWM, a model of working memory, learns categories of scenes, seen one object at a time.

    A scene is a few objects seen in turn: B@1 is object B in sector 1. The network must keep the
    earlier ones in mind, and name the scene's class at the last.

    A run has converged after two epochs without an error. Unless set, `stripes` is 2, or 8 for the
    algorithms classic and emergent. The paper's own network is `algorithm=chelian`, and comes
    nearest to its figures with `early_label=off`.
    """
    given = locals()
    assert stripes is not None  # it is implied
    task = scene_task.SceneTask(seed, **{k: given[k] for k in scene_task.SceneSettings.fields()})
    if algorithm == "modern":
        net = scene_network(task, layout, stripes, output_empties)
        net["acetylcholine"].initial = acetylcholine
        dopamine = {"tonic": tonic_dopamine, "burst_gain": burst_gain, "dip_gain": dip_gain}
        ns.apply_sheet(net, {".Matrix": {f"receptors.{k}": v for k, v in dopamine.items()}})
    elif algorithm == "chelian":
        net = chelian.scene_network(task, stripes)
    else:
        net = VERSIONS[algorithm](task.inputs, task.outputs, active=task.active, stripes=stripes)
    sim = _simulator(net, seed, lesion)
    kinds = "role" if distractor_kind == "shared" else "object"
    result = _train(sim, task, max_epochs, clean=2, kinds=kinds)
    result.measures = {
        **result.measures,
        **task.evaluate(
            lambda trials: sim.run(trials, learn=False)["choice"][trials.scored], _test_rng(seed)
        ),
    }
    return result


@define_experiment(
    name="pbwm-12ax",
    runs=20,
    published=_always_learned,
    source="O'Reilly & Frank (2006)",
    glossary=MEMORY,
)
def one_two_ax(
    seed: int,
    lesion: Lesion = "none",
    algorithm: Algorithm = "modern",
    max_epochs: int = param(1000, low=1),
    sequences: Literal["paper", "project"] = "paper",
) -> Result:
    """PBWM learns 1-2-AX: respond to A-X after a 1, and to B-Y after a 2.

    Digits and letters come one at a time, so the network must keep in mind both the last digit and
    the last letter. Training stops after two epochs of 25 sequences without an error.
    `sequences=project` is the task as the authors' own simulation had it: only the second letter of
    a pair is rewarded. `algorithm=classic` then has their four stripes.
    """
    if (algorithm, sequences) == ("classic", "project"):
        net = classic.build_network({"Input": SYMBOLS}, "LR", stripes=4)
    else:
        net = _network(algorithm, "12ax", {"Input": SYMBOLS}, "LR")
    task = PROJECT_12AX if sequences == "project" else OneTwoAX()
    return _train(_simulator(net, seed, lesion), task, max_epochs, 2, "symbol")


@define_experiment(
    name="pbwm-sir2",
    runs=20,
    published=_always_learned,
    source="O'Reilly & Frank (2006)",
    glossary=MEMORY,
    implied=lambda settings: {"max_epochs": 1000 if settings["algorithm"] == "chelian" else 200},
)
def sir2(
    seed: int,
    lesion: Lesion = "none",
    algorithm: Algorithm = "modern",
    max_epochs: int | None = param(None, low=1),
) -> Result:
    """PBWM learns SIR-2: store, ignore and recall items, with two stores.

    Each item comes with an order: put it in store 1 or 2, or ignore it. Later the network is asked
    what one store holds. Training stops after five epochs of 100 trials without an error.
    Unless set, `max_epochs` is 200, or 1,000 for `algorithm=chelian`, which learns more slowly.
    """
    assert max_epochs is not None  # it is implied
    inputs = {"Input": "ABCD", "Control": CONTROLS}
    net = _network(algorithm, "sir2", inputs, "ABCD", contents=["Input"], cues=["Control"])
    return _train(_simulator(net, seed, lesion), SIR2(), max_epochs, 5, "control")


@define_experiment(
    name="pbwm-loop",
    runs=20,
    published=_always_learned,
    source="O'Reilly & Frank (2006)",
    glossary=MEMORY,
)
def loop(
    seed: int,
    lesion: Lesion = "none",
    algorithm: Algorithm = "modern",
    max_epochs: int = param(100, low=1),
) -> Result:
    """PBWM learns the phonological loop: hear three phonemes, then repeat them in order.

    Training stops after one pass through 300 sequences without an error. The test is the share of
    right recall trials in 300 other sequences.
    """
    task, unseen = split_loop(np.random.default_rng(seed))
    roles = {"contents": ["Input"], "cues": ["Mode", "Position"]}
    sim = _simulator(_network(algorithm, "loop", LOOP_INPUTS, PHONEMES, **roles), seed, lesion)
    result = _train(sim, task, max_epochs, clean=1, kinds="step")
    trials = unseen(_test_rng(seed))
    right = sim.run(trials, learn=False)["correct"][trials.scored]
    result.measures = {**result.measures, "test_accuracy": float(right.mean())}
    return result


def _network(
    algorithm: Algorithm, task: str, inputs: Mapping[str, Units], outputs: Units, **roles: Any
) -> ns.Network:
    """The two older versions store every input and gate on every input, so they take no roles."""
    keywords = {"classic": {}, "chelian": CHELIAN_SETTINGS[task]}.get(algorithm, roles)
    return VERSIONS[algorithm](inputs, outputs, **keywords)


def _test_rng(seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, 1])


def _simulator(net: ns.Network, seed: int, lesion: Lesion) -> ns.Simulator:
    lesions.lesion(net, lesion)
    return ns.Simulator(net, seed)


def _train(sim: ns.Simulator, task: Any, max_epochs: int, clean: int, kinds: str) -> Result:
    """Train until `clean` epochs in a row are right. `kinds` is the column to show gating by."""
    log = sim.train(task, max_epochs, until_clean=clean)
    return Result(
        {"converged": log.attrs["converged"], "epochs": len(log)},
        log,
        lambda: showcase(sim, log, task(_test_rng(sim.seed)), kinds),
    )
