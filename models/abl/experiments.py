"""The three benchmarks of Williamson (1999), with its settings."""

import functools
from pathlib import Path
from typing import Any, Literal

import numpy as np

from neurosim import Result, define_experiment, param
from neurosim.models import abl
from neurosim.models.abl.glossary import TERMS
from neurosim.tasks.split import Split
from neurosim.tasks.textures import MOST_CLASSES, MOST_ROWS, SMALLEST_SIDE
from neurosim.tasks.textures import textures as read_textures
from neurosim.tasks.vowel import vowels
from neurosim.tasks.waveform import MOST_SAMPLES, waveforms

Variant = Literal["paper", "unbiased", "search-only", "reversed", "ensemble", "auto", "alike"]

SOURCE = "Williamson (1999)"
PUBLISHED_VOWEL = 0.591
PUBLISHED_WAVEFORM = {
    (300, False): 0.842,
    (300, True): 0.799,
    (2500, False): 0.867,
    (2500, True): 0.866,
}
PUBLISHED_TEXTURES = {6: 0.950, 12: 0.957, 18: 0.953}

ENSEMBLE = 20
_CHANGES: dict[str, dict[str, Any]] = {
    "paper": {},
    "unbiased": {"bias": "none"},
    "search-only": {"bias": "search-only"},
    "reversed": {"bias": "specialists"},
    "ensemble": {"n_networks": ENSEMBLE, "axes": "rotated"},
    "auto": {"preset": "auto"},
    "alike": {"preset": "alike"},
}


def classifier(variant: Variant, seed: int, dense: bool = False) -> "abl.ABLClassifier":
    """Return a variant of the paper's network for sparse data, or of that for dense data."""
    settings: dict[str, Any] = {"preset": "paper-dense" if dense else "paper"}
    if dense and variant == "ensemble":  # as chosen by benchmarks/abl_texture_recipe.py
        return abl.ABLClassifier("alike", n_networks=ENSEMBLE, random_state=seed)
    return abl.ABLClassifier(random_state=seed, **settings | _CHANGES[variant])


def _published(accuracy: float | None) -> dict[str, float]:
    return {} if accuracy is None else {"test_accuracy": accuracy}


def _runs(settings: dict[str, Any]) -> int:
    return 20 if settings["variant"] in ("ensemble", "auto", "alike") else 25


@define_experiment(
    name="abl-waveform",
    runs=_runs,
    published=lambda s: _published(PUBLISHED_WAVEFORM.get((s["samples"], s["noisy"]))),
    source=SOURCE,
    glossary=TERMS,
)
def waveform(
    seed: int,
    samples: int = param(300, low=2, high=MOST_SAMPLES),
    noisy: bool = False,
    variant: Variant = "paper",
) -> Result:
    """ABL, a neural classifier, tells three kinds of noisy wave apart.

    Each run draws its own training set and 5,000 test waves. No classifier can exceed about 86.5%.
    """
    return _measure(classifier(variant, seed), waveforms(samples, noisy=noisy, seed=seed))


@define_experiment(
    name="abl-vowel",
    runs=_runs,
    published=_published(PUBLISHED_VOWEL),
    source=SOURCE,
    glossary=TERMS,
)
def vowel(seed: int, data: Path | None = None, variant: Variant = "paper") -> Result:
    """ABL, a neural classifier, names 11 vowels from speakers whom it has not heard.

    Without `data`, Deterding's recordings are downloaded once from the UCI repository.
    """
    return _measure(classifier(variant, seed), vowels(data))


@define_experiment(
    name="abl-textures",
    runs=20,
    published=lambda s: _published(PUBLISHED_TEXTURES.get(_count(s["classes"]))),
    source=SOURCE,
    glossary=TERMS,
)
def textures(
    seed: int,
    data: Path,
    classes: tuple[Any, ...] | int = param(6, low=2, high=MOST_CLASSES),
    rows: int | None = param(None, low=SMALLEST_SIDE, high=MOST_ROWS),
    variant: Variant = "paper",
) -> Result:
    """ABL, a neural classifier, names the texture of small regions of images.

    `data` is a folder with an image per class. `classes` takes the first few by name, or lists
    them, as in [grass,bark]. `rows` keeps only the top of each. The paper used other images.
    """
    chosen = classes if isinstance(classes, int) else tuple(map(str, classes))
    stamps = tuple((path, path.stat().st_mtime_ns) for path in data.glob("*"))
    return _measure(classifier(variant, seed, dense=True), _textures(data, chosen, rows, stamps))


@functools.lru_cache(maxsize=4)
def _textures(data: Path, classes: int | tuple[str, ...], rows: int | None, _stamps: Any) -> Split:
    return read_textures(data, classes, rows=rows)


def _count(classes: int | tuple[Any, ...]) -> int:
    return classes if isinstance(classes, int) else len(classes)


def _measure(model: "abl.ABLClassifier", split: Split) -> Result:
    names = np.array(split.class_names)
    truth = names[split.test_labels]
    model.fit(split.train_features, names[split.train_labels])
    answers = model.predict(split.test_features)
    measures = {
        "test_accuracy": float(np.mean(answers == truth)),
        "categories": model.n_categories_,
        "epochs": len(model.log_),
    }

    def show() -> dict[str, Any]:
        from neurosim.models.abl.showcase import showcase

        return showcase(model, split.test_features, truth)

    return Result(measures, log=model.log_, showcase=show)
