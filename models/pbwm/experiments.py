"""The PBWM experiments that `neurosim run` offers."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

import neurosim as ns
from neurosim import Result, define_experiment, param
from neurosim.models.pbwm import classic
from neurosim.models.pbwm.analysis import showcase
from neurosim.models.pbwm.network import build_network
from neurosim.models.pbwm.scene_network import Layout, scene_network
from neurosim.tasks import scenes as scene_task
from neurosim.tasks.loop import PHONEMES, split_loop
from neurosim.tasks.one_two_ax import SYMBOLS, OneTwoAX
from neurosim.tasks.sir import CONTROLS, SIR2

Lesion = Literal["none", "pfc", "dopamine"]
Algorithm = Literal["modern", "classic"]

TABLE_3 = {
    "even": (0.5667, 157.88, 0.7318),
    "more-nontarget": (0.7333, 126.59, 0.8509),
    "by-difficulty": (0.7333, 120.57, 0.8476),
}


def _table_3(settings: Mapping[str, Any]) -> dict[str, float]:
    changed = {name for name, value in settings.items() if value != scenes.settings[name].default}
    if changed - {"distribution", "algorithm"}:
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
)
def scenes(
    seed: int,
    distribution: scene_task.Distribution = "even",
    nontargets: scene_task.NonTargets = "uniform",
    lesion: Lesion = "none",
    distractors: int = param(0, low=0),
    algorithm: Algorithm = "modern",
    max_epochs: int = param(500, low=1),
    scenes: scene_task.ClassSet = "paper",
    classes: Path | None = None,
    objects: int | None = None,
    sectors: int | None = None,
    distractor_kind: scene_task.DistractorKind = "dedicated",
    object_code: scene_task.ObjectCode = "localist",
    place_code: scene_task.PlaceCode = "absolute",
    early_label: scene_task.EarlyLabel = "none",
    layout: Layout = "fused",
    stripes: int = param(2, low=1, high=100),
    output_empties: bool = False,
    tonic_dopamine: float = 0.0,
    burst_gain: float = param(1.0, low=0),
    dip_gain: float = param(1.0, low=0),
    acetylcholine: float = param(1.0, low=0),
) -> Result:
    """PBWM learns categories of scenes, seen one object at a time.

    A scene is a few objects seen in turn: B@1 is object B in sector 1. The network must keep the
    earlier ones in its stripes, groups of prefrontal units that a gate opens, and name the class at
    the last. `distribution` says how often each class is drawn.

    A run has converged after two epochs without an error. `unseen_accuracy` is for the test scenes
    that were not in training. A matched pair is a target and a non-target that end in the same
    fixation: getting both right takes memory.
    """
    given = locals()
    task = scene_task.SceneTask(seed, **{k: given[k] for k in scene_task.SceneSettings.fields()})
    if algorithm == "classic":
        _refuse_modern_settings(given)

    def modern() -> ns.Network:
        net = scene_network(task, layout, stripes, output_empties)
        net["acetylcholine"].initial = acetylcholine
        _set_receptors(net, tonic=tonic_dopamine, burst_gain=burst_gain, dip_gain=dip_gain)
        return net

    sim = _simulator(modern, task, seed, algorithm, lesion)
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
    name="pbwm-12ax", runs=20, published=_always_learned, source="O'Reilly & Frank (2006)"
)
def one_two_ax(
    seed: int,
    lesion: Lesion = "none",
    algorithm: Algorithm = "modern",
    max_epochs: int = param(1000, low=1),
) -> Result:
    """PBWM learns 1-2-AX: respond to A-X after a 1, and to B-Y after a 2.

    Training stops after two epochs of 25 sequences without an error.
    """
    task = OneTwoAX()

    def modern() -> ns.Network:
        return build_network({"Input": SYMBOLS}, "LR")

    return _train(_simulator(modern, task, seed, algorithm, lesion), task, max_epochs, 2, "symbol")


@define_experiment(
    name="pbwm-sir2", runs=20, published=_always_learned, source="O'Reilly & Frank (2006)"
)
def sir2(
    seed: int,
    lesion: Lesion = "none",
    algorithm: Algorithm = "modern",
    max_epochs: int = param(200, low=1),
) -> Result:
    """PBWM learns SIR-2: store, ignore and recall items, with two stores.

    Training stops after five epochs of 100 trials without an error.
    """
    task = SIR2()

    def modern() -> ns.Network:
        inputs = {"Input": "ABCD", "Control": CONTROLS}
        return build_network(inputs, "ABCD", contents=["Input"], cues=["Control"])

    return _train(_simulator(modern, task, seed, algorithm, lesion), task, max_epochs, 5, "control")


@define_experiment(
    name="pbwm-loop", runs=20, published=_always_learned, source="O'Reilly & Frank (2006)"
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

    def modern() -> ns.Network:
        inputs: dict[str, Any] = {
            "Input": PHONEMES,
            "Mode": ["encode", "recall"],
            "Position": "123",
        }
        return build_network(
            inputs, PHONEMES, contents=["Input"], cues=["Mode", "Position"], hidden=100
        )

    sim = _simulator(modern, task, seed, algorithm, lesion)
    result = _train(sim, task, max_epochs, clean=1, kinds="step")
    trials = unseen(_test_rng(seed))
    right = sim.run(trials, learn=False)["correct"][trials.scored]
    result.measures = {**result.measures, "test_accuracy": float(right.mean())}
    return result


def _refuse_modern_settings(given: Mapping[str, Any]) -> None:
    names = list(scenes.settings)
    for name in names[names.index("layout") :]:
        if given[name] != scenes.settings[name].default:
            raise ns.ValidationError(f"The setting {name} needs algorithm=modern.")


def _set_receptors(net: ns.Network, **values: float) -> None:
    for layer in net.layers:
        if "receptors" in layer.mechanisms():
            layer.receptors = layer.receptors.replace(**values)


def _test_rng(seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, 1])


def _simulator(
    modern: Callable[[], ns.Network], task: Any, seed: int, algorithm: Algorithm, lesion: Lesion
) -> ns.Simulator:
    if algorithm == "classic":
        columns = task(_test_rng(seed)).drop("feedback").patterns
        sizes = {name: rows.shape[1] for name, rows in columns.items()}
        outputs = sizes.pop("Output")
        active = getattr(task, "active", None)
        net = classic.build_network(sizes, outputs, active=active, lesion=lesion)
        return ns.Simulator(net, seed)
    net = modern()
    if lesion == "dopamine":
        _set_receptors(net, burst_gain=0, dip_gain=0, tonic=0)
    sim = ns.Simulator(net, seed)
    for projection in net.incoming(net["Hidden"]) if lesion == "pfc" else ():
        if "PFC" in projection.sender.name:
            sim.lesion(projection)
    return sim


def _train(sim: ns.Simulator, task: Any, max_epochs: int, clean: int, kinds: str) -> Result:
    """Train until `clean` epochs in a row are right. `kinds` is the column to show gating by."""
    log = sim.train(task, max_epochs, until_clean=clean)
    return Result(
        {"converged": log.attrs["converged"], "epochs": len(log)},
        log,
        lambda: showcase(sim, log, task(_test_rng(sim.seed)), kinds),
    )
