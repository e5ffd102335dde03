"""A table's columns reach the layers that they were meant for, the right way up."""

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.collections import QuadMesh

import neurosim as ns
from neurosim import leabra
from neurosim.leabra.associator import associator

PICTURE = ["%Input[2:0,0]<2:2,1>\t%Input[2:1,0]", "1\t0"]


@pytest.fixture
def read(tmp_path):
    def read(*lines, **options):
        (tmp_path / "table.csv").write_text("\n".join(lines))
        return ns.io.read_patterns(tmp_path / "table.csv", **options)

    return read


def simulator(shape=2, **options):
    net = ns.Network("pairs")
    cue = net.add(leabra.Input("Input", shape, **options))
    net.connect(cue, net.add(leabra.Target("Output", 1)))
    net.connect(cue, net.add(leabra.Hidden("Hidden", 2)))
    return ns.Simulator(net, seed=1)


def learned(trials):
    sim = simulator()
    sim.train(trials, epochs=3)
    return sim["InputToOutput.wt"].tolist()


@pytest.mark.parametrize("header", ["Input_0,Input_1,Output", "INPUT_0,INPUT_1,output"])
def test_a_column_with_gaps_reaches_its_layer_in_any_letter_case(read, header):
    expected = learned({"Input": [[1, 0], [1, 1], [0, 1]], "Output": [1, None, 0]})
    assert learned(read(header, "1,0,1", "1,1,", "0,1,0")) == expected


def test_a_column_with_gaps_describes_the_trials_if_every_layer_has_its_own(read):
    trials = read("Input_0,Input_1,Output,RT", "1,0,1,350", "0,1,0,")
    np.testing.assert_array_equal(simulator().test(trials)["RT"], [350, np.nan])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["Input_0,Input_1,Ouput", "1,0,1", "0,1,"], "'Ouput' has no layer.*Output has no column"),
        (["Input_0,Input_1,output", "1,0,yes", "0,1,no"], "'output' holds text"),
        (["Input_0,Input_1,output", "1,0,", "0,1,"], "'output' holds text or no numbers"),
        (["%Input[1:0]<1:2>\t%Input[1:1]\t%output", "1\t0\t1"], "'output' is no tensor"),
    ],
)
def test_a_column_that_would_leave_a_layer_without_patterns_is_refused(read, lines, message):
    with pytest.raises(ns.ValidationError, match=message):
        learned(read(*lines))


def test_a_column_that_the_user_calls_a_description_is_one(read):
    trials = read("Input_0,Input_1,output", "1,0,yes", "0,1,no", info=["output"])
    assert simulator().test(trials)["output"].tolist() == ["yes", "no"]


def top_to_bottom(sim, trials):
    ax = ns.plot.activations(ns.view.capture(sim, trials), layers=["Input"], phases=["plus"])
    (mesh,) = (each for each in ax.collections if isinstance(each, QuadMesh))
    pyplot.close(ax.figure)
    assert ax.yaxis_inverted()
    return mesh.get_array().compressed().round().tolist()


def test_emergents_row_0_is_drawn_at_the_bottom_unless_the_layer_says_otherwise(read):
    assert top_to_bottom(simulator((2, 1)), read(*PICTURE)) == [0, 1]
    assert top_to_bottom(simulator((2, 1), origin="upper"), read(*PICTURE)) == [1, 0]
    assert top_to_bottom(simulator((2, 1)), read("Input_0_0,Input_1_0", "1,0")) == [1, 0]


def test_saving_turns_no_picture_over(read, tmp_path):
    own = ns.Trials({"Input": [[[1], [0]]]})
    for trials, expected in [(own, [1, 0]), (read(*PICTURE), [0, 1])]:
        ns.io.write_patterns(trials, tmp_path / "again.tsv")
        again = ns.io.read_patterns(tmp_path / "again.tsv")
        assert top_to_bottom(simulator((2, 1)), again) == expected
        used, fresh = simulator((2, 1)), simulator((2, 1))
        used.test(trials)
        ns.io.save_weights(used, tmp_path / "used.wts")
        ns.io.load_weights(fresh, tmp_path / "used.wts")
        assert top_to_bottom(fresh, own) == expected


def test_the_associator_refuses_an_absurd_hidden_layer():
    with pytest.raises(ns.ValidationError, match="hidden"):
        associator.run(1, settings={"hidden": 10**12})
