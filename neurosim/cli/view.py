"""`neurosim view`."""

import logging
import webbrowser
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import neurosim as ns
from neurosim.cli.scripts import import_script
from neurosim.errors import ValidationError
from neurosim.record.stores import HEADER
from neurosim.view.content import MEGABYTES

logger = logging.getLogger("neurosim")
DEFAULT_TRIALS = 25


def view(
    file: Annotated[
        Path,
        typer.Argument(
            exists=True,
            help="A checkpoint, a .npz file of captures, or a folder with a recording or a report.",
        ),
    ],
    patterns: Annotated[
        Path | None, typer.Option(exists=True, help="A table of trials for a checkpoint to run.")
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(min=1, help=f"How many of its rows to run, if not {DEFAULT_TRIALS}."),
    ] = None,
    every_row: Annotated[
        bool, typer.Option("--every-row", help="Run even rows that look like totals or notes.")
    ] = False,
    decimal: Annotated[
        Literal[".", ","] | None, typer.Option(help="The table's decimal mark, if it is in doubt.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="The table's text encoding, if not UTF-8.")
    ] = None,
    using: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="Import this script of a checkpoint's own mechanisms."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Where to write the page, if not to FILE.html.")
    ] = None,
    megabytes: Annotated[float, typer.Option(help="Thin the values to fit this size.")] = MEGABYTES,
    browser: Annotated[bool, typer.Option(help="Open the page, once it is written.")] = True,
) -> None:
    """Open a saved network or recording in the browser, as one page that works offline."""
    file = file.parent if file.name == HEADER else file
    page = file / "report.html" if file.is_dir() else file
    is_page = page.suffix.lower() == ".html" and page.exists()
    is_checkpoint = not (is_page or file.is_dir() or file.suffix.lower() == ".npz")
    reading = {"every_row": every_row, "decimal": decimal, "encoding": encoding}
    reading = {option: value for option, value in reading.items() if value}
    if ((patterns or using) and not is_checkpoint) or ((trials or reading) and not patterns):
        raise ValidationError(
            "--patterns and --using need a checkpoint, and --trials needs --patterns, as do "
            "--every-row, --decimal and --encoding."
        )
    if is_page and out:
        raise ValidationError(f"{page} is a page already, so leave out --out.")
    if not is_page:
        if using:
            import_script(using)
        if is_checkpoint:
            table = _first_rows(patterns, trials or DEFAULT_TRIALS, reading) if patterns else None
            captures = ns.view.before_and_after(ns.load(file), table)
        elif file.is_dir():
            captures = {file.name: ns.open_recording(file)}
        else:
            captures = ns.view.load_captures(file)
        shown = ns.view.NetView(captures, megabytes=megabytes)
        page = out or Path(f"{file.resolve()}.html")
        shown.save(page)
        for notice in shown.notices:
            logger.warning("%s", notice)
    typer.echo(page)
    if browser and not webbrowser.open(page.resolve().as_uri()):
        logger.info("No browser was found here. Copy the page anywhere, and open it there.")


def _first_rows(patterns: Path, count: int, reading: dict[str, Any]) -> ns.Trials:
    table = ns.io.read_patterns(patterns, **reading)
    if table.count > count:
        logger.info("Running the first %d of %d rows. See --trials.", count, table.count)
    return table.take(slice(count))
