"""The commands, each imported only when it is chosen, and how their errors are shown."""

import atexit
import gc
import importlib.metadata
import logging
import sys
from importlib.metadata import EntryPoint
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from neurosim.errors import NeurosimError

_BUILT_IN = {
    "list": "neurosim.cli.listing:list_experiments",
    "run": "neurosim.cli.run:run",
    "view": "neurosim.cli.view:view",
    "live": "neurosim.cli.live:live",
    "compile": "neurosim.cli.compiling:compile_all",
}
# Help lists the commands without importing them, so it cannot read their docstrings.
_SUMMARIES = {
    "list": "Name the experiments and their settings.",
    "run": "Run an experiment or a script over seeds and settings.",
    "view": "Open a saved network or recording in the browser.",
    "live": "Step through a model in the browser, and change it as it runs.",
    "compile": "Compile all the built-in kernels now, as before a class.",
    "bench": "Time the simulator on this machine.",
    "classify": "Train and test the ABL classifier on a table.",
}


class _Unloaded(TyperCommand):
    """Stands for a typer-style function in a list of commands, and imports it once chosen."""

    def __init__(self, entry: EntryPoint) -> None:
        summary = _SUMMARIES.get(entry.name, f"From {entry.module}.")
        super().__init__(entry.name, help=summary)
        self.entry = entry

    def make_context(self, *arguments: Any, **options: Any) -> Any:
        single = typer.Typer(add_completion=False, rich_markup_mode="markdown")
        single.command(self.entry.name)(self.entry.load())
        return typer.main.get_command(single).make_context(*arguments, **options)


class _Bench(TyperGroup):
    """`bench NAME` is one benchmark, and `bench` alone, or with options, is the main ones."""

    def make_context(
        self, info_name: Any, args: list[str], parent: Any = None, **extra: Any
    ) -> Any:
        if args and not args[0].startswith("-"):
            return super().make_context(info_name, args, parent, **extra)
        if "--help" in args:
            typer.echo(f"One benchmark: neurosim bench {'|'.join(self.commands)} [OPTIONS]")
        main_rows = _Unloaded(EntryPoint("bench", "neurosim.benchmark:main_rows", ""))
        return main_rows.make_context(info_name, args, parent, **extra)


def _plug_ins(group: str) -> list[Any]:
    return [_Unloaded(entry) for entry in importlib.metadata.entry_points(group=group)]


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"neurosim {importlib.metadata.version('neurosim-leabra')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A fast, Emergent-style neural simulator."""


def _commands() -> TyperGroup:
    app = typer.Typer(callback=_options, no_args_is_help=True, add_completion=False)
    group = typer.main.get_group(app)
    bench = _Bench(
        name="bench", help=_SUMMARIES["bench"], commands=_plug_ins("neurosim.benchmarks")
    )
    built_in = [_Unloaded(EntryPoint(name, place, "")) for name, place in _BUILT_IN.items()]
    for command in [*built_in, bench, *_plug_ins("neurosim.commands")]:
        group.add_command(command)
    return group


class _Messages(logging.Handler):
    """Looks up stderr for each message, as a progress bar swaps it to print above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.stderr.write(self.format(record) + "\n")


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with its status."""
    atexit.register(gc.freeze)  # A last collection of the libraries' objects only delays the exit.
    logger, handler = logging.getLogger("neurosim"), _Messages()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        _commands().main(arguments, prog_name="neurosim", windows_expand_args=False)
    except (NeurosimError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
