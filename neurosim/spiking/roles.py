"""Decides, from their mechanisms, which layers spike and what they take from the rate run."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from neurosim import Layer, Projection, Site, UnknownNameError, ValidationError, leabra
from neurosim.assemble.catalogue import Entry
from neurosim.leabra.clamping import Clamp
from neurosim.run.built import BuiltNetwork

TRANSLATED: dict[str, Any] = {
    "neuron": leabra.Neuron,
    "inhibition": (leabra.FFFB, leabra.KWTA, leabra.SoftWTA),
    "pool_inhibition": (leabra.FFFB, leabra.KWTA, leabra.SoftWTA),
    "self_inhibition": leabra.SelfInhibition,
    "adaptation": leabra.KNa,
    "noise": leabra.Noise,
    "clamp": Clamp,
    "axons": leabra.Axons,
    "transmission": leabra.Excitatory,
}
"""For each slot, the mechanism that has a spiking counterpart."""

DRIVES = {
    "ge_bias": "excitation",
    "ge_gain": "excitation",
    "gi_extra": "inhibition",
    "hard_clamped": "clamping",
}
"""The variables through which any other mechanism may act on a spiking layer."""
_RECORDS = {"act_m", "act_p", "act_q0", "act_lrn"}


def translated(part: Any, slot: str) -> Any:
    """Return the mechanism in a slot, if it has a spiking counterpart."""
    mechanism = part.mechanisms().get(slot)
    return mechanism if isinstance(mechanism, TRANSLATED.get(slot, ())) else None


@dataclass
class Roles:
    simulated: list[Any]
    """The layers that have membranes and synapses."""
    projections: list[Any]
    """The projections into them."""
    drives: dict[str, set[tuple[str, str]]]
    """For each of them, what else acts on it: the effect, as in DRIVES, and its source."""

    def is_simulated(self, layer: Layer) -> bool:
        return layer.name in self.drives

    def has_neurons(self, layer: Layer) -> bool:
        """A replayed layer needs spike trains only if a simulated one listens to it."""
        return self.is_simulated(layer) or any(p.sender is layer for p in self.projections)


def assign(built: BuiltNetwork, replayed: Collection[str]) -> Roles:
    network = built.state.network
    names = [layer.name for layer in network.layers]
    if unknown := set(replayed) - set(names):
        raise UnknownNameError(f"Network {network.name!r} has no layer", min(unknown), names)
    wanted = [layer for layer in network.layers if layer.name not in replayed]
    simulated = [layer for layer in wanted if translated(layer, "neuron")]
    if not simulated:
        raise ValidationError(
            f"Nothing in {network.name!r} could spike: that takes a layer of leabra.Neuron which "
            "is not replayed."
        )
    if network.may_end_early:
        raise ValidationError(
            f"Spiking trials need a fixed length, but in {network.name!r} a signal ends a phase."
        )
    if varying := [each.name for each in network.projections if each.scale_by or each.relative_by]:
        raise ValidationError(
            f"Spiking synapses keep one strength, but that of {varying[0]} varies."
        )
    for layer in wanted:
        competes = {"inhibition", "pool_inhibition"} & layer.mechanisms().keys()
        if competes and layer not in simulated:
            raise _refusal(layer, f"its neuron, {type(layer.neuron).__name__}, is no leabra.Neuron")
    for layer in simulated:
        if translated(layer, "neuron").gbar_l == 0:
            raise _refusal(layer, "its membrane has no leak (gbar_l is 0)")
    projections = [
        projection
        for projection in network.projections
        if projection.receiver in simulated
        and projection.name not in built.interventions.cut
        and translated(projection, "transmission")
    ]
    for projection in projections:
        if _target(Site(network, projection, "transmission")) not in ("ge_in", "gi_in"):
            raise _refusal(projection.receiver, f"{projection.name} drives no conductance of it")
    roles = Roles(simulated, projections, {layer.name: set() for layer in simulated})
    for entry, source in _outside_changes(built):
        _admit(roles, entry, source)
    return roles


def _outside_changes(built: BuiltNetwork) -> Iterator[tuple[Entry, str]]:
    """Yield each variable that is set by something with no spiking counterpart, and by what."""
    for kernel in filter(built.interventions.allows, built.kernels):
        site = kernel.site
        has_counterpart = _is_built_in(kernel.function) and translated(site.part, site.slot)
        if kernel.stage not in ("learn", "change") and not has_counterpart:
            for entry in sorted(kernel.writes, key=lambda entry: entry.address):
                yield entry, f"{type(kernel.mechanism).__name__} at {site.address}"
    for entry in map(built.state.catalogue.find, built.interventions.held):
        if entry.name not in ("act", "wt"):  # held activity is imposed, and weights stay anyway
            yield entry, "sim.clamp"


def _target(site: Site) -> str:
    return site.part.transmission.value("target", site).variable


def _admit(roles: Roles, entry: Entry, source: str) -> None:
    """Note that something outside the spiking model sets a variable, or refuse that."""
    layer: Any = entry.part.receiver if isinstance(entry.part, Projection) else entry.part
    if not roles.is_simulated(layer) or not _is_modelled(entry):
        return
    if entry.name not in DRIVES:
        raise _refusal(layer, f"{source} changes {entry.part.name}.{entry.name}")
    roles.drives[layer.name].add((DRIVES[entry.name], source))


def _is_modelled(entry: Entry) -> bool:
    """Whether the spiking model works out for itself what this variable stands for."""
    if entry.mechanism is None:
        return entry.is_weight
    slot = entry.address.split(".")[1]
    if slot in ("clamp", "noise") or not translated(entry.part, slot):
        return False
    kind: Any = next(each for each in type(entry.mechanism).__mro__ if _is_built_in(each))
    return entry.name in kind.variables().keys() - _RECORDS


def _is_built_in(definition: Any) -> bool:
    return definition.__module__.startswith(f"{leabra.__name__}.")


def _refusal(layer: Layer, reason: str) -> ValidationError:
    return ValidationError(
        f"{layer.name} cannot be exported as spiking neurons, because {reason}, and that has no "
        f"spiking counterpart. Remove it, or pass replayed=[{layer.name!r}] to have the layer "
        "fire at the rates of the rate run."
    )
