import numpy as np
import pytest

import neurosim as ns
from neurosim import analysis, leabra


def test_similarity_is_the_correlation_or_the_cosine():
    rows = np.random.default_rng(0).random((4, 2, 3))
    assert analysis.similarity(rows) == pytest.approx(np.corrcoef(rows.reshape(4, -1)))
    cosines = analysis.similarity([[1, 1], [0, 0]], [[2, 0]], measure="cosine")
    assert cosines.ravel() == pytest.approx([0.5**0.5, 0])
    assert not analysis.similarity([[0.1] * 3], [[0.1] * 3, [1, 2, 4]]).any()


def test_the_closest_pattern_may_overlook_small_differences():
    candidates = [[0.4, 0.4, 0.4], [0.6, 0, 0]]
    assert analysis.closest([[0, 0, 0]], candidates) == ([1], pytest.approx([0.36]))
    assert analysis.closest([[0, 0, 0]], candidates, tolerance=0.5) == ([0], [0])


def test_unique_patterns_are_those_that_occur_once():
    assert analysis.unique_patterns([[0.9, 0], [0.6, 0.2], [0, 1], [1, 1]]) == 2


def test_a_field_is_the_mean_stimulus_weighted_by_activity():
    fields = analysis.activity_fields([[3, 0], [1, 0]], [[[1, 0]], [[0, 1]]])
    assert fields.tolist() == [[[0.75, 0.25]], [[0, 0]]]


def test_harmony_is_a_mean_over_units_live_or_recorded():
    net = ns.Network()
    net.connect(net.add(leabra.Input("In", 3)), net.add(leabra.Layer("Out", 1)), weights=0.5)
    sim = ns.Simulator(net)
    recording = sim.record("*.ge", "*.act", every="cycle")
    sim.run_trial({"In": [1, 0, 0]}, learn=False)
    own = 0.475 * sim["Out.act"].item()
    assert own > 0.4
    assert analysis.harmony(sim, ["Out"]) == pytest.approx(own)
    assert analysis.harmony(sim) == pytest.approx(own / 4)
    assert analysis.harmony(recording)[-1] == pytest.approx(own / 4)
    with pytest.raises(ns.ValidationError, match="have both"):
        analysis.harmony(sim, ["Missing"])


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: analysis.similarity([1, 2, 3]),
        lambda: analysis.similarity([[1, np.nan]]),
        lambda: analysis.similarity([[1, 2]], measure="distance"),
        lambda: analysis.closest([[1, 2]], [[1, 2, 3]]),
        lambda: analysis.activity_fields([[1]], [[1], [2]]),
        lambda: analysis.activity_fields([[-1]], [[1]]),
    ],
)
def test_bad_patterns_are_refused(attempt):
    with pytest.raises(ns.ValidationError):
        attempt()
