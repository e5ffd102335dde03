"""Times a workload, alone or in turns with another program."""

import importlib.metadata
import json
import shlex
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from neurosim.describe.network import Network
from neurosim.describe.trials import Task
from neurosim.errors import NeurosimError
from neurosim.run.simulator import Simulator

Peer = Annotated[
    Path | None,
    typer.Option(
        exists=True,
        dir_okay=False,
        help="A program to time in turns with ours. It gets the same options, and prints JSON "
        "that holds `cpu_ms_per_trial`.",
    ),
]
Repeats = Annotated[int, typer.Option(min=1, help="Report the median of this many runs.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Seed = Annotated[int, typer.Option(min=0)]


@dataclass(frozen=True)
class Workload:
    name: str
    options: dict[str, int]
    """As a peer gets them. `epochs` is among them."""
    make: Callable[[], tuple[Network, Task]]
    seed: int = 0
    score: str = "sse"
    """The column of the log that is reported as `sse`."""

    def run(self, **settings: Any) -> dict[str, float]:
        """Train a new network. Building and compiling are not timed."""
        network, task = self.make()
        sim = Simulator(network, self.seed, **settings)
        sim.compile()
        sim.train(task, epochs=0)
        cpu, wall = time.process_time(), time.perf_counter()
        log = sim.train(task, self.options["epochs"])
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
        return {
            "cpu_ms_per_trial": 1000 * cpu / sim.trial,
            "wall_ms_per_trial": 1000 * wall / sim.trial,
            "sse": float(log[self.score].iloc[-1]),
        }

    def run_peer(self, peer: Path) -> float:
        options = [word for key, value in self.options.items() for word in (f"--{key}", str(value))]
        command = [str(peer.resolve()), *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        try:
            done.check_returncode()
            return float(json.loads(done.stdout)["cpu_ms_per_trial"])
        except (subprocess.CalledProcessError, ValueError, KeyError, TypeError):
            raise NeurosimError(
                f"{shlex.join(command)} should print JSON that holds cpu_ms_per_trial, but exited "
                f"with {done.returncode} after printing:\n{(done.stdout + done.stderr)[-1000:]}"
            ) from None

    def measure(self, peer: Path | None, repeats: int, **settings: Any) -> dict[str, Any]:
        runs = []
        for _ in range(repeats):
            runs.append(self.run(**settings))
            if peer:
                runs[-1]["peer_cpu_ms_per_trial"] = self.run_peer(peer)
        row = {key: statistics.median(run[key] for run in runs) for key in runs[0]}
        if peer:
            row["ratio"] = row["peer_cpu_ms_per_trial"] / row["cpu_ms_per_trial"]
        return {"workload": self.name, **self.options, **row}


def epochs_command(
    workload: Callable[[int, int], Workload], about: str, *, usual: int, trials: int
) -> Callable[..., None]:
    """Return the command for a workload whose only size is its epochs, each of so many trials."""

    def command(
        epochs: Annotated[int, typer.Option(min=1, help=f"Of {trials} trials each.")] = usual,
        seed: Seed = 0,
        peer: Peer = None,
        repeats: Repeats = 1,
        as_json: AsJson = False,
    ) -> None:
        show(workload(epochs, seed).measure(peer, repeats), as_json)

    command.__doc__ = about
    return command


def show(row: dict[str, Any], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(row))
        return
    size = f", {row['units']:,} units a layer" if "units" in row else ""
    line = f"{row['workload'] + size:<32}{row['cpu_ms_per_trial']:>10.4g} CPU ms per trial"
    if "ratio" in row:
        line += (
            f"; the peer takes {row['peer_cpu_ms_per_trial']:.4g}, {row['ratio']:.1f} times that"
        )
    typer.echo(line)


def main_rows(
    peer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="BENCHMARK=PATH",
            help="A program to time in turns with one benchmark, such as `leabra=./go-bench`.",
        ),
    ] = None,
    repeats: Repeats = 1,
    as_json: AsJson = False,
) -> None:
    """Time each benchmark at its usual sizes. With --json, each line is one row."""
    entries = importlib.metadata.entry_points(group="neurosim.benchmarks")
    peers = {name: Path(path) for name, _, path in (each.partition("=") for each in peer or ())}
    for name, path in peers.items():
        if name not in entries.names or not path.is_file():
            raise NeurosimError(
                f"Write --peer BENCHMARK=PATH, with one of {', '.join(sorted(entries.names))} and "
                f"a program that exists, not {name}={path}."
            )
    for entry in entries:
        command = entry.load()
        sizes: Sequence[dict[str, int]] = getattr(command, "usual_sizes", [{}])
        for size in sizes:
            command(**size, peer=peers.get(entry.name), repeats=repeats, as_json=as_json)
