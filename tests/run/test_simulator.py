import copy
import os
import pickle

import numpy as np
import pytest
from networks import FIRST, PAIRS, associator, everything

import neurosim as ns
from neurosim import leabra


@pytest.fixture
def sim():
    return ns.Simulator(associator(), seed=1)


def test_training_stops_once_the_task_is_learned(sim):
    log = sim.train(PAIRS, epochs=100, until_clean=2)
    assert log.attrs["converged"] and len(log) < 100
    assert log["error"].iloc[0] > 0 and log["error"].iloc[-2:].tolist() == [0, 0]
    assert sim.test(PAIRS)["choice"].tolist() == list(range(6))


def test_a_seed_decides_the_run(sim):
    same, other = ns.Simulator(associator(), seed=1), ns.Simulator(associator(), seed=2)
    for each in (sim, same, other):
        each.train(PAIRS, epochs=3)
    assert everything(sim) == everything(same) != everything(other)


def test_cycles_phases_trials_and_tables_give_the_same_bits(sim):
    by_trial, by_parts = pickle.loads(pickle.dumps(sim)), ns.Simulator(associator(), seed=1)
    scores = sim.run(PAIRS, learn=True)
    for row, (cue, target) in enumerate(zip(PAIRS["Input"], PAIRS["Output"], strict=True)):
        assert by_trial.run_trial({"Input": cue, "Output": target})["sse"] == scores["sse"][row]
        by_parts.start_trial({"Input": cue})
        by_parts.run_cycles(30)
        by_parts.run_phase("minus")
        assert by_parts.cycle == 75
        by_parts.present({"Output": target})
        assert by_parts.finish_trial()["correct"] == scores["correct"][row]
    assert everything(sim) == everything(by_trial) == everything(by_parts)


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_threads_give_the_same_bits():
    def pooled():
        return associator((2, 2, 9, 9), pool_inhibition=leabra.FFFB())

    one, two = (ns.Simulator(pooled(), seed=1, threads=count) for count in (1, 2))
    one.train(PAIRS, epochs=20)
    two.train(PAIRS, epochs=20)
    assert everything(one) == everything(two)


def test_testing_changes_no_weight(sim):
    before = sim["InputToHidden.wt"]
    sim.test(PAIRS)
    np.testing.assert_array_equal(sim["InputToHidden.wt"], before)


def test_only_scored_trials_with_a_target_count(sim):
    twin = pickle.loads(pickle.dumps(sim))
    columns = PAIRS | {"Output": [None, *PAIRS["Output"][1:]]}
    trials = ns.Trials(columns, scored=[1, 1, 1, 0, 0, 0], ordered=True)
    sse = twin.run(trials, learn=True)["sse"]
    assert np.isnan(sse[0])
    assert sim.train(trials)["sse"][0] == pytest.approx(sse[1:3].mean())


def test_after_epoch_can_add_columns_and_stop(sim):
    def watch(row):
        row["weight"] = float(sim["InputToHidden.wt"].mean())
        return row["weight"] > 0 and sim.epoch == 3

    assert sim.train(PAIRS, epochs=10, after_epoch=watch)["weight"].nunique() == 3


def test_a_later_change_of_parameter_takes_effect(sim):
    early = associator(inhibition=leabra.FFFB(gi=2.5), noise=leabra.Noise())
    expected = ns.Simulator(early, seed=1)
    sim.network["Hidden"].inhibition.gi = 2.5
    sim.network["Hidden"].noise = leabra.Noise()
    sim.train(PAIRS, epochs=2)
    expected.train(PAIRS, epochs=2)
    assert everything(sim) == everything(expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda net: net.set("InputToHidden.weights.low", 0.1),
        lambda net: net.set("InputToHidden.rule.contrast.gain", 2),
        lambda net: net.connect("Input", "Output"),
    ],
)
def test_a_change_that_cannot_take_effect_is_refused(sim, change):
    change(sim.network)
    with pytest.raises(ns.ValidationError, match="new Simulator"):
        sim.train(PAIRS)


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda sim: sim.run_trial({"Inptu": np.ones(9)}), "Did you mean 'Input'"),
        (lambda sim: sim.run_trial({"Hidden": np.ones(16)}), "takes no patterns"),
        (lambda sim: sim.run_trial({"Input": np.ones(8)}), r"shape \(3, 3\)"),
        (lambda sim: sim.run_trial({"Output": np.ones((3, 2))}), "Transpose"),
        (lambda sim: sim.run_trial({"Input": np.full(9, np.inf)}), "infinite"),
        (lambda sim: sim.run_trial(np.ones(9)), "by the name of their layer"),
        (lambda sim: sim.train({"Input": np.ones((2, 8))}), r"shape \(3, 3\)"),
        (lambda sim: sim.train(PAIRS | {"Inptu": [None] * 6}), "Did you mean 'Input'"),
        (lambda sim: sim.train(PAIRS | {"Output": list("abcdef")}), "holds text"),
        (lambda sim: sim.train({"Input": np.ones((0, 9))}), "no trials"),
        (lambda sim: sim.train(PAIRS, epochs=1.5), "whole number"),
        (lambda sim: sim["Hidden.akt"], "Did you mean 'act'"),
        (lambda sim: sim["Hidden"], "Hidden.act"),
        (lambda sim: sim.__setitem__("Hidden.act", np.ones(3)), r"shape \(4, 4\)"),
        (lambda sim: sim.__setitem__("InputToHidden.wt", 2), "lie in 0..1"),
        (lambda sim: sim.__setitem__("Hidden.changed", 99), "its mechanism keeps"),
        (lambda sim: sim.set_weights("InputToHidden", np.ones((9, 16))), "receivers, senders"),
        (lambda sim: sim.lesion("Hidden", units=[16]), "units 0 to 15"),
        (lambda sim: sim.lesion("Output", units=[0, 0, 1, 1, 0, 0]), "True and False"),
        (lambda sim: sim.release("Hidden"), "not clamped"),
        (lambda sim: sim.run_cycles(1), "start_trial"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(sim, mistake, advice):
    before = everything(sim)
    with pytest.raises(ns.NeurosimError, match=advice):
        mistake(sim)
    assert everything(sim) == before


def test_writing_to_a_copy_of_a_variable_is_refused(sim):
    with pytest.raises(ValueError, match="read-only"):
        sim["Hidden.act"][0] = 1


def test_a_trial_under_way_must_end_first(sim):
    sim.start_trial(FIRST)
    with pytest.raises(ns.SimulationError, match="finish_trial"):
        sim.train(PAIRS)
    with pytest.raises(ns.SimulationError, match="after 100 of these 101"):
        sim.run_cycles(101)


def test_lesioned_units_are_silent_and_do_not_learn(sim):
    before = sim.weights("InputToHidden")
    sim.lesion("Hidden", units=range(8))
    activity = sim.record("Hidden.act", every="cycle")
    sim.train(PAIRS, epochs=2)
    peaks = activity["Hidden.act"].max("time").values.ravel()
    assert (peaks[:8] == 0).all() and peaks[8:].max() > 0.5
    changed = (sim.weights("InputToHidden") != before).any(axis=1)
    assert not changed[:8].any() and changed[8:].any()
    sim.release("Hidden")
    sim.test(PAIRS)
    assert activity["Hidden.act"].max("time").values.ravel()[:8].max() > 0


def test_a_lesion_of_no_units_does_nothing(sim):
    whole = ns.Simulator(associator(), seed=1)
    sim.lesion("Hidden", units=[])
    for each in (sim, whole):
        each.train(PAIRS)
    assert everything(sim) == everything(whole)


def test_a_silenced_output_is_always_wrong(sim):
    sim.lesion("Output")
    assert sim.test(PAIRS)["error"].all()


def test_learning_sees_clamped_activity_until_it_is_released(sim):
    sim.clamp("Hidden.act", 0.7)
    sim.run_trial(FIRST)
    np.testing.assert_allclose(sim["Hidden.avg_s"], 0.7, atol=1e-6)
    sim.release("Hidden.act")
    sim.run_trial(FIRST)
    assert sim["Hidden.avg_s"].min() < 0.01


@pytest.mark.parametrize("level", [255, 1.2, -1])
@pytest.mark.parametrize("layer", ["Input", "Output"])
def test_patterns_well_past_a_clamp_are_refused(sim, layer, level):
    wrong = FIRST | {layer: level * FIRST[layer]}
    for run in (sim.run_trial, lambda trial: sim.train({k: [v] for k, v in trial.items()})):
        with pytest.raises(ns.ValidationError, match=f"{layer} takes values from -0.1 to 1.1"):
            run(wrong)
    assert sim.trial == 0
    sim.run_trial(FIRST | {layer: 1.05 * FIRST[layer]})


def test_a_soft_clamp_takes_more_but_not_pixel_values(sim):
    sim.network.set("Input.clamp.hard", False)
    sim.run_trial({"Input": 3 * FIRST["Input"]})
    with pytest.raises(ns.ValidationError, match="from -50 to 50"):
        sim.run_trial({"Input": 255 * FIRST["Input"]})


def test_a_cut_projection_carries_nothing(sim):
    sim.run_trial(FIRST)
    sim.lesion("HiddenToOutput")
    sim.run_trial({"Input": FIRST["Input"]})
    assert sim["Output.ge"].max() == 0 < sim["Hidden.ge"].max()


def test_frozen_weights_stay_while_others_learn(sim):
    before = everything(sim)
    sim.freeze("InputToHidden")
    sim.train(PAIRS)
    after = everything(sim)
    assert after["InputToHidden.wt"] == before["InputToHidden.wt"]
    assert after["HiddenToOutput.wt"] != before["HiddenToOutput.wt"]


def test_readers_see_a_clamped_signal_whatever_its_sender_does():
    net = ns.Network()
    dopamine = net.add(ns.Signal("dopamine"))
    net.add(leabra.Input("SNc", 1)).attach("release", leabra.Dopamine(dopamine=dopamine))
    net.add(leabra.Layer("Value", 1, neuron=leabra.RewardPrediction(low=0)))
    net.connect("SNc", "Value", weights=0.0, rule=leabra.DeltaRule(dopamine=dopamine, lrate=1))
    sim = ns.Simulator(net)
    sim.lesion("dopamine")
    sim.run_trial({"SNc": 0.5})
    assert sim["SNcToValue.wt"] == 0
    sim.clamp("dopamine", 0.2)
    sim.run_trial({"SNc": 0.5})
    assert sim["SNcToValue.wt"] == pytest.approx(0.2 * 0.5)


def test_a_shallow_copy_shares_nothing(sim):
    twin, untouched = copy.copy(sim), ns.Simulator(associator(), seed=1)
    twin.lesion("Hidden")
    twin.network.set("Hidden.inhibition.gi", 3)
    for each in (sim, untouched):
        each.train(PAIRS)
    assert everything(sim) == everything(untouched)
    assert copy.deepcopy(sim).network.get("Hidden.inhibition.gi") == 1.8


@pytest.mark.parametrize(
    "change",
    [
        lambda sim: sim.lesion("InputToHidden"),
        lambda sim: sim.release("OutputToHidden"),
        lambda sim: sim.clamp("InputToHidden.wt", 0),
        lambda sim: sim.set_weights("InputToHidden", np.ones((16, 9))),
    ],
)
def test_synapses_change_only_when_no_running_sum_holds_their_input(sim, change):
    sim.lesion("OutputToHidden")
    sim.start_trial(FIRST)
    sim.run_cycles(30)
    before = everything(sim)
    with pytest.raises(ns.SimulationError, match="middle of a trial"):
        change(sim)
    assert everything(sim) == before
    sim.run_phase("plus")
    change(sim)


def test_released_weights_learn_on_from_where_they_were_held(sim):
    sim.clamp("InputToHidden.wt", 0.9)
    sim.train(PAIRS)
    sim.release("InputToHidden.wt")
    sim.train(PAIRS)
    assert 0 < np.abs(sim["InputToHidden.wt"] - np.float32(0.9)).max() < 0.1


def test_an_initial_value_takes_effect_until_the_first_trial(sim):
    sim["Output.act_p_avg"] = 0.3
    for layer in ("Input", "Output"):
        sim.network.set(f"{layer}.expected.initial", 0.6)
    assert [sim["Input.act_p_avg"], sim["Output.act_p_avg"]] == pytest.approx([0.6, 0.3])


def test_a_lesion_outlasts_a_mechanism_and_can_still_be_saved(sim, tmp_path):
    sim.network["InputToHidden"].rule = None
    sim.lesion("Input")
    sim.network["Input"].averages = None
    sim.save(tmp_path / "lesioned.ckpt")
    loaded = ns.load(tmp_path / "lesioned.ckpt")
    loaded.run_trial(FIRST)
    assert not loaded["Input.act"].any()


@pytest.mark.parametrize(("streak", "epochs"), [(2, 1), (3, 2), (5, 2), (6, 3), (7, 5)])
def test_a_streak_runs_across_epochs_and_over_trials_without_a_score(streak, epochs):
    net = ns.Network()
    net.add(leabra.Target("Output", 1))  # it stays silent, so a target of 1 is an error
    targets = iter([[0, 1, 0, 0], [0, None, 0, 0], [0, 1, 0, 0], [0, 0, None, 0], [0, 0, 0, 0]])
    log = ns.Simulator(net).train(lambda _: {"Output": next(targets)}, 5, until_streak=streak)
    assert (len(log), log.attrs["converged"]) == (epochs, True)


def test_a_signal_knows_whether_the_trial_gave_it():
    net = associator()
    net.add(ns.Signal("mood"))
    seen = ns.Simulator(net).run({"mood": [2, None]}, learn=False, collect=["mood", "mood.given"])
    assert (list(seen["mood"]), list(seen["mood.given"])) == ([2, 2], [1, 0])
