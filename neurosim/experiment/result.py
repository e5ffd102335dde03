"""What one run gives back."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from neurosim.errors import ValidationError


@dataclasses.dataclass
class Result:
    """The outcome of one run.

    Args:
        measures: Single values by name, such as `converged`, `epochs` and `test_accuracy`.
            None or NaN means that a measure does not apply to this run.
        log: A row per epoch, as `Simulator.train` returns it, or a dict of columns.
        showcase: Returns recordings (xarray Datasets) and matplotlib figures by name. It is called
            for one run only, once that run is over, and only when a report is wanted.
        trials: A row per trial, as `Simulator.test` returns it, or a dict of columns.
    """

    measures: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    log: Any = dataclasses.field(default=None, repr=False)
    showcase: Callable[[], Mapping[str, Any]] | None = None
    trials: Any = dataclasses.field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not hasattr(self.measures, "items"):
            raise ValidationError(
                "A run must return its measures by name, as in Result({'accuracy': 0.9}, log), "
                f"but it gave {self.measures!r}."
            )
        self.measures = {
            str(name): _plain(value, 0, f"Measure {name!r} must be one number, flag or text")
            for name, value in self.measures.items()
        }

    def log_columns(self) -> dict[str, list[Any]]:
        """Return the log as plain lists, with the epoch's number first."""
        return _columns(self.log, "log", "epoch")

    def trial_columns(self) -> dict[str, list[Any]]:
        """Return the trials as plain lists, with the trial's number first."""
        return _columns(self.trials, "trial table", "trial")


def _columns(table: Any, what: str, row: str) -> dict[str, list[Any]]:
    if table is None:
        return {}
    if not hasattr(table, "items"):
        raise ValidationError(
            f"A {what} must be a DataFrame or a dict of columns, not a {type(table).__name__}."
        )
    columns: dict[str, list[Any]] = {}
    for name, column in table.items():
        if str(name) in columns:
            raise ValidationError(f"The {what} has two columns {name!r}.")
        if hasattr(column, "isna") and not isinstance(column.dtype, np.dtype):
            column = column.to_numpy(object, na_value=None)  # JSON has no pandas.NA
        demand = f"{what.capitalize()} column {name!r} must have one value per {row}"
        columns[str(name)] = _plain(column, 1, demand)
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise ValidationError(f"The columns of a {what} must be equally long, not {lengths}.")
    return {row: list(range(1, max(lengths.values(), default=0) + 1))} | columns


def _plain(value: Any, dimensions: int, demand: str) -> Any:
    """Return a scalar or a list made of the types that JSON keeps exactly."""
    array = np.asarray(value)
    items = [item.item() if isinstance(item, np.generic) else item for item in array.flat]
    if array.ndim != dimensions:
        raise ValidationError(f"{demand}, but its shape is {array.shape}.")
    if others := [item for item in items if not isinstance(item, int | float | str | None)]:
        raise ValidationError(f"{demand}, but it holds a {type(others[0]).__name__}.")
    return items if dimensions else items[0]
