import pandas as pd
import pytest
from matplotlib.figure import Figure

import neurosim as ns

TRIALS = pd.DataFrame(
    {"seed": seed, "kind": kind, "gain": gain, "time": seed + gain * base}
    for seed in range(3)
    for kind, base in [("$a^$", 10), ("b", 20)]
    for gain in (1.0, 2.0)
)
PLANTED = pd.DataFrame({"kind": ["b", "$a^$"], "gain": 1, "time": [400, 500]})


def draw(**options):
    ax = ns.plot.means(TRIALS, "time", ["kind", "gain"], ax=Figure().subplots(), **options)
    ax.figure.draw_without_rendering()
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    points = [{round(x): y for x, y in line.get_xydata()} for line in ax.lines]
    return ax, dict(zip(names, points, strict=True))


def test_each_mean_stands_at_its_condition_with_its_interval():
    ax, points = draw(human=PLANTED)
    assert points == {
        "gain = 1": {0: 11, 1: 21},
        "people, gain = 1": {0: 500, 1: 400},
        "gain = 2": {0: 21, 1: 41},
    }
    assert ax.collections[1].get_segments()[0][:, 1] == pytest.approx([8.516, 13.484], abs=1e-3)


def test_another_unit_gets_its_own_axis_and_an_opposite_pattern_stays_opposite():
    ax, points = draw(human=PLANTED, human_unit="ms")
    assert points["people, gain = 1"] == pytest.approx({0: 21, 1: 11})
    (right,) = ax.child_axes
    assert right.get_ylim() == pytest.approx([290 + 10 * y for y in ax.get_ylim()])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"human": PLANTED.assign(kind=["b", "c"])}, "has the kind 'c'"),
        ({"human": PLANTED.assign(kind="b")}, "one row for each"),
        ({"human": PLANTED.assign(time="4,5")}, "must hold numbers"),
        ({"human": PLANTED.assign(low=1)}, "no column 'high'"),
        ({"human": PLANTED.assign(time=1), "human_unit": "ms"}, "means that differ"),
        ({"human_unit": "ms"}, "needs `human`"),
    ],
)
def test_a_bad_human_table_is_refused(options, message):
    with pytest.raises(ns.ValidationError, match=message):
        draw(**options)
