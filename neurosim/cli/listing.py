"""`neurosim list`."""

import importlib.metadata

import typer

from neurosim.experiment.definition import Experiment
from neurosim.experiment.settings import write_assignment


def installed_experiments() -> dict[str, importlib.metadata.EntryPoint]:
    entries = importlib.metadata.entry_points(group="neurosim.experiments")
    return {entry.name: entry for entry in sorted(entries, key=lambda entry: entry.name)}


def list_experiments() -> None:
    """Name the experiments and their settings. A setting's first value is its default."""
    for name, entry in installed_experiments().items():
        try:
            lines = _describe(entry.load())
        except Exception as error:  # One broken package must not hide the others.
            lines = [f"Cannot be loaded: {type(error).__name__}: {error}"]
        typer.secho(name, bold=True)
        typer.echo("".join(f"    {line}\n" for line in lines if line))
    typer.echo("A setting's first value is its default. Try: neurosim run NAME --set key=value")


def _describe(experiment: Experiment) -> list[str]:
    lines = [" ".join(experiment.description.partition("\n\n")[0].split())]
    for name, setting in experiment.settings.items():
        if name in experiment.sweep:
            lines.append(f"{setting}  (sweeps {write_assignment(name, experiment.sweep[name])})")
        else:
            lines.append(f"{setting}{'  (required)' if setting.required else ''}")
    return lines
