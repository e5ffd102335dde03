"""Whether two simulators are in the same state, as after a checkpoint."""

import subprocess
import sys

import numpy as np

import neurosim as ns


def assert_same(one, other):
    assert (one.epoch, one.trial, one.variables) == (other.epoch, other.trial, other.variables)
    for address in one.variables:
        assert one[address].tobytes() == other[address].tobytes(), address


def continue_in_a_new_process(sim, task, epochs, folder):
    sim.save(folder / "run.nsim")
    np.savez(folder / "task.npz", **task)
    script = (
        "import numpy, neurosim; sim = neurosim.load('run.nsim');"
        f"sim.train(numpy.load('task.npz'), {epochs}); sim.save('run.nsim')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
    return ns.load(folder / "run.nsim")
