import numpy as np
import pytest

import neurosim as ns
from neurosim import leabra


def race(kind=leabra.Accumulator, cued=False, **options):
    net = ns.Network("race", [ns.Phase("minus", 40), ns.Phase("plus", 2)])
    go = net.add(ns.Signal("go"))
    net.add(leabra.Input("Shown", 3, response=kind(after=go if cued else None, **options)))
    return ns.Simulator(net)


def test_the_time_is_the_threshold_over_the_lead_and_a_tie_gets_no_response():
    table = race(threshold=5).test({"Shown": [[0.9, 0.1, 0], [0.2, 0.6, 0.9], [0.8, 0.8, 0]]})
    assert table["reaction_time"].tolist() == pytest.approx([5 / 0.8, 5 / 0.3, np.nan], nan_ok=True)
    assert table["responded"].tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    ("kind", "threshold", "time"), [(leabra.ReactionTime, 0.5, 11), (leabra.Accumulator, 2, 12.5)]
)
def test_a_response_waits_for_its_cue_in_every_trial(kind, threshold, time):
    sim = race(kind, cued=True, threshold=threshold)
    sim.start_trial({"Shown": [0.8, 0, 0]})
    for cycles, cue in [(10, 1), (1, 0)]:
        sim.run_cycles(cycles)
        sim["go"] = cue
    assert sim.finish_trial()["reaction_time"] == pytest.approx(time)
    assert sim.run_trial({"Shown": [0.8, 0, 0]})["responded"] == 0
