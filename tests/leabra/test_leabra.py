"""Each of Leabra's mechanisms against its equation, worked out here in NumPy."""

import numpy as np
import pytest
from networks import FIRST, PAIRS, associator

import neurosim as ns
from neurosim import leabra
from neurosim.leabra.rate import nxx1


def history(net, *addresses, patterns=FIRST):
    sim = ns.Simulator(net, seed=1)
    recording = sim.record(*addresses, every="cycle")
    sim.run_trial(patterns)
    return [recording[address].values.reshape(100, -1) for address in addresses]


def close(ours, expected, tolerance=2e-6):
    np.testing.assert_allclose(ours, np.broadcast_to(expected, np.shape(ours)), atol=tolerance)


@np.errstate(over="ignore")  # in the branch that is worked out and not chosen
def test_the_rate_code_rises_smoothly_to_x_over_x_plus_one():
    rates = np.array([nxx1(leabra.NXX1(), np.float32(x)) for x in np.arange(-0.1, 0.3, 0.0005)])
    assert rates[0] == 0 and (np.diff(rates) >= 0).all() and np.diff(rates).max() < 0.03
    assert nxx1(leabra.NXX1(), np.float32(0)) == pytest.approx(0.33 * 0.5**0.8 / 2)
    assert nxx1(leabra.NXX1(gain=40), np.float32(0.1)) == pytest.approx(4 / 5)


def test_the_membrane_follows_its_currents_and_activity_its_excess():
    names = ("Hidden.vm", "Hidden.ge", "Hidden.gi", "Hidden.act")
    vm, ge, gi, act = history(associator(), *names)
    inet = ge[1:] * (1 - vm[:-1]) + 0.1 * (0.3 - vm[:-1]) + gi[1:] * (0.25 - vm[:-1])
    close(vm[1:], vm[:-1] + inet / 3.3)
    excess = ge - (gi * (0.25 - 0.5) + 0.1 * (0.3 - 0.5)) / (0.5 - 1)
    strong = (excess[1:] > 0.05) & (act[:-1] > 0.01)
    assert strong.any()
    expected = act[:-1] + (excess[1:] / (excess[1:] + 0.01) - act[:-1]) / 3.3
    close(act[1:][strong], expected[strong])


def test_only_large_changes_of_active_units_are_sent():
    act, sent = history(associator(), "Hidden.act", "Hidden.act_sent")
    moved = np.where(np.abs(act[:-1] - sent[:-1]) > 0.005, act[:-1], sent[:-1])
    close(sent[1:], np.where(act[:-1] > 0.1, moved, 0))
    assert ((sent[1:] != act[:-1]) & (act[:-1] > 0.1)).any()


@pytest.mark.parametrize("pattern", [ns.Full(), ns.Sparse(0.5)])
def test_excitation_is_the_scaled_sum_of_what_was_sent(pattern):
    net = associator()
    net["InputToHidden"].pattern = pattern
    sim = ns.Simulator(net)
    sim.run_trial({"Input": np.linspace(0.2, 0.9, 9), "Output": np.eye(6)[0]}, learn=False)
    expected = sum(
        sim[f"{name}ToHidden.gscale"]
        * np.nan_to_num(sim.weights(f"{name}ToHidden"))
        @ sim[f"{name}.act_sent"].ravel()
        for name in ("Input", "Output")
    )
    close(sim["Hidden.ge_raw"].ravel(), expected)


def test_each_pool_gets_the_stronger_of_its_own_and_the_layers_inhibition():
    net = associator(
        (1, 3, 1, 5),
        inhibition=leabra.FFFB(gi=1.7),
        pool_inhibition=leabra.FFFB(gi=1.6, fb=0.5, max_vs_avg=0.3),
    )
    ge, act, gi = history(net, "Hidden.ge", "Hidden.act", "Hidden.gi")
    levels = []
    for size, strength, fb, max_vs_avg in [(15, 1.7, 1, 0), (5, 1.6, 0.5, 0.3)]:
        fbi, before, level = 0, np.zeros(15), []
        for cycle in range(100):
            groups = ge[cycle].reshape(-1, size)
            drive = (1 - max_vs_avg) * groups.mean(1) + max_vs_avg * groups.max(1)
            fbi += (fb * before.reshape(-1, size).mean(1) - fbi) / 1.4
            level.append(np.repeat(strength * (np.maximum(drive - 0.1, 0) + fbi), size))
            before = act[cycle]
        levels.append(np.array(level))
    assert (levels[0] > levels[1]).any() and (levels[1] > levels[0]).any()
    close(gi, np.maximum(*levels))


def test_self_inhibition_and_inhibitory_projections_add_to_gi():
    net = associator(inhibition=None, self_inhibition=leabra.SelfInhibition(gi=0.3))
    net.connect(
        "Input", "Hidden", name="Brake", transmission=leabra.Inhibitory(), weights=0.5, scale=0.2
    )
    act, gi = history(net, "Hidden.act", "Hidden.gi")
    close(gi[70], 0.3 * act[69] + 0.2 * 0.5 * 2 * 0.95, 1e-4)


def test_adaptation_lowers_activity_but_not_what_learning_sees():
    names = ("Hidden.act", "Hidden.act_lrn", "Hidden.g_fast")
    act, act_lrn, fast = history(associator(adaptation=leabra.KNa()), *names)
    close(fast[1:], fast[:-1] + 0.8 * act[1:] * 0.05 * (0.1 - fast[:-1]) - fast[:-1] / 50)
    assert (act_lrn >= act).all() and (act_lrn - act).max() > 0.02


@pytest.mark.parametrize("each_cycle", [False, True])
def test_noise_has_its_spread_and_lasts_a_cycle_or_a_trial(each_cycle):
    net = ns.Network()
    net.add(leabra.Hidden("H", 2000, noise=leabra.Noise(sd=0.05, each_cycle=each_cycle)))
    (ge_raw,) = history(net, "H.ge_raw", patterns={})
    assert ge_raw[-1].std() == pytest.approx(0.05, rel=0.1)
    assert (ge_raw[0] != ge_raw[-1]).any() == each_cycle


@pytest.mark.parametrize(("mix", "drive"), [(None, 0.5), (0.4, 0.2)])
def test_a_soft_clamp_excites(mix, drive):
    net = ns.Network()
    net.add(leabra.Input("In", 2, clamp=leabra.InputClamp(hard=False, gain=0.5, mix=mix)))
    (ge,) = history(net, "In.ge", patterns={"In": [1, 0]})
    close(ge[-1], [drive, 0])


def test_a_target_is_clamped_in_the_plus_phase_only_and_scored():
    sim = ns.Simulator(associator(), seed=1)
    sim.start_trial(FIRST)
    sim.run_phase("minus")
    answer, target = sim["Output.act"].ravel(), 0.95 * FIRST["Output"]
    scores = sim.finish_trial()
    close(sim["Output.act_p"].ravel(), target)
    wrong = (target - answer)[np.abs(target - answer) >= 0.5]
    assert len(wrong) and scores["sse"] == pytest.approx((wrong**2).sum())
    assert scores["choice"] == answer.argmax()


@pytest.mark.parametrize("decay", [0, 0.25, 1])
def test_activity_decays_between_trials(decay):
    sim = ns.Simulator(associator(neuron=leabra.Neuron(decay=decay)))
    sim.run_trial(FIRST)
    act, vm = sim["Hidden.act"], sim["Hidden.vm"]
    sim.start_trial(FIRST)
    close(sim["Hidden.act"], (1 - decay) * act)
    close(sim["Hidden.vm"], vm + decay * (0.4 - vm))


def test_running_averages_follow_each_other():
    names = ("Hidden.act", "Hidden.avg_ss", "Hidden.avg_s", "Hidden.avg_m")
    series = history(associator(), *names)
    for leader, follower, tau in zip(series, series[1:], (2, 2, 10), strict=False):
        close(follower[1:], follower[:-1] + (leader[1:] - follower[:-1]) / tau)


def test_expected_activity_follows_the_plus_phase_while_learning():
    sim = ns.Simulator(associator())
    for learn, expected in [(True, 0.15), (False, 0.15), (True, (0.15 + 0.95 * 2 / 9) / 2)]:
        sim.run_trial(FIRST, learn=learn)
        close(sim["Input.act_p_avg"], expected)


def xcal(x, threshold):
    return np.where(x < 1e-4, 0, np.where(x > 0.1 * threshold, x - threshold, -9 * x))


@pytest.mark.parametrize(
    "rule",
    [
        leabra.XCAL(),
        leabra.XCAL(
            normalize=False,
            momentum=False,
            hebbian=0.3,
            soft_bound=False,
            contrast=leabra.Contrast(gain=2.5, offset=1.25),
        ),
    ],
)
def test_xcal_changes_weights_as_its_equations_say(rule):
    net = associator()
    net["HiddenToOutput"].rule = rule
    sim = ns.Simulator(net, seed=1)
    sim.train(PAIRS, epochs=2)
    lwt = sim["HiddenToOutput.lwt"].reshape(16, 6)
    norm = sim["HiddenToOutput.norm"].reshape(16, 1)
    moment = sim["HiddenToOutput.moment"]
    sim.run_trial(FIRST)

    def both(name):
        return np.outer(sim[f"Hidden.{name}"], sim[f"Output.{name}"])

    d = xcal(both("avg_s_lrn"), both("avg_m"))
    d += (rule.hebbian or 0) * xcal(both("avg_s_lrn"), sim["Output.avg_l"].ravel())
    change = 0.04 * d
    if rule.normalize:
        scale = 0.15 / np.maximum(np.maximum(0.999 * norm, np.abs(d)), 0.001)
        change = 0.04 * scale * 0.1 * (0.9 * moment.reshape(16, 6) + d)
        change *= np.where(change > 0, 1 - lwt, lwt)
    silent = np.maximum(sim["Hidden.avg_s"], sim["Hidden.avg_m"]).ravel() < 0.01
    assert silent.any() and not silent.all()
    lwt = lwt + change * ~silent[:, None]
    close(sim["HiddenToOutput.lwt"], lwt.ravel())
    gain, offset = rule.contrast.gain, rule.contrast.offset
    close(sim.weights("HiddenToOutput").T, 1 / (1 + (offset * (1 - lwt) / lwt) ** gain))


@pytest.mark.parametrize(("weight", "growth"), [(0.9, 1 / 3), (0.3, 2 - 1 / 1.6)])
def test_weight_balance_pulls_towards_the_middle(weight, growth):
    net = associator()
    net["InputToHidden"].rule = leabra.XCAL(lrate=0, balance=leabra.Balance(interval=2))
    net["InputToHidden"].weights = weight
    sim = ns.Simulator(net)
    sim.run_trial(FIRST)
    close(sim["InputToHidden.growth"], 1)
    sim.run_trial(FIRST)
    close(sim["InputToHidden.growth"], growth)


@pytest.mark.parametrize("name", ["HiddenToOutput", "OutputToHidden"])
def test_learning_early_adds_a_second_change(name):
    changes = []
    for phases in [(), ("plus",)]:
        net = associator()
        plain = {"normalize": False, "momentum": False, "soft_bound": False}
        net[name].rule = leabra.XCAL(also_after=phases, **plain)
        sim = ns.Simulator(net)
        before = sim[f"{name}.lwt"]
        sim.run_trial(FIRST)
        changes.append(sim[f"{name}.lwt"] - before)
    assert np.abs(changes[0]).max() > 1e-3
    close(changes[1], 2 * changes[0])


def conditioning(cues):
    net = ns.Network()
    net.add(ns.Signal("dopamine"))
    net.add(
        leabra.Input("Cue", cues, expected=leabra.ExpectedActivity(initial=1 / cues, fixed=True))
    )
    one = leabra.ExpectedActivity(initial=1, fixed=True)
    net.add(leabra.Input("Reward", 1, clamp=leabra.InputClamp(high=1), expected=one))
    return net


def test_rescorla_wagner_dopamine_fades_as_reward_is_predicted():
    net = conditioning(2)
    prediction = net.add(leabra.Layer("Prediction", 1, neuron=leabra.RewardPrediction()))
    error = leabra.PredictionError(reward=net["Reward"], prediction=prediction)
    release = {"release": leabra.Dopamine(dopamine=net["dopamine"])}
    net.add(leabra.Layer("SNc", 1, neuron=error, extras=release))
    rule = leabra.DeltaRule(dopamine=net["dopamine"], lrate=0.3)
    net.connect("Cue", prediction, weights=0.0, rule=rule)
    sim = ns.Simulator(net)
    trials = {"Cue": [[1, 0]] * 22 + [[0, 1]], "Reward": [0.8] * 20 + [None, 0, 0.8]}
    dopamine = sim.run(trials, learn=True, collect=["dopamine"])["dopamine"]
    close(dopamine[[0, 19, 20, 21, 22]], [0.79, 0, 0, -0.8, 0.79], 0.005)


def test_td_dopamine_moves_from_the_reward_to_the_cue():
    net = conditioning(3)
    value = net.add(leabra.Layer("Value", 1, neuron=leabra.ValuePrediction()))
    target = net.add(leabra.Layer("Target", 1, neuron=leabra.ValueTarget(prediction=value)))
    release = {"release": leabra.Dopamine(dopamine=net["dopamine"])}
    net.add(leabra.Layer("SNc", 1, neuron=leabra.TemporalDifference(target=target), extras=release))
    net.connect("Cue", value, weights=0.0, rule=leabra.TDRule(dopamine=net["dopamine"], lrate=0.5))
    net.connect("Reward", target, weights=1.0, rule=None)
    steps = {"Cue": [*np.eye(3)[:2], np.zeros(3), np.zeros(3)] * 30, "Reward": [0, 0, 1, 0] * 30}
    dopamine = ns.Simulator(net).run(steps, learn=True, collect=["dopamine"])["dopamine"]
    close(dopamine[:4], [0, 0, 1, 0], 1e-3)
    close(dopamine[-4:], [0.9 * 0.9, 0, 0, 0], 1e-3)


@pytest.mark.parametrize(("threshold", "expected"), [(0.1, [0.05, 1]), (None, [0.05, 0.6])])
def test_acetylcholine_marks_a_salient_reward(threshold, expected):
    net = conditioning(1)
    signal = net.add(ns.Signal("acetylcholine"))
    net.add(
        leabra.Layer("CIN", 1, neuron=leabra.Cholinergic(acetylcholine=signal, threshold=threshold))
    )
    net.connect("Reward", "CIN", weights=None, transmission=leabra.Salience())
    result = ns.Simulator(net).run({"Reward": [0.05, 0.6]}, learn=False, collect=["acetylcholine"])
    close(result["acetylcholine"], expected)


def test_generec_counts_a_sender_from_its_usual_activity_on_trials_with_an_error():
    net = ns.Network()
    cue, answer = net.add(leabra.Input("Cue", 2)), net.add(leabra.Target("Answer", 2))
    net.connect(cue, answer, weights=0.5, rule=leabra.GeneRec(lrate=0.1, tau=4))
    sim = ns.Simulator(net)
    sim["CueToAnswer.usual"] = [0.2, 0.4]
    sim.run_trial({"Cue": [0, 0]})
    assert (sim.weights("CueToAnswer") == 0.5).all()
    sim.run_trial({"Cue": [1, 0], "Answer": [1, 0]})
    centred = 0.75 * (np.array([0.95, 0]) - [0.2, 0.4])
    error = (sim["Answer.act_p"] - sim["Answer.act_m"]).ravel()
    assert sim.weights("CueToAnswer") == pytest.approx(0.5 + 0.1 * np.outer(error, centred))
