"""Each mechanism of PBWM, on a circuit whose gates the test controls through its weights."""

import tracemalloc

import numpy as np
import pytest

import neurosim as ns
from neurosim import leabra
from neurosim.models import pbwm
from neurosim.models.pbwm import classic, emergent

ITEMS, GO, NOGO = np.eye(3), [1, 0], [0, 1]
MATRIX = ("MatrixGo", "MatrixNoGo")


def network(stripes=1, **circuit):
    inputs = {"Item": 3, "Cue": 2}
    return pbwm.build_network(
        inputs, 3, contents=["Item"], cues=["Cue"], stripes=stripes, **circuit
    )


def neutral(net):
    """A simulator whose Matrix has no preference at all."""
    sim = ns.Simulator(net, seed=0)
    for projection in net.projections:
        if "Matrix" in projection.classes:
            sim[f"{projection.name}.wt"] = 0
    return sim


def obey(sim, *gates):
    """Have each gate open on the cues that its pair marks, and on no other."""
    for name, sign in zip(MATRIX, (1, -1), strict=True):
        sim.set_weights(f"CueTo{name}", sign * (np.repeat(gates, 4, axis=0) - 0.5))
    return sim


def obedient(net):
    return obey(neutral(net), *[GO] * net["Thalamus"].size)


def show(sim, item, cue, learn=False, **more):
    return sim.run_trial({"Item": ITEMS[item], "Cue": cue, **more}, learn=learn)


def held(sim, layer="PFCmntD"):
    return np.flatnonzero(sim[f"{layer}.act_m"] > 0.5).tolist()


def holdings(sim, trials, layer="PFCmntD"):
    return [show(sim, item, cue) and held(sim, layer) for item, cue in trials]


def test_a_stripe_holds_an_item_from_the_next_trial_until_its_next_go():
    trials = [(0, GO), (1, NOGO), (2, NOGO), (1, GO), (2, NOGO)]
    assert holdings(obedient(network()), trials) == [[], [0], [0], [0], [1]]


def test_a_stripe_holds_until_it_gates_unless_it_has_a_longest_hold():
    assert holdings(obedient(network()), [(1, GO), *[(0, NOGO)] * 300])[-1] == [1]
    net = network()
    net["PFCmntD"].maintenance = net["PFCmntD"].maintenance.replace(longest=2, clear=0.5)
    assert holdings(obedient(net), [(1, GO), *[(1, NOGO)] * 3]) == [[], [1], [1], []]


def test_a_chain_of_open_gates_passes_items_along():
    trials = [(0, GO), (1, GO), (2, GO), (2, NOGO), (0, NOGO)]
    seen = holdings(obedient(network(3, chained=2)), trials)
    assert seen == [[], [0], [1, 3], [2, 4, 6], [2, 4, 6]]


def test_match_units_compare_each_input_and_are_silent_on_blanks():
    sim = obedient(pbwm.build_network({"Item": 3, "Cue": 2}, 3, cues=["Cue"], stripes=1))
    seen = holdings(sim, [(0, GO), (0, NOGO), (1, NOGO), (1, GO)], "Match")
    assert seen == [[], [0, 3], [1, 3], [1, 2]]
    sim.run_trial({"Cue": GO}, learn=False)
    assert held(sim, "Match") == [2]


def test_the_matrix_hears_the_trial_before_and_a_silence():
    sim = obedient(network())
    assert holdings(sim, [(0, GO), (0, NOGO), (0, [0, 0])], "Previous") == [[], [0], [1]]
    assert held(sim, "Background") == [1]
    show(sim, 0, GO)
    assert sim["Background.act_m"].ravel() == pytest.approx([0.3, 0])


def test_what_a_stripe_holds_can_shut_its_gate():
    sim = obey(neutral(network()), [0.5, 0.5])
    sim.network["PFCmntDToMatrixNoGo"].scale *= 4
    sim.set_weights("PFCmntDToMatrixNoGo", [[0, 1, 0]] * 4)
    assert holdings(sim, [(item, GO) for item in (0, 2, 1, 0, 2)]) == [[], [0], [2], [1], [1]]


def test_the_matrix_is_a_population_of_point_neurons_with_both_receptors():
    net = network(3)
    for name, d2 in zip(MATRIX, (False, True), strict=True):
        assert isinstance(net[name].neuron, leabra.Neuron)
        assert (net[name].pools, net[name].pool_size, net[name].receptors.d2) == (3, 4, d2)


@pytest.mark.parametrize("empties", [False, True])
def test_an_output_gate_releases_for_one_trial_and_may_empty_the_stripe(empties):
    sim = obey(neutral(network(output_gates=True, output_empties=empties)), GO, [0, 0])
    holdings(sim, [(2, GO), (0, NOGO)])
    assert (held(sim), held(sim, "Readout")) == ([2], [])
    show(obey(sim, GO, NOGO), 0, NOGO)
    assert held(sim, "PFCoutD") == held(sim, "Readout") == [2]
    show(obey(sim, GO, [0, 0]), 0, NOGO)
    assert (held(sim), held(sim, "Readout")) == ([] if empties else [2], [])


def test_output_gates_release_one_stripe_and_with_direct_at_0_are_the_only_way_out():
    net = network(2, output_gates=True, direct=0)
    assert {p.sender.name for p in net.incoming(net["Hidden"])} == {
        "Item",
        "Cue",
        "Output",
        "Readout",
    }
    sim = obey(neutral(net), GO, NOGO, [1, 0.6], [0.6, 1])
    holdings(sim, [(0, GO), (1, NOGO)])
    assert holdings(
        obey(sim, [0, 0], [0, 0], [1, 0.6], [0.6, 1]), [(2, GO), (2, NOGO)], "Readout"
    ) == [[0], [1]]


def gate_rate(learn=True, **values):
    net = network()
    for address, value in {"Thalamus.gating.rests": [-1], **values}.items():
        net.set(address, value)
    return neutral(net).run({"Cue": [GO] * 1500}, learn=learn, collect=["gates"])["gates"].mean()


def chance(drive):
    return pytest.approx(1 / (1 + np.exp(-drive)), abs=0.04)


def test_gates_explore_only_while_learning_and_not_when_sure():
    sharp = {"MatrixGo.receptors.burst_gain": 0, "MatrixGo.receptors.dip_gain": 0}
    sharp |= {"MatrixNoGo.receptors.burst_gain": 0, "MatrixNoGo.receptors.dip_gain": 0}
    assert gate_rate(**sharp) == chance(-1)
    assert gate_rate(**sharp, **{"acetylcholine.initial": 4.0}) == chance(-1 / 4)
    assert gate_rate(**sharp, **{"Thalamus.gating.sure": 0.7}) == 0
    assert gate_rate(learn=False) == 0


def test_tonic_dopamine_opens_gates():
    assert gate_rate(False, **{f"{name}.receptors.tonic": 0.05 for name in MATRIX}) == 1


def test_exploration_fades_with_the_dips_and_only_through_dopamine():
    def doubt(dopamine):
        sim = neutral(network())
        sim.clamp("dopamine", dopamine)
        sim.run({"Cue": [GO] * 300}, learn=True)
        return sim["Thalamus.doubt"]

    assert [doubt(0.1), doubt(0), doubt(-0.2)] == pytest.approx([0, 0.5, 0.2], abs=1e-3)


def test_dopamine_is_reward_less_prediction_and_needs_a_label_and_feedback():
    sim = obedient(network())
    sim.network["Output"].clamp.least = 0  # it guesses, though nothing is active yet
    choice = show(sim, 0, NOGO)["choice"]
    assert sim["dopamine"] == 0
    for label, reward in [(choice, 1), ((choice + 1) % 3, 0)]:
        show(sim, 0, NOGO, Output=ITEMS[label])
        assert sim["dopamine"] == pytest.approx(reward - sim["Critic.act_m"].item())
    show(sim, 0, NOGO, Output=ITEMS[choice], feedback=0)
    assert sim["dopamine"] == 0
    show(sim, 0, NOGO, Output=ITEMS[choice])
    assert sim["dopamine"] > 0, "feedback that was withheld holds for that trial alone"


def test_a_task_can_give_its_own_reward_on_any_scale():
    sim = obedient(network())
    sim.network["Output"].clamp.least = 0  # it guesses, though nothing is active yet
    choice = show(sim, 0, NOGO)["choice"]
    for given, reward, scaled in [
        ({"reward": 0.25}, 0.25, 0.25),
        ({"reward": 0, "Output": ITEMS[choice]}, 0, 0),
        ({"payoff": 0.5 * ITEMS[choice], "reward": 0.25}, 0.75, 0.75),
        ({"reward": -5}, -5, 0),
        ({"reward": 100}, 100, 1),
    ]:
        assert show(sim, 0, NOGO, **given)["earned"] == sim["reward"] == reward
        assert sim["dopamine"] == pytest.approx(scaled - sim["Critic.act_m"].item())
    assert np.isnan(show(sim, 0, NOGO)["earned"]) and sim["reward"] == 0


def test_the_critic_learns_what_a_stripe_holds_and_fires_before_the_reward():
    sim = obedient(network())
    sim.freeze(*(p for p in sim.network.projections if "Matrix" in p.classes))
    items = np.random.default_rng(0).integers(2, size=1500)
    blank = np.zeros(3)
    trials = {
        "Item": [row for item in items for row in (ITEMS[item], blank, blank)],
        "Cue": [GO, NOGO, [0, 0]] * len(items),
        "reward": [reward for item in items for reward in (None, None, item)],
    }
    seen = sim.run(trials, learn=True, collect=["MatrixGo.da_early"])
    predicted = seen["predicted_reward"][2::3][-200:]
    assert predicted == pytest.approx(items[-200:], abs=0.1)
    early = seen["MatrixGo.da_early"][-600:].reshape(200, 3)[:, :2].sum(axis=1)
    assert early[items[-200:] == 1].mean() - early[items[-200:] == 0].mean() > 0.4


@pytest.mark.parametrize("name", MATRIX)
def test_dopamine_credits_the_last_go_and_the_nogos_since_by_each_neurons_activity(name):
    net = network()
    rule = net[f"CueTo{name}"].rule
    rule.relaxation = rule.centring = 0
    sim, trace, rng = ns.Simulator(net, seed=0), np.zeros((4, 2)), np.random.default_rng(0)
    gated = []
    for cue in np.eye(2)[rng.integers(2, size=40)]:
        before = sim.weights(f"CueTo{name}")
        show(sim, 0, cue, learn=True, Output=ITEMS[rng.integers(3)])
        dopamine = sim[f"{name}.da_early"] + net[name].receptors.sign * sim["dopamine"]
        change = sim.weights(f"CueTo{name}") - before
        assert change == pytest.approx(rule.lrate * dopamine * trace, abs=1e-5)
        gated.append(sim["gates"].item())
        tag = sim["Thalamus.surprise"].item() * np.outer(sim[f"{name}.act_m"], 0.95 * cue)
        trace = trace * (1 - gated[-1]) + tag
    assert 3 < sum(gated) < 37


def test_dips_and_not_bursts_reopen_a_settled_gate():
    sim = obedient(network())
    relaxation = sim.network["CueToMatrixGo"].rule.relaxation
    for dopamine, weight in [(1, 0.5), (-1, 0.5 * (1 - relaxation))]:
        sim.clamp("dopamine", dopamine)
        show(sim, 0, GO, learn=True)
        assert sim.weights("CueToMatrixGo")[:, 0] == pytest.approx([weight] * 4)
        assert sim.weights("CueToMatrixNoGo")[:, 0] == pytest.approx([-weight] * 4)


def random_trials(count=300):
    rng = np.random.default_rng(0)
    items, labels = ITEMS[rng.integers(3, size=(2, count))]
    return {"Item": items, "Cue": np.eye(2)[rng.integers(2, size=count)], "Output": labels}


@pytest.mark.parametrize(
    "options",
    [{}, {"teacher": "reward"}, {"forecast": 2.0, "output_gates": True, "stripe_shape": (3, 3)}],
    ids=str,
)
@pytest.mark.parametrize("blocked", ["no", "clamp", "lesion"])
def test_all_that_teaches_a_gate_passes_through_dopamine(options, blocked):
    net = network(3, **options)
    pbwm.lesion(net, "dopamine" if blocked == "lesion" else "none")
    sim = ns.Simulator(net, seed=0)
    if blocked == "clamp":
        sim.clamp("dopamine", 0)
    weights = [f"{p.name}.wt" for p in net.projections if "Matrix" in p.classes]
    before = {address: sim[address] for address in weights}
    sim.run(random_trials(), learn=True)
    assert {(sim[address] != before[address]).any() for address in weights} == {blocked == "no"}


@pytest.mark.parametrize("teacher", ["label", "reward"])
def test_given_the_rewards_the_labels_make_no_difference_to_any_gate(teacher):
    def gates(labels):
        sim = ns.Simulator(network(3, teacher=teacher), seed=0)
        trials = random_trials() | {"Output": labels, "reward": np.arange(300) % 3 == 0}
        sim.run(trials, learn=True)
        layers = ["PFCmntDToMatrixGo", *["ItemToHidden"] * (teacher == "reward")]
        return np.concatenate([sim[f"{name}.wt"] for name in layers])

    assert (gates([ITEMS[0]] * 300) == gates(random_trials()["Output"])).all()


@pytest.mark.parametrize("circuit", [{}, {"output_gates": True, "direct": 0}], ids=str)
def test_a_later_error_changes_the_code_of_what_was_stored(circuit):
    sim = obedient(network(stripe_shape=(3, 4), **circuit))
    obey(sim, GO, *[[1, 1]] * len(circuit.keys() & {"direct"}))
    before = sim.weights("ItemToPFCmnt")
    show(sim, 1, GO, learn=True)
    choice = show(sim, 0, NOGO, learn=True)["choice"]
    assert sim.weights("ItemToPFCmnt") == pytest.approx(before, abs=1e-4)
    show(sim, 0, NOGO, learn=True, Output=ITEMS[(choice + 1) % 3])
    moved = np.abs(sim.weights("ItemToPFCmnt") - before).max(axis=0)
    assert moved[1] > 1e-3 and moved[0] == moved[2] == 0


@pytest.mark.parametrize(("delay", "low", "high"), [(1, 0.55, 0.75), (0, -0.1, 0.1)])
def test_a_forecast_values_contents_that_foretell_the_answer(delay, low, high):
    sim = obedient(network(forecast=1.0))
    sim.freeze(*(p for p in sim.network.projections if "Matrix" in p.classes))
    items = ITEMS[np.random.default_rng(0).integers(3, size=500)]
    trials = {"Item": items, "Cue": [GO] * 500, "Output": np.roll(items, delay, axis=0)}
    assert low < sim.run(trials, learn=True, collect=["bonus"])["bonus"][300:].mean() < high


def test_linear_gating_has_a_chance_that_follows_its_unit():
    net = network()
    shared = ("gates", "gate_now", "acetylcholine", "cycle", "gain", "maintenance_stripes")
    gating = net["Thalamus"].gating.values()
    net["Thalamus"].gating = pbwm.ExploringGating(**{name: gating[name] for name in shared})
    pbwm.lesion(net, "dopamine")
    seen = neutral(net).run({"Cue": [GO] * 1000}, learn=True, collect=["gates"])
    assert seen["gates"].mean() == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize(("cue", "sign"), [(GO, 1), (NOGO, -1)])
def test_emergents_trace_rule_rewards_the_last_decision(cue, sign):
    net = network()
    rule = pbwm.TraceRule(gates=net["gates"], acetylcholine=net["acetylcholine"], phases=())
    net["CueToMatrixGo"].rule = rule
    sim = obedient(net)
    sim.set_weights("CueToMatrixGo", [[0.6, 0.1]] * 4)
    show(sim, 0, cue, learn=True)
    before, y = sim.weights("CueToMatrixGo"), sim["MatrixGo.act"].max()
    trace = 0.95 * 2 * y * (1 - y) * (1 if sign > 0 else -rule.not_gated)
    assert sim["CueToMatrixGo.trace"] == pytest.approx(trace * np.repeat(cue, 4))
    sim.clamp("dopamine", 1)
    show(sim, 0, cue, learn=True)
    assert (np.sign(sim.weights("CueToMatrixGo") - before) == sign * np.array(cue)).all()


@pytest.mark.parametrize("version", [pbwm, classic, emergent], ids=lambda each: each.__name__)
def test_every_version_is_built_and_lesioned_alike(version):
    def trained(kind):
        net = version.build_network({"Item": "ABC", "Cue": 2}, "xyz", stripes=4, hidden=24)
        pbwm.lesion(net, kind)
        sim = ns.Simulator(net, seed=1)
        matrix = [f"{p.name}.wt" for p in net.projections if p.receiver.name.startswith("Matrix")]
        before = np.concatenate([sim[address] for address in matrix])
        sim.run(random_trials(60), learn=True)
        moved = np.abs(np.concatenate([sim[address] for address in matrix]) - before).max()
        paths = [p.name for p in net.projections if "FromPFC" in p.classes]
        assert paths and net["Output"].labels == tuple("xyz")
        return moved > 1e-4, any(sim[f"{name}.gscale"] for name in paths)

    assert [trained("none"), trained("dopamine")] == [(True, True), (False, True)]
    assert not trained("pfc")[1]


def test_an_input_may_have_the_name_of_an_inner_layer():
    inputs = dict.fromkeys(["Value", "Match", "Previous", "Background", "Readout"], 2)
    sim = ns.Simulator(pbwm.build_network(inputs, 2, output_gates=True))
    sim.run_trial(dict.fromkeys([*inputs, "Output"], GO))
    assert held(sim, "Value") == [0] and sim["dopamine"] != 0


def test_a_circuit_takes_memory_in_proportion_to_its_inputs():
    tracemalloc.start()
    pbwm.build_network({"Input": 3000}, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"contents": "Item"}, "list of one or more layers"),
        ({"cues": ["Iten"]}, "Did you mean 'Item'"),
        ({"cues": ["dopamine"]}, "Each of the cues"),
        ({"stripes": 0}, "use build_cortex.*at least 1"),
        ({"stripes": 10**6}, "at most 1000"),
        ({"stripes": 3, "chained": 3}, "chained must be at most 2"),
        ({"output_empties": True}, "output_empties needs output_gates"),
        ({"direct": 0}, "direct needs output_gates"),
        ({"direct": 1, "output_gates": True}, "below 1"),
        ({"stripe_shape": 30}, "stripe_shape must be a tuple"),
        ({"teacher": "rewards"}, "Did you mean 'reward'"),
        ({"active": {"Iten": 2}}, "Did you mean 'Item'"),
    ],
)
def test_a_wrong_circuit_is_refused(arguments, complaint):
    with pytest.raises(ns.ValidationError, match=complaint):
        pbwm.build_network({"Item": 3}, 3, **arguments)


def test_a_lesion_that_would_do_nothing_is_refused():
    net = pbwm.build_cortex({"Item": 3}, 3)
    for kind, complaint in [("pfc", "FromPFC"), ("dopamine", "receptors"), ("PFC", "cannot be")]:
        with pytest.raises(ns.ValidationError, match=complaint):
            pbwm.lesion(net, kind)
