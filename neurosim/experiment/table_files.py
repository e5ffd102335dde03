"""The CSV files of a result folder, and what it takes to read them back as they were."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neurosim.errors import ValidationError
from neurosim.experiment.settings import as_text

if TYPE_CHECKING:
    import pandas as pd


def store_table(table: pd.DataFrame, path: Path) -> dict[str, Any]:
    """Write a table, and return what CSV cannot say: that 007 is text, and an empty cell too."""
    from pandas.api.types import infer_dtype

    from neurosim.io.tables import write_table

    write_table(table, path)
    texts = [name for name in table if infer_dtype(table[name]) == "string"]
    gaps = [name for name in table if table[name].isna().any()]
    return {"sha256": _digest(path.read_bytes()), "texts": texts, "gaps": gaps}


def restore_table(
    path: Path, notes: Mapping[str, Any] | None, settings: Mapping[str, list[Any]]
) -> pd.DataFrame:
    """Version 1 kept no `notes`, so there pandas tells the types of all but the settings."""
    import pandas as pd

    from neurosim.io.formulas import unguarded

    # Older parsers round the last digit unless told not to.
    is_old = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    exact: dict[str, Any] = {"float_precision": "round_trip"} if is_old else {}
    try:
        content = path.read_bytes()
        if notes and _digest(content) != notes["sha256"]:
            raise ValueError("it was changed after the experiment wrote it")
        heads = pd.read_csv(io.BytesIO(content), nrows=0).columns
        if "seed" not in heads:
            raise ValueError("its first line has no column seed between commas")
        names = list(map(unguarded, heads))
        texts = [*settings, *(notes["texts"] if notes else ["failure"])]
        gaps = notes["gaps"] if notes else [name for name in names if name not in texts]
        table = pd.read_csv(
            io.BytesIO(content),
            header=0,
            names=names,
            dtype=dict.fromkeys(texts, str),
            keep_default_na=False,
            na_values={name: [""] for name in gaps},
            low_memory=False,
            **exact,
        )
        if not notes and len(table) and not _are_runs(table, settings):
            raise ValueError("it has a row that is no run's, such as a total")
    except (OSError, ValueError) as error:
        raise ValidationError(
            f"Cannot read {path}: {error}. The command in summary.json writes it again."
        ) from None
    for name in table.columns.intersection(texts) if len(table) else ():
        table[name] = table[name].map(unguarded, na_action="ignore")
        if name in settings:
            table[name] = _as_set(table[name], settings[name])
    return table


def _are_runs(table: pd.DataFrame, settings: Mapping[str, list[Any]]) -> bool:
    filled = [key for key, values in settings.items() if key in table and "" not in values]
    return table["seed"].dtype.kind == "i" and not table[filled].eq("").to_numpy().any()


def _as_set(column: pd.Series, values: list[Any]) -> list[Any]:
    """A setting may mix numbers with text, as in 2 and none."""
    spelt = {str(float(value)): value for value in values if type(value) is int}
    spelt |= {spell(value): value for value in values for spell in (as_text, str)}
    return [spelt.get(cell, cell) for cell in column]


def _digest(content: bytes) -> str:
    """Version control may change the ends of lines, which changes no cell."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
