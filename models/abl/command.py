"""`neurosim classify`: train, test and apply ABL on a person's own table."""

from __future__ import annotations

import json
import logging
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from neurosim.errors import ValidationError
from neurosim.models.abl import result_folder
from neurosim.models.abl.result_folder import (
    CONFUSION,
    CONFUSION_FIGURE,
    MODEL,
    PREDICTIONS,
    SCORES,
    TESTED,
)

if TYPE_CHECKING:
    import pandas

    from neurosim.io.tables import Table

WIDEST_CONFUSION = 12


def classify(
    train: Annotated[
        Path, typer.Argument(help=f"A table with a header (CSV, TSV or .xlsx), or a saved {MODEL}.")
    ],
    target: Annotated[str | None, typer.Option(help="The column that holds the class.")] = None,
    test: Annotated[
        Path | None, typer.Option(help="A table to score on. Without one, cross-validate.")
    ] = None,
    predict: Annotated[Path | None, typer.Option(help="A table of new rows to classify.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A folder for the model, the confusion matrix and the predictions."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace earlier results in that folder.")
    ] = False,
    ignore: Annotated[
        list[str] | None, typer.Option(help="A column not to learn from. Repeat for more.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(help="A column to learn from, though it looks like row numbers or names."),
    ] = None,
    spellings: Annotated[
        Literal["exact", "loose"] | None,
        typer.Option(help="Whether AA and Aa, or 7 and 007, are two values (exact) or one."),
    ] = None,
    every_row: Annotated[
        bool, typer.Option("--every-row", help="Use even rows that look like totals or notes.")
    ] = False,
    preset: Annotated[
        Literal["auto", "alike", "paper", "paper-dense"],
        typer.Option(help="The classifier's settings."),
    ] = "auto",
    folds: Annotated[int, typer.Option(min=2, help="The parts of the cross-validation.")] = 5,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Decides all chance.")] = 0,
    decimal: Annotated[
        Literal[".", ","] | None, typer.Option(help="The decimal mark, if it is in doubt.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="The tables' text encoding.")] = "utf-8-sig",
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
) -> None:
    """Train and test the ABL classifier on a table, or apply a saved one."""
    from neurosim.io.stray_rows import refuse_stray_rows
    from neurosim.io.tables import read_table
    from neurosim.models.abl.table_job import Saved, Training

    def read(path: Path, expected: list[str], labels: list[str]) -> Table:
        table = read_table(path, expected, labels=labels, encoding=encoding, decimal=decimal)
        refuse_stray_rows(table, every_row, "--every-row")
        return table

    ignore, keep = ignore or [], keep or []
    job: Saved | Training
    if _is_model(train):
        if not (test or predict) or ignore or keep or preset != "auto":
            raise ValidationError(
                f"{train} is already trained: it takes --test or --predict, "
                "and no --ignore, --keep or --preset."
            )
        job = Saved(train, target, spellings)
    elif target is None:
        raise ValidationError("Name the column that holds the class: --target COLUMN.")
    else:
        table = read(train, [target], [target, *ignore])
        job = Training(
            table, target, ignore=ignore, keep=keep, spellings=spellings, preset=preset, seed=seed
        )
    trains = isinstance(job, Training)
    if out:
        written = [MODEL] * trains + [PREDICTIONS] * bool(predict)
        written += SCORES if trains or test else ()
        left_over = result_folder.check_folder(out, written, [train, test, predict], overwrite)

    # Every table is read before the first, slow step, so that a fault in one shows at once.
    labels = [job.target, *ignore, *(feature.name for feature in job.features if feature.levels)]
    tested = test and job.rows(read(test, job.columns, labels), labelled=True)
    fresh = predict and job.rows(read(predict, job.columns, labels), labelled=False)
    scored, method = None, f"tested on {test}"
    if tested:
        scored = job.classified(tested)
    elif isinstance(job, Training):
        scored, method = job.cross_validated(folds)
    predictions = job.classified(fresh) if fresh else None

    summary = {} if scored is None else _scores(scored, method)
    summary |= {"features": job.columns, "notes": job.reader.notes}
    if predictions is not None:
        summary["predictions"] = predictions["prediction"].tolist()
    if out:
        for path in left_over:
            path.unlink()
        if trains:
            job.model.save(out / MODEL)
        _write(out, summary, scored, predictions)
    for note in job.reader.notes:
        logging.getLogger("neurosim").warning("Note: %s", note)
    if as_json:
        typer.echo(json.dumps(summary))
        return
    _print(summary, None if out else predictions)
    if out:
        typer.echo(f"Wrote {', '.join(written)} in {out}")


def _is_model(path: Path) -> bool:
    """A workbook is a zip file too."""
    if path.suffix.lower() == ".nsim":
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return "checkpoint.json" in archive.namelist()
    except (OSError, zipfile.BadZipFile):  # reading it as a table will say what is wrong
        return False


def _scores(scored: pandas.DataFrame, method: str) -> dict[str, Any]:
    import numpy as np
    from sklearn.metrics import confusion_matrix

    classes = sorted({*scored["class"], *scored["prediction"]})
    counts = np.array([[len(scored)]])
    if len(classes) > 1:
        counts = confusion_matrix(scored["class"], scored["prediction"], labels=classes)
    return {
        "accuracy": counts.trace() / len(scored),
        "majority_accuracy": counts.sum(axis=1).max() / len(scored),
        "method": method,
        "rows": len(scored),
        "classes": classes,
        "confusion": counts.tolist(),
    }


def _confusion(summary: dict[str, Any]) -> pandas.DataFrame:
    import pandas

    table = pandas.DataFrame(summary["confusion"], columns=summary["classes"])
    table.insert(0, result_folder.CONFUSION_CORNER, summary["classes"], allow_duplicates=True)
    return table


def _write(
    out: Path,
    summary: dict[str, Any],
    scored: pandas.DataFrame | None,
    predictions: pandas.DataFrame | None,
) -> None:
    from neurosim.io.tables import write_table

    if predictions is not None:
        write_table(predictions, out / PREDICTIONS)
    if scored is not None:
        import matplotlib

        from neurosim.atomic import atomic_writer
        from neurosim.plot import confusion

        write_table(scored, out / TESTED)
        write_table(_confusion(summary), out / CONFUSION)
        matplotlib.use("Agg")
        figure: Any = confusion(scored["class"], scored["prediction"]).figure
        with atomic_writer(out / CONFUSION_FIGURE) as file:
            figure.savefig(file, format="png", dpi=150, bbox_inches="tight")


def _print(summary: dict[str, Any], predictions: pandas.DataFrame | None) -> None:
    if "accuracy" in summary:
        typer.echo(
            f"Accuracy {summary['accuracy']:.1%} ({summary['rows']} rows, {summary['method']}). "
            f"Always naming the largest class would give {summary['majority_accuracy']:.1%}.\n"
        )
        if len(summary["classes"]) <= WIDEST_CONFUSION:
            typer.echo(_confusion(summary).to_string(index=False) + "\n")
        else:
            typer.echo("The confusion matrix is too wide to print. --out or --json gives it.")
    if predictions is not None:
        typer.echo(predictions.iloc[:, :3].to_string(index=False))
