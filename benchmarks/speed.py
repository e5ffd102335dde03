"""Times the simulator through each interface. Run it on a quiet machine.

It takes about 15 minutes.

python benchmarks/speed.py [--go PATH] [--go-sir2 PATH] [SECTION ...]
"""

import argparse
import itertools
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.leabra import benchmark as five
from neurosim.models.pbwm import benchmark as sir2
from neurosim.models.pbwm.scene_network import scene_network
from neurosim.tasks.scenes import SceneTask

ROOT = Path(__file__).parents[1]
IN_BETWEEN = [(49, 100, 5), (225, 50, 3), (400, 30, 3), (1521, 10, 2)]
SECTIONS = {}


def section(function):
    SECTIONS[function.__name__] = function
    return function


def row(what, figure):
    print(f"| {what} | {figure} |", flush=True)


def medians(*actions, clock=time.process_time, repeats=5):
    """Run the actions in turns, and return the median time of each."""
    times = [[] for _ in actions]
    for _ in range(repeats):
        for action, taken in zip(actions, times, strict=True):
            started = clock()
            action()
            taken.append(clock() - started)
    return [statistics.median(taken) for taken in times]


def command(*words, **environment):
    def run():
        with tempfile.TemporaryDirectory() as folder:
            options = {"cwd": folder, "env": os.environ | environment, "capture_output": True}
            return subprocess.run([sys.executable, *words], check=True, text=True, **options)

    return run


def ready(network, task, **settings):
    sim = ns.Simulator(network, **settings)
    sim.compile()
    sim.train(task)
    return sim


def report(label, workload, peer, repeats):
    result = workload.measure(peer, repeats)
    beside = (
        f"; peer {result['peer_cpu_ms_per_trial']:.4g} ms, {result['ratio']:.1f}×" if peer else ""
    )
    row(label, f"{result['cpu_ms_per_trial']:.3g} ms a trial{beside}")
    return result.get("ratio")


@section
def go(options):
    usual = [tuple(size.values()) for size in five.USUAL_SIZES]
    ratios = {
        size: report(
            f"five layers of {size[0]:,} units", five.workload(*size), options.go, options.repeats
        )
        for size in sorted(usual + IN_BETWEEN)
    }
    if options.go:
        for label, sizes in [("Go's five sizes", usual), ("all sizes", ratios)]:
            mean = statistics.geometric_mean(ratios[size] for size in sizes)
            row(f"geometric mean over {label}", f"{mean:.1f}×")
    report("SIR-2", sir2.workload(10), options.go_sir2, options.repeats)


@section
def patterns(options):
    """Two layers of 2,500 units. The cost of a network with no projection is taken off."""
    shape, rng = (5, 5, 10, 10), np.random.default_rng(0)
    pairs = {name: rng.random((10, 2500)) < 0.15 for name in ("Input", "Output")}

    def built(pattern):
        net = ns.Network()
        net.add(leabra.Input("Input", shape))
        net.add(leabra.Target("Output", shape))
        if pattern:
            net.connect("Input", "Output", pattern=pattern, feedback=0.2)
        sim = ready(net, pairs)
        (seconds,) = medians(lambda: sim.train(pairs))
        size = sum(array.nbytes for array in sim.__getstate__()["arrays"].values())
        return np.array([sum(map(net.synapse_count, net.projections)), seconds, size])

    bare = built(None)
    full = built(ns.Full()) - bare
    for pattern in (ns.Sparse(0.1), ns.PoolToPool(), ns.OneToOne()):
        synapses, seconds, size = (built(pattern) - bare) / full
        figures = f"{seconds:.1%} of the time and {size:.1%} of the memory"
        row(f"{pattern}, with {synapses:.2%} of a full projection's synapses", figures)


@section
def interfaces(options):
    task = SceneTask(0)
    trials = task(np.random.default_rng(0))
    singly = [
        {name: rows[i] for name, rows in trials.patterns.items() if trials.given[name][i]}
        for i in range(trials.count)
    ]
    whole, stepped = ready(scene_network(task), task), ready(scene_network(task), task)
    epoch, steps = medians(
        lambda: whole.run(trials, learn=True),
        lambda: [stepped.run_trial(patterns) for patterns in singly],
        repeats=21,
    )
    row("the scene network, a whole epoch", f"{1000 * epoch / trials.count:.3g} ms a trial")
    row("the same, trial by trial from Python", f"{steps / epoch:.2f}× that")
    values = itertools.cycle([0.039, 0.038])
    for address in ("Hidden.inhibition.ff0", "HiddenToOutput.rule.lrate"):

        def changing(address=address):
            for patterns in singly:
                stepped.network.set(address, next(values))
                stepped.run_trial(patterns)

        changed, steps = medians(changing, lambda: [*map(stepped.run_trial, singly)], repeats=21)
        row(f"a trial after a change to `{address}`", f"{changed / steps:.1f} trials' time")
    networks = {"scenes": lambda: (scene_network(task), task)}
    networks |= {f"{units} units": five.workload(units, 50, 1).make for units in (25, 100, 625)}
    for label, make in networks.items():
        network, job = make()
        sims = [ready(network, job) for _ in range(3)]
        sims[1].record("*.act", every="cycle", last=1000)
        sims[2].record("*.act", every="cycle")
        plain, latest, whole = medians(*(lambda s=s, j=job: s.train(j, 2) for s in sims))
        figures = f"{latest / plain:.2f}× with `last=1000`, {whole / plain:.2f}× keeping all"
        row(f"recording all activity each cycle, {label}", figures)


@section
def mechanisms(options):
    train = runpy.run_path(str(ROOT / "examples" / "own_mechanism.py"))["train"]
    for units in (100, 1000):
        own, built_in = (min(train(rule, units)[1] for _ in range(3)) for rule in (True, False))
        row(f"a user's learning rule, {units:,} units", f"{own / built_in:.2f}× the built-in CHL")
    for units in (49, 900):
        network, task = five.workload(units, 20, 1).make()
        other = five.five_layers(units)
        for layer in other.layers:
            layer.inhibition = leabra.AverageKWTA(k=units // 7)
        sims = [ready(each, task) for each in (network, other)]
        fffb, kwta = medians(*(lambda s=sim, t=task: s.train(t) for sim in sims))
        row(f"five layers of {units} units with kWTA", f"{kwta / fffb:.2f}× the time with FFFB")


@section
def parallel(options):
    run = ["-m", "neurosim", "run", "pbwm-scenes", "--no-report", "--workers"]
    one, two = medians(command(*run, "1"), command(*run, "2"), clock=time.perf_counter, repeats=3)
    row("90 scene runs from the CLI, 2 workers", f"{two:.1f} s, {one / two:.2f}× one worker")
    workload = five.workload(1024, 10, 5)
    runs = [[workload.run(threads=count) for count in (1, 2)] for _ in range(3)]
    one, two = np.median([[each["wall_ms_per_trial"] for each in pair] for pair in runs], axis=0)
    assert len({each["sse"] for pair in runs for each in pair}) == 1
    row("1,024 units a layer on 2 threads", f"{one / two:.2f}× one thread, with the same result")


SMALL_SCRIPT = """
    import sys
    import numpy as np
    import neurosim as ns
    from neurosim import leabra

    net = ns.Network()
    layers = [leabra.Hidden(f"Hidden{i}", (5, 4 + i)) for i in range(int(sys.argv[1]))]
    layers = [leabra.Input("Input", 9), *layers, leabra.Target("Output", 9)]
    for layer in layers:
        net.add(layer)
    for sender, receiver in zip(layers, layers[1:]):
        net.connect(sender, receiver, feedback=0.2)
    print(ns.Simulator(net).train({"Input": np.eye(9), "Output": np.eye(9)}, epochs=5))
"""


@section
def start(options):
    with tempfile.TemporaryDirectory() as cache:
        script = textwrap.dedent(SMALL_SCRIPT)
        same, changed = (command("-c", script, hidden, NEUROSIM_CACHE=cache) for hidden in "13")
        (first,) = medians(same, clock=time.perf_counter, repeats=1)
        (after_change,) = medians(changed, clock=time.perf_counter, repeats=1)
        help_page = command("-m", "neurosim", "--help")
        numba, second, helped = medians(
            command("-c", "import numba"), same, help_page, clock=time.perf_counter
        )
    for label, seconds in [
        ("the very first start of a small script", first),
        ("its second start", second),
        ("its first start with more layers", after_change),
        ("`neurosim --help`", helped),
    ]:
        row(label, f"{seconds:.2f} s, {seconds / numba:.1f}× `import numba`")


BIG_NETWORK = """
    import pathlib, re, psutil
    import neurosim as ns
    from neurosim.leabra.benchmark import five_layers, random_pairs

    ns.Simulator(five_layers(25)).train(random_pairs(25, 2, 0))
    before = psutil.Process().memory_info().rss
    net = five_layers(2116)
    sim = ns.Simulator(net)
    sim.train(random_pairs(2116, 2, 0))
    final = psutil.Process().memory_info().rss - before
    status = pathlib.Path("/proc/self/status").read_text()
    peak = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", status)[1]) - before
    synapses = sum(map(net.synapse_count, net.projections))
    print(f"{final / synapses:.1f} bytes a synapse, and a peak of {peak / final:.2f}× that")
"""


@section
def memory(options):
    """Reads the peak as Linux reports it."""
    row(
        "31 million learning synapses", command("-c", textwrap.dedent(BIG_NETWORK))().stdout.strip()
    )


@section
def files(options):
    for units in (100, 2025):
        network, task = five.workload(units, 2, 1).make()
        sim = ready(network, task)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "saved.nsim"
            actions = (lambda s=sim, p=path: s.save(p)), (lambda p=path: ns.load(p))
            saving, loading = medians(*actions, clock=time.perf_counter, repeats=3)
            size = f"{path.stat().st_size / 1e6:.0f} MB"
        row(f"a checkpoint of {size}", f"{saving:.2f} s to save, {loading:.2f} s to load")


@section
def commands(options):
    for name in ("leabra-associator", "pbwm-scenes", "abl-waveform"):
        run = ["-m", "neurosim", "run", name]
        actions = command(*run), command(*run, "--no-report")
        whole, bare = medians(*actions, clock=time.perf_counter, repeats=1)
        row(f"`neurosim run {name}`", f"{whole:.1f} s, or {bare:.1f} s with `--no-report`")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"by default all of: {', '.join(SECTIONS)}")
    parser.add_argument("--go", type=Path, help="takes --units, --patterns and --epochs")
    parser.add_argument("--go-sir2", type=Path, help="takes --epochs")
    parser.add_argument("--repeats", type=int, default=3, help="runs beside each peer")
    options = parser.parse_args()
    if unknown := set(options.sections) - SECTIONS.keys():
        parser.error(f"no such section: {', '.join(unknown)}")
    print("| workload | measured |\n|---|---|")
    for name in options.sections or SECTIONS:
        SECTIONS[name](options)


if __name__ == "__main__":
    main()
