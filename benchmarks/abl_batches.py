"""Compares ABLClassifier's partial_fit, in awkward orders, with one fit on the same samples.

    python benchmarks/abl_batches.py [--runs N] [--seed S] [--preset NAME]

The default seeds played no part in choosing how partial_fit works.
"""

import numpy as np
import pandas as pd
import typer
from sklearn import datasets
from sklearn.model_selection import train_test_split

from neurosim.models.abl import ABLClassifier
from neurosim.tasks.waveform import waveforms


def by_class(X, y, visits=1):
    return [np.flatnonzero(y == k)[i::visits] for i in range(visits) for k in np.unique(y)]


def sorted_by(values):
    return np.split(np.argsort(values, kind="stable"), range(32, len(values), 32))


ORDERS = {
    "class by class": by_class,
    "each class twice": lambda X, y: by_class(X, y, visits=2),
    "sorted by class": lambda X, y: sorted_by(y),
    "sorted by a feature": lambda X, y: sorted_by(X[:, X.std(axis=0).argmax()]),
}


def shells(samples, features, classes, seed):
    X, y = datasets.make_gaussian_quantiles(
        n_samples=samples + 5000, n_features=features, n_classes=classes, random_state=seed
    )
    return train_test_split(X, y, train_size=samples, random_state=seed)


def problems(seed):
    """Yield a name, the data as `train_test_split` gives them, and the orders to try."""
    digits = datasets.load_digits(return_X_y=True)
    yield "digits", train_test_split(*digits, train_size=1000, random_state=seed), ORDERS
    waves = waveforms(2500, seed=seed)
    data = waves.train_features, waves.test_features, waves.train_labels, waves.test_labels
    yield "waveform", data, ORDERS
    yield "5 shells", shells(3000, 3, 5, seed), ORDERS
    yield "3 large shells", shells(60_000, 7, 3, seed), ["class by class"]


def main(runs: int = 20, seed: int = 2000, preset: str = "auto") -> None:
    """Print the accuracy of one fit, and each order's lead over it, in percentage points."""
    rows = []
    for each in range(seed, seed + runs):
        for name, (X, X_test, y, y_test), orders in problems(each):
            whole = 100 * ABLClassifier(preset, random_state=each).fit(X, y).score(X_test, y_test)
            rows.append((name, "one fit", whole))
            for order in orders:
                model = ABLClassifier(preset, random_state=each)
                for batch in ORDERS[order](X, y):
                    model.partial_fit(X[batch], y[batch])
                rows.append((name, order, 100 * model.score(X_test, y_test) - whole))
    table = pd.DataFrame(rows, columns=["problem", "order", "points"])
    print(table.groupby(["problem", "order"], sort=False)["points"].agg(["mean", "min"]).round(1))


if __name__ == "__main__":
    typer.run(main)
