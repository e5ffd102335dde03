"""Writing trials as a table that Emergent reads."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.atomic import FilePath, atomic_writer
from neurosim.describe.orientation import has_rows
from neurosim.describe.trials import Trials, as_trials
from neurosim.errors import ValidationError
from neurosim.io import emergent_header as header
from neurosim.io.formulas import guarded

_TYPE_MARKS = {"f": "#", "i": "|", "u": "|", "b": "^"}


def write_patterns(trials: Any, path: FilePath) -> None:
    """Write Trials, a dict of arrays or a DataFrame as an Emergent table.

    Fields are separated by tabs, or by commas if the name ends in .csv.
    """
    import pandas as pd

    trials = as_trials(trials)
    if trials.controls:
        raise ValidationError(
            f"A pattern file has no place for {', '.join(trials.controls)}. Write the plain "
            "trials, and call `controlled` after reading them."
        )
    _check_names(trials, path)
    columns = {}
    for name, values in trials.info.items():
        mark = _TYPE_MARKS.get(values.dtype.kind, "$")
        columns[mark + name] = _texts(name, values) if mark == "$" else values
    for name, values in trials.patterns.items():
        columns[f"%{name}"] = rows = values[:, None].copy() if values.ndim == 1 else values.copy()
        rows[~trials.given[name]] = np.nan
    columns |= {f"^{name}": values for name, values in _flags(trials).items()}
    fields: dict[str, Any] = {header.HEADER_MARK: np.full(trials.count, header.ROW_MARK)}
    for name, values in columns.items():
        names = header.tensor_fields(name, values.shape[1:])
        fields.update(zip(names, values.reshape(trials.count, len(names)).T, strict=True))
    separator = "," if Path(path).suffix.lower() == ".csv" else "\t"
    text = pd.DataFrame(fields).to_csv(index=False, sep=separator, lineterminator="\n")
    with atomic_writer(path) as file:
        file.write(text.encode())  # Emergent would take a byte-order mark for part of the header


def _flags(trials: Trials) -> dict[str, NDArray[np.bool_]]:
    """Return the extra columns without which the table would read back as another."""
    has_pictures = any(has_rows(values.shape[1:]) for values in trials.patterns.values())
    needed = {
        header.ORDERED: trials.ordered,
        header.TOP_FIRST: has_pictures and not trials.bottom_first,
    }
    flags = {name: np.ones(trials.count, bool) for name in needed if needed[name]}
    return flags if trials.scored.all() else flags | {header.SCORED: trials.scored}


def _check_names(trials: Trials, path: FilePath) -> None:
    if Path(path).suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        raise ValidationError(f"An Emergent table is text. Name it .tsv or .csv, not {path}.")
    names = list(trials)
    for name in names:
        is_plain = isinstance(name, str) and name and name == name.strip()
        if not is_plain or {*name} & {*"[]\r"} or name in header.FLAGS or names.count(name) > 1:
            raise ValidationError(
                f"Emergent would misread the column {name!r}. Rename it: a name is text with no "
                f"brackets and no space at either end, used once, and none of {header.FLAGS}."
            )


def _texts(name: str, values: NDArray[Any]) -> NDArray[Any]:
    """Emergent trims each cell, so it never sees the space that keeps a formula from running."""
    import pandas as pd

    texts = np.where(pd.isna(values), "", values.astype(str)).ravel().tolist()
    spellings: dict[str, str] = {}
    for text in dict.fromkeys(texts):
        if (twin := spellings.setdefault(text.strip(), text)) != text:
            raise ValidationError(
                f"In column {name!r}, Emergent would read {twin!r} and {text!r} as one label, "
                "since it drops the space round a cell. Change one of them."
            )
    return np.array([guarded(text.strip(), " ") for text in texts], object).reshape(values.shape)
