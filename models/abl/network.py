"""The ABL network of Williamson (1999), as layers, projections and signals."""

from collections.abc import Sequence
from typing import Literal

import neurosim as ns
from neurosim import param
from neurosim.models.abl.learning import FeatureLearning, OutputLearning
from neurosim.models.abl.maps import FeatureMaps
from neurosim.models.abl.nodes import BasisNodes, CategoryNodes, OutputNodes
from neurosim.models.abl.transmission import Conjunction, Expectation, Match, Prediction
from neurosim.models.abl.vigilance import Search

Bias = Literal["generalists", "specialists", "none", "search-only"]
"""Which categories vigilance favours. With "none" it never rises. With "search-only" it still
decides whether a category is added, but falls back to 0 before the network learns."""

LONGEST_SEARCH = 100_002
"""In cycles: the most that the bounds on `Search.limit` and `Search.step` allow."""


class Learning(ns.Parameters):
    """How an ABL network learns. The defaults are the paper's."""

    bias: Bias = "generalists"
    """Which categories vigilance favours."""
    criterion: float = param(0.8, above=0, high=1)
    """How near the strongest class the correct one must come."""
    beta: float = param(4.0, low=1)
    """A new category moves 1 / β of the way to its first sample."""
    prune: float = param(0.005, low=0, high=1)
    """A weight that falls below this is 0 for good."""
    background: float = param(0.0, low=0)
    """The match of a basis node far from its receptive field, as a fraction of a blank one's."""
    vigilance_growth: float = param(0.0, low=0)
    """Each step of vigilance is at least this fraction of it."""
    least_share: float = param(1e-4, low=0, high=1)
    """A category that is less active than this does not learn."""
    most_per_class: int | None = param(None, low=1)
    """The most categories that a class may call up."""


def abl_network(
    classes: int | Sequence[str],
    maps: FeatureMaps | None,
    *,
    planes: FeatureMaps | None = None,
    nodes: int = 7,
    learning: Learning | None = None,
    room: int = 0,
) -> ns.Network:
    """Describe an ABL network with no categories yet.

    Its trials give "Maps" (and "Planes") values from 0 to 1, and "Output" a 1 at the class.

    Args:
        classes: How many there are, or their names.
        maps: The one-dimensional maps, with a width for each.
        planes: The two-dimensional maps, with two widths for each.
        nodes: How many nodes a map has along each axis.
        learning: The settings that are not the paper's.
        room: How many categories to expect. A good guess saves time, and changes no result.
    """
    learning = learning or Learning()
    if maps is None and planes is None:
        raise ns.ValidationError("An ABL network needs maps, planes or both.")
    names = () if isinstance(classes, int) else tuple(classes)
    count = classes if isinstance(classes, int) else len(names)
    vigilance, resonance, settled = map(ns.Signal, ["vigilance", "resonance", "settled"])
    output = ns.Layer("Output", count, grows=True, labels=names, neuron=OutputNodes())
    category = ns.Layer("Category", 0, grows=True, room=room)
    category.neuron = CategoryNodes(
        resonance=resonance, outputs=output, beta=learning.beta, least_share=learning.least_share
    )
    if learning.most_per_class:
        category.neuron.most_per_class = learning.most_per_class
    vigilance.source = Search(
        outputs=output,
        resonance=resonance,
        settled=settled,
        criterion=learning.criterion,
        growth=learning.vigilance_growth,
        limit=0 if learning.bias == "none" else Search.limit,
        learn_at_rest=learning.bias == "search-only",
    )

    net = ns.Network(
        "ABL", [ns.Phase("search", LONGEST_SEARCH, until=settled), ns.Phase("feedback", 1)]
    )
    for signal in (vigilance, resonance, settled):  # first, so that ρ rises before it is read
        net.add(signal)
    bases = []
    if maps:
        layer = ns.Layer("Maps", (1, len(maps.widths), 1, nodes), neuron=maps)
        bases.append(_add_basis(net, layer, "Basis", category, learning))
    if planes:
        layer = ns.Layer("Planes", (1, len(planes.widths) // 2, nodes, nodes), neuron=planes)
        bases.append(_add_basis(net, layer, "PlaneBasis", category, learning))
    net.add(category)
    net.add(output)
    for basis in bases:
        net.connect(
            basis, category, pattern=ns.UnitToUnit(), weights=None, transmission=Conjunction()
        )
    rule = OutputLearning(categories=category, prune=learning.prune)
    net.connect(category, output, weights=None, transmission=Prediction())
    net.connect(output, category, weights=0.0, transmission=Expectation(), rule=rule)
    return net


def _add_basis(
    net: ns.Network, maps: ns.Layer, name: str, category: ns.Layer, learning: Learning
) -> ns.Layer:
    blank = 1 / maps.pool_size
    nodes = BasisNodes(
        vigilance=net["vigilance"],
        categories=category,
        blank_match=blank,
        favour_specialists=learning.bias == "specialists",
    )
    net.add(maps)
    basis = net.add(
        ns.Layer(name, (1, maps.pools, 1, 0), grows=True, room=category.room, neuron=nodes)
    )
    net.connect(
        maps,
        basis,
        pattern=ns.PoolToPool(),
        weights=0.0,
        transmission=Match(background=max(learning.background * blank, Match().background)),
        # A plane spreads the same total weight over more rows.
        rule=FeatureLearning(categories=category, prune=learning.prune / maps.shape[-2]),
    )
    return basis
