"""ABL as a scikit-learn classifier."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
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
from neurosim.models.abl.encoding import Floats
from neurosim.models.abl.network import Bias
from neurosim.models.abl.organising import Labels
from neurosim.models.abl.recipes import PRESETS, Recipe
from neurosim.models.abl.reservoir import Reservoir

if TYPE_CHECKING:
    import pandas

Column = int | str


class ABLClassifier(ClassifierMixin, BaseEstimator):
    """Attentionally Biased Learning (Williamson, 1999). Features need no scaling.

    Args:
        preset: "auto" suits most tables. "paper" has the paper's settings for sparse data, and
            "paper-dense" those for its textures. Each setting left at None comes from here.
        n_networks: How many networks vote.
        axes: What their maps measure: the "features"; a random rotation of them, in their own
            units ("rotated"); or, in all but the first, random directions that suit the data
            ("adapted").
        width: The paper's λ: a lump's width in standard deviations of its feature. With "auto"
            the widths and the spacing of the nodes organise themselves.
        nodes: The paper's L: the nodes along a map, or "auto".
        epochs: Passes over the data in `fit`. "auto" is 4, falling to 1 at 40,000 samples.
        bias: Which categories vigilance favours: "generalists", or for the control
            experiments "specialists", "none" or "search-only".
        max_categories: The most categories that one class may add to one network.
        circular: The period of each feature that is an angle, as in `{"hue": 360}`.
        pairs: Pairs of features that share a two-dimensional map, as in `[("x", "y")]`.
        random_state: Decides the order of the samples and the rotations.

    Attributes:
        classes_: The labels, sorted.
        output_classes_: The label of each output node, in the order in which they arrived.
        log_: A row per epoch of the latest training.
    """

    def __init__(
        self,
        preset: Literal["auto", "paper", "paper-dense"] = "auto",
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
        """Learn from one more pass over these samples. New classes may arrive at any time.

        The first call is the same as `fit`. If the data outgrow the maps, those are organised
        again, and the networks relearn from these samples and up to 500 kept of each class.
        """
        first = not self.__sklearn_is_fitted__()
        features, y = validate_data(self, X, y, dtype=np.float64, reset=first)
        check_classification_targets(y)
        recipe, layout = self._recipe(), self._special_features()
        present = unique_labels(y, *([] if classes is None else [classes]))
        if first:
            self._rng = np.random.default_rng(
                check_random_state(self.random_state).randint(2**31 - 1)
            )
            self._examples = Reservoir(features.shape[1])
            self.classes_ = self.output_classes_ = present[:0]
        self.classes_ = present if first else unique_labels(self.classes_, present)
        arrivals = present[~np.isin(present, self.output_classes_)]
        self.output_classes_ = np.concatenate([self.output_classes_, arrivals])
        labels = self._nodes_of(y)

        examples = self._examples
        earlier, earlier_labels, lossless = examples.features, examples.labels, examples.complete
        examples.add(features, labels, self._rng)
        if not first and not self._outgrown(
            lossless, novel=not np.isin(labels, earlier_labels).all()
        ):
            self.committee_.add_classes(len(arrivals))
            self.log_ = self.committee_.train(features, labels, epochs=1)
            return self
        if not first:
            features = np.concatenate([earlier, features])
            labels = np.concatenate([earlier_labels, labels])
        names = [str(label) for label in self.output_classes_]
        committee = Committee.organised(features, labels, names, recipe, *layout, self._rng)
        self.log_ = committee.train(features, labels, recipe.passes(len(labels)))
        self._bounds, self._organised_from = (features.min(0), features.max(0)), len(labels)
        self.committee_: Committee = committee
        return self

    def _outgrown(self, lossless: bool, novel: bool) -> bool:
        """While every earlier sample is kept, starting again loses nothing, so less is needed."""
        if lossless and (novel or self._examples.seen >= 2 * self._organised_from):
            return True
        outgrown = self._examples.outgrow(*self._bounds)
        if outgrown and not lossless:
            warnings.warn(
                "The samples have left the range of ABL's maps. It is relearning from this batch "
                "and the examples that it kept. To avoid that, start with a varied batch.",
                stacklevel=3,
            )
        return outgrown

    def _recipe(self) -> Recipe:
        if not isinstance(self.preset, str) or self.preset not in PRESETS:
            raise UnknownNameError("ABLClassifier has no preset", self.preset, PRESETS)
        preset = PRESETS[self.preset]
        most = checked(self.max_categories, int | None, "max_categories", low=1)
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
        for label in np.unique(np.asarray(y)[~np.isin(y, self.classes_)]):
            raise UnknownNameError("There is no class", label, map(str, self.classes_))
        return np.argsort(self.output_classes_)[np.searchsorted(self.classes_, y)]

    # Predicting

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the networks' mean output, with a column for each of `classes_`."""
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
        periods = self._special_features()[0]
        table = explain(self.committee_, features, top, self._examples, names, periods)
        return table.assign(prediction=self.output_classes_[table["prediction"]])

    def _checked(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    # The networks

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "committee_")

    @property
    def simulators_(self) -> list[Simulator]:
        """The trained networks, to record from, plot or save."""
        check_is_fitted(self)
        return self.committee_.simulators

    @property
    def network_(self) -> Network:
        """The description of the first network."""
        return self.simulators_[0].network

    @property
    def n_categories_(self) -> int:
        """The number of categories in all the networks."""
        return sum(simulator.shape("Category")[-1] for simulator in self.simulators_)

    def trials(self, X: ArrayLike, y: ArrayLike | None = None, network: int = 0) -> Trials:
        """Return samples as the trials that `simulators_[network]` takes."""
        features = self._checked(X)
        checked(network, int, "network", low=0, high=len(self.simulators_) - 1)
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
