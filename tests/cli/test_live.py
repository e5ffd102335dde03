import sys

import pytest
from live_pages import do

import neurosim as ns
from neurosim.cli import main
from neurosim.models.pbwm.experiments import scenes

SCRIPT = """
import numpy as np
import neurosim as ns

net = ns.Network("mine")
net.connect(net.add(ns.leabra.Input("Input", 2)), net.add(ns.leabra.Target("Output", 2)))
ns.Simulator(net, seed=4).run_trial({"Input": [1, 0]}, label="probe")
sim = ns.Simulator(net, seed=5)
sim.test({"Input": np.eye(2)})
sim.train({"Input": np.eye(2), "Output": np.eye(2)}, 7)
sim.save("trained.nsim")
"""


@pytest.fixture
def live(monkeypatch, tmp_path, capsys):
    """Returns the view that the command would serve, or else its error."""
    monkeypatch.chdir(tmp_path)
    for name in ("path", "argv"):
        monkeypatch.setattr(sys, name, list(getattr(sys, name)))
    (tmp_path / "mine.py").write_text(SCRIPT)
    served = []
    monkeypatch.setattr(ns.live.LiveView, "serve", lambda view, *_, **__: served.append(view))

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["live", *arguments])
        return capsys.readouterr().err if stop.value.code else served.pop()

    return run


def test_an_experiment_opens_untrained_and_runs_to_its_own_result(live):
    view = live("pbwm-scenes", "--seed", "2", "--set", "distribution=more-nontarget")
    assert (view.sim.seed, view.sim.trial) == (2, 0)
    frame = do(view, "start")
    log = scenes(2, distribution="more-nontarget").log
    assert frame["curves"]["runs"][0]["points"] == log[["epoch", "error"]].values.tolist()
    assert frame["tasks"][:2] == ["training", "test"]


def test_a_parameter_that_was_set_can_be_changed_again(live):
    view = live("leabra-associator", "--set", "Hidden.inhibition.gi=2.2")
    assert view.sim.network.get("Hidden.inhibition.gi") == 2.2
    do(view, "set", address="Hidden.inhibition.gi", text="1.5")
    do(view, "step", size="trial")
    assert view.sim.network.get("Hidden.inhibition.gi") == 1.5


def test_a_script_ends_at_its_training_and_so_saves_nothing(live, tmp_path):
    view = live("mine.py", "--simulator", "2")
    assert not (tmp_path / "trained.nsim").exists()
    assert do(view, "start")["tasks"] == ["training", "test"]
    assert (view.sim.seed, view.sim.epoch, view.sim.trial) == (5, 7, 14)
    frame = do(live("mine.py"))
    assert (frame["seed"], frame["choices"], frame["learn"]) == (4, ["probe"], False)
    assert not (tmp_path / "trained.nsim").exists()


def test_the_page_says_what_it_leaves_out_of_a_script(live, tmp_path):
    (tmp_path / "calls.py").write_text(SCRIPT.replace(", 7)", ", 7, after_epoch=print)"))
    pages = [live(name, "--simulator", "2")._page for name in ("mine.py", "calls.py")]
    assert ["after_epoch" in page for page in pages] == [False, True]
    assert "one by one" in live("mine.py")._page and "one by one" not in pages[0]


def test_a_script_may_open_the_view_itself_and_a_checkpoint_opens(live, tmp_path):
    (tmp_path / "own.py").write_text(SCRIPT + "ns.live.LiveView(sim).serve()")
    assert live("own.py").sim.epoch == live("trained.nsim").sim.epoch == 7


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("mine.py --seed 1", "need an experiment"),
        ("mine.py --simulator 3", "no number 3"),
        ("absent.py", "no script"),
        ("leabra-associator --set hidden=9,16", "give hidden one value"),
        ("leabra-associator --set Hiden.inhibition.gi=2", "Cannot set Hiden"),
    ],
)
def test_what_would_be_ignored_is_refused(live, arguments, message):
    assert message in live(*arguments.split())
