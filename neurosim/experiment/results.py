"""The tables of a finished experiment."""

from __future__ import annotations

import functools
import io
import itertools
import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neurosim.errors import UnknownNameError, ValidationError
from neurosim.experiment.settings import as_plain, as_text
from neurosim.experiment.summary import IF_CONVERGED, Conditions, Estimate
from neurosim.experiment.table_files import store_table
from neurosim.experiment.verdict import Check, verdict

if TYPE_CHECKING:
    import pandas as pd
    from rich.table import Table

TABLES = ("runs", "epochs", "trials")
FACTS = (
    *("name", "description", "source", "glossary", "command"),
    *("settings", "swept", "seeds", "versions", "failures"),
)


class Results:
    """Everything that an experiment found. Printing it gives the summary table.

    Attributes:
        swept: The settings that differ between conditions.
        settings: The values of every setting, and of every overridden parameter.
        command: The shell command that repeats the experiment.
        failures: Why each failed run did, by its label.
        checks: Each published figure and finding, with how ours compares.
        folder: Where the results were written, if anywhere.
        recordings: The showcase run's xarray Datasets, if a report was made.
        figures: Its matplotlib figures.
        showcased: Which run that was.
    """

    name: str
    description: str
    source: str
    glossary: dict[str, str]
    command: str
    settings: dict[str, list[Any]]
    swept: list[str]
    seeds: list[int]
    versions: dict[str, str]
    failures: dict[str, str]

    def __init__(
        self,
        facts: Mapping[str, Any],
        conditions: Conditions,
        make_table: Callable[[str], pd.DataFrame],
    ) -> None:
        for name in FACTS:
            setattr(self, name, facts[name])
        self._conditions, self._make_table = conditions, make_table
        self.checks: list[Check] = []
        self.folder: Path | None = None
        self.recordings: dict[str, Any] = {}
        self.figures: dict[str, Any] = {}
        self.showcased = ""

    @functools.cached_property
    def runs(self) -> pd.DataFrame:
        """A row per run: its settings, `seed`, its measures, `failed` and `failure`."""
        return self._make_table("runs")

    @functools.cached_property
    def epochs(self) -> pd.DataFrame:
        """A row per run and epoch: the run's settings, `seed`, `epoch` and its log."""
        return self._make_table("epochs")

    @functools.cached_property
    def trials(self) -> pd.DataFrame:
        """A row per run and trial: the run's settings, `seed`, `trial` and its `Result.trials`."""
        return self._make_table("trials")

    @property
    def verdict(self) -> str:
        """A sentence that says whether the results match the paper."""
        return verdict(self.checks, self.source)

    def estimate(self, measure: str, /, **condition: Any) -> Estimate:
        """Return one row of the summary, as in `estimate("epochs", lesion="pfc").high`."""
        for key, value in condition.items():
            if key not in self.settings:
                raise UnknownNameError(f"{self.name} has no setting", key, self.settings)
            if as_plain(value) not in self.settings[key]:
                raise ValidationError(f"No run has {key}={as_text(value)}.")
        wanted = {key: as_plain(value) for key, value in condition.items() if key in self.swept}
        found = [rows for cells, rows in self._conditions if cells | wanted == cells]
        if len(found) != 1:
            raise ValidationError(
                f"{len(found)} conditions fit. Choose one by {', '.join(self.swept)}."
            )
        estimates = {row.measure: row for row in found[0]}
        if measure not in estimates:
            raise UnknownNameError("There is no measure", measure, estimates)
        return estimates[measure]

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        """A row per condition and measure: `runs`, `mean`, its 95% interval and `published`."""
        import pandas as pd

        keys = [f"{key} (setting)" if key in Estimate._fields else key for key in self.swept]
        rows = [(*cells.values(), *row) for cells, found in self._conditions for row in found]
        return pd.DataFrame(rows, columns=[*keys, *Estimate._fields])

    def table(self) -> pd.DataFrame:
        """Return the summary's main rows as text."""
        import pandas as pd

        heads = [*self.swept, "measure", "ours", "95% interval", "runs", "published"]
        rows = [
            [*map(as_text, cells.values()), *_texts(estimate)]
            for cells, estimates in self._conditions
            for estimate in _main_rows(estimates)
        ]
        table = pd.DataFrame(rows, columns=heads)
        return table if any(row[-1] for row in rows) else table.iloc[:, :-1]

    def main_measures(self) -> list[str]:
        """Return the measures that have a published figure, or else those over all runs."""
        rows = [row for _, estimates in self._conditions for row in estimates]
        published = [row.measure for row in rows if not math.isnan(row.published)]
        overall = [row.measure for row in rows if not row.measure.endswith(IF_CONVERGED)]
        return list(dict.fromkeys(published or overall))

    def settings_as_text(self) -> dict[str, str]:
        """Return each setting's values as they are typed on the command line."""
        return {key: ", ".join(map(as_text, values)) for key, values in self.settings.items()}

    def table_files(self) -> dict[str, pd.DataFrame]:
        """Return the tables by the names of their files. trials.csv needs some trials."""
        names = [name for name in TABLES if name != "trials" or len(self.trials)]
        return {f"{name}.csv": getattr(self, name) for name in names}

    def write_tables(self, folder: Path) -> None:
        """Write runs.csv, epochs.csv, any trials.csv, and summary.json."""
        from neurosim.atomic import atomic_writer

        tables = {name: store_table(t, folder / name) for name, t in self.table_files().items()}
        content = {name: getattr(self, name) for name in (*FACTS, "verdict")}
        content["checks"] = [check._asdict() for check in self.checks]
        content["summary"] = [
            {"condition": cells, **{key: _finite(value) for key, value in row._asdict().items()}}
            for cells, estimates in self._conditions
            for row in estimates
        ]
        with atomic_writer(folder / "summary.json") as file:
            file.write(json.dumps(content | {"tables": tables}, indent=2).encode())

    def __rich__(self) -> Table:
        from rich import box
        from rich.table import Table
        from rich.text import Text

        text, keys = self.table(), len(self.swept)
        caption = f"Published: {self.source}" if self.source and "published" in text else ""
        caption = "\n".join(filter(None, [caption, self.verdict if self.checks else ""]))
        table = Table(
            title=Text(self.name), caption=Text(caption), box=box.SIMPLE_HEAD, pad_edge=False
        )
        for position, head in enumerate(text.columns):
            justify: Any = "left" if position <= keys else "right"
            table.add_column(Text(head), justify=justify, overflow="fold", no_wrap=position > keys)
        for condition, rows in itertools.groupby(text.to_numpy().tolist(), lambda row: row[:keys]):
            if table.row_count and len(text) > len(text.iloc[:, :keys].drop_duplicates()):
                table.add_row()
            for position, row in enumerate(rows):
                table.add_row(*map(Text, ([""] * keys if position else condition) + row[keys:]))
        return table

    def __repr__(self) -> str:
        from rich.console import Console

        output = io.StringIO()
        Console(file=output, width=200, force_jupyter=False, color_system=None).print(self)
        # Plain hyphens survive a pipe on Windows, whose encoding has no box-drawing characters.
        return "\n".join(map(str.rstrip, output.getvalue().replace("─", "-").splitlines())).rstrip()

    def _repr_html_(self) -> str:
        return self.table().to_html(index=False)


def _main_rows(estimates: list[Estimate]) -> list[Estimate]:
    """Of the rows over converged runs, show the epochs and those that a paper gives.

    Where every run converged, the two rows of a measure are the same, and become one.
    """
    rows = {estimate.measure: estimate for estimate in estimates}
    for name, converged in list(rows.items()):
        overall = rows.get(name.removesuffix(IF_CONVERGED), converged)
        if overall is converged:
            continue
        if overall.runs == converged.runs and math.isnan(overall.published):
            rows[overall.measure] = overall._replace(published=rows.pop(name).published)
        elif overall.measure != "epochs" and math.isnan(converged.published):
            del rows[name]
    return list(rows.values())


def _texts(estimate: Estimate) -> list[str]:
    """Give a row's figures the same decimals: three significant ones of its mean."""
    size = next((abs(x) for x in (estimate.mean, estimate.high) if 0 < abs(x) < math.inf), 1)
    decimals = 3 if size == 1 else max(0, 2 - math.floor(math.log10(size)))
    style = f".{decimals}f" if decimals < 7 else ".2e"
    span = "" if math.isnan(estimate.low) else f"{estimate.low:{style}} to {estimate.high:{style}}"
    mean = "" if math.isnan(estimate.mean) else f"{estimate.mean:{style}}"
    published = "" if math.isnan(estimate.published) else f"{estimate.published:g}"
    return [estimate.measure, mean, span, str(estimate.runs), published]


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
