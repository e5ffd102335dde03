"""A whole PBWM circuit, of any size, in one call."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import checked
from neurosim.models.pbwm import critic
from neurosim.models.pbwm.basal_ganglia import add_loop, show_matrix
from neurosim.models.pbwm.codes import Feedback, StripeCode
from neurosim.models.pbwm.context import add_context
from neurosim.models.pbwm.forecast import add_forecast
from neurosim.models.pbwm.layers import active_units, expecting, named_layers, quick_neuron, shares
from neurosim.models.pbwm.lesions import FROM_PFC
from neurosim.models.pbwm.match import add_match
from neurosim.models.pbwm.patterns import Chained, IntoStripes, copies
from neurosim.models.pbwm.pfc import Deep, Maintenance, Profile, Superficial
from neurosim.models.pbwm.thalamus import Thalamus

STRIPES, MOST_STRIPES = 14, 1000

T = dict(y0=0.3, s_pfc=2.9, kpow=-0.735, s_match=3, lr_match=1, lr_pfc=1.9, w0p=0.5, w0m=0.5, direct=0.87, hi=0.8, lo=-0.8, chi=2.2, clo=2.2, m_prev=0.5, m_idle=0.8, m_pfc=0.4, mw1=0.075, ck=0.25, codelr=0.04, cw0=0.35)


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
    stripes: int = STRIPES,
    chained: int | None = None,
    stripe_shape: tuple[int, int] | None = None,
    output_gates: bool = False,
    output_empties: bool = False,
    direct: float | None = None,
    influence: float | None = None,
    forecast: float = 0.0,
    prefix: str = "",
) -> Circuit:
    """Add prefrontal stripes, and basal ganglia that learn from dopamine when to gate them.

    Args:
        net: A network with the layers below, and the signal "dopamine" from `add_critic`.
        contents: The layers that a stripe can store.
        cues: The layers from which the Matrix learns when to gate, besides the stripes.
        hidden: The layer that the stripes project to.
        stripes: How many maintenance stripes there are.
        chained: How many of them store what another stripe holds. By default, three in seven.
        stripe_shape: Rows and columns of a stripe with a learned code. By default a stripe is a
            unit-for-unit copy of the contents, and has match units.
        output_gates: Whether each maintenance stripe has an output stripe. One of those opens on
            each trial.
        output_empties: Whether an output gate that opens empties its maintenance stripe.
        direct: The part of the influence that goes past the output gates. At 0, none does.
        influence: The stripes' `relative` share of the hidden layer's input. An input's is about 1.
        forecast: The gain of a `Forecast`, through which the label reaches the gates. 0 has none.
        prefix: Starts each new name, so that a network can have several circuits.
    """
    checked(stripes, int, "stripes", low=1, high=MOST_STRIPES)
    stored, cueing = named_layers(net, contents, "contents"), named_layers(net, cues, "cues")
    cortex = named_layers(net, [hidden], "hidden")[0]
    if not output_gates and (output_empties or direct is not None):
        keyword = "output_empties" if output_empties else "direct"
        raise ns.ValidationError(f"{keyword} needs output_gates.")
    direct = (T["direct"] if output_gates else 1) if direct is None else direct
    checked(direct, float, "direct", low=0, high=1)
    influence = _usual_influence(net, cortex, stripes) if influence is None else influence
    checked(influence, float, "influence", low=0)
    chains = _chains(stripes, chained)

    context = add_context(net, cueing, prefix)
    thalamus = _add_gates(net, chains, output_gates, prefix)
    intake, held = _add_stripes(net, stored, chains, stripe_shape, thalamus, prefix)
    released, paths = None, {}
    if direct:
        paths["direct"] = _reach(net, held, cortex, influence * direct, T["lr_pfc"], T["w0p"])
    if direct and not stripe_shape:
        match = add_match(net, f"{prefix}Match", stored, intake, held)
        _reach(net, match, cortex, influence * direct * T["s_match"], T["lr_match"], T["w0m"])
    if output_gates:
        released, readout = _add_output(net, held, output_empties, prefix)
        paths["readout"] = _reach(net, readout, cortex, influence * (1 - direct), T["lr_pfc"], T["w0p"])
    if stripe_shape:
        _add_code(net, stored, intake, held, chains.roots, paths)
    else:
        for layer, copy in copies(stored, chains.roots):
            net.connect(layer, intake, pattern=copy, weights=0.8, rule=None)
    if chains.sources:
        readers = tuple(range(chains.roots, stripes))
        pattern = Chained(sources=chains.sources, readers=readers)
        net.connect(held, intake, pattern=pattern, weights=0.8, rule=None)
    _pass_on_whole(net, intake, stored, learned=bool(stripe_shape))

    strengths = {cue: share / len(cueing) for cue, share in zip(cueing, shares(cueing), strict=True)}
    strengths |= {context[0]: T["m_prev"], context[1]: T["m_idle"], held: T["m_pfc"]}
    bonus = add_forecast(net, held, thalamus, forecast, prefix) if forecast else None
    show_matrix(net, thalamus, strengths, dict.fromkeys(cueing, T["mw1"]), bonus=bonus)
    critic.show_critic(net, held, critic.T["c_pfc"])
    return Circuit(held, released)


class _Chains(NamedTuple):
    roots: int
    """How many stripes store the contents. They come first."""
    sources: tuple[int, ...]
    """For each later stripe, the one whose contents it stores."""
    count: int


def _chains(stripes: int, chained: int | None) -> _Chains:
    """Share out the chained stripes among chains of up to three, each after a stripe of its own."""
    chained = 3 * stripes // 7 if chained is None else chained
    roots = stripes - checked(chained, int, "chained", low=0, high=stripes - 1)
    count = min(-(-chained // 3), roots)
    return _Chains(roots, tuple(n if n < count else roots + n - count for n in range(chained)), count)


def _usual_influence(net: ns.Network, cortex: ns.Layer, stripes: int) -> float:
    senses = [p.relative for p in net.incoming(cortex) if isinstance(p.sender, leabra.Input)]
    return (sum(senses) or 1) * T["s_pfc"] * (stripes / STRIPES) ** T["kpow"]


def _add_gates(net: ns.Network, chains: _Chains, output_gates: bool, prefix: str) -> Thalamus:
    """The gates start with different leanings, so that some hold briefly and some for long."""
    leanings = np.resize(np.linspace(T["chi"], T["clo"], chains.count), len(chains.sources))
    rests = [*np.linspace(T["hi"], T["lo"], chains.roots), *leanings]
    kinds = ("maint", "out") if output_gates else ("maint",)
    return add_loop(
        net,
        prefix,
        [f"{kind} {number + 1}" for kind in kinds for number in range(len(rests))],
        "q1",
        lead=1,
        resting=T["y0"],
        maintenance_stripes=len(rests),
        rests=(*rests, *[0.0] * len(rests) * output_gates),
    )


def _stripe_slots(active: float, size: int) -> dict[str, Any]:
    return {"neuron": quick_neuron(), "pool_inhibition": None, "expected": expecting(active, size)}


def _add_stripes(
    net: ns.Network,
    stored: Sequence[ns.Layer],
    chains: _Chains,
    stripe_shape: tuple[int, int] | None,
    thalamus: Thalamus,
    prefix: str,
) -> tuple[Superficial, Deep]:
    shape = checked(stripe_shape, tuple[int, int] | None, "stripe_shape", low=1)
    shape = shape or (1, sum(layer.size for layer in stored))
    size, count = shape[0] * shape[1], chains.roots + len(chains.sources)
    active = max(1, round(T["ck"] * size)) if stripe_shape else sum(map(active_units, stored))
    intake = Superficial(
        f"{prefix}PFCmnt", (1, count, *shape), averages=None, **_stripe_slots(active, size)
    )
    if stripe_shape:
        intake.neuron, intake.pool_inhibition = quick_neuron(gain=1000), leabra.KWTA(k=active, q=0.5)
    net.add(intake)
    maintenance = Maintenance(
        superficial=intake,
        gates=thalamus.gating.gates,
        gate_now=thalamus.gating.gate_now,
        stripes=tuple(range(count)),
        listens=("q1",),
        phases=("plus",),
    )
    held = Deep(f"{intake.name}D", intake.shape, maintenance=maintenance, **_stripe_slots(active, size))
    return intake, net.add(held)


def _add_output(
    net: ns.Network, held: Deep, empties: bool, prefix: str
) -> tuple[Deep, leabra.Layer]:
    """All output stripes end in one readout, so what the cortex learns of one serves for all."""
    share = held.expected.initial
    relay = net.add(Superficial(f"{prefix}PFCout", held.shape, averages=None, **_stripe_slots(share, 1)))
    maintenance = held.maintenance.replace(
        superficial=relay,
        stripes=tuple(range(held.pools, 2 * held.pools)),
        phases=("q1", "plus"),
        longest=1,
        profiles=(Profile(fall=1),),
        empties=held if empties else None,
    )
    released = Deep(
        f"{relay.name}D", held.shape, maintenance=maintenance, **_stripe_slots(share, held.pools)
    )
    net.add(released)
    readout = Superficial(f"{prefix}Readout", (1, 1, *held.shape[2:]), **_stripe_slots(share, 1))
    net.add(readout)
    net.connect(held, relay, pattern=ns.OneToOne(), weights=0.8, rule=None)
    net.connect(released, readout, pattern=ns.UnitToUnit(), weights=0.8, rule=None)
    return released, readout


def _reach(
    net: ns.Network, sender: ns.Layer, cortex: ns.Layer, share: float, haste: float, spread: float
) -> ns.Projection:
    """Connect a layer of the circuit to the cortex, by the rule that the cortex has."""
    usual = cortex.incoming_defaults()
    rule, weights = usual["rule"], usual.get("weights", ns.Uniform())
    reach = (weights.high - weights.low) / 2 * spread
    return net.connect(
        sender,
        cortex,
        relative=share,
        rule=rule and rule.replace(lrate=rule.lrate * haste),
        weights=ns.Uniform(0.5 - reach, 0.5 + reach),
        classes=("Cortical", FROM_PFC),
    )


def _add_code(
    net: ns.Network,
    stored: Sequence[ns.Layer],
    intake: Superficial,
    held: Deep,
    roots: int,
    paths: dict[str, ns.Projection],
) -> None:
    for projection in paths.values():
        projection.attach("feedback", Feedback())
    names = {path: projection.name for path, projection in paths.items()}
    for layer, share in zip(stored, shares(stored), strict=True):
        net.connect(
            layer,
            intake,
            pattern=IntoStripes(stripes=roots),
            relative=share,
            weights=ns.Uniform(0.5 - T["cw0"], 0.5 + T["cw0"]),
            rule=StripeCode(held=held, lrate=T["codelr"], **names),
            classes=("Code",),
        )


def _pass_on_whole(
    net: ns.Network, intake: Superficial, stored: Sequence[ns.Layer], learned: bool
) -> None:
    """A stripe hears the contents or another stripe, so those do not share its excitation."""
    incoming = net.incoming(intake)
    for projection in incoming:
        rivals = len(stored) if learned and projection.sender in stored else 1
        projection.scale = sum(each.relative for each in incoming) / rivals
