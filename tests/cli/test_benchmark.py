import json
import sys

import pytest

import neurosim as ns
from neurosim.benchmark import show
from neurosim.leabra import benchmark, vision_benchmark
from neurosim.models.deep import grammar
from neurosim.models.hippocampus import abac


def test_the_five_layer_workload_is_go_leabras():
    """Go's mean activities after 10 epochs at 25 units, and its spread of SSE over seeds."""
    network, task = benchmark.workload(25, 100, 10).make()
    assert sum(map(network.synapse_count, network.projections)) == 7 * 25 * 25
    sim = ns.Simulator(network)
    sse = sim.train(task, epochs=9)["sse"]
    means = [rows.mean() for rows in sim.run(task, learn=True, collect=NAMES).values()][-5:]
    assert means == pytest.approx([0.152, 0.127, 0.140, 0.125, 0.185], abs=0.03)
    assert sse.iloc[0] == pytest.approx(6.69, rel=0.1) and sse.iloc[-1] < 4


NAMES = [f"{name}.act_m" for name in ("Input", "Hidden1", "Hidden2", "Hidden3", "Output")]


@pytest.mark.parametrize(
    ("module", "synapses"), [(abac, 288_168), (grammar, 6400), (vision_benchmark, 641_000)]
)
def test_the_larger_workloads_have_gos_synapses_and_learn(module, synapses):
    workload = module.workload(4)
    network, task = workload.make()
    assert sum(map(network.synapse_count, network.projections)) == synapses
    sse = ns.Simulator(network).train(task, epochs=4)[workload.score]
    assert sse.iloc[-1] < 0.7 * sse.iloc[0]


def peer(folder, printed):
    program = folder / "peer"
    program.write_text(f"#!{sys.executable}\nimport sys\nprint({printed})\n")
    program.chmod(0o755)
    return program


@pytest.mark.skipif(sys.platform == "win32", reason="the mock peer is a script with a #! line")
def test_a_peer_gets_the_options_and_gives_a_ratio(tmp_path, capsys):
    workload = benchmark.workload(9, 2, 3)
    epochs = "'{\"cpu_ms_per_trial\": %s}' % sys.argv[sys.argv.index('--epochs') + 1]"
    show(workload.measure(peer(tmp_path, epochs), repeats=1), as_json=True)
    row = json.loads(capsys.readouterr().out)
    assert row["ratio"] == pytest.approx(3 / row["cpu_ms_per_trial"])
    with pytest.raises(ns.NeurosimError, match="cpu_ms_per_trial"):
        workload.measure(peer(tmp_path, "'fast'"), repeats=1)
