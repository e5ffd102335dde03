"""Times the network of Go Leabra's SIR-2 example."""

from typing import Annotated

import numpy as np
import typer

import neurosim as ns
from neurosim.benchmark import AsJson, Peer, Repeats, Seed, Workload, show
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


def sir2(
    epochs: Annotated[int, typer.Option(min=1, help="Of 100 trials each.")] = 10,
    seed: Seed = 0,
    peer: Peer = None,
    repeats: Repeats = 1,
    as_json: AsJson = False,
) -> None:
    """Time the PBWM network of Go Leabra's SIR-2 example."""
    show(workload(epochs, seed).measure(peer, repeats), as_json)
