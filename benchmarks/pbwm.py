"""Measures the tables of docs/scenes.md.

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
    DISTRACTED | {"tonic_dopamine": -0.02},
    DISTRACTED | {"tonic_dopamine": 0.02},
    DISTRACTED | {"burst_gain": 0.0},
    DISTRACTED | {"dip_gain": 0.0},
    DISTRACTED | {"acetylcholine": 0.5},
    DISTRACTED | {"acetylcholine": 2.0},
]
CONTROLS: dict[str, dict[str, Any]] = {
    "nothing": {},
    "sure choices": {"Thalamus.gating.sure": 1},
    "centring in the Matrix": {".Matrix.rule.centring": 0},
    "learning of the code": {".Code.rule.lrate": 0},
    "the readout": {"ReadoutToHidden.scale": 0},
    "stripes to the critic": {"PFCmntDToCritic.scale": 0, "PFCmntDToValue.scale": 0},
    "`plus_gain`": {"HiddenToOutput.rule.plus_gain": 1, "OutputToHidden.rule.plus_gain": 1},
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


def controls(**options: Any) -> Iterator[dict[str, Any]]:
    for name, change in CONTROLS.items():
        runs = experiments.scenes.run(
            settings={"max_epochs": 150} | DISTRACTED | change, **options
        ).runs
        yield {"without": name, "converged, epochs": _convergence(runs), "scores": _scores(runs)}


def _convergence(runs: pandas.DataFrame) -> str:
    return f"{runs['converged'].mean():.0%}, {runs['epochs'].mean():.0f}"


def _scores(runs: pandas.DataFrame) -> str:
    return f"{runs['test_accuracy'].mean():.2f} / {runs['matched_pairs'].mean():.2f}"


def main(
    table: Literal["variants", "controls"],
    runs: int = 10,
    seed: int = 1000,
    workers: int = 1,
) -> None:
    """Print a table in Markdown. Scores are test accuracy / matched pairs."""
    rows = {"variants": variants, "controls": controls}[table]
    for number, row in enumerate(rows(runs=runs, seed=seed, workers=workers)):
        if number == 0:
            print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        print("|", " | ".join(row.values()), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
