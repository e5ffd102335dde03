"""Small ABL networks with each of the classifier's switches, for `neurosim compile`."""

from collections.abc import Iterator

import neurosim as ns
from neurosim.models.abl.ensemble import ensemble_network
from neurosim.models.abl.maps import FeatureMaps
from neurosim.models.abl.network import Learning, abl_network
from neurosim.models.abl.recipes import PRESETS


def networks() -> Iterator[ns.Network]:
    lines = FeatureMaps(widths=(0.1, 0.1))
    for recipe in PRESETS.values():
        yield abl_network(2, lines, learning=recipe.learning)
    yield ensemble_network([abl_network(2, lines)] * PRESETS["auto"].n_networks)
    for bias in ("specialists", "search-only"):
        rings = lines.replace(circular=(0,))
        yield abl_network(2, rings, planes=lines, learning=Learning(bias=bias))
