"""Measures the tables of docs/scenes.md and docs/working-memory-tasks.md.

python benchmarks/pbwm.py TABLE [--runs N] [--seed S] [--workers N]
"""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pandas
import typer

from neurosim.experiment.settings import as_text
from neurosim.models.pbwm import experiments
from neurosim.tasks.scene_baselines import score_baseline
from neurosim.tasks.scenes import SceneSettings, SceneTask

DISTRACTED = {"distractors": 3}
VARIANTS: list[dict[str, Any]] = [
    {},
    {"scenes": "long"},
    {"scenes": "long", "stripes": 6},
    {"scenes": "varying"},
    {"scenes": "repeated"},
    {"objects": 16, "sectors": 8},
    {"object_code": "distributed"},
    {"nontargets": "lookalike"},
    {"early_label": "not-yet"},
    {"early_label": "non-target"},
    {"place_code": "relative"},
    {"output_empties": True},
    {"layout": "what-where"},
    {"layout": "anterior"},
    DISTRACTED,
    DISTRACTED | {"distractor_kind": "shared"},
    DISTRACTED | {"tonic_dopamine": -0.05},
    DISTRACTED | {"tonic_dopamine": 0.05},
    DISTRACTED | {"burst_gain": 0.0},
    DISTRACTED | {"dip_gain": 0.0},
    DISTRACTED | {"acetylcholine": 0.5},
    DISTRACTED | {"acetylcholine": 2.0},
]
ABLATIONS: dict[str, dict[str, Any]] = {
    "nothing": {},
    "exploration": {"Thalamus.gating.exploration": 0},
    "sure choices": {"Thalamus.gating.sure": 1},
    "trace replaced by a Go": {".Matrix.rule.kept": 1},
    "relaxation on dips": {".Matrix.rule.relaxation": 0},
}
SCENE_ABLATIONS = {
    "sure choices": ABLATIONS["sure choices"],
    "forecast": {"Forecast.forecast.gain": 0},
    "weight balance": {".Cortical.rule.balance": None, ".Back.rule.balance": None},
}


def variants(**options: Any) -> Iterator[dict[str, Any]]:
    for variant in VARIANTS:
        settings = {"distribution": "more-nontarget", "max_epochs": 100} | variant
        runs = experiments.scenes.run(settings=settings, **options).runs
        row: dict[str, Any] = {
            "settings": " ".join(f"`{name}={as_text(value)}`" for name, value in variant.items()),
            "converged": f"{runs['converged'].mean():.0%}",
            "epochs": f"{runs['epochs'].mean():.0f}",
            "PBWM": _scores(runs),
        }
        of_task = {name: settings[name] for name in settings.keys() & SceneSettings.fields().keys()}
        for memory in ("none", "perfect"):
            scores = [
                score_baseline(SceneTask(seed, **of_task), memory, np.random.default_rng(seed))
                for seed in runs["seed"]
            ]
            row[f"memory: {memory}"] = _scores(pandas.DataFrame(scores))
        yield row


def ablations(**options: Any) -> Iterator[dict[str, Any]]:
    for name, change in ABLATIONS.items():
        row = {"without": name}
        for experiment in (experiments.sir2, experiments.one_two_ax):
            runs = experiment.run(settings=change | {"max_epochs": 200}, **options).runs
            row[experiment.name] = _convergence(runs)
        yield row


def scene_ablations(**options: Any) -> Iterator[dict[str, Any]]:
    for name, change in SCENE_ABLATIONS.items():
        settings = {"distribution": "more-nontarget", "max_epochs": 100} | DISTRACTED | change
        runs = experiments.scenes.run(settings=settings, **options).runs
        yield {"without": name, "converged, epochs": _convergence(runs), "scores": _scores(runs)}


def _convergence(runs: pandas.DataFrame) -> str:
    return f"{runs['converged'].mean():.0%}, {runs['epochs'].mean():.0f}"


def _scores(runs: pandas.DataFrame) -> str:
    return f"{runs['test_accuracy'].mean():.2f} / {runs['matched_pairs'].mean():.2f}"


def main(
    table: Literal["variants", "ablations", "scene-ablations"],
    runs: int = 10,
    seed: int = 1000,
    workers: int = 1,
) -> None:
    """Print a table in Markdown. Scores are test accuracy / matched pairs."""
    rows = {"variants": variants, "ablations": ablations, "scene-ablations": scene_ablations}[table]
    for number, row in enumerate(rows(runs=runs, seed=seed, workers=workers)):
        if number == 0:
            print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        print("|", " | ".join(row.values()), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
