"""Times ABLClassifier beside artlib's compiled Gaussian ARTMAP, and as the samples grow.

    python benchmarks/abl_speed.py --textures FOLDER --artlib

Times are CPU nanoseconds per sample and category, the best of three. In training, the number of
categories is that which existed at the time, on average.
"""

import argparse
import time
import tracemalloc

import numpy as np
import pandas as pd
from abl_accuracy import ROWS, TEXTURES, Artmap
from threadpoolctl import threadpool_limits

from neurosim.models.abl import ABLClassifier
from neurosim.tasks.textures import textures
from neurosim.tasks.waveform import waveforms


def nanoseconds(function, *arguments):
    times = []
    for _ in range(3):
        start = time.process_time_ns()
        function(*arguments)
        times.append(time.process_time_ns() - start)
    return min(times)


def timed(model, split):
    training = nanoseconds(model.fit, split.train_features, split.train_labels)
    predicting = nanoseconds(model.predict, split.test_features)
    if isinstance(model, Artmap):
        so_far = np.maximum.accumulate(model.model.module_a.labels_) + 1
        categories, work = so_far[-1], so_far.sum()
    else:
        categories = model.n_categories_
        work = model.log_["categories"].sum() * len(split.train_labels)
    return {
        "categories": categories,
        "train": training / work,
        "predict": predicting / len(split.test_labels) / categories,
    }


def compare(name, split, preset, with_artlib):
    rows = {
        each: timed(ABLClassifier(each, random_state=0), split)
        for each in ("auto", "alike", preset)
    }
    if with_artlib:
        peers = [timed(Artmap("gaussian", width, 3, 0), split) for width in (4, 16)]
        fastest = pd.DataFrame(peers).min()
        for row in rows.values():
            row |= {f"{step} ratio": fastest[step] / row[step] for step in ("train", "predict")}
        rows["artlib, best of two widths"] = fastest.drop("categories")
    print(f"\n{name}\n{pd.DataFrame(rows).T.round(1).to_string(na_rep='')}", flush=True)


def scaling():
    print("\nOne network of 24 categories, one epoch")
    for samples in (10_000, 100_000):
        split = waveforms(samples, test_samples=samples)
        model = ABLClassifier("paper", epochs=1, max_categories=8, random_state=0)
        training = nanoseconds(model.fit, split.train_features, split.train_labels)
        predicting = nanoseconds(model.predict, split.test_features)
        tracemalloc.start()
        model.predict(split.test_features)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"{samples:>7} samples, {model.n_categories_} categories: fit {training / 1e6:.0f} ms, "
            f"predict {predicting / 1e6:.0f} ms and {peak / 1e6:.1f} MB"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--textures", help="a folder with the images named in abl_accuracy.py")
    parser.add_argument("--artlib", action="store_true", help="needs `pip install artlib`")
    options = parser.parse_args()
    with threadpool_limits(1):
        for samples, noisy in [(300, False), (2500, False), (2500, True), (10_000, False)]:
            split = waveforms(samples, noisy=noisy, seed=1000)
            compare(f"waveform {samples}{' noisy' * noisy}", split, "paper", options.artlib)
        if options.textures:
            split = textures(options.textures, TEXTURES, rows=ROWS)
            compare("textures 18", split, "paper-dense", options.artlib)
        scaling()


if __name__ == "__main__":
    main()
