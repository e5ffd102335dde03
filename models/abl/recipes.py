"""Named sets of settings for the classifier."""

from typing import Literal

from neurosim import Parameters, param
from neurosim.models.abl.maps import FeatureMaps
from neurosim.models.abl.network import Learning


class Member(Parameters):
    """How one network of an ensemble differs from the others."""

    axes: Literal["features", "adapted", "weighted"] = "adapted"
    """Its directions, where the recipe's are "adapted"."""
    widening: float = param(1.0, above=0)
    """Multiplies its automatic widths."""
    beta: float | None = param(None, low=1)
    """Its β, if that is not the recipe's."""


class Recipe(Parameters):
    """The defaults are the paper's for sparse data. `ABLClassifier` describes each setting."""

    n_networks: int = param(1, low=1, high=1000)
    """How many networks vote."""
    axes: Literal["features", "rotated", "adapted"] = "features"
    """The directions along which a network's maps lie."""
    width: Literal["auto"] | float = param(0.75, above=0)
    """λ, which sets the width of a lump of activity."""
    nodes: Literal["auto"] | int = param(7, low=2, high=128)
    """How many nodes a map has."""
    cutoff: float = FeatureMaps.cutoff
    """A lump ends where it falls below this fraction of its peak."""
    epochs: Literal["auto"] | int = param(30, low=1, high=10_000)
    """How often the samples are shown."""
    learning: Learning = param(Learning)
    """How each network learns."""
    members: tuple[Member, ...] = param(lambda: (Member(),))
    """The kinds of network, taken in turn. The first network's adapted axes are the features."""
    merit: float = param(0.0, low=0)
    """How steeply a network's vote falls with its errors in the first epoch. 0 has equal votes."""

    def member(self, number: int) -> Member:
        return self.members[number % len(self.members)]

    def passes(self, samples: int) -> int:
        return min(-(-40_000 // samples), 4) if isinstance(self.epochs, str) else self.epochs


_ALIKE = Recipe(
    n_networks=5,
    axes="adapted",
    width="auto",
    nodes="auto",
    cutoff=0.02,
    epochs="auto",
    learning=Learning(
        beta=1.5,
        prune=0,
        background=0.02,
        vigilance_growth=0.3,
        least_share=0.01,
        most_per_class=200,
    ),
)

# Wide lumps suit noisy classes. Narrow ones, learned slowly, show how far a class spreads.
_VARIED = (
    Member(),
    Member(),
    Member(axes="features", widening=0.5, beta=4),
    Member(widening=1.7),
    Member(axes="weighted"),
    Member(widening=0.5, beta=4),
    Member(axes="weighted", widening=1.7),
    Member(axes="features", widening=0.5),
)

PRESETS = {
    "auto": _ALIKE.replace(n_networks=len(_VARIED), members=_VARIED, merit=1),
    "alike": _ALIKE,
    "paper": Recipe(),
    "paper-dense": Recipe(width=0.375, nodes=10),
}
