"""The export to Brian2: what spikes, how well it agrees with the rate code, and what is refused."""

import subprocess
import sys

import brian2
import matplotlib.pyplot as plt
import numpy as np
import pytest
from networks import PAIRS, associator, everything

import neurosim as ns
from neurosim import leabra, spiking
from neurosim.models import pbwm
from neurosim.models.pbwm.emergent import sir2_network
from neurosim.models.pbwm.scene_network import scene_network
from neurosim.tasks.scenes import SceneTask
from neurosim.tasks.sir import SIR2
from neurosim.tasks.working_memory import TASKS

SHORT = [ns.Phase("minus", 45), ns.Phase("plus", 5)]


def trained():
    sim = ns.Simulator(associator(), seed=3)
    assert sim.train(PAIRS, epochs=100, until_clean=2).attrs["converged"]
    return sim


@pytest.fixture(scope="module")
def replay():
    return spiking.export(trained(), PAIRS, traces=["Output"]).run()


def test_an_associator_answers_in_spikes(replay):
    agreement = replay.agreement()
    assert list(agreement.index) == ["Hidden", "Output"]
    assert agreement["r"]["Hidden"] > 0.95
    assert agreement["same_winner"]["Output"] == 1
    assert list(replay.rates("Output").argmax(axis=1)) == list(range(6))
    assert replay.rates("Input") == pytest.approx(95 * PAIRS["Input"].clip(max=1), abs=4)
    for layer, spikes in replay.spikes.groupby("layer", observed=True):
        clamped = {"Input": True, "Hidden": False, "Output": spikes["time"] >= 750}[layer]
        assert (spikes["imposed"] == clamped).all()


def test_export_leaves_the_simulator_and_brian_alone_and_needs_no_compiler(monkeypatch):
    monkeypatch.setattr("brian2.devices.device.auto_target", lambda: pytest.fail("sought Cython"))
    sim = trained()
    before, preferences = everything(sim), dict(brian2.prefs)
    model = spiking.export(sim, PAIRS, copies=2)
    model.network.run(5 * brian2.ms, namespace={})
    assert (everything(sim), dict(brian2.prefs)) == (before, preferences)
    synapses, own = model.projections["InputToHidden"]
    senders, receivers = synapses.i[own] % 9, (synapses.j[own] - model.layers["Hidden"].start) % 16
    assert (synapses.wt[own] == sim.weights("InputToHidden")[receivers, senders]).all()


def test_the_answer_comes_from_the_synapses_in_brian():
    model = spiking.export(trained(), PAIRS)
    synapses, own = model.projections["HiddenToOutput"]
    synapses.wt[own] = 0
    replay = model.run()
    assert replay.rates("Hidden").any() and not replay.rates("Output", (0, 750)).any()
    assert replay.agreement()["same_winner"]["Output"] == 0


def test_inhibition_is_computed_in_brian(replay):
    model = spiking.export(trained(), PAIRS)
    model.pools.gi = 0
    assert model.run().rates("Hidden").mean() > 3 * replay.rates("Hidden").mean()


def test_trials_give_the_same_spikes_however_they_share_the_copies(replay):
    in_rounds = spiking.export(trained(), PAIRS, copies=4, traces=["Output"]).run()
    assert in_rounds.spikes.equals(replay.spikes)
    np.testing.assert_allclose(in_rounds.potentials("Output"), replay.potentials("Output"))


class Drive(ns.Mechanism):
    @ns.kernel("inhibit")
    def drive(self, layer):
        for i in range(layer.size // 2):
            layer.ge_bias[i] = 0.2
            layer.gi_extra[i] += 0.3


class Watcher(ns.Mechanism):
    first = ns.Variable("one")

    @ns.kernel("modulate")
    def watch(self, layer):
        self.first[0] = layer.act[0]


def test_every_mechanism_with_a_counterpart_keeps_the_rates():
    """Each layer has one mechanism, set strongly enough that leaving it out would show."""
    layers = {
        "Plain": {},
        "Pooled": {"pool_inhibition": leabra.FFFB(gi=2.2), "inhibition": leabra.FFFB(gi=1.2)},
        "Peak": {"inhibition": leabra.FFFB(gi=1.3, max_vs_avg=0.8)},
        "Top": {"inhibition": leabra.KWTA(k=5)},
        "Average": {"inhibition": None, "pool_inhibition": leabra.AverageKWTA(k=2)},
        "Graded": {"neuron": leabra.Neuron(rate=leabra.NXX1(gain=30))},
        "Shifted": {"neuron": leabra.Neuron(gbar_l=0.2, gbar_i=0.8, erev_i=0.2)},
        "Self": {"inhibition": leabra.FFFB(gi=1.2), "self_inhibition": leabra.SelfInhibition()},
        "Noisy": {"noise": leabra.Noise(sd=0.1)},
        "Soft": {"clamp": leabra.InputClamp(hard=False, gain=0.5, mix=0.5)},
        "Driven": {"extras": {"drive": Drive(), "watcher": Watcher()}},
        "Inhibited": {"inhibition": None},
        "Lesioned": {},
    }
    net = ns.Network("zoo", SHORT)
    cue = net.add(leabra.Input("Input", 20, expected=leabra.ExpectedActivity(initial=0.3)))
    weights = ns.Uniform(0.05, 0.95)
    for name, slots in layers.items():
        net.connect(cue, net.add(leabra.Hidden(name, (2, 2, 2, 3), **slots)), weights=weights)
    net.connect(
        cue, "Inhibited", name="Brake", transmission=leabra.Inhibitory(), scale=2, rule=None
    )
    net.connect("Plain", net.add(leabra.Hidden("Sparse", 24)), pattern=ns.Sparse(0.5))
    net.connect("Plain", "Lesioned", scale=3)
    sim = ns.Simulator(net, seed=1)
    sim.lesion("Lesioned", range(12))
    sim.lesion("PlainToLesioned")
    rng = np.random.default_rng(1)
    cues = rng.permuted(np.tile(np.arange(20) < 6, (6, 1)), axis=1)
    model = spiking.export(sim, {"Input": cues, "Soft": rng.random((6, 24)) < 0.3}, cycle_ms=10)
    replay = model.run()
    for name in [*layers, "Sparse"]:
        activity = replay.activity(name)
        assert activity.mean() > 0.03, name
        assert np.abs(replay.rates(name) / 100 - activity).mean() < 0.03, name
    assert not replay.rates("Lesioned", (0, 500))[:, :12].any()
    borrowed = model.parts["from_rate_run"]
    assert borrowed["Driven"] == (
        "excitation by Drive at Driven.drive; inhibition by Drive at Driven.drive"
    )
    assert (borrowed["Noisy"], borrowed["Top"]) == ("its noise", "nothing")


def test_activity_and_adaptation_carry_over_from_trial_to_trial():
    net = ns.Network("tiring", SHORT)
    cue = net.add(leabra.Input("Input", 1))
    tired = leabra.KNa(slow=leabra.Channel(rise=0.005, most=1, tau=1000))
    hidden = net.add(leabra.Hidden("Hidden", 1, inhibition=None, adaptation=tired))
    net.connect(cue, hidden, weights=0.2)
    loop = net.add(leabra.Hidden("Loop", 1, inhibition=None, neuron=leabra.Neuron(decay=0)))
    net.connect(net.add(leabra.Input("Once", 1)), loop, weights=0.5)
    net.connect(loop, loop, pattern=ns.Full(self_connections=True), weights=0.5)
    sim, trials = ns.Simulator(net), {"Input": [[1]] * 3, "Once": [[1], [0], [0]]}
    replay = spiking.export(sim, trials).run()
    assert replay.phase_ends == {"minus": 45 * 17, "plus": 50 * 17}
    fired = replay.rates("Hidden").ravel()
    assert fired[0] > fired[2] + 20
    recording = sim.record("Hidden.act", every="cycle")
    sim.test(trials)
    counted = recording["Hidden.act"].values.reshape(3, 50)[:, 30:45]
    assert fired == pytest.approx(100 * counted.mean(axis=1), abs=12)
    assert (replay.rates("Loop") > 80).all()
    with pytest.raises(ns.ValidationError, match=r"side by side.*Hidden, Loop"):
        spiking.export(sim, trials, copies=2)


def test_the_scene_network_spikes_and_replays_its_gating():
    task = SceneTask(2)
    sim = ns.Simulator(scene_network(task), seed=2)
    sim.train(task, epochs=100, until_clean=2)
    model = spiking.export(sim, task.present(task.test[:10], np.random.default_rng(2)))
    parts = model.parts
    assert set(parts["role"][["Hidden", "Output", "PFCmnt", "PFCmntD"]]) == {"simulated"}
    assert set(parts["role"][["Critic", "gates", "dopamine"]]) == {"replayed"}
    assert parts["from_rate_run"]["Hidden"] == "nothing"
    assert "Maintenance" in parts["from_rate_run"]["PFCmntD"]
    agreement = model.run().agreement()
    assert agreement["r"].min() >= 0.9 and agreement["same_winner"]["Output"] >= 0.9


@pytest.mark.parametrize(("teacher", "answer"), [("label", "Output"), ("reward", "Premotor")])
def test_the_default_pbwm_spikes(teacher, answer):
    task = TASKS["rule"](0)
    sim = ns.Simulator(pbwm.build_network(task.inputs, task.outputs, teacher=teacher), seed=1)
    pbwm.solve(sim, task)
    trials = task(np.random.default_rng(0)).take(slice(8))
    agreement = spiking.export(sim, trials).run().agreement()
    assert agreement["r"]["Hidden"] > 0.9 and agreement["same_winner"][answer] > 0.8


def test_emergents_own_pbwm_spikes_down_to_its_thalamus():
    """It carries activity over, clamps its reward itself, and subtracts NoGo from Go."""
    trials = SIR2()(np.random.default_rng(1)).rename(Control="CtrlInput").take(slice(3))
    model = spiking.export(ns.Simulator(sir2_network(), seed=1), trials)
    assert "clamping by RewardIfRight" in model.parts["from_rate_run"]["Rew"]
    agreement = model.run().agreement()
    assert agreement["r"][["Hidden", "MatrixGo", "GPiThal"]].min() > 0.9


def _silence(units):
    units[0] = 0


class Meddler(ns.Mechanism):
    @ns.kernel("modulate")
    def meddle(self, layer):
        _silence(layer.act)


class Constant(leabra.Inhibition):
    @ns.kernel("inhibit")
    def inhibit(self, layer):
        layer.gi_layer[0] = 0.5


@pytest.mark.parametrize(
    ("slots", "reason"),
    [
        ({"extras": {"meddler": Meddler()}}, "Meddler at Hidden.meddler changes Hidden.act"),
        ({"inhibition": Constant()}, "Constant at Hidden.inhibition changes Hidden.gi_layer"),
        ({"neuron": leabra.Neuron(gbar_l=0)}, "no leak"),
    ],
)
def test_what_has_no_counterpart_is_refused(slots, reason):
    with pytest.raises(ns.ValidationError, match=rf"{reason}.*replayed=\['Hidden'\]"):
        spiking.export(ns.Simulator(associator(**slots)), PAIRS)


def test_a_refused_layer_can_be_replayed_instead():
    sim = trained()
    sim.clamp("Hidden.gi_layer", 0.6)
    with pytest.raises(ns.ValidationError, match=r"sim\.clamp changes Hidden\.gi_layer"):
        spiking.export(sim, PAIRS)
    model = spiking.export(sim, PAIRS, replayed="Hidden")
    replay = model.run()
    assert model.parts["role"]["Hidden"] == "replayed"
    assert replay.spikes.query("layer == 'Hidden'")["imposed"].all()
    assert list(replay.agreement().index) == ["Output"]
    assert replay.agreement()["r"]["Output"] > 0.9


def test_a_gate_that_clears_another_layer_is_refused():
    net = pbwm.build_network({"Input": 2}, 2, stripe_shape=(2, 2))
    net.set("PFCmntD.maintenance.clear", 0.5)
    with pytest.raises(ns.ValidationError, match=r"^PFCmnt cannot.*Maintenance at PFCmntD"):
        spiking.export(ns.Simulator(net), {"Input": np.eye(2)})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"traces": ["Hiden"]}, "Did you mean 'Hidden'"),
        ({"replayed": ["Outptu"]}, "Did you mean 'Output'"),
        ({"replayed": ["Input", "Hidden", "Output"]}, "Nothing .* could spike"),
        ({"cycle_ms": 0}, "cycle_ms"),
        ({"copies": 0}, "copies"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ns.ValidationError, match=message):
        spiking.export(ns.Simulator(associator()), PAIRS, **options)


def test_a_phase_of_unknown_length_is_refused():
    net = associator()
    net.schedule = [ns.Phase("minus", 50, until=net.add(ns.Signal("done"))), ns.Phase("plus", 5)]
    with pytest.raises(ns.ValidationError, match="fixed length"):
        spiking.export(ns.Simulator(net), PAIRS)


def test_figures_show_the_recorded_spikes(replay):
    figure, (above, below) = plt.subplots(2)
    assert spiking.raster(replay, ["Output"], trials=[4], ax=above) is above
    spikes = replay.spikes.query("trial == 4 and layer == 'Output'")
    ticks = np.array(above.collections[0].get_segments())[:, 0]
    assert ticks.astype(int).tolist() == spikes[["time", "unit"]].to_numpy().tolist()
    assert spiking.membrane(replay, "Output", [4], trial=4, ax=below) is below
    time, potential = below.lines[0].get_data()
    assert list(time[potential == 0]) == list(spikes.query("unit == 4 and not imposed")["time"])
    assert np.isnan(potential[750:]).all() and potential[0] == pytest.approx(-60)
    plt.close(figure)
    with pytest.raises(ns.ValidationError, match=r"traces=\['Hidden'\]"):
        spiking.membrane(replay, "Hidden")
    with pytest.raises(ns.ValidationError, match="trials 0 to 5"):
        spiking.raster(replay, trials=[6])


def test_without_brian_the_error_says_how_to_get_it():
    code = "import sys; sys.modules['brian2'] = None; import neurosim.spiking"
    failed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[spiking]"' in failed.stderr


def test_units_that_tie_all_spike_within_a_tie_gap():
    net = ns.Network("tied", SHORT)
    net.add(leabra.Input("Input", 1))
    net.add(leabra.Hidden("Hidden", 4, inhibition=leabra.KWTA(k=1, tie_gap=0.5)))
    net.connect("Input", "Hidden", weights=0.5)
    replay = spiking.export(ns.Simulator(net), {"Input": [1]}, cycle_ms=10).run()
    assert replay.activity("Hidden").min() > 0.8
    assert np.abs(replay.rates("Hidden") / 100 - replay.activity("Hidden")).max() < 0.1
