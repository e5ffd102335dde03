"""`neurosim compile`: fills the cache, so that a class does not start with a wait."""

import contextlib
import importlib.metadata

import typer
from rich.progress import track

from neurosim.compiler import cache, steps
from neurosim.describe.network import Network
from neurosim.errors import ValidationError
from neurosim.run.simulator import Simulator


def compile_all() -> None:
    """Compile the built-in kernels now, and those of any package that lists sample networks."""
    entries = importlib.metadata.entry_points(group="neurosim.samples")
    for network in track([net for entry in entries for net in entry.load()()], "Compiling"):
        _compile(network)
    typer.echo(f"The kernels are in {cache.folder()}.")


def _compile(network: Network) -> None:
    """Intact, and then as recording, clamps and lesions need it."""
    sim = Simulator(network)
    steps.table([kernel.step for kernel in sim.built.kernels])
    sim.record("*.act", every="cycle")
    sim.built.link()
    for layer in network.layers:
        with contextlib.suppress(ValidationError):  # not every kind of layer can be lesioned
            sim.lesion(layer, [0])
    steps.table([kernel.step for kernel in sim.built.kernels])
    sim.built.link()
