"""The work behind `classify`: a model, trained now or saved earlier, applied to rows of tables."""

import functools
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from neurosim.errors import ValidationError
from neurosim.io.tables import Table
from neurosim.models import abl
from neurosim.models.abl import spreadsheet
from neurosim.models.abl.encoding import Floats
from neurosim.models.abl.spellings import Spellings
from neurosim.models.abl.table_model import TableModel


class Rows(NamedTuple):
    about: pd.DataFrame
    """Each row's line, and the cells of the columns that the model does not read."""
    samples: Floats
    labels: NDArray[np.str_] | None


class Job:
    target: str
    classes: Sequence[str] = ()
    features: list[spreadsheet.Feature]
    model: TableModel
    reader: spreadsheet.Interpreter

    @property
    def columns(self) -> list[str]:
        return [feature.name for feature in self.features]

    def rows(self, table: Table, labelled: bool) -> Rows:
        labels = self.reader.read_labels(table, self.target, self.classes) if labelled else None
        return self._rows_with(table, labels)

    def _rows_with(self, table: Table, labels: NDArray[np.str_] | None) -> Rows:
        samples = self.reader.read_features(table, self.features)
        used = {table.find(name) for name in self.columns + [self.target] * (labels is not None)}
        about = pd.DataFrame(table.columns.fetch(k for k in table.columns if k not in used))
        about = about.rename(columns=lambda name: f"{name} (given)" if name in _RESULTS else name)
        about.insert(0, "line", table.lines)
        if labels is None:
            return Rows(about, samples, None)
        return Rows(about[labels != ""], samples[labels != ""], labels[labels != ""])

    def classified(self, rows: Rows) -> pd.DataFrame:
        return _results(rows, *self.model.predict(rows.samples))


class Saved(Job):
    def __init__(self, path: Path, target: str | None, spellings: Spellings) -> None:
        self.model = TableModel.load(path)
        if self.model.loose and spellings == "exact":
            raise ValidationError(
                f"{path} took alike spellings as one value in training. Leave out --spellings, "
                "or train it again."
            )
        self.reader = spreadsheet.Interpreter("loose" if self.model.loose else spellings)
        self.target = target or self.model.target
        self.classes, self.features = self.model.classes, self.model.features


class Training(Job):
    def __init__(
        self,
        table: Table,
        target: str,
        *,
        ignore: Sequence[str],
        keep: Sequence[str],
        spellings: Spellings,
        preset: Any,
        seed: int,
    ) -> None:
        self.target, self._preset, self._seed = table.require(target), preset, seed
        self.reader = spreadsheet.Interpreter(spellings)
        labels = self.reader.read_labels(table, self.target)
        spreadsheet.check_classes(table, self.target, labels, self.reader.notes)
        self.features = self.reader.choose_features(table, self.target, ignore, keep)
        self._rows = self._rows_with(table, labels)
        self._labels = labels[labels != ""]
        self.classes = np.unique(self._labels).tolist()

    @functools.cached_property
    def model(self) -> TableModel:  # type: ignore[override]
        return self._trained(slice(None))

    def _trained(self, chosen: Any) -> TableModel:
        samples, labels = self._rows.samples[chosen], self._labels[chosen]
        with warnings.catch_warnings(action="ignore"):  # a column may be empty in these rows
            medians = np.nan_to_num(np.nanmedian(samples, axis=0))
            classifier = abl.ABLClassifier(self._preset, random_state=self._seed)
            classifier.fit(np.where(np.isnan(samples), medians, samples), labels)
        classes = classifier.output_classes_.tolist()
        loose = self.reader.spellings == "loose"
        return TableModel(
            self.target, classes, self.features, medians, classifier.committee_, loose
        )

    def cross_validated(self, folds: int) -> tuple[pd.DataFrame, str]:
        """Classify each row by a model that has not seen it. Also name the method."""
        from sklearn.model_selection import StratifiedKFold

        folds = min(folds, int(np.unique_counts(self._labels).counts.max()))
        splitter = StratifiedKFold(folds, shuffle=True, random_state=self._seed)
        with warnings.catch_warnings(action="ignore"):  # a rare class may be absent from a fold
            splits = list(splitter.split(self._labels, self._labels))
        answers, probabilities = np.empty_like(self._labels), np.empty(len(self._labels))
        console = Console(stderr=True)
        look: dict[str, Any] = {"console": console, "disable": not console.is_terminal}
        for seen, unseen in track(splits, "Cross-validating", transient=True, **look):
            model = self._trained(seen)
            answers[unseen], probabilities[unseen] = model.predict(self._rows.samples[unseen])
        return _results(self._rows, answers, probabilities), f"{folds}-fold cross-validation"


_RESULTS = ("line", "prediction", "probability", "class")


def _results(rows: Rows, answers: NDArray[np.str_], probabilities: Floats) -> pd.DataFrame:
    columns = (rows.about["line"], answers, probabilities.round(4), rows.labels)
    found = {k: column for k, column in zip(_RESULTS, columns, strict=True) if column is not None}
    return pd.DataFrame(found).join(rows.about.drop(columns="line"))
