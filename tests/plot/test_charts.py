import numpy as np
import pytest
from matplotlib import pyplot

import neurosim as ns
from neurosim import leabra


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    pyplot.close("all")


def test_lines_and_bars_show_each_series():
    series = {"a": [1, 2], "b": [3, 4]}
    ax = ns.plot.lines(series, [5, 7])
    assert ax.lines[1].get_xydata().tolist() == [[5, 3], [7, 4]]
    ax = ns.plot.bars(series, ["x", "y"])
    bars = sorted(ax.patches, key=lambda bar: bar.get_x())
    assert [bar.get_height() for bar in bars] == [1, 3, 2, 4]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b"]


def test_pictures_stand_side_by_side():
    mosaic = ns.plot.pictures(np.arange(12).reshape(3, 2, 2), columns=2).images[0].get_array()
    assert mosaic.compressed().tolist() == [0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 10, 11]


def test_the_similarity_matrix_holds_the_labels_correlations():
    net = ns.Network()
    net.add(leabra.Input("In", 4))
    sim, rows = ns.Simulator(net), [[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0]]
    recording = sim.record("In.act")
    sim.test({"name": list("abc"), "In": rows})
    drawn = ns.plot.similarity_matrix(recording.data).images[0].get_array()
    assert np.asarray(drawn) == pytest.approx(np.corrcoef(rows), abs=1e-6)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: ns.plot.lines([1, 2]),
        lambda: ns.plot.bars({"a": [1, 2]}, ["x"]),
        lambda: ns.plot.pictures(np.eye(3)),
        lambda: ns.plot.pictures([np.eye(3)], ["a", "b"]),
    ],
)
def test_numbers_that_do_not_fit_are_refused(attempt):
    with pytest.raises(ns.ValidationError):
        attempt()
