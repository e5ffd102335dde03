"""Experiments on real networks: overrides, and the built-in associator."""

import copy
import math

import numpy as np
import pandas as pd
import pytest

import neurosim as ns
from neurosim import leabra
from neurosim.experiment.plan import Plan
from neurosim.leabra.associator import associator, random_pairs
from neurosim.models.pbwm.experiments import scenes
from neurosim.run.hooks import hooked

PAIRS = {"Input": np.eye(4), "Output": np.eye(4)[::-1]}


def network(gi=1.8, feedback=0.2):
    net = ns.Network("reversal")
    net.add(leabra.Input("Input", 4))
    net.add(leabra.Hidden("Hidden", 9, inhibition=leabra.FFFB(gi=gi)))
    net.add(leabra.Target("Output", 4))
    net.connect("Input", "Hidden")
    net.connect("Hidden", "Output", feedback=feedback)
    return net


SHARED_NETWORK = network()


@ns.define_experiment(runs=2, published={"weight": 0.5})
def reversal(seed, gi=1.8, feedback=0.2, shared=False, new_gi: float | None = None):
    net = SHARED_NETWORK if shared else network(gi, feedback)
    sim = ns.Simulator(net, seed=seed)
    if new_gi:
        net.set("Hidden.inhibition.gi", new_gi)
    log = sim.train(PAIRS, epochs=3)
    print("trained")
    return ns.Result({"weight": sim["InputToHidden.wt"].astype(float).sum()}, log)


def weights(settings, **options):
    return reversal.run(settings=settings, **options).runs["weight"].tolist()


@pytest.mark.parametrize(
    ("overrides", "settings"),
    [
        ({"Hidden.inhibition.gi": [1.2, 2.4]}, {"gi": [1.2, 2.4]}),
        ({"#Hidden.inhibition.gi": [1.2, 2.4], "shared": True}, {"gi": [1.2, 2.4]}),
        ({".Back.relative": [0.1, 1]}, {"feedback": [0.1, 1]}),
        (
            {"#OutputToHidden.relative": [0.1, 0.5], "Projection.relative": 1},
            {"feedback": [0.1, 0.5]},
        ),
    ],
)
def test_an_override_gives_the_bits_of_a_network_built_that_way(overrides, settings):
    expected = weights(settings, workers=1)
    assert len(set(expected)) == 4
    assert weights(overrides, workers=2) == expected
    assert SHARED_NETWORK.get("Hidden.inhibition.gi") == 1.8


def test_overrides_come_from_toml_become_columns_and_hide_the_published_figure(tmp_path):
    (tmp_path / "s.toml").write_text("Hidden.inhibition.gi = [1.2, 2.4]")
    results = reversal.run(settings=tmp_path / "s.toml")
    assert results.runs["Hidden.inhibition.gi"].tolist() == [1.2, 1.2, 2.4, 2.4]
    assert results.summary["published"].isna().all()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"Hiden.inhibition.gi": 2}, "Did you mean '#Hidden'"),
        ({"#Hidden.inhibition.g": 2}, "Did you mean 'inhibition.gi'"),
        ({".Bak.relative": 1}, "Did you mean '.Back'"),
        ({"Hidden.inhibition.gi": [1.8, 2, -1]}, "at least 0"),
        ({"Hidden.inhibition.gi": "high"}, "must be a number"),
        ({"Hidden.inhibition.gi": 1, "#Hidden.inhibition.gi": 2}, "no effect"),
    ],
)
def test_a_bad_override_is_refused_before_any_training(overrides, message, capsys):
    with pytest.raises(ns.ValidationError, match=message):
        weights(overrides, workers=1)
    assert "trained" not in capsys.readouterr().out


def test_an_override_without_a_network_is_refused():
    with pytest.raises(ns.ValidationError, match="builds no Simulator"):
        ns.Experiment(lambda seed: {"x": 1}).run(settings={"Hidden.inhibition.gi": 2})


def test_the_run_sees_the_override_that_is_simulated():
    def seen(seed):
        net = network()
        sim = ns.Simulator(net, seed)
        net.set("Output.inhibition.gi", 1.1)
        twin = copy.deepcopy(sim)
        views = {"own": net, "sim": sim.network, "twin": twin.network}
        return {name: each.get("Hidden.inhibition.gi") for name, each in views.items()}

    runs = ns.Experiment(seen).run(1, settings={"Hidden.inhibition.gi": [1, 2]}, workers=1).runs
    assert runs[["own", "sim", "twin"]].to_numpy().tolist() == [[1, 1, 1], [2, 2, 2]]


@pytest.mark.parametrize("new_gi", [1.5, 1.8])
def test_an_override_does_not_silently_undo_the_runs_own_change(new_gi):
    with pytest.raises(ns.SimulationError, match=r"itself changes Hidden\.inhibition\.gi"):
        weights({"Hidden.inhibition.gi": 2, "new_gi": new_gi})


def test_random_pairs_are_sparse_and_distinct():
    for patterns in random_pairs(3).patterns.values():
        overlaps = patterns.reshape(25, 25) @ patterns.reshape(25, 25).T
        assert (np.diag(overlaps) == 6).all()
        assert np.triu(overlaps, 1).max() <= 3


def test_the_associator_learns_and_reports(tmp_path):
    results = associator.run(2, seed=2000, out=tmp_path)
    assert results.runs["converged"].all()
    assert (
        results.epochs.groupby("seed")["error"].agg(["first", "last"]).to_numpy().tolist()
        == [[1, 0]] * 2
    )
    assert (tmp_path / "report.html").exists()
    assert list(tmp_path.glob("*raster*.png"))
    unwatched = associator.run(2, seed=2000, workers=1)
    pd.testing.assert_frame_equal(results.epochs, unwatched.epochs, check_exact=True)


def test_the_associator_takes_its_shapes_from_a_pattern_file(tmp_path):
    ns.io.write_patterns(
        ns.Trials({"Input": np.eye(3), "Output": np.eye(4)[1:]}), tmp_path / "p.tsv"
    )
    measures = associator(patterns=tmp_path / "p.tsv", hidden=30).measures
    assert (measures["converged"], measures["recalled"]) == (True, 1)


@pytest.mark.parametrize(
    ("settings", "layer", "stripes"),
    [
        ({}, "PFCmnt", 2),
        ({"algorithm": "classic"}, "PFC", 8),
        ({"algorithm": "classic", "stripes": 2}, "PFC", 2),
        ({"algorithm": "emergent"}, "PFCmnt", 8),
        ({"algorithm": "emergent", "stripes": 4}, "PFCmnt", 4),
    ],
    ids=str,
)
def test_scenes_report_the_stripes_that_they_build(settings, layer, stripes):
    def stop(net):
        raise StopIteration(math.prod(net[layer].shape[:2]))

    with pytest.raises(StopIteration) as built, hooked(stop):
        scenes(**settings)
    assert built.value.value == Plan(scenes, settings).conditions[0].cells["stripes"] == stripes


@pytest.mark.parametrize(
    ("ignored", "cause"),
    [
        ({"acetylcholine": 2}, {"algorithm": "emergent"}),
        ({"burst_gain": 2}, {"lesion": "dopamine"}),
        ({"distractor_kind": "shared"}, {}),
        ({"scenes": "long"}, {"classes": __file__}),
    ],
)
def test_scenes_neither_take_nor_report_a_setting_that_they_ignore(ignored, cause):
    (name,) = ignored
    assert Plan(scenes, cause).settings[name] == ["none"]
    with pytest.raises(ns.ValidationError, match=f"{name} needs"):
        Plan(scenes, cause | ignored)
