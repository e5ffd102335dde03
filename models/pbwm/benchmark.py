"""Times the network of Go Leabra's SIR-2 example."""

import numpy as np

import neurosim as ns
from neurosim.benchmark import Workload, epochs_command
from neurosim.models.pbwm.emergent import RewardIfRight, sir2_network
from neurosim.tasks.sir import SIR2

__all__ = ["RewardIfRight", "sir2", "workload"]  # checkpoints of format 1 look for that class here


def workload(epochs: int, seed: int = 0) -> Workload:
    def make() -> tuple[ns.Network, ns.Task]:
        """As in the five-layer benchmark, making the patterns is not timed."""
        rng = np.random.default_rng(seed)
        drawn = iter([SIR2()(rng).rename(Control="CtrlInput") for _ in range(epochs)])
        return sir2_network(), lambda _: next(drawn)

    return Workload("sir2", {"epochs": epochs}, make, seed)


sir2 = epochs_command(
    workload, "Time the PBWM network of Go Leabra's SIR-2 example.", usual=10, trials=100
)
