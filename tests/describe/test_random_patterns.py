import numpy as np
import pytest

import neurosim as ns


def test_patterns_have_their_units_on_and_share_few():
    rows = ns.random_patterns(np.random.default_rng(0), 12, (5, 5), 6, 2).reshape(12, 25)
    shared = rows @ rows.T
    assert set(shared.diagonal()) == {6}
    assert np.triu(shared, 1).max() == 2


def test_patterns_that_cannot_exist_are_refused():
    with pytest.raises(ns.ValidationError, match="Only 2 of 3"):
        ns.random_patterns(np.random.default_rng(0), 3, (4,), 2, 0)
