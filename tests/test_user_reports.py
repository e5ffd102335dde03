"""Faults that users reported in other simulators. Each test names its report on GitHub."""

import random
import runpy

import numpy as np
import pytest
import replaying
from comparing import assert_same, continue_in_a_new_process
from numpy.testing import assert_allclose, assert_array_equal
from places import ROOT
from weight_samples import CPP

import neurosim as ns
from neurosim import leabra
from neurosim.leabra.associator import associator, random_pairs
from neurosim.leabra.emergent import LAYER_NAMES
from neurosim.models import pbwm

PAIRS = {"Input": np.eye(4), "Output": np.eye(4)[::-1]}


def network(**hidden):
    net = ns.Network("reports")
    net.add(leabra.Input("Input", 4))
    net.add(leabra.Hidden("Hidden", (1, 2, 3, 3), **hidden))
    net.add(leabra.Target("Output", 4))
    net.connect("Input", "Hidden")
    net.connect("Hidden", "Output", feedback=0.2)
    return net


def hidden_activity(sim):
    return sim.run(PAIRS, learn=False, collect=["Hidden.act_m"])["Hidden.act_m"]


def test_a_selector_that_names_nothing_is_an_error():
    """emer/emergent 102, emer/axon 307"""
    with pytest.raises(ns.UnknownNameError, match=r"'#Hiden'\. Did you mean '#Hidden'"):
        ns.apply_sheet(network(), {"#Hiden": {"Layer.Inhib.Layer.Gi": "2"}})


def test_pool_inhibition_works_when_switched_on_after_building():
    """emer/emergent 38"""
    early = ns.Simulator(network(inhibition=None, pool_inhibition=leabra.FFFB()))
    late = ns.Simulator(network())
    before = hidden_activity(late)
    ns.apply_sheet(late.network, {"#Hidden": {"Inhib.Layer.On": False, "Inhib.Pool.On": True}})
    after = hidden_activity(late)
    assert_array_equal(after, hidden_activity(early))
    assert not np.allclose(after, before, atol=0.01)


def test_cpp_weights_with_a_scale_for_each_synapse(tmp_path):
    """emer/emergent 53"""
    (tmp_path / "scaled.wts").write_text(CPP)
    (path,) = ns.io.read_weights(tmp_path / "scaled.wts").layers[0].paths
    assert_allclose([path.weights, path.scales], [[0.25, 0.75, 0, 0.1], [0.5, 1, 1, 0.8]])


def test_generated_patterns_depend_on_the_seed_alone():
    """emer/emergent 119"""

    def patterns(seed):
        sim = ns.Simulator(network(), seed)
        drawn = sim.test(lambda rng: {"Input": rng.random((3, 4))}, collect=["Input.pattern"])
        return [*np.ravel(drawn["Input.pattern"].tolist()), *random_pairs(seed)["Input"].ravel()]

    first = patterns(3)
    random.random(), np.random.random(5), ns.Simulator(network(), 3).train(PAIRS)
    assert patterns(3) == first != patterns(4)


@pytest.mark.parametrize("threads", [1, 2])
def test_pooled_layers_match_the_reference_on_any_number_of_threads(shared, threads):
    """emer/axon 239"""
    replaying.replay(replaying.read_trace(shared, "c_pools"), threads=threads)


def test_a_wrong_answer_leaves_nothing_in_the_plus_phase_and_is_unlearned():
    """emer/axon 238"""
    net = ns.Network("reports")
    net.connect(net.add(leabra.Input("Input", 2)), net.add(leabra.Target("Output", 4)))
    sim = ns.Simulator(net)
    sim.set_weights("InputToOutput", [[0.9, 0.5], [0.2, 0.5], [0.2, 0.5], [0.2, 0.5]])
    assert sim.run_trial({"Input": [1, 0], "Output": [0, 1, 0, 0]})["choice"] == 0
    assert_allclose(sim["Output.act_p"], [[0, 0.95, 0, 0]])
    wrong, right = sim.weights("InputToOutput")[:2, 0]
    assert wrong < np.float32(0.9) and right > np.float32(0.2)


def test_only_a_new_simulator_resets_loaded_weights(tmp_path):
    """compcogneuro/sims 19"""
    trained, sim = ns.Simulator(network(), 1), ns.Simulator(network(), 2)
    untrained = sim["InputToHidden.wt"]
    trained.train(PAIRS, epochs=3)
    ns.io.save_weights(trained, tmp_path / "trained.wts")
    ns.io.load_weights(sim, tmp_path / "trained.wts")
    sim.reset_activity()
    sim.test(PAIRS)
    for address in "InputToHidden.wt", "Hidden.act_p_avg":
        assert_array_equal(sim[address], trained[address])
    assert_array_equal(ns.Simulator(sim.network, 2)["InputToHidden.wt"], untrained)


def test_one_call_runs_ten_different_repeatable_subjects():
    """compcogneuro/sims 47"""
    first, again = (associator.run(runs=10, settings={"max_epochs": 1}) for _ in range(2))
    assert len(first.runs) == first.runs["seed"].nunique() == first.epochs["sse"].nunique() == 10
    assert first.epochs.equals(again.epochs)


def test_weights_do_not_drift_from_emergents(shared):
    """benureau/leabra 3"""
    recorded = replaying.read_trace(shared, "a_basic")
    sim = replaying.build(recorded)
    for trial in recorded["trials"]:
        sim.run_trial(trial["inputs"])
        for name, synapses in trial["synapses"].items():
            assert_allclose(sim[f"{name}.wt"], synapses["Wt"], atol=1e-3)


def test_potential_current_and_activity_match_emergents_cycle_by_cycle(shared):
    """benureau/leabra 1"""
    recorded = replaying.read_trace(shared, "b_nothresh")
    sim, trial = replaying.build(recorded), recorded["trials"][0]
    recording = sim.record("Hidden.vm", "Hidden.inet", "Hidden.act", every="cycle")
    sim.run_trial(trial["inputs"])
    for theirs in "Vm", "Inet", "Act":
        ours = recording[f"Hidden.{theirs.lower()}"].values.reshape(100, -1)
        assert_allclose(ours, trial["cycles"]["Hidden"]["unit"][theirs], atol=1e-4)


@pytest.mark.parametrize(
    ("pattern", "expected_active"), [(ns.Full(), 20), (ns.Sparse(0.25), 5 + 2), (ns.OneToOne(), 1)]
)
def test_input_scaling_is_as_worked_out_by_hand(pattern, expected_active):
    """cdgreenidge/leabra7 8"""
    net = ns.Network("reports")
    net.add(leabra.Input("Input", 100, expected=leabra.ExpectedActivity(initial=0.2)))
    net.add(leabra.Hidden("Hidden", 100))
    net.connect("Input", "Hidden", pattern=pattern, scale=2, relative=3)
    net.connect("Hidden", "Hidden", relative=1)
    sim = ns.Simulator(net)
    sim.run_trial({}, learn=False)
    assert sim["InputToHidden.gscale"] == pytest.approx(2 * 3 / (3 + 1) / expected_active)


def test_inhibition_and_its_feedforward_part_can_be_recorded():
    """cdgreenidge/leabra7 30"""
    watched, unwatched = ns.Simulator(network()), ns.Simulator(network())
    recording = watched.record("Hidden.inhibition.level", "Hidden.ffi", "Hidden.fbi", every="cycle")
    for sim in watched, unwatched:
        sim.train(PAIRS)
    level, ffi, fbi = (values.to_numpy() for values in recording.data.values())
    assert len(ffi) == 400 and ffi.max() > 0.1
    assert_allclose(level, 1.8 * (ffi + fbi), atol=1e-6)
    assert_same(watched, unwatched)


def test_weights_set_between_trials_act_on_the_next():
    """PrincetonUniversity/PsyNeuLink 2122"""
    net = ns.Network("reports")
    net.connect(net.add(leabra.Input("Input", 1)), net.add(leabra.Target("Output", 2)))
    sim = ns.Simulator(net)
    for strong in 0, 1, 0:
        sim["InputToOutput.wt"] = 0.1 + 0.8 * np.eye(2)[strong]
        assert sim.run_trial({"Input": [1]})["choice"] == strong


@pytest.mark.parametrize(
    ("script", "published"),
    [
        ("faces", {"Input": 2, "Identity": 3.6, "Gender": 1.6, "Emotion": 1.3}),
        ("cats_dogs", {"Name": 4, "Identity": 4, "Color": 1.8, "Species": 1.8}),
    ],
)
def test_the_textbook_examples_keep_the_textbooks_inhibition(shared, script, published):
    """PrincetonUniversity/PsyNeuLink 2122"""
    example = runpy.run_path(str(ROOT / "examples" / f"{script}.py"))
    net = example["build"](shared / "data" / "emergent" / f"{script}.wts").network
    path = LAYER_NAMES["Inhib.Layer.Gi"]
    assert {name: net.get(f"{name}.{path}") for name in published} == published


def test_a_misspelt_parameter_is_an_error():
    """brian-team/brian2 393"""
    net = network()
    for owner, wrong, right in [
        (net["Hidden"].inhibition, "gii", "gi"),
        (net["Hidden"], "inhibiton", "inhibition"),
        (net["InputToHidden"].rule, "l_rate", "lrate"),
    ]:
        with pytest.raises(ns.UnknownNameError, match=f"Did you mean '{right}'"):
            setattr(owner, wrong, 1)
    for owner in net, ns.Simulator(net):
        with pytest.raises(AttributeError):
            owner.shedule = ()


def test_a_checkpoint_keeps_random_gating_shuffling_and_what_the_stripes_hold(tmp_path):
    """brian-team/brian2 1131"""
    net = pbwm.build_network({"Input": 4}, 4, stripes=2)
    halted, straight = ns.Simulator(net, 1), ns.Simulator(net, 1)
    halted.train(PAIRS, epochs=5)
    straight.train(PAIRS, epochs=10)
    assert halted["PFCmntD.maint"].any()
    assert_same(continue_in_a_new_process(halted, PAIRS, 5, tmp_path), straight)
