import numpy as np
import pandas as pd
import pytest
from networks import associator

import neurosim as ns
from neurosim import leabra


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda net: leabra.FFFB(gii=2), "Did you mean 'gi'"),
        (lambda net: leabra.FFFB(gi=-1), "at least 0"),
        (lambda net: leabra.FFFB(gi="2"), "must be a number"),
        (lambda net: leabra.FFFB(gi=float("nan")), "finite"),
        (lambda net: leabra.FFFB(2), "by name: gi"),
        (lambda net: leabra.XCAL(momentum=1), "True or False"),
        (lambda net: leabra.Hidden("H", (2, 2), inhibtion=None), "Did you mean 'inhibition'"),
        (lambda net: leabra.Hidden("H", (2, 2), inhibition=leabra.FFFB), "with brackets"),
        (lambda net: leabra.Hidden("H", (2, 2, 2)), "needs the shape"),
        (lambda net: leabra.Hidden("H", (0, 2)), "each at least 1"),
        (lambda net: leabra.Hidden("H", (2.5, 2)), "whole number"),
        (lambda net: leabra.Hidden("H.1", 2), "none of"),
        (lambda net: leabra.Hidden("H", 2, labels=["a"]), "2 units but 1 labels"),
        (lambda net: net.add(leabra.Hidden("Hidden", 2)), "already has"),
        (lambda net: net.add(leabra.Hidden("H", 2, grows=True)), "cannot grow"),
        (lambda net: net.add(leabra.Hidden("H", 4, pool_inhibition=leabra.FFFB())), "no pools"),
        (lambda net: net.connect("Input", "hiden"), "Did you mean 'Hidden'"),
        (lambda net: net.connect("Input", leabra.Hidden("H", 2)), "Add it with `add` first"),
        (lambda net: net.connect("Input", "Hidden"), "another name"),
        (lambda net: net.connect("Input", "Output", pattern=ns.OneToOne()), "same size"),
        (lambda net: net.connect("Input", "Output", pattern=ns.Sparse(0.01)), "Raise the"),
        (lambda net: net.connect("Input", "Output", pattern=ns.Mask(np.ones((9, 6)))), "Transpose"),
        (lambda net: net.connect("Input", "Output", pattern=ns.Mask([[0.5]])), "true and false"),
        (lambda net: net.connect("Input", "Output", feedback=-1), "at least 0"),
        (lambda net: net.connect("Input", "Output", scael=2), "Did you mean 'scale'"),
        (lambda net: net.set("Hidden.inhibition.gj", 2), "has no parameter 'gj'"),
        (lambda net: net.set("Hidden.averages.l_gain", 0.1), "above l_min"),
        (lambda net: setattr(net["Hidden"], "shape", (2, 2)), "is fixed"),
        (lambda net: setattr(net["Hidden"], "inhibtion", None), "Did you mean"),
        (lambda net: setattr(net, "schedule", [ns.Phase("a", 1)] * 2), "different names"),
    ],
)
def test_a_mistake_is_refused_at_once_and_changes_nothing(mistake, advice):
    net = associator()
    before = [repr(part) for part in net.parts]
    with pytest.raises(ns.ValidationError, match=advice):
        mistake(net)
    assert [repr(part) for part in net.parts] == before


def test_a_huge_projection_is_refused_on_the_line_that_makes_it():
    net = ns.Network()
    layer = net.add(leabra.Hidden("Big", (1000, 1000)))
    with pytest.raises(ns.ValidationError, match="GB"):
        net.connect(layer, layer)


def test_setting_by_address_leaves_a_shared_mechanism_alone():
    net, rule = associator(), leabra.XCAL()
    net["InputToHidden"].rule = net["HiddenToOutput"].rule = rule
    net.set("InputToHidden.rule.lrate", 0.5)
    assert (net.get("InputToHidden.rule.lrate"), net.get("HiddenToOutput.rule.lrate")) == (
        0.5,
        0.04,
    )


def connected(pattern, sender=(1, 2, 1, 2), receiver=(1, 2, 1, 2), **settings):
    net = ns.Network()
    net.add(leabra.Hidden("A", sender))
    net.add(leabra.Hidden("B", receiver))
    net.connect("A", "B", pattern=pattern, **settings)
    return ns.Simulator(net, seed=3)


MASK = [[1, 0, 1, 0], [0, 0, 0, 0], [1, 0, 0, 1], [0, 0, 1, 1]]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (ns.Full(), np.ones((4, 4))),
        (ns.OneToOne(), np.eye(4)),
        (ns.PoolToPool(), np.kron(np.eye(2), np.ones((2, 2)))),
        (ns.UnitToUnit(), np.kron(np.ones((2, 2)), np.eye(2))),
        (ns.Mask(MASK), MASK),
    ],
)
def test_patterns_make_their_synapses_and_feedback_mirrors_them(pattern, expected):
    sim = connected(pattern, feedback=0.2)
    np.testing.assert_array_equal(~np.isnan(sim.weights("AToB")), expected)
    np.testing.assert_array_equal(sim.weights("BToA"), sim.weights("AToB").T)


def test_sparse_gives_each_receiver_the_same_number_of_senders():
    sim = connected(ns.Sparse(0.25), (4, 5), (3, 4), feedback=1)
    exists = ~np.isnan(sim.weights("AToB"))
    assert exists.sum(axis=1).tolist() == [5] * 12
    assert len(np.unique(exists, axis=0)) > 6
    np.testing.assert_array_equal(sim.weights("BToA"), sim.weights("AToB").T)


@pytest.mark.parametrize("pattern", [ns.Full(), ns.Sparse(1.0)])
def test_a_lateral_projection_is_symmetric_and_skips_the_unit_itself(pattern):
    net = associator()
    net.connect("Hidden", "Hidden", pattern=pattern)
    weights = ns.Simulator(net).weights("HiddenToHidden")
    np.testing.assert_array_equal(np.isnan(weights), np.eye(16))
    np.testing.assert_array_equal(weights, weights.T)


def test_the_graph_tells_the_three_kinds_of_link_apart():
    net = associator()
    dopamine = net.add(ns.Signal("dopamine"))
    net.add(leabra.Input("SNc", 1)).attach("release", leabra.Dopamine(dopamine=dopamine))
    net.connect("SNc", "Hidden", transmission=leabra.Inhibitory(), rule=None)
    net["InputToHidden"].rule = leabra.DeltaRule(dopamine=dopamine)
    effects = {(a, b): effect for a, b, effect in net.to_networkx().edges(data="effect")}
    assert effects["Input", "Hidden"] == "excitatory"
    assert effects["SNc", "Hidden"] == "inhibitory"
    assert effects["SNc", "dopamine"] == effects["dopamine", "Hidden"] == "modulatory"


@pytest.mark.parametrize(
    ("columns", "advice"),
    [
        ({"A": np.ones((3, 2)), "B": np.ones((4, 2))}, "one row per trial"),
        ({"A": [[1, 2], [1]]}, "all of one shape"),
        ({"A": [[1, 2], [1, np.nan]]}, "row 1"),
        ({"A": 3}, "one row of numbers per trial"),
    ],
)
def test_bad_trials_are_refused(columns, advice):
    with pytest.raises(ns.ValidationError, match=advice):
        ns.Trials(columns)


def test_none_and_masked_rows_mean_no_pattern():
    masked = np.ma.masked_array(np.ones((2, 2)), [[1, 1], [0, 0]])
    trials = ns.Trials({"A": [None, [1, 1]], "B": masked, "name": ["x", "y"]})
    assert trials.given["A"].tolist() == trials.given["B"].tolist() == [False, True]
    assert trials.take([1]).labels.tolist() == ["y"]


def test_a_data_frame_serves_as_trials():
    net = ns.Network()
    net.add(leabra.Input("In", 2))
    frame = pd.DataFrame({"name": ["x", "y"], "In_0": [1, 0], "In_1": [0, 0.5]})
    result = ns.Simulator(net).test(frame, collect=["In.act"])
    assert result["name"].tolist() == ["x", "y"]
    np.testing.assert_allclose(np.stack(result["In.act"])[:, 0], [[0.95, 0], [0, 0.5]])


def test_a_selector_in_place_of_a_name_points_to_sheets():
    with pytest.raises(ns.ValidationError, match=r"apply_sheet.*'.Back': {'rule.lrate': value}"):
        ns.Network().set(".Back.rule.lrate", 0.1)


def test_a_refusal_names_the_type_of_a_long_value():
    with pytest.raises(ns.ValidationError, match=r"not a list\.$"):
        leabra.FFFB(gi=[1.8] * 100)
