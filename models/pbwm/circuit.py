"""A whole PBWM circuit, of any size, in one call."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import checked
from neurosim.models.pbwm.exploration import ExploringGating, Graded, StripeCredit
from neurosim.models.pbwm.forecast import Forecast, ForecastRule
from neurosim.models.pbwm.matrix import Matrix, Receptors
from neurosim.models.pbwm.pfc import Deep, Maintenance, Profile, Superficial
from neurosim.models.pbwm.thalamus import GoPathway, NoGoPathway, Thalamus

DIRECT_SHARE = 0.25
"""How much of a circuit's influence comes straight from maintenance, past the output gates."""


class Circuit(NamedTuple):
    """The layers of a circuit that the rest of a network listens to."""

    maintained: Deep
    """What each stripe took in when it last gated, up to the end of the trial before."""
    released: Deep | None
    """The same, but only on trials when the stripe's output gate opens."""


def add_circuit(
    net: ns.Network,
    contents: Sequence[ns.Layer | str],
    cues: Sequence[ns.Layer | str],
    hidden: ns.Layer | str,
    *,
    stripes: int = 10,
    stripe_shape: tuple[int, int] | None = None,
    output_gates: bool = False,
    output_empties: bool = False,
    influence: float = 3.0,
    forecast: float = 0.0,
    prefix: str = "",
) -> Circuit:
    """Add prefrontal stripes, and basal ganglia that learn from dopamine when to gate them.

    Args:
        net: A network with the layers below, and the signal "dopamine" from `add_critic`.
        contents: The layers that a stripe can store.
        cues: The layers from which the Matrix learns when to gate.
        hidden: The layer that the stripes project to.
        stripes: How many maintenance stripes there are.
        stripe_shape: Rows and columns of a stripe with a learned code. By default a stripe is a
            unit-for-unit copy of the contents.
        output_gates: Whether each maintenance stripe has an output stripe.
        output_empties: Whether an output gate that opens empties its maintenance stripe.
        influence: The stripes' `relative` share of the hidden layer's input. An input's is 1.
        forecast: The gain of each stripe's own critic, a `Forecast`. 0 leaves it out.
        prefix: Starts each new name, so that a network can have several circuits.
    """
    checked(stripes, int, "stripes", low=1)
    stored, cueing = _layers(net, contents, "contents"), _layers(net, cues, "cues")
    if output_empties and not output_gates:
        raise ns.ValidationError("output_empties needs output_gates.")
    gating = _add_basal_ganglia(net, cueing, stripes, stripes * (1 + output_gates), prefix)
    units = sum(layer.size for layer in stored)
    shape = (1, stripes, *(stripe_shape or (1, units)))
    active = 0.2 if stripe_shape else sum(c.size * c.expected.initial for c in stored) / units

    def slots() -> dict[str, Any]:
        return {
            "expected": leabra.ExpectedActivity(initial=active, fixed=True),
            "pool_inhibition": leabra.FFFB() if stripe_shape else None,
        }

    def add_stripes(name: str, first_gate: int, **timing: Any) -> tuple[Superficial, Deep]:
        superficial = net.add(Superficial(prefix + name, shape, **slots()))
        maintenance = Maintenance(
            superficial=superficial,
            gates=gating.gates,
            gate_now=gating.gate_now,
            stripes=tuple(range(first_gate, first_gate + stripes)),
            listens=gating.phases,
            **timing,
        )
        deep = Deep(f"{prefix}{name}D", shape, maintenance=maintenance, **slots())
        return superficial, net.add(deep)

    intake, maintained = add_stripes("PFCmnt", 0, phases=("plus",))
    copies = np.split(np.tile(np.eye(units), (stripes, 1)), np.cumsum([c.size for c in stored]), 1)
    for layer, copy in zip(stored, copies, strict=False):
        if stripe_shape:
            net.connect(
                layer, intake, rule=leabra.XCAL(lrate=0.02, normalize=False, momentum=False)
            )
        else:
            net.connect(layer, intake, pattern=ns.Mask(copy), weights=0.8, rule=None)
    if forecast:
        _add_forecast(net, maintained, forecast, prefix)
    direct = influence * (DIRECT_SHARE if output_gates else 1)
    net.connect(maintained, hidden, relative=direct, **cortical())
    if not output_gates:
        return Circuit(maintained, None)
    relay, released = add_stripes(
        "PFCout",
        stripes,
        phases=("q1", "plus"),
        longest=1,
        profiles=(Profile(fall=1),),
        empties=maintained if output_empties else None,
    )
    net.connect(maintained, relay, pattern=ns.OneToOne(), weights=0.8, rule=None)
    net.connect(released, hidden, relative=influence - direct, **cortical())
    return Circuit(maintained, released)


def cortical() -> dict[str, Any]:
    """Return the settings of a projection that learns, in the cortex of a PBWM network."""
    rule = leabra.XCAL(
        lrate=0.2,
        hebbian=0,
        normalize=False,
        momentum=False,
        balance=leabra.Balance(low=0.5, high=0.5),
    )
    return {"rule": rule, "weights": ns.Uniform(0.4, 0.6), "classes": ("Cortical",)}


def _layers(net: ns.Network, given: Sequence[ns.Layer | str], role: str) -> list[Any]:
    if isinstance(given, str | ns.Layer) or not given:
        raise ns.ValidationError(f"{role} must be a list of one or more layers, not {given!r}.")
    return [net[layer] if isinstance(layer, str) else layer for layer in given]


def _add_basal_ganglia(
    net: ns.Network,
    cues: Sequence[ns.Layer],
    maintenance_stripes: int,
    gates: int,
    prefix: str,
) -> ExploringGating:
    if "acetylcholine" not in net:
        net.add(ns.Signal("acetylcholine", initial=1))
    gating = ExploringGating(
        gates=net.add(ns.Signal(f"{prefix}_gates".lstrip("_"), gates)),
        gate_now=net.add(ns.Signal(f"{prefix}_gate_now".lstrip("_"))),
        acetylcholine=net["acetylcholine"],
        maintenance_stripes=maintenance_stripes,
    )
    shape = (1, gates, 1, 1)

    def slots() -> dict[str, Any]:
        return {"neuron": Graded(), "inhibition": None, "axons": leabra.Axons(threshold=0)}

    go, nogo = (
        net.add(
            Matrix(
                prefix + name,
                shape,
                receptors=Receptors(dopamine=net["dopamine"], d2=d2),
                pool_inhibition=None,
                self_inhibition=None,
                **slots(),
            )
        )
        for name, d2 in [("MatrixGo", False), ("MatrixNoGo", True)]
    )
    gpe = net.add(leabra.Layer(f"{prefix}GPe", shape, **slots()))
    names = [f"{kind} {i + 1}" for kind in ("maint", "out") for i in range(maintenance_stripes)]
    thalamus = net.add(
        Thalamus(f"{prefix}Thalamus", shape, gating=gating, labels=tuple(names[:gates]), **slots())
    )
    for matrix in (go, nogo):
        for cue in cues:
            rule = StripeCredit(thalamus=thalamus)
            net.connect(cue, matrix, weights=ns.Uniform(0.48, 0.52), rule=rule, classes=("Matrix",))
    net.connect(go, thalamus, pattern=ns.OneToOne(), weights=1.0, transmission=GoPathway())
    net.connect(nogo, gpe, pattern=ns.OneToOne(), weights=1.0)
    net.connect(gpe, thalamus, pattern=ns.OneToOne(), weights=1.0, transmission=NoGoPathway())
    return gating


def _add_forecast(net: ns.Network, maintained: Deep, gain: float, prefix: str) -> None:
    outcome = net["Critic"].outcome
    bonus = net.add(ns.Signal(f"{prefix}_bonus".lstrip("_"), net[f"{prefix}Thalamus"].size))
    shape = (1, maintained.pools, 1, outcome.answer.size)
    layer = net.add(leabra.Layer(f"{prefix}Forecast", shape, neuron=Graded()))
    layer.attach(
        "forecast",
        Forecast(answer=outcome.answer, feedback=outcome.feedback, bonus=bonus, gain=gain),
    )
    net.connect(maintained, layer, pattern=ns.PoolToPool(), weights=0.0, rule=ForecastRule())
    for matrix in ("MatrixGo", "MatrixNoGo"):
        for projection in net.incoming(net[prefix + matrix]):
            net.set(f"{projection.name}.rule.bonus", bonus)
