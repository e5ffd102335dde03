import numpy as np
import pytest
from sklearn import datasets

from neurosim.models.abl.row_numbers import numbers_the_rows

RNG, ROWS = np.random.default_rng(0), np.arange(60)
NUMBERINGS = {
    "seconds since 1970": 1.6e9 + np.arange(60) ** 4.1,
    "a spreadsheet's days": 45_000 + np.arange(60) ** 1.1 / 7,
    "from 1001": ROWS + 1001,
    "downwards": -ROWS,
    "with rows removed": RNG.integers(1, 9, 60).cumsum(),
    "a series for each class": np.r_[101:131, 201:231],
    "afresh in each class": ROWS % 30,
    "shuffled": RNG.permutation(60),
    "one repeated": np.r_[0:20, 19:59],
    "one missing": np.where(ROWS == 7, np.nan, ROWS),
    "two rows a subject": ROWS // 2,
    "times": ROWS * 0.02,
}
MEASUREMENTS = {
    "ages": RNG.integers(18, 80, 60),
    "sorted ages": np.sort(RNG.integers(18, 80, 60)),
    "sorted fractions": np.sort(RNG.random(60)),
    "incomes": RNG.integers(20_000, 90_000, 60),
    "doses": np.repeat([1, 2, 3, 4], 15),
    "a grid's x": np.arange(400) % 20,
    "a grid's y": np.arange(400) // 20,
}


@pytest.mark.parametrize("kind", NUMBERINGS | MEASUREMENTS)
def test_row_numbers_are_told_from_measurements_whatever_their_name(kind):
    column = (NUMBERINGS | MEASUREMENTS)[kind].astype(float)
    assert numbers_the_rows("Probe", column) == (kind in NUMBERINGS)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "linnerud"])
def test_no_real_feature_is_taken_for_row_numbers(name):
    features = getattr(datasets, f"load_{name}")().data
    assert not any(numbers_the_rows("x", column) for column in features.T)
