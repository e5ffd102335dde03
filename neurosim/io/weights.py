"""Moving weights between a simulator and Emergent's files."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neurosim.atomic import FilePath
from neurosim.describe.orientation import draw_as_emergent, has_rows
from neurosim.errors import ValidationError, suggest
from neurosim.io.weight_files import LayerWeights, PathWeights, Weights, read_weights, write_weights

if TYPE_CHECKING:
    from neurosim.describe.parts import Layer, Projection
    from neurosim.run.simulator import Simulator

_AVERAGES = {"ActMAvg": "act_m_avg", "ActPAvg": "act_p_avg"}
_ORIGIN = "Origin"
"""A key of ours in a layer's metadata. Without it, row 0 is at the bottom, as in Emergent."""


def save_weights(sim: Simulator, path: FilePath) -> None:
    """Write weights and average activities as Emergent's JSON, gzipped if the name ends in .gz."""
    variables = set(sim.variables)

    def metadata(owner: str, names: dict[str, str]) -> dict[str, str]:
        addresses = {key: f"{owner}.{name}" for key, name in names.items()}
        return {key: str(sim[at][()]) for key, at in addresses.items() if at in variables}

    def path_of(projection: Projection) -> PathWeights:
        return PathWeights(
            projection.sender.name,
            *sim.synapses(projection),
            sim[f"{projection.name}.wt"],
            sim[scales] if (scales := f"{projection.name}.wt_scale") in variables else None,
            metadata=metadata(projection.name, {"GScale": "gscale"}),
        )

    def layer_of(layer: Layer) -> LayerWeights:
        origin = {_ORIGIN: layer.origin or "upper"} if has_rows(layer.shape) else {}
        paths = list(map(path_of, _incoming(sim, layer.name)))
        return LayerWeights(layer.name, paths, metadata(layer.name, _AVERAGES) | origin)

    write_weights(Weights(sim.network.name, list(map(layer_of, sim.network.layers))), path)


def load_weights(
    sim: Simulator, source: FilePath | Weights, *, partial: bool = False, lossy: bool = False
) -> None:
    """Give a simulator the weights and average activities of an Emergent file: all, or none.

    Args:
        sim: A simulator whose layers have the file's names, and whose synapses are the file's.
        source: A file in any of Emergent's formats, or what `read_weights` returned.
        partial: Whether projections and synapses that the file lacks may keep their weights.
        lossy: Whether to load though the network has no place for the file's biases, or would
            learn without regard to its synapses' scales.
    """
    weights = source if isinstance(source, Weights) else read_weights(source)
    fit = _Fit(sim, partial)
    for layer in weights.layers:
        fit.add_layer(layer)
    fit.check_whole()
    if fit.dropped and not lossy:
        fit.misfits.append(
            f"it has no place for {'; '.join(fit.dropped)}. To load the rest, pass lossy=True."
        )
    if fit.misfits:
        raise ValidationError(
            f"{'These weights' if source is weights else f'The weights in {source}'} do not fit "
            f"network {sim.network.name!r}, which is unchanged:\n- " + "\n- ".join(fit.misfits)
        )
    for address, values in fit.values.items():
        sim[address] = values
    for layer in weights.layers:
        if layer.metadata.get(_ORIGIN) != "upper":
            draw_as_emergent(sim.network[layer.name])


def _incoming(sim: Simulator, layer: str) -> list[Projection]:
    return [p for p in sim.network.incoming(sim.network[layer]) if p.weights is not None]


class _Fit:
    """Works out what a file would set, and where it does not fit, before anything changes."""

    def __init__(self, sim: Simulator, partial: bool) -> None:
        self.sim, self.partial, self.variables = sim, partial, set(sim.variables)
        self.unfilled = {layer.name: _incoming(sim, layer.name) for layer in sim.network.layers}
        self.values: dict[str, Any] = {}
        self.misfits: list[str] = []
        self.dropped: list[str] = []

    def add_layer(self, layer: LayerWeights) -> None:
        if layer.name not in self.unfilled:
            hint = suggest(layer.name, self.unfilled)
            self.misfits.append(f"layer {layer.name}: the network has no such layer. {hint}")
            return
        for key, name in _AVERAGES.items():
            if key in layer.metadata and f"{layer.name}.{name}" in self.variables:
                self._add_average(layer, key, f"{layer.name}.{name}")
        self.dropped += [
            f"each unit's {name} in {layer.name}"
            for name, own in layer.units.items()
            if np.any(own)
        ]
        for path in layer.paths:
            where = f"layer {layer.name}, path from {path.sender}"
            self.misfits += [f"{where}: {cause}." for cause in self._add_path(layer.name, path)]

    def _add_average(self, layer: LayerWeights, key: str, address: str) -> None:
        try:
            self.values[address] = float(layer.metadata[key])
        except ValueError:
            self.misfits.append(f"layer {layer.name}: {key} is {layer.metadata[key]!r}, no number.")

    def _add_path(self, layer: str, path: PathWeights) -> Iterator[str]:
        """Several paths from one sender pair off in their order."""
        projection = next((p for p in self.unfilled[layer] if p.sender.name == path.sender), None)
        if projection is None:
            yield "the network has no projection for it"
            return
        self.unfilled[layer].remove(projection)
        own, listed = _keys(*self.sim.synapses(projection)), _keys(path.senders, path.receivers)
        surplus = np.flatnonzero(~np.isin(listed, own))
        distinct = len(np.unique(listed))
        sizes = [math.prod(self.sim.shape(end)) for end in (path.sender, layer)]
        if surplus.size:
            yield (
                f"{surplus.size:,} of its {len(listed):,} synapses are not in {projection.name} "
                f"({sizes[0]} to {sizes[1]} units), such as the one from unit "
                f"{path.senders[surplus[0]]} to unit {path.receivers[surplus[0]]}"
            )
        elif distinct < len(listed):
            yield "it lists a synapse twice"
        elif distinct < len(own) and not self.partial:
            yield (
                f"it has {distinct:,} of the {len(own):,} synapses of {projection.name} "
                f"({sizes[0]} to {sizes[1]} units). To keep the others, pass partial=True"
            )
        else:
            places, is_scaled = np.searchsorted(own, listed), self.sim.network.is_scaled(projection)
            # Scales go first, since setting them moves the weights.
            for name, given in (
                ("wt_scale", path.scales if is_scaled else None),
                ("wt", path.weights),
            ):
                if given is not None:
                    address = f"{projection.name}.{name}"
                    self.values[address] = self.sim[address].copy()
                    self.values[address][places] = given
            if path.scales is not None and projection.rule and not is_scaled:
                self.dropped.append(
                    f"the synapses' scales in {projection.name} (the weights include them, but "
                    "learning keeps to them only with a pattern that has scales)"
                )

    def check_whole(self) -> None:
        for layer, projections in self.unfilled.items():
            self.misfits += [
                f"layer {layer}, path from {projection.sender.name}: the file has no weights for "
                f"{projection.name}. To keep the present ones, pass partial=True."
                for projection in projections
                if not self.partial
            ]
        # Only its mechanisms know which values a variable can take.
        rehearsal = copy.deepcopy(self.sim)
        for address, values in self.values.items():
            try:
                rehearsal[address] = values
            except ValidationError as error:
                self.misfits.append(f"{address}: {error}")


def _keys(senders: NDArray[Any], receivers: NDArray[Any]) -> NDArray[np.int64]:
    return senders.astype(np.int64) << 32 | receivers
