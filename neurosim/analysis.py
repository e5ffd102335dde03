"""Measures of what a network represents. Patterns are arrays with a row first, of any shape."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError

Measure = Literal["correlation", "cosine"]


def similarity(
    patterns: ArrayLike, others: ArrayLike | None = None, *, measure: Measure = "correlation"
) -> NDArray[np.float64]:
    """Return how alike each pattern (a row) is to each of `others` (a column), by default itself.

    A pattern with no variation, or for the cosine no activity, is 0 to every other.
    """
    checked(measure, Measure, "measure")
    scaled = []
    for rows in _pair(patterns, patterns if others is None else others):
        if measure == "correlation":
            rows = (rows - rows.mean(axis=1, keepdims=True)) * (np.ptp(rows, axis=1) > 0)[:, None]
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        scaled.append(rows / np.where(lengths > 0, lengths, 1))
    return scaled[0] @ scaled[1].T


def closest(
    patterns: ArrayLike, candidates: ArrayLike, *, tolerance: float = 0.0
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return the index of each pattern's nearest candidate, and its squared distance.

    A unit that differs by no more than `tolerance` counts as equal. The first of a tie wins.
    """
    checked(tolerance, float, "tolerance", low=0)
    rows, known = _pair(patterns, candidates)
    gaps = (np.abs(known - row) for row in rows)
    distances = np.array([(gap**2).sum(axis=1, where=gap > tolerance) for gap in gaps])
    return distances.argmin(axis=1), distances.min(axis=1)


def unique_patterns(patterns: ArrayLike, threshold: float = 0.5) -> int:
    """Count the patterns whose set of units above `threshold` no other pattern has."""
    active = _rows(patterns, "patterns") > checked(threshold, float, "threshold")
    return int((np.unique(active, axis=0, return_counts=True)[1] == 1).sum())


def harmony(source: Any, layers: Sequence[str] | None = None) -> Any:
    """Return the mean of ge * act over units: how well activity meets the weights' constraints.

    Args:
        source: A simulator, for one number, or a recording of `ge` and `act`, for one a sample.
        layers: By default, all that have both variables.
    """
    is_live = hasattr(source, "network")
    source = source if is_live or hasattr(source, "data_vars") else source.data
    known = set(source.variables)
    found = [name[:-3] for name in sorted(known) if name.endswith(".ge")]
    found = [name for name in found if f"{name}.act" in known]
    chosen = found if layers is None else [layers] if isinstance(layers, str) else layers
    if not chosen or not {*chosen} <= {*found}:
        raise ValidationError(
            f"Harmony needs the `ge` and `act` of each layer, and these have both: {found}."
        )
    products = [np.asarray(source[f"{n}.ge"]) * np.asarray(source[f"{n}.act"]) for n in chosen]
    if is_live:
        return float(np.concatenate(products, axis=None).mean())
    return np.hstack([_rows(each, "the recording") for each in products]).mean(axis=1)


def activity_fields(activity: ArrayLike, stimuli: ArrayLike) -> NDArray[np.float64]:
    """Return, for each unit, the mean stimulus weighted by that unit's activity.

    Both have a row per trial. The result has a row per unit, in the shape of a stimulus, and is
    0 for a unit that was never active.
    """
    acts, shown = _rows(activity, "activity"), _rows(stimuli, "stimuli")
    if len(acts) != len(shown):
        raise ValidationError(f"There are {len(acts)} rows of activity, but {len(shown)} stimuli.")
    if (acts < 0).any():
        raise ValidationError("Activity weights the stimuli, so it cannot be negative.")
    totals = acts.sum(axis=0)[:, None]
    fields = acts.T @ shown / np.where(totals > 0, totals, 1)
    return fields.reshape(-1, *np.shape(next(iter(stimuli))))  # type: ignore[arg-type]


def _rows(patterns: Any, label: str) -> NDArray[np.float64]:
    try:
        rows = np.array(list(patterns), float)  # a DataFrame's column holds an array in each row
    except (TypeError, ValueError) as error:
        raise ValidationError(f"{label} must be rows of numbers, of one shape: {error}") from None
    if rows.ndim < 2 or not rows.size or not np.isfinite(rows).all():
        raise ValidationError(
            f"{label} must be one or more rows of finite numbers. These have the shape "
            f"{rows.shape}. Put a single pattern in a list."
        )
    return rows.reshape(len(rows), -1)


def _pair(patterns: Any, others: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    first, second = _rows(patterns, "patterns"), _rows(others, "The patterns to compare with")
    if first.shape[1] != second.shape[1]:
        raise ValidationError(
            f"Patterns of {first.shape[1]} units cannot be compared with ones of {second.shape[1]}."
        )
    return first, second
