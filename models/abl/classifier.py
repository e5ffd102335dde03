"""ABL as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from neurosim import Network, Simulator, Trials, UnknownNameError, ValidationError
from neurosim.describe.parameters import checked
from neurosim.models.abl.committee import Committee
from neurosim.models.abl.coverage import Coverage
from neurosim.models.abl.encoding import Floats
from neurosim.models.abl.ensemble import join
from neurosim.models.abl.network import Bias
from neurosim.models.abl.organising import Labels
from neurosim.models.abl.recipes import PRESETS, Recipe
from neurosim.models.abl.reservoir import Reservoir, Samples

if TYPE_CHECKING:
    import pandas

Column = int | str

REHEARSALS, MOST_REHEARSED = 3, 100_000
"""The fewest kept samples to mix in for each new one, and how many more epochs may call for."""
MOST_SHOWINGS = 4
"""A new sample is taught once per epoch, up to this. Fewer slight a late class; more favour it."""
MOST_REPEATS, LEAST_LESSONS = 2, 100
"""Relearning takes up to twice as many samples as are kept, and leaves out no rare class."""
DESCRIBING = 500
"""How many samples of each class `explain` describes the categories by."""
ENOUGH_FOR_A_RANGE, MOST_UNEQUAL = 20, 100
SCOUTS = 8
"""How many of the latest samples are copied ahead of a drift, to stretch the maps."""


class ABLClassifier(ClassifierMixin, BaseEstimator):
    """Attentionally Biased Learning (Williamson, 1999). Features need no scaling.

    Args:
        preset: "auto" suits most tables, with networks of several kinds that vote by merit. "alike"
            has one kind, and equal votes. "paper" has the paper's settings for sparse data, and
            "paper-dense" those for its textures. Each setting left at None comes from here.
        n_networks: How many networks vote, up to 1,000.
        axes: What their maps measure: the "features"; a random rotation of them ("rotated"), in
            their own units unless `width` is "auto"; or the features in the first, and in most
            others random directions that suit the data ("adapted").
            Circular and paired features are never mixed.
        width: The paper's λ: a lump's width in standard deviations of its feature. With "auto"
            the widths and the spacing of the nodes organise themselves.
        nodes: The paper's L: the nodes along a map, up to 128, or "auto".
        epochs: Passes over the data, up to 10,000. "auto" is 4, and 1 from 40,000 samples on.
        bias: Which categories vigilance favours: "generalists", or for the control
            experiments "specialists", "none" or "search-only".
        max_categories: The most categories that one class may add to a network, up to a million.
        circular: The period of each feature that is an angle, as in `{"hue": 360}`.
        pairs: Pairs of features that share a two-dimensional map, as in `[("x", "y")]`.
        random_state: Decides the order of the samples and the rotations.

    Attributes:
        classes_: The labels, sorted.
        output_classes_: The label of each output node, in the order in which they arrived.
        log_: A row per epoch of the latest training.
    """

    classes_: NDArray[Any]
    output_classes_: NDArray[Any]
    _coverage: Coverage

    def __init__(
        self,
        preset: Literal["auto", "alike", "paper", "paper-dense"] = "auto",
        *,
        n_networks: int | None = None,
        axes: Literal["features", "rotated", "adapted"] | None = None,
        width: float | Literal["auto"] | None = None,
        nodes: int | Literal["auto"] | None = None,
        epochs: int | Literal["auto"] | None = None,
        bias: Bias = "generalists",
        max_categories: int | None = None,
        circular: Mapping[Column, float] | None = None,
        pairs: Sequence[tuple[Column, Column]] | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.preset = preset
        self.n_networks = n_networks
        self.axes = axes
        self.width = width
        self.nodes = nodes
        self.epochs = epochs
        self.bias = bias
        self.max_categories = max_categories
        self.circular = circular
        self.pairs = pairs
        self.random_state = random_state

    # Learning

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Start afresh, organise the maps, and learn for `epochs` passes."""
        self.__dict__.pop("committee_", None)
        return self.partial_fit(X, y)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn these samples too. They may come in any order, and new classes at any time.

        The first call is the same as `fit`. A later one mixes the samples with some that were
        kept, or relearns from all those if the data have outgrown the maps.
        """
        first = not self.__sklearn_is_fitted__()
        features, y = validate_data(self, X, y, dtype=np.float64, reset=first)
        if first:  # it takes a small batch of many classes for measurements
            check_classification_targets(y)
        present = unique_labels(y, *([] if classes is None else [classes]))
        if first:
            self._start(features, present)
        else:
            self._check_unchanged()
        self.classes_ = unique_labels(self.classes_, present)
        arrivals = present[~np.isin(present, self.output_classes_)]
        self.output_classes_ = np.concatenate([self.output_classes_, arrivals])
        labels = self._nodes_of(y)
        self._examples.add(features, labels, self._rng)
        if first:
            self._learn_afresh((features, labels), (features, labels))
            return self
        self._coverage.note(features, labels)
        if self._coverage.outgrown(self._examples):
            self._relearn(features, labels)
        else:
            self._rehearse(features, labels)
        return self

    def _start(self, features: Floats, classes: NDArray[Any]) -> None:
        self._check_axes(features)
        self._settings = self._resolved_settings()
        self._rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        self._examples = Reservoir()
        self.classes_ = self.output_classes_ = classes

    def _rehearse(self, features: Floats, labels: Labels) -> None:
        """Teach these samples, mixed with kept ones so that the past is not overwritten."""
        passes = self._recipe().passes(sum(self._examples.seen.values()))
        count = max(min((passes - 1) * len(labels), MOST_REHEARSED), REHEARSALS * len(labels))
        rows = np.tile(np.arange(len(labels)), min(passes, MOST_SHOWINGS))
        lessons = _joined((features[rows], labels[rows]), self._examples.draw(count, self._rng))
        self.committee_.grow_to(len(self.output_classes_))
        self.log_ = self.committee_.train(*lessons, epochs=1)

    def _relearn(self, latest: Floats, labels: Labels) -> None:
        kept, seen = self._examples.samples(), self._examples.seen
        count = min(sum(seen.values()), MOST_REPEATS * len(kept[1]))
        lessons = self._examples.draw(count, self._rng, least_per_class=LEAST_LESSONS)
        if (headroom := self._coverage.headroom(kept[0], seen)).any():
            kept = _joined(kept, (latest[-SCOUTS:] + headroom, labels[-SCOUTS:]))
        self._learn_afresh(kept, lessons)

    def _learn_afresh(self, layout: Samples, lessons: Samples) -> None:
        """Organise the maps for one set of samples, and train new networks on another."""
        recipe, (periods, paired) = self._recipe(), self._special_features()
        names = [str(label) for label in self.output_classes_]
        committee = Committee.organised(*layout, names, recipe, periods, paired, self._rng)
        self.log_ = committee.train(*lessons, recipe.passes(len(lessons[1])), recipe.merit)
        self._coverage = Coverage(layout[0], self._examples, list(periods))
        self.committee_: Committee = committee

    # The settings

    def _resolved_settings(self) -> dict[str, Any]:
        """Return the settings in a form that can be compared, and that later edits cannot reach."""
        periods, paired = self._special_features()
        seed = self.random_state if isinstance(self.random_state, Integral) else None
        return self.get_params() | {"circular": periods, "pairs": paired, "random_state": seed}

    def _check_axes(self, features: Floats) -> None:
        """Refuse axes that would do nothing, or would hide most of the features."""
        recipe, (periods, paired) = self._recipe(), self._special_features()
        if len(periods) < len(self.circular or ()):
            raise ValidationError(f"circular={self.circular} gives one feature two periods.")
        if self.axes in (None, "features"):
            return
        if self.axes == "adapted" and recipe.n_networks == 1:
            raise ValidationError(
                'axes="adapted" leaves the first network on the features, so it needs n_networks '
                "of 2 or more."
            )
        spans = np.delete(np.ptp(features, axis=0), [*periods, *paired])
        if len(spans) < 2:
            raise ValidationError(
                f'axes="{self.axes}" mixes two or more features that are neither circular nor in '
                f"pairs, but the samples have {len(spans)} feature(s) of that kind."
            )
        in_own_units = self.axes == "rotated" and recipe.width != "auto"
        if in_own_units and len(features) >= ENOUGH_FOR_A_RANGE and spans.any():
            ratio = spans.max() / np.quantile(spans[spans > 0], 0.5, method="lower")
            if ratio > MOST_UNEQUAL:
                raise ValidationError(
                    f'axes="rotated" keeps the features\' units, so one with {ratio:,.0f} times '
                    'the median range would drown the rest. Scale them, or set width="auto".'
                )

    def _check_unchanged(self) -> None:
        for name, value in self._resolved_settings().items():
            if value != self._settings[name]:
                raise ValidationError(
                    f"{name} has changed since learning began, and partial_fit cannot apply that "
                    "to the trained networks. Set it back, or start afresh with fit."
                )

    def _recipe(self) -> Recipe:
        if not isinstance(self.preset, str) or self.preset not in PRESETS:
            raise UnknownNameError("ABLClassifier has no preset", self.preset, PRESETS)
        preset = PRESETS[self.preset]
        most = checked(self.max_categories, int | None, "max_categories", low=1, high=1_000_000)
        learning = preset.learning.replace(
            bias=self.bias, most_per_class=most or preset.learning.most_per_class
        )
        chosen = {name: getattr(self, name, None) for name in Recipe.fields()}
        return preset.replace(
            learning=learning, **{k: v for k, v in chosen.items() if v is not None}
        )

    def _special_features(self) -> tuple[dict[int, float], list[int]]:
        circular = checked(self.circular, Mapping | None, "circular (feature: period)") or {}
        periods = {
            self.feature_position(column): checked(
                period, float, f"The period of {column}", above=0
            )
            for column, period in circular.items()
        }
        pairs = checked(self.pairs, tuple[tuple[Any, Any], ...] | None, "pairs") or ()
        paired = [self.feature_position(column) for pair in pairs for column in pair]
        if len(set(paired)) < len(paired):
            raise ValidationError(f"A feature can be on one map only, but pairs={self.pairs}.")
        return periods, paired

    def _nodes_of(self, y: ArrayLike) -> Labels:
        if len(unknown := np.unique(np.asarray(y)[~np.isin(y, self.classes_)])):
            raise UnknownNameError("There is no class", unknown[0], map(str, self.classes_))
        return np.argsort(self.output_classes_)[np.searchsorted(self.classes_, y)]

    # Predicting

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the networks' weighted mean output, with a column for each of `classes_`."""
        features = self._checked(X)
        return self.committee_.probabilities(features)[:, np.argsort(self.output_classes_)]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the most probable class of each sample."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def explain(self, X: ArrayLike, top: int = 3) -> pandas.DataFrame:
        """Return, for each sample, the `top` categories that did most for its predicted class.

        `contribution` is a category's part of that class's probability. `purity` is how far it
        stands for that class. The remaining columns describe the samples that it responds to.
        """
        from neurosim.models.abl.explanation import explain

        features, top = self._checked(X), checked(top, int, "top", low=1)
        names = [f"typical {name}" for name in self.feature_names]
        periods = self._settings["circular"]
        table = explain(
            self.committee_, features, top, self._examples.samples(DESCRIBING), names, periods
        )
        return table.assign(prediction=self.output_classes_[table["prediction"]])

    def _checked(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    # The networks

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_bounds" in state:  # pickled by release 0.1
            self._settings = self._resolved_settings()
            spanned = np.array(self.__dict__.pop("_bounds"))
            self._coverage = Coverage(spanned, self._examples, list(self._settings["circular"]))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "committee_")

    @property
    def simulators_(self) -> list[Simulator]:
        """The trained networks, to record from, plot or save."""
        check_is_fitted(self)
        return self.committee_.simulators

    @property
    def shares_(self) -> NDArray[np.float64]:
        """Each network's part of the vote."""
        check_is_fitted(self)
        return np.array(self.committee_.shares)

    @property
    def network_(self) -> Network:
        """The description of the first network."""
        return self.simulators_[0].network

    @property
    def n_categories_(self) -> int:
        """The number of categories in all the networks."""
        return sum(simulator.shape("Category")[-1] for simulator in self.simulators_)

    def ensemble(self) -> Simulator:
        """Return a copy of all the networks as one, which answers in the layer "Vote"."""
        return join(self.simulators_, self.committee_.shares)

    def trials(self, X: ArrayLike, y: ArrayLike | None = None, network: int | None = 0) -> Trials:
        """Return samples as trials for `simulators_[network]`, or with None, for `ensemble()`."""
        features = self._checked(X)
        checked(network, int | None, "network", low=0, high=len(self.simulators_) - 1)
        check_consistent_length(features, y)
        return self.committee_.trials(features, None if y is None else self._nodes_of(y), network)

    @property
    def feature_names(self) -> list[str]:
        """The names of the DataFrame's columns, or else x0, x1 and so on."""
        unnamed = (f"x{position}" for position in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", unnamed))

    def feature_position(self, column: Column) -> int:
        """Return the position of a feature that is given by name or position."""
        if not isinstance(column, str):
            return checked(column, int, "A feature's position", low=0, high=self.n_features_in_ - 1)
        if column not in self.feature_names:
            raise UnknownNameError("The samples have no feature", column, self.feature_names)
        return self.feature_names.index(column)


def _joined(first: Samples, second: Samples) -> Samples:
    return np.concatenate([first[0], second[0]]), np.concatenate([first[1], second[1]])
