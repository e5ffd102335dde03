import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import xarray
from view_networks import AWKWARD, gated_network, gated_trials, growing_recording

import neurosim as ns
from neurosim.cli import main
from neurosim.plot.samples import Samples
from neurosim.plot.synapses import synapses_in
from neurosim.view import content
from neurosim.view.thinning import times_within


@pytest.fixture
def sim():
    sim = ns.Simulator(gated_network(), seed=3)
    sim.train(gated_trials(), epochs=2)
    return sim


@pytest.mark.parametrize("learn", [False, True])
def test_a_capture_leaves_the_simulator_as_it_was(sim, learn):
    twin = copy.deepcopy(sim)
    data = ns.view.capture(sim, gated_trials(), learn=learn)
    for address in sim.variables:
        np.testing.assert_array_equal(sim[address], twin[address])
    recording = twin.record("Hidden.act", every="cycle")
    twin.run(gated_trials(), learn=learn)
    xarray.testing.assert_equal(data["Hidden.act"], recording["Hidden.act"])
    np.testing.assert_array_equal(data["InputToHidden:weight"], twin["InputToHidden.wt"])


def test_before_is_the_same_seed_and_lesions_untrained(sim):
    sim.lesion("Decider")
    sim.clamp("dopamine", 0.5)
    before, after = ns.view.before_and_after(sim, lambda rng: gated_trials()).values()
    fresh = ns.Simulator(gated_network(), seed=3)["InputToHidden.wt"]
    np.testing.assert_array_equal(synapses_in(before)["InputToHidden"].weight, fresh)
    assert (synapses_in(after)["InputToHidden"].weight != fresh).any()
    assert (before["dopamine"] == 0.5).all()


def test_a_capture_takes_the_variables_asked_for(sim):
    data = ns.view.capture(sim, gated_trials(), variables=["gi", "Hidden.act_m"])
    assert {k: len(v) for k, v in Samples(data).by_variable.items()} == {"gi": 4, "act_m": 1}
    with pytest.raises(ns.UnknownNameError, match="Did you mean 'act'"):
        ns.view.capture(sim, variables=["acts"])
    with pytest.raises(ns.UnknownNameError, match="No layer has the variable 'Hidden'"):
        ns.view.capture(sim, variables=["Hidden"])


def test_without_trials_a_capture_is_the_present_state(sim):
    sim.start_trial({"Input": [0, 1, 0]})
    sim.run_cycles(16)
    data = ns.view.capture(sim)
    np.testing.assert_array_equal(data["Hidden.act"][0], sim["Hidden.act"])
    assert data["cycle"].item() == 15


def test_captures_survive_a_file(tmp_path):
    sim = ns.Simulator(gated_network(AWKWARD))
    shown = ns.view.before_and_after(sim, gated_trials(AWKWARD)) | {AWKWARD: growing_recording()}
    ns.view.save_captures(shown, tmp_path / "shown.npz")
    loaded = ns.view.load_captures(tmp_path / "shown.npz")
    assert list(loaded) == list(shown)
    for name, data in shown.items():
        xarray.testing.assert_identical(loaded[name], data)


def test_a_damaged_or_foreign_file_is_refused(sim, tmp_path):
    path = tmp_path / "shown.npz"
    ns.view.save_captures(sim, path)
    whole = path.read_bytes()
    for damaged in (b"", whole[:-40], whole[:99] + bytes(50) + whole[149:], pickle.dumps({})):
        path.write_bytes(damaged)
        with pytest.raises(ns.ValidationError, match="Cannot open"):
            ns.view.load_captures(path)
    newer = np.frombuffer(json.dumps({"version": 99}).encode(), np.uint8)
    for header, message in [(np.array([{}]), "pickle"), (newer, "upgrade")]:
        np.savez(path, header=header)
        with pytest.raises(ns.ValidationError, match=message):
            ns.view.load_captures(path)


def test_thinning_keeps_phase_ends_and_decisions_and_then_whole_trials(sim):
    samples = Samples(ns.view.capture(sim, gated_trials()))
    times, (notice,) = times_within(samples, 24)
    assert times[:6].tolist() == [0, 4, 10, 14, 19, 20]
    assert "20 of 80 samples" in notice
    times, (notice,) = times_within(samples, 12)
    assert times.tolist() == [40, 44, 50, 54, 59, 60, 64, 70, 74, 79]
    assert "the last 2 of 4 trials" in notice


def test_a_page_stays_within_its_size_even_for_noise(sim):
    data = ns.view.capture(sim, gated_trials().take(np.arange(200) % 4))
    data["Hidden.act"].values = np.random.default_rng(0).random(data["Hidden.act"].shape)
    assert not ns.view.NetView(data).notices
    page = content.page_content({"noise": data}, 0.06)
    assert 20_000 < len(page["packed"]) <= 60_000
    assert page["captures"][0]["notices"][0].startswith("Thinned")


def test_a_faint_projection_gets_a_factor(sim):
    sim["InputToHidden.wt"] = 0.031
    factors = dict(content.page_content({"": ns.view.capture(sim)})["weightScale"]["factors"])
    assert factors["InputToHidden"] == pytest.approx(0.031, abs=0.002)
    assert factors["HiddenToOutput"] == 1


def test_what_is_too_large_is_named(sim, monkeypatch):
    monkeypatch.setattr(content, "SYNAPSES_PER_MB", 15)
    monkeypatch.setattr(content, "MOST_PER_SAMPLE", 45)
    values, weights = ns.view.NetView(sim).notices
    assert "Hidden.vm" in values and ".act" not in values
    assert weights.endswith("the weights of HiddenToHidden.")


def run_view(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["view", *map(str, arguments)])
    return stop.value.code


def test_the_command_opens_each_kind_of_file(sim, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    sim.save(tmp_path / "a.nsim")
    ns.view.save_captures({"mine": sim}, tmp_path / "b.npz")
    with sim.record("Hidden.act", to=tmp_path / "c"):
        sim.test(gated_trials())
    for name, expected in [("a.nsim", "before training"), ("b.npz", "mine"), ("c", "recall")]:
        assert run_view(tmp_path / name) == 0
        assert opened.pop() == (tmp_path / f"{name}.html").as_uri()
        assert f'"{expected}"' in (tmp_path / f"{name}.html").read_text(encoding="utf-8")
    ns.io.write_patterns(gated_trials(), tmp_path / "trials.tsv")
    options = ["--patterns", tmp_path / "trials.tsv", "--trials", 3, "--no-browser"]
    assert run_view(tmp_path / "a.nsim", *options, "--out", tmp_path / "d.html") == 0
    assert '"trialCount": 3' in (tmp_path / "d.html").read_text(encoding="utf-8")
    assert not opened


OWN_MECHANISM = """
import neurosim as ns

class Mood(ns.Mechanism):
    level = ns.Variable("unit")

if __name__ == "__main__":
    net = ns.Network("moody")
    net.add(ns.leabra.Input("Input", 2)).attach("mood", Mood())
    ns.Simulator(net).save("moody.nsim")
"""


def test_the_command_opens_a_checkpoint_with_the_users_own_mechanisms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("path", "argv"):
        monkeypatch.setattr(sys, name, list(getattr(sys, name)))
    (tmp_path / "moods.py").write_text(OWN_MECHANISM)
    subprocess.run([sys.executable, "moods.py"], check=True)
    assert run_view("moody.nsim", "--no-browser") == 1
    assert run_view("moody.nsim", "--no-browser", "--using", "moods.py") == 0
    assert "<title>moody" in (tmp_path / "moody.nsim.html").read_text(encoding="utf-8")


def test_the_command_refuses_what_it_would_ignore_or_destroy(sim, tmp_path, capsys):
    path = tmp_path / "b.npz"
    ns.view.save_captures(sim, path)
    saved = path.read_bytes()
    for options, message in [(["--out", path], ".html"), (["--patterns", path], "checkpoint")]:
        assert run_view(path, "--no-browser", *options) == 1
        assert message in capsys.readouterr().err
    assert path.read_bytes() == saved
