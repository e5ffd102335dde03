"""Trials: the patterns that a task gives to layers and signals, one row per trial."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim.describe.columns import gather_columns
from neurosim.describe.controls import ROLE, amounts, checked_controls, whole_numbers
from neurosim.describe.orientation import draw_as_emergent, has_rows
from neurosim.describe.parameters import checked
from neurosim.describe.parts import Layer, Part, Signal
from neurosim.errors import UnknownNameError, ValidationError

if TYPE_CHECKING:
    from neurosim.describe.network import Network


class Trials(Mapping[str, NDArray[Any]]):
    """A table of trials. `trials[column]` is an array with the rows first.

    Args:
        patterns: For each layer or signal, by name, its pattern on every trial. A row that is
            None (or wholly masked, in a masked array) leaves the layer free on that trial.
        info: Columns that describe the trials and never reach the network. The first one of
            text labels the trials in recordings. Text among the patterns lands here too.
        scored: Which trials count towards an epoch's scores. By default, all.
        ordered: Whether the order of the rows matters. If not, each epoch shuffles them.
    """

    inferred: frozenset[str] = frozenset()
    """The columns that are in `info` for what they hold, and not because the user said so."""
    undecided: frozenset[str] = frozenset()
    """Those of them that hold numbers with gaps, and are patterns if a layer has their name."""
    bottom_first = False
    """Whether row 0 of a pattern is the bottom of its picture, as in Emergent's tables."""
    controls: Mapping[str, NDArray[Any]] = {}
    """What `controlled` has set, with a value for each trial."""

    def __init__(
        self,
        patterns: Mapping[str, Any],
        *,
        info: Mapping[str, ArrayLike] | None = None,
        scored: ArrayLike | None = None,
        ordered: bool = False,
    ) -> None:
        self.patterns: dict[str, NDArray[np.float32]] = {}
        self.given: dict[str, NDArray[np.bool_]] = {}
        self.info: dict[str, NDArray[Any]] = {}
        self.ordered = ordered
        for name, rows in patterns.items():
            if _is_text(rows):
                self.info[name] = np.asarray(rows, dtype=str)
            else:
                self.patterns[name], self.given[name] = _stack(name, rows)
        self.inferred = frozenset(self.info.keys() - (info or {}).keys())
        self.info |= {name: np.asarray(column) for name, column in (info or {}).items()}
        lengths = {name: len(np.atleast_1d(self[name])) for name in self}
        if not lengths:
            raise ValidationError("Trials need at least one column.")
        self.count = next(iter(lengths.values()))
        self.scored = np.ones(self.count, bool) if scored is None else np.asarray(scored, bool)
        if len({*lengths.values(), self.scored.size}) > 1:
            lengths |= {} if scored is None else {"scored": self.scored.size}
            raise ValidationError(f"Every column needs one row per trial, but they have {lengths}.")

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self:
            raise UnknownNameError("These trials have no column", column, self)
        return self.patterns[column] if column in self.patterns else self.info[column]

    def __contains__(self, column: object) -> bool:
        return column in self.patterns or column in self.info

    def __iter__(self) -> Iterator[str]:
        return iter([*self.patterns, *self.info])

    def __len__(self) -> int:
        """The number of columns, as in any mapping. `count` is the number of trials."""
        return len(self.patterns) + len(self.info)

    @property
    def labels(self) -> NDArray[np.str_]:
        texts = (column for column in self.info.values() if _is_text(column))
        return np.asarray(next(texts, np.full(self.count, "")), dtype=str)

    def take(self, rows: ArrayLike | slice) -> Trials:
        """Return the chosen rows (indices, a mask or a slice), in the order given."""
        chosen = np.atleast_1d(np.arange(self.count)[rows])  # type: ignore[index]
        taken = self._with_columns({name: name for name in self}, chosen)
        taken.scored, taken.count = self.scored[chosen], len(chosen)
        return taken

    def controlled(
        self,
        *,
        roles: Mapping[str, ArrayLike] | None = None,
        reset: ArrayLike | None = None,
        cycles: ArrayLike | None = None,
        learn: ArrayLike | None = None,
    ) -> Trials:
        """Return the trials with orders for each row. One value stands for every row.

        Args:
            roles: By layer, what it does with its pattern. A `leabra.Visible` layer takes
                "input", "target" or "compare".
            reset: Whether all activity returns to rest before the trial.
            cycles: The trial ends after this many, as with `Simulator.end_trial`.
            learn: False keeps a trial from learning, even in training.
        """
        for name in roles if isinstance(roles, Mapping) else ():
            if name not in self.patterns and name not in self.undecided:
                raise UnknownNameError("A role is given, but no pattern, for", name, self.patterns)
        copy = self.take(slice(None))
        copy.controls = {
            **self.controls,
            **checked_controls(self.count, roles, reset, cycles, learn),
        }
        return copy

    def repeated(self, times: str | ArrayLike) -> Trials:
        """Return each row a whole number of times, given by a column's name or as an array."""
        table, values = self._apart(times)
        counts = whole_numbers("`times`", values, self.count)
        return table.take(np.repeat(np.arange(self.count), counts))

    def sampled(
        self, frequency: str | ArrayLike, count: int
    ) -> Callable[[np.random.Generator], Trials]:
        """Return a task that draws `count` rows an epoch, in proportion to their frequency."""
        if self.ordered:
            raise ValidationError("These trials are a sequence, which drawing rows would break up.")
        table, values = self._apart(frequency)
        weights = amounts("`frequency`", values, self.count)
        checked(count, int, "count", low=1)
        if not weights.any():
            raise ValidationError("Some row needs a frequency above 0.")
        return lambda rng: table.take(rng.choice(table.count, count, p=weights / weights.sum()))

    def _apart(self, column: str | ArrayLike) -> tuple[Trials, ArrayLike]:
        """Return the trials without a column that was taken for a pattern, and its values."""
        if not isinstance(column, str):
            return self, column
        return self.drop(column) if column in self.patterns else self, self[column]

    def rename(self, **new_names: str) -> Trials:
        """Return the trials with columns renamed: `trials.rename(Input="Retina")`."""
        self._require(new_names)
        names = {name: new_names.get(name, name) for name in self}
        if len(set(names.values())) < len(names):
            raise ValidationError(f"Renaming {new_names} would give two columns one name.")
        return self._with_columns(names)

    def drop(self, *columns: str) -> Trials:
        """Return the trials without some columns."""
        self._require(columns)
        return self._with_columns({name: name for name in self if name not in columns})

    def meet(self, network: Network) -> Trials:
        """Return the trials as a network is to get them, with its spelling of each name.

        A layer that gets one of Emergent's pictures is drawn as Emergent draws it from then on.
        """
        trials = self
        if self.undecided or any(name not in network for name in self.patterns):
            trials = self.spelt_as(part.name for part in network.parts if _takes_patterns(part))
        if trials.inferred:
            trials.refuse_lost_patterns(network)
        for name, rows in trials.patterns.items() if trials.bottom_first else ():
            if name in network and has_rows(rows.shape[1:]):
                draw_as_emergent(network[name])
        return trials

    def spelt_as(self, names: Iterable[str]) -> Trials:
        """Return the trials with a pattern of each name that a column has in any letter case."""
        names, columns, new_names = list(names), [*self.patterns, *self.undecided], {}
        for column in columns:
            wanted, own = _alike(column, names), _alike(column, columns)
            if column in wanted:
                new_names[column] = column
            elif (
                len(wanted - own) == 1 == len(own - wanted)
                and (name := min(wanted - own)) not in self
            ):
                new_names[column] = name
        trials = self._with_columns({name: new_names.get(name, name) for name in self})
        for name in trials.undecided.intersection(new_names.values()):
            rows = np.ma.masked_invalid(trials.info.pop(name))
            trials.patterns[name], trials.given[name] = _stack(name, rows)
        trials.inferred = trials.inferred.difference(trials.patterns)
        trials.undecided &= trials.inferred
        return trials

    def refuse_lost_patterns(self, network: Network) -> None:
        columns = {str(column).casefold(): column for column in self.inferred}
        for part in (part for part in network.parts if part.name not in self.patterns):
            column = columns.get(part.name.casefold())
            if column is not None and _takes_patterns(part):
                why = "holds text or no numbers" if _is_text(self[column]) else "is no tensor"
                raise ValidationError(
                    f"The column {column!r} {why}, so it only describes the trials, and "
                    f"{part.name} would get no pattern. To make it one, give it plain numbers "
                    "(and `info=[]` to read_patterns). If it is a description, rename it."
                )
            if self.undecided and isinstance(part, Layer) and _takes_patterns(part):
                column = min(self.undecided)
                raise ValidationError(
                    f"The column {column!r} has no layer of its name, and {part.name} has no "
                    f"column. Rename it if it is that layer's, or else pass `info=[{column!r}]` "
                    "to read_patterns."
                )

    def _require(self, columns: Any) -> None:
        for column in columns:
            self[column]

    def _with_columns(self, names: dict[str, str], rows: Any = slice(None)) -> Trials:
        copy = object.__new__(Trials)
        vars(copy).update(vars(self))
        copy.patterns, copy.given, copy.info = (
            {names[name]: column[rows] for name, column in columns.items() if name in names}
            for columns in (self.patterns, self.given, self.info)
        )
        keys = {f"{old}{ROLE}": f"{new}{ROLE}" for old, new in names.items()}
        copy.controls = {
            keys.get(key, key): values[rows]
            for key, values in self.controls.items()
            if key in keys or not key.endswith(ROLE)
        }
        copy.inferred, copy.undecided = (
            frozenset(names[name] for name in columns if name in names)
            for columns in (self.inferred, self.undecided)
        )
        return copy

    def __repr__(self) -> str:
        columns = [f"{name}{rows.shape[1:]}" for name, rows in self.patterns.items()]
        return f"<{self.count} trials: {', '.join([*columns, *self.info])}>"


Task = Trials | Mapping[str, Any] | Callable[[np.random.Generator], Trials | Mapping[str, Any]]
"""A fixed table of trials, or a function that draws one epoch of them, in their order."""


def as_trials(table: Any) -> Trials:
    """Accept Trials, a dict of arrays or a DataFrame."""
    if isinstance(table, Trials):
        return table
    if not hasattr(table, "items"):
        raise ValidationError(
            "Trials must map layer names to patterns, as in {'Input': inputs, 'Output': targets}, "
            f"but got a {type(table).__name__}."
        )
    if not hasattr(table, "iloc"):
        return Trials(dict(table.items()))
    # In a DataFrame, columns such as Input_0 and Input_1 make up one pattern.
    columns = gather_columns([str(name) for name in table.columns])
    return Trials(
        {
            name: table.iloc[:, at.ravel()].to_numpy().reshape(len(table), *at.shape)
            for name, at in columns.items()
        }
    )


def draw(task: Task, rng: np.random.Generator) -> Trials:
    """Return a table's trials as they stand, or those that a function draws."""
    return as_trials(task(rng) if callable(task) else task)


def draw_epoch(task: Task, rng: np.random.Generator) -> Trials:
    trials = draw(task, rng)
    if not trials.count:
        raise ValidationError("The task has no trials to learn from.")
    return (
        trials if trials.ordered or callable(task) else trials.take(rng.permutation(trials.count))
    )


def _alike(name: str, names: Iterable[str]) -> set[str]:
    return {each for each in names if str(each).casefold() == str(name).casefold()}


def _takes_patterns(part: Part) -> bool:
    mechanisms = part.mechanisms().values()
    return isinstance(part, Signal) or any("pattern" in each.variables() for each in mechanisms)


def _is_text(rows: Any) -> bool:
    """One text is enough: a DataFrame has NaN where a label is missing."""
    if isinstance(rows, np.ndarray) and rows.dtype != object:
        return rows.dtype.kind in "UT" and rows.ndim == 1
    return not np.isscalar(rows) and any(isinstance(row, str) for row in rows)


def _stack(name: str, rows: Any) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Return the rows as one array, with zeros where absent, and which of them are given."""
    try:
        if np.ma.isMaskedArray(rows):
            given = ~np.ma.getmaskarray(rows).reshape(len(rows), -1).all(axis=1)
            values = np.asarray(rows.astype(np.float32).filled(np.nan))
            values[~given] = 0
        elif isinstance(rows, np.ndarray) and rows.dtype != object:
            values, given = np.asarray(rows, np.float32), np.ones(len(rows), bool)
        else:
            given = np.array([row is not None for row in rows], bool)
            present = np.array([row for row in rows if row is not None], np.float32)
            values = np.zeros((len(given), *present.shape[1:]), np.float32)
            values[given] = present
    except (TypeError, ValueError) as error:
        raise ValidationError(
            f"Column {name!r} needs one row of numbers per trial, all of one shape: {error}"
        ) from None
    if not np.isfinite(values).all():
        row = np.argwhere(~np.isfinite(values))[0, 0]
        raise ValidationError(
            f"Column {name!r} has a missing or infinite value in row {row} (counting from 0). "
            "To give a layer no pattern on a trial, make that whole row None."
        )
    return values, given
