"""Builds the prefrontal layers of a circuit: maintenance stripes, and the way out of them."""

from collections.abc import Sequence
from typing import Any

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import checked
from neurosim.models.pbwm.codes import Feedback, StripeCode
from neurosim.models.pbwm.layers import active_units, expecting, free_name, quick_neuron, shares
from neurosim.models.pbwm.patterns import Chained, IntoStripes, copies
from neurosim.models.pbwm.pfc import Deep, Maintenance, Profile, Superficial
from neurosim.models.pbwm.thalamus import Gating

CHAIN_LENGTH = 3
"""So a chain of open gates reaches back four trials."""
CODE_ACTIVITY = 0.2
"""The share of a stripe that a learned code turns on."""
COPY_WEIGHT = 0.8


def chain_sources(stripes: int, chained: int | None) -> tuple[int, ...]:
    """Return, for each of the last `chained` stripes, the earlier one that it stores."""
    chained = 3 * stripes // 7 if chained is None else chained
    roots = stripes - checked(chained, int, "chained", low=0, high=stripes - 1)
    chains = min(-(-chained // CHAIN_LENGTH), roots)
    return tuple(n if n < chains else roots + n - chains for n in range(chained))


def add_maintenance(
    net: ns.Network,
    name: str,
    contents: Sequence[ns.Layer],
    gating: Gating,
    count: int,
    sources: tuple[int, ...],
    code_shape: tuple[int, int] | None,
) -> Deep:
    """Add a superficial layer that follows the contents, and return the deep one that it fills."""
    roots, shape = count - len(sources), code_shape or (1, sum(layer.size for layer in contents))
    size = shape[0] * shape[1]
    active = max(1, round(CODE_ACTIVITY * size)) if code_shape else sum(map(active_units, contents))
    intake = Superficial(name, (1, count, *shape), averages=None, **_slots(active / size))
    if code_shape:  # steep, since a deep stripe holds a unit wholly or not at all
        intake.neuron, intake.pool_inhibition = quick_neuron(1000), leabra.KWTA(k=active, q=0.5)
    net.add(intake)
    maintenance = Maintenance(
        superficial=intake,
        gates=gating.gates,
        gate_now=gating.gate_now,
        stripes=tuple(range(count)),
        listens=gating.phases,
        phases=("plus",),
    )
    held = net.add(Deep(f"{name}D", intake.shape, maintenance=maintenance, **_slots(active / size)))
    for (layer, copy), share in zip(copies(contents, roots), shares(contents), strict=True):
        if code_shape:
            net.connect(
                layer,
                intake,
                pattern=IntoStripes(stripes=roots),
                relative=share,
                weights=ns.Uniform(0.15, 0.85),
                rule=StripeCode(held=held),
                classes=("Code",),
            )
        else:
            _copy(net, layer, intake, copy)
    if sources:
        _copy(net, held, intake, Chained(sources=sources, readers=tuple(range(roots, count))))
    incoming = net.incoming(intake)
    for projection in incoming:  # a unit hears one copy or one code, and no other input shares it
        rivals = len(contents) if projection.rule else 1
        projection.scale = sum(each.relative for each in incoming) / rivals
    return held


def add_output(net: ns.Network, prefix: str, held: Deep, empties: bool) -> tuple[Deep, Superficial]:
    """Add output stripes and return them, with the one readout in which they all end.

    What the cortex learns of the readout thus serves whichever stripe is released.
    """
    share = held.expected.initial
    relay = net.add(Superficial(f"{prefix}PFCout", held.shape, averages=None, **_slots(share)))
    maintenance = held.maintenance.replace(
        superficial=relay,
        stripes=tuple(range(held.pools, 2 * held.pools)),
        phases=(*held.maintenance.listens, "plus"),
        longest=1,
        profiles=(Profile(fall=1),),
        empties=held if empties else None,
    )
    slots = _slots(share / held.pools)
    released = net.add(Deep(f"{relay.name}D", held.shape, maintenance=maintenance, **slots))
    name = free_name(net, f"{prefix}Readout")
    readout = net.add(Superficial(name, (1, 1, *held.shape[2:]), **_slots(share)))
    _copy(net, held, relay, ns.OneToOne())
    _copy(net, released, readout, ns.UnitToUnit())
    return released, readout


def teach_code(net: ns.Network, held: Deep, **paths: ns.Projection) -> None:
    """Send the cortex's errors back to a learned code, by the paths that `StripeCode` names."""
    for projection in paths.values():
        projection.attach("feedback", Feedback())
    for projection in net.incoming(held.maintenance.superficial):
        if isinstance(projection.rule, StripeCode):
            projection.rule = projection.rule.replace(**{k: p.name for k, p in paths.items()})


def _slots(share: float) -> dict[str, Any]:
    return {"neuron": quick_neuron(), "pool_inhibition": None, "expected": expecting(share, 1)}


def _copy(net: ns.Network, sender: ns.Layer, receiver: ns.Layer, pattern: Any) -> None:
    net.connect(sender, receiver, pattern=pattern, weights=COPY_WEIGHT, rule=None)
