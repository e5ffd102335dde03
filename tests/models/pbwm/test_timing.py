import numpy as np
import pytest

import neurosim as ns
from neurosim.models import pbwm
from neurosim.tasks.episodes import episodic, pick


@episodic({"Item": "AB", "Step": ["store", "recall"]}, "AB", info=["stored"])
def task(rng):
    item = pick(rng, "AB")
    yield {"Item": item, "Step": "store"}
    yield {"Step": "recall", "Output": item, "stored": item}


TRIALS = task(np.random.default_rng(0))


def trained(**options):
    net = pbwm.build_network(task.inputs, task.outputs, timed=True, stripes=2, **options)
    sim = ns.Simulator(net, seed=1)
    assert sim.train(task, 30, until_clean=1).attrs["converged"]
    return sim


def answers(sim):
    return sim.test(TRIALS).query("scored")


def test_an_answer_waits_for_its_output_gate():
    sim = trained(output_gates=True, direct=0)
    with sim.record("Output.response.evidence", "gate_now", every="cycle") as recording:
        usual = answers(sim)
    decided = recording.data.cycle.values[recording["gate_now"].values.ravel() > 0].min()
    evidence = recording["Output.response.evidence"]
    assert evidence.values[evidence.cycle.values < decided].max() == 0 < decided
    assert usual["responded"].all() and usual["correct"].all()

    sim.clamp("gates", 0, units=sim.network["PFCoutD"].maintenance.stripes)
    shut = answers(sim)
    assert shut["reaction_time"].fillna(np.inf).min() > usual["reaction_time"].max()


def test_tonic_dopamine_speeds_a_chosen_action():
    sim, times = trained(teacher="reward"), []
    for tonic in (-0.005, 0.005):
        for name in ("ActionMatrixGo", "ActionMatrixNoGo"):
            sim.network[name].receptors.tonic = tonic
        times.append(answers(sim)["reaction_time"].mean())
    assert times[0] > times[1] + 0.5


def test_a_trial_can_name_its_condition():
    assert (TRIALS["stored"][1::2] == TRIALS["Item shown"][::2]).all()
    with pytest.raises(ns.ValidationError, match="has a column 'Item'"):
        episodic({"Item": "AB"}, "AB", info=["Item"])


def test_timing_is_refused_where_it_cannot_work():
    with pytest.raises(ns.ValidationError, match="no gates to wait for"):
        pbwm.time_answers(pbwm.build_cortex({"Item": 2}, 2))
    with pytest.raises(ns.ValidationError, match="deadline must be at least 20"):
        pbwm.time_answers(pbwm.build_network({"Item": 2}, 2), deadline=10)
    with pytest.raises(ns.ValidationError, match="timed already"):
        pbwm.time_answers(pbwm.build_network({"Item": 2}, 2, timed=True))
