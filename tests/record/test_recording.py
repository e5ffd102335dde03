import numpy as np
import pytest
from networks import FIRST, PAIRS, associator, everything

import neurosim as ns


@pytest.fixture
def sim():
    return ns.Simulator(associator(), seed=1)


def test_samples_carry_their_time_and_label(sim):
    cycles, phases, trials = (
        sim.record("Hidden.act", every=e) for e in ("cycle", "phase", "trial")
    )
    sim.test(PAIRS)
    cycles, phases, trials = cycles.data, phases.data, trials.data
    assert cycles["Hidden.act"].shape == (600, 4, 4)
    assert cycles.cycle.values.tolist() == list(range(100)) * 6
    assert phases.phase.values.tolist() == ["q1", "q2", "minus", "plus"] * 6
    assert trials.label.values.tolist() == list("abcdef")
    assert phases.equals(cycles.isel(time=slice(24, None, 25)))
    assert trials.equals(cycles.isel(time=slice(99, None, 100)))
    np.testing.assert_array_equal(trials["Hidden.act"][-1], sim["Hidden.act"])


def test_recording_changes_no_result(sim):
    unwatched = ns.Simulator(associator(), seed=1)
    sim.record("*", every="cycle", last=3)
    sim.train(PAIRS, epochs=3)
    unwatched.train(PAIRS, epochs=3)
    assert everything(sim) == everything(unwatched)


def test_last_and_a_folder_agree_with_a_whole_recording(sim, tmp_path):
    whole = sim.record("*.act", every="cycle")
    latest = sim.record("*.act", every="cycle", last=250)
    sim.record("*.act", every="cycle", to=tmp_path / "run")
    sim.train(PAIRS, epochs=20)
    assert latest.data.equals(whole.data.isel(time=slice(-250, None)))
    assert ns.open_recording(tmp_path / "run").equals(whole.data)


def test_a_recording_survives_a_change_of_parameter_and_can_stop(sim):
    with sim.record("Hidden.gi") as recording:
        sim.run_trial(FIRST, label="before")
        sim.network.set("Hidden.inhibition.gi", 3)
        sim.run_trial(FIRST, label="after")
    sim.run_trial(FIRST)
    assert recording.data.label.values.tolist() == ["before", "after"]


def test_a_recording_keeps_its_phases_when_the_schedule_changes(sim):
    recording = sim.record("Hidden.act", every="phase")
    sim.run_trial(FIRST)
    sim.network.schedule = [ns.Phase("minus", 50), ns.Phase("plus", 20)]
    sim.run_trial(FIRST)
    assert recording.data.phase.values.tolist() == ["q1", "q2", "minus", "plus", "minus", "plus"]


def test_an_empty_recording_has_no_samples(sim):
    assert sim.record("Hidden.act").data["Hidden.act"].shape == (0, 4, 4)


def test_what_cannot_fit_is_refused_before_the_run(sim):
    sim.record("InputToHidden.wt", every="cycle")
    with pytest.raises(ns.ValidationError, match="GB"):
        sim.train(PAIRS, epochs=10**8)
    assert sim.trial == 0


def test_a_folder_in_use_is_left_alone(sim, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ns.ValidationError, match="in use"):
        sim.record("Hidden.act", to=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_refused_change_costs_no_recording_its_samples(sim):
    acts, _ = sim.record("Hidden.act"), sim.record("Hidden.fbi")
    hidden = sim.network["Hidden"]
    inhibition, hidden.inhibition = hidden.inhibition, None
    with pytest.raises(ns.ValidationError, match=r"Hidden\.fbi is being recorded"):
        sim.run_trial(FIRST)
    hidden.inhibition = inhibition
    sim.run_trial(FIRST)
    np.testing.assert_array_equal(acts["Hidden.act"], [sim["Hidden.act"]])


def test_a_folder_is_taken_before_its_first_sample(sim, tmp_path):
    sim.record("Hidden.act", to=tmp_path)
    with pytest.raises(ns.ValidationError, match="in use"):
        sim.record("Output.act", to=tmp_path)
    assert ns.open_recording(tmp_path)["Hidden.act"].shape == (0, 4, 4)


def test_a_signal_named_as_a_coordinate_is_refused_before_the_run():
    net = associator()
    net.add(ns.Signal("phase"))
    with pytest.raises(ns.ValidationError, match="coordinate 'phase'"):
        ns.Simulator(net).record("phase")
