"""Prints the test accuracy of ABL's variants and of peers, on the paper's benchmarks.

    python benchmarks/abl_accuracy.py --vowel FILE --textures FOLDER --artlib

--artlib needs `pip install artlib`. A tuned peer takes the settings that do best on the last
quarter of each class of the first training set.
"""

import argparse
import functools
import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from neurosim.models.abl import experiments
from neurosim.tasks.textures import textures
from neurosim.tasks.vowel import vowels
from neurosim.tasks.waveform import waveforms

TEXTURES = [
    *("grass", "herringbone_weave", "wool_cloth", "wood_grain", "raffia", "pigskin", "bark"),
    *("straw", "calf_leather", "beach_sand", "water", "plastic_bubbles", "brick_wall"),
    *("hexagonal_holes", "rough_wall", "fine_sand", "gravel", "dark_grass"),
]
ROWS = 480  # below that, some of the scans are black
UNSEEDED = ("5-NN", "RBF SVM")  # on one split, every run of these is the same


class Artmap:
    """artlib's compiled ARTMAPs, which need shuffled samples between 0 and 1."""

    def __init__(self, kind, setting, epochs, seed):
        self.kind, self.setting, self.epochs, self.seed = kind, setting, epochs, seed

    def fit(self, X, y):
        from artlib.optimized.backends.cpp.FuzzyARTMAP import FuzzyARTMAP
        from artlib.optimized.backends.cpp.GaussianARTMAP import GaussianARTMAP

        self.low, self.span = X.min(axis=0), np.ptp(X, axis=0)
        if self.kind == "gaussian":
            self.model = GaussianARTMAP(0.0, self.setting * X.std(axis=0) / self.span)
        else:
            self.model = FuzzyARTMAP(self.setting, alpha=0.01, beta=1.0)
        rng = np.random.default_rng(self.seed)
        order = np.concatenate([rng.permutation(len(y)) for _ in range(self.epochs)])
        self.model.fit(self.coded(X)[order], y[order])
        return self

    def coded(self, X):
        unit = ((X - self.low) / self.span).clip(0, 1)
        return unit if self.kind == "gaussian" else np.hstack([unit, 1 - unit])

    def predict(self, X):
        return self.model.predict(self.coded(X))


def scaled(kind, seeded=False, **settings):
    return lambda seed: make_pipeline(
        StandardScaler(), kind(**settings, **({"random_state": seed} if seeded else {}))
    )


def methods(variants, dense, features, with_artlib):
    """Return, for each method, its candidates: functions from a seed to a classifier."""
    found = {
        f"ours, {variant}": [functools.partial(experiments.classifier, variant, dense=dense)]
        for variant in variants
    }
    found["5-NN"] = [scaled(KNeighborsClassifier)]
    found["MLP"] = [scaled(MLPClassifier, seeded=True)]
    found["RBF SVM"] = [scaled(SVC)]
    found["RBF SVM, tuned"] = [
        scaled(SVC, C=c, gamma=gamma / features) for c in (1, 10) for gamma in (0.3, 1, 3)
    ]
    if with_artlib:
        found["Gaussian ARTMAP, tuned"] = [
            functools.partial(Artmap, "gaussian", width, epochs)
            for width in (4, 16, 64)
            for epochs in (1, 3, 10)
        ]
        found["Fuzzy ARTMAP, tuned"] = [
            functools.partial(Artmap, "fuzzy", vigilance, 1) for vigilance in (0.0, 0.6, 0.8)
        ]
    return found


def tuned(candidates, split):
    if len(candidates) == 1:
        return candidates[0]
    X, y = split.train_features, split.train_labels
    held = pd.Series(y).groupby(y).cumcount().to_numpy() >= 0.75 * np.bincount(y)[y]
    return max(
        candidates,
        key=lambda make: np.mean(make(0).fit(X[~held], y[~held]).predict(X[held]) == y[held]),
    )


def accuracy(model, split):
    model.fit(split.train_features, split.train_labels)
    return np.mean(model.predict(split.test_features) == split.test_labels)


def problems(options, seeds):
    """Yield a name, and a split for each seed."""
    if options.vowel:
        yield "vowel", [vowels(options.vowel)] * len(seeds)
    for samples, noisy in experiments.PUBLISHED_WAVEFORM:
        splits = [waveforms(samples, noisy=noisy, seed=seed) for seed in seeds]
        yield f"waveform {samples}{' noisy' * noisy}", splits
    for count in experiments.PUBLISHED_TEXTURES if options.textures else ():
        split = textures(options.textures, TEXTURES[:count], rows=ROWS)
        yield f"textures {count}", [split] * len(seeds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vowel", help="vowel-context.data")
    parser.add_argument("--textures", help="a folder with the images named in this script")
    parser.add_argument("--artlib", action="store_true", help="also run artlib's ARTMAPs")
    parser.add_argument("--variants", nargs="+", default=["ensemble", "auto", "alike"])
    parser.add_argument("--method", default="", help="run only the methods with this in their name")
    parser.add_argument("--problem", default="", help="likewise for the problems")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    seeds, table = range(options.seed, options.seed + options.runs), {}
    for name, splits in problems(options, seeds):
        if options.problem not in name:
            continue
        dense, features = name.startswith("textures"), splits[0].train_features.shape[1]
        table[name] = {}
        for method, candidates in methods(
            options.variants, dense, features, options.artlib
        ).items():
            if options.method not in method:
                continue
            make = tuned(candidates, splits[0])
            runs = list(zip(seeds, splits, strict=True))
            if splits[0] is splits[-1] and method.startswith(UNSEEDED):
                runs = runs[:1]
            scores = pd.Series([100 * accuracy(make(seed), split) for seed, split in runs])
            table[name][method] = f"{scores.mean():.1f} ± {scores.std():.1f}".removesuffix(" ± nan")
        print(name, table[name], flush=True)
    print(pd.DataFrame(table).to_string())


if __name__ == "__main__":
    main()
