"""Tables that give each row a role, a reset, a length or a frequency, and lesions by share."""

import numpy as np
import pytest

import neurosim as ns
from neurosim import leabra

TABLE = ns.Trials({"name": list("abc"), "Input": np.eye(3), "Output": np.eye(3)[::-1]})


def simulator(kind=leabra.Visible, seed=1):
    net = ns.Network()
    net.add(leabra.Input("Input", 3))
    net.add(leabra.Hidden("Hidden", 20, neuron=leabra.Neuron(decay=0)))
    net.add(kind("Output", 3))
    net.connect("Input", "Hidden")
    net.connect("Hidden", "Output", feedback=0.5)
    return ns.Simulator(net, seed=seed)


def test_each_row_has_its_own_role():
    table = TABLE.controlled(roles={"Output": ["input", "target", "compare"]})
    seen = simulator().run(table, learn=False, collect=["Output.act_m", "Output.act_p"])
    clamped = [
        np.isclose(seen[f"Output.{act}"][:, 0], 0.95 * TABLE["Output"]).all(axis=1).tolist()
        for act in ("act_m", "act_p")
    ]
    assert clamped == [[True, False, False], [True, True, False]]
    assert np.isnan(seen["sse"]).tolist() == [True, False, False]


def test_with_no_role_named_a_visible_layer_learns_as_a_target_does():
    sims = [simulator(kind) for kind in (leabra.Visible, leabra.Target)]
    logs = [sim.train(TABLE, epochs=3) for sim in sims]
    assert logs[0].equals(logs[1])
    assert np.array_equal(*(sim["InputToHidden.wt"] for sim in sims))


def test_orders_follow_their_rows_and_columns():
    table = TABLE.controlled(roles={"Output": ["input", "target", "compare"]}, cycles=[1, 2, 3])
    moved = table.take([2, 0]).rename(Output="Answer")
    assert moved.controls["Answer.role"].tolist() == ["compare", "input"]
    assert moved.controls["cycles"].tolist() == [3, 1]
    assert list(table.drop("Output").controls) == ["cycles"]
    assert not TABLE.controls


def test_a_table_does_what_the_same_calls_would():
    orders = {"reset": [0, 0, 1, 0, 0], "cycles": [100, 30, 100, 100, 90], "learn": [1, 0, 1, 0, 1]}
    table, by_table, by_hand = TABLE.take([0, 1, 2, 0, 1]), simulator(), simulator()
    recordings = [sim.record("Hidden.act", every="cycle") for sim in (by_table, by_hand)]
    by_table.run(table.controlled(**orders), learn=True)
    for row, (reset, cycles, learn) in enumerate(zip(*orders.values(), strict=True)):
        if reset:
            by_hand.reset_activity()
        patterns = {name: rows[row] for name, rows in table.patterns.items()}
        by_hand.start_trial(patterns, learn=bool(learn), label=table.labels[row])
        by_hand.run_cycles(cycles)
        by_hand.end_trial()
    assert recordings[0].data.sizes["time"] == 420
    assert recordings[0].data.equals(recordings[1].data)
    assert np.array_equal(by_table["InputToHidden.wt"], by_hand["InputToHidden.wt"])


def test_short_rows_learn_their_targets():
    log = simulator().train(TABLE.controlled(cycles=40, reset=True), epochs=60, until_clean=2)
    assert log.attrs["converged"]


def test_a_row_never_learns_in_a_test():
    sim = simulator()
    before = sim["InputToHidden.wt"]
    sim.test(TABLE.controlled(learn=True))
    assert np.array_equal(before, sim["InputToHidden.wt"])


def test_rows_repeat_or_are_drawn_by_frequency():
    table = ns.Trials({"name": list("abc"), "Input": np.eye(3), "Freq": [3, 0, 1]})
    assert table.repeated("Freq").labels.tolist() == list("aaac")
    assert "Freq" not in table.repeated("Freq")
    drawn = table.sampled("Freq", 4000)(np.random.default_rng(0))
    assert drawn["Input"].mean(axis=0) == pytest.approx([0.75, 0, 0.25], abs=0.02)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: TABLE.controlled(reset=[1, 0]), "each of the 3 trials"),
        (lambda: TABLE.controlled(learn=["yes"] * 3), "true or false"),
        (lambda: TABLE.controlled(cycles=2.5), "whole number"),
        (lambda: TABLE.controlled(cycles=0), "at least 1"),
        (lambda: TABLE.controlled(roles={"Outptu": "input"}), "Output"),
        (lambda: TABLE.controlled(roles={"name": "input"}), "no pattern"),
        (lambda: TABLE.repeated([1, -1, 1]), "at least 0"),
        (lambda: TABLE.sampled([0, 0, 0], 5), "above 0"),
        (lambda: simulator().test(TABLE.controlled(cycles=101)), "only 100"),
        (lambda: simulator().test(TABLE.controlled(roles={"Output": "targte"})), "target"),
        (lambda: simulator().test(TABLE.controlled(roles={"Input": "target"})), "Visible"),
        (lambda: simulator().lesion("Hidden", [0], share=0.5), "not both"),
        (lambda: ns.Trials({"Input": np.eye(3)}, ordered=True).sampled([1, 1, 1], 5), "sequence"),
        (lambda: simulator().lesion("Hidden", share=0.01), "no unit at all"),
        (lambda: simulator().lesion("Hidden", share=1.5), "share"),
        (lambda: simulator().lesion("InputToHidden", share=0.5), "not a layer"),
    ],
)
def test_bad_orders_are_refused(attempt, message):
    with pytest.raises(ns.NeurosimError, match=message):
        attempt()


def test_orders_are_not_lost_in_a_file(tmp_path):
    with pytest.raises(ns.ValidationError, match="no place for reset"):
        ns.io.write_patterns(TABLE.controlled(reset=True), tmp_path / "table.tsv")


def test_a_share_of_units_is_picked_by_the_seed():
    def dead(share, seed=1):
        sim = simulator(seed=seed)
        sim.lesion("Hidden", share=share)
        return set(np.flatnonzero(sim["Hidden.avg_m"] == 0))

    assert [len(dead(share)) for share in (0, 0.25, 1)] == [0, 5, 20]
    assert dead(0.25) < dead(0.5)
    assert dead(0.25) != dead(0.25, seed=2)
