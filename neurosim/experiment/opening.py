"""Opens a finished result folder."""

import itertools
import json
import math
from pathlib import Path
from typing import Any

from neurosim.atomic import FilePath
from neurosim.errors import ValidationError
from neurosim.experiment.results import FACTS, TABLES, Results
from neurosim.experiment.summary import Estimate
from neurosim.experiment.table_files import restore_table
from neurosim.experiment.verdict import Check, check_figures


def open_results(folder: FilePath) -> Results:
    """Return the results that an experiment wrote to a folder. Nothing is run or imported.

    It needs summary.json and the CSV files, and refuses a table that was edited since.
    """
    import pandas as pd

    folder = Path(folder)
    path = folder / "summary.json"
    if not path.is_file():
        raise ValidationError(
            f"There is no {path}. Name the folder of a finished experiment. If it was "
            "interrupted, give its command again."
        )
    try:
        stored = json.loads(path.read_bytes())
        conditions = [
            (cells, [_estimate(row) for row in rows])
            for cells, rows in itertools.groupby(stored["summary"], lambda row: row["condition"])
        ]
        in_version_1 = {
            "swept": [key for key, values in stored["settings"].items() if len(values) > 1],
            "glossary": {},
            "tables": dict.fromkeys(["runs.csv", "epochs.csv"]),
            "checks": [check._asdict() for check in check_figures(conditions, {})],
        }
        stored = in_version_1 | stored
        facts, checks = {key: stored[key] for key in FACTS}, [Check(**c) for c in stored["checks"]]
        tables = {
            name: restore_table(folder / file, stored["tables"][file], facts["settings"])
            if (file := f"{name}.csv") in stored["tables"]
            else pd.DataFrame({key: [] for key in [*facts["settings"], "seed", "trial"]})
            for name in TABLES
        }
    except ValidationError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValidationError(
            f"{path} is not the summary of an experiment ({type(error).__name__}: {error})."
        ) from None
    results = Results(facts, conditions, tables.__getitem__)
    results.folder, results.checks = folder, checks
    return results


def _estimate(row: dict[str, Any]) -> Estimate:
    return Estimate._make(math.nan if row[key] is None else row[key] for key in Estimate._fields)
