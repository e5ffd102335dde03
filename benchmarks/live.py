"""Times the live view in CPU time: its answers, its cost to training, and its memory.

python benchmarks/live.py [SECONDS]
"""

import json
import statistics
import sys
import time
import urllib.request

import numpy as np
import psutil

import neurosim as ns
from neurosim import leabra
from neurosim.models.pbwm.scene_network import scene_network
from neurosim.tasks.scenes import SceneTask

LOOK = {"layer": "Hidden", "unit": 1}


def scenes():
    task = SceneTask(0)
    return ns.Simulator(scene_network(task)), task


def large():
    """Layers of objrec's sizes, with its share of V4's synapses."""
    net = ns.Network("large")
    v1 = net.add(leabra.Input("V1", (10, 10, 5, 4)))
    v4 = net.add(leabra.Hidden("V4", (5, 5, 7, 7), pool_inhibition=leabra.FFFB()))
    hidden = net.add(leabra.Hidden("Hidden", (10, 10)))
    net.connect(v1, v4, pattern=ns.Sparse(0.16))
    net.connect(v4, hidden, feedback=0.1)
    net.connect(hidden, net.add(leabra.Target("Output", (4, 5))), feedback=0.1)
    images = np.random.default_rng(0).random((100, 10, 10, 5, 4)) < 0.1
    return ns.Simulator(net), {"V1": images, "Output": np.eye(20)[np.arange(100) % 20]}


def ask(url, command, **arguments):
    request = {"do": command, "with": arguments, "look": LOOK}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, json.dumps(request).encode()) as response:
        reply = json.load(response)
    assert "error" not in reply, reply["error"]
    LOOK["drawn"] = reply["frame"]["version"]
    return reply


def milliseconds(action):
    started = time.process_time()
    action()
    return 1000 * (time.process_time() - started)


def trial_cost(sim, advance, seconds):
    first, started = sim.trial, time.process_time()
    while time.process_time() - started < seconds:
        advance()
    return (time.process_time() - started) / (sim.trial - first)


def measure(build, seconds):
    (sim, task), (plain, _) = build(), build()
    with ns.live.LiveView(sim, task).server() as server:
        url = server.url
        sim.compile()
        ask(url, "step", size="epoch")
        address = "Hidden.inhibition.gi"
        actions = {
            "cycle": lambda n: ask(url, "step", size="cycle"),
            "trial": lambda n: ask(url, "step", size="trial"),
            "parameter": lambda n: ask(url, "set", address=address, text=f"{2 - n % 2 / 100}"),
            "lesion": lambda n: ask(url, "lesion", part="Hidden", unit=0),
        }
        for name, act in actions.items():
            times = [milliseconds(lambda n=n, act=act: act(n)) for n in range(20)]
            print(f"  {name}: median {statistics.median(times):.0f} ms, most {max(times):.0f} ms")
        ask(url, "set", address=address, text=str(plain.network.get(address)))

        def watch():
            # In CPU time, a busy machine then sees as many frames as a quiet one.
            wait, started = ask(url, "look")["wait"], time.process_time()
            while time.process_time() - started < wait:
                time.sleep(0.01)

        plain.compile()
        plain.train(task, sim.epoch)
        for _ in range(3):
            ask(url, "start")
            watched = trial_cost(sim, watch, seconds)
            ask(url, "stop")
            first = plain.trial
            alone = milliseconds(lambda: plain.train(task, sim.epoch - plain.epoch)) / 1000
            ratio = watched / (alone / (plain.trial - first))
            memory = psutil.Process().memory_info().rss / 1e6
            print(f"  watched: {ratio:.2f} times as slow; {sim.trial:,} trials, {memory:.0f} MB")


if __name__ == "__main__":
    for build in (scenes, large):
        print(build.__name__)
        measure(build, float(sys.argv[1]) if sys.argv[1:] else 3)
