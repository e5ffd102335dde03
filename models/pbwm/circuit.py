"""A whole PBWM circuit, of any size, in one call."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import checked
from neurosim.models.pbwm.basal_ganglia import add_loop, show_matrix
from neurosim.models.pbwm.context import add_context
from neurosim.models.pbwm.critic import show_critic
from neurosim.models.pbwm.forecast import add_forecast
from neurosim.models.pbwm.layers import named_layers, shares
from neurosim.models.pbwm.lesions import FROM_PFC
from neurosim.models.pbwm.match import add_match
from neurosim.models.pbwm.pfc import Deep
from neurosim.models.pbwm.stripes import add_maintenance, add_output, chain_sources, teach_code
from neurosim.models.pbwm.thalamus import Thalamus

STRIPES, MOST_STRIPES = 14, 1000

# What reaches the cortex.
INFLUENCE, INFLUENCE_POWER = 2.7, -0.6
"""Of 14 stripes against all inputs. It rises with fewer stripes, since fewer hold irrelevancies."""
MATCH_INFLUENCE = 3.0
"""Of the match units against the stripes."""
DIRECT_SHARE = 0.65
STRIPE_HASTE = 1.5
"""How much faster the cortex learns from stripes than from inputs."""
STRIPE_SPREAD = 0.7
"""How much closer together its first weights from them lie, since they begin as noise."""

# What reaches the basal ganglia, where all cues together have 1.
PREVIOUS_STRENGTH, BACKGROUND_STRENGTH = 0.45, 0.8
STRIPE_STRENGTH = 0.04
"""Of each stripe, at the Matrix."""
CRITIC_STRENGTH = 1.4
"""Of all stripes, at the critic."""

# How gates start.
RESTING_ACTIVITY = 0.3
RESTS = (0.9, 0.1, -0.7, -1.5)
"""The log odds of a Go, for each stripe in turn, so that some hold briefly and some for long."""
CHAINED_REST = 2.2
"""A chain is of use only while all its gates open."""
ABSTENTION = -2.0
"""The log odds of releasing nothing, against any one stripe."""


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
        output_gates: Whether each maintenance stripe has an output stripe. At most one of those
            opens on a trial.
        output_empties: Whether an output gate that opens empties its maintenance stripe.
        direct: The part of the influence that goes past the output gates. At 0, none does.
        influence: The stripes' `relative` share of the hidden layer's input. An input's is about 1.
        forecast: The gain of a `Forecast`, through which the label reaches the gates. 0 has none.
        prefix: Starts each new name, so that a network can have several circuits.
    """
    checked(stripes, int, "stripes (for none, use build_cortex)", low=1, high=MOST_STRIPES)
    stored, cueing = named_layers(net, contents, "contents"), named_layers(net, cues, "cues")
    cortex, sources = named_layers(net, [hidden], "hidden")[0], chain_sources(stripes, chained)
    stripe_shape = checked(stripe_shape, tuple[int, int] | None, "stripe_shape", low=1)
    direct = _direct_share(direct, output_gates, output_empties)
    influence = _usual_influence(net, cortex, stripes) if influence is None else influence
    checked(influence, float, "influence", low=0)
    checked(forecast, float, "forecast", low=0)

    thalamus = _add_gates(net, prefix, stripes, sources, output_gates)
    previous, background = add_context(net, cueing, prefix)
    held = add_maintenance(
        net, f"{prefix}PFCmnt", stored, thalamus.gating, stripes, sources, stripe_shape
    )
    released, paths = None, {}
    if direct:
        paths["direct"] = _reach(net, held, cortex, influence * direct, STRIPE_HASTE)
    if direct and not stripe_shape:
        match = add_match(net, f"{prefix}Match", stored, held)
        _reach(net, match, cortex, influence * direct * MATCH_INFLUENCE, haste=1)
    if output_gates:
        released, readout = add_output(net, prefix, held, output_empties)
        paths["readout"] = _reach(net, readout, cortex, influence * (1 - direct), STRIPE_HASTE)
    if stripe_shape:
        teach_code(net, held, **paths)

    heard = {cue: share / len(cueing) for cue, share in zip(cueing, shares(cueing), strict=True)}
    heard |= {previous: PREVIOUS_STRENGTH, background: BACKGROUND_STRENGTH}
    heard[held] = STRIPE_STRENGTH * stripes
    bonus = add_forecast(net, held, thalamus, forecast, prefix) if forecast else None
    show_matrix(net, thalamus, heard, bonus=bonus, lrate=0.16, relaxation=0.0035, centring=0.5)
    show_critic(net, held, CRITIC_STRENGTH)
    return Circuit(held, released)


def _direct_share(direct: float | None, output_gates: bool, output_empties: bool) -> float:
    if checked(output_gates, bool, "output_gates"):
        share = checked(DIRECT_SHARE if direct is None else direct, float, "direct", low=0)
        if share >= 1:
            raise ns.ValidationError(
                f"direct must be below 1 to leave output gates a say: {share}."
            )
        return share
    if output_empties or direct is not None:
        keyword = "output_empties" if output_empties else "direct"
        raise ns.ValidationError(f"{keyword} needs output_gates.")
    return 1.0


def _usual_influence(net: ns.Network, cortex: ns.Layer, stripes: int) -> float:
    senses = [p.relative for p in net.incoming(cortex) if isinstance(p.sender, leabra.Input)]
    return (sum(senses) or 1) * INFLUENCE * (stripes / STRIPES) ** INFLUENCE_POWER


def _add_gates(
    net: ns.Network, prefix: str, stripes: int, sources: Sequence[int], output_gates: bool
) -> Thalamus:
    roots, outputs = stripes - len(sources), stripes * output_gates
    origins = [*[""] * roots, *(f" from {source + 1}" for source in sources)]
    labels = [f"maint {number + 1}{origin}" for number, origin in enumerate(origins)]
    return add_loop(
        net,
        prefix,
        [*labels, *(f"out {number + 1}" for number in range(outputs))],
        phase="q1",
        resting=RESTING_ACTIVITY,
        maintenance_stripes=stripes,
        abstention=ABSTENTION if output_gates else None,
        rests=(*np.resize(RESTS, roots), *[CHAINED_REST] * len(sources), *[0.0] * outputs),
    )


def _reach(
    net: ns.Network, sender: ns.Layer, cortex: ns.Layer, share: float, haste: float
) -> ns.Projection:
    """Connect a layer of the circuit to the cortex, by whatever rule that layer learns with."""
    usual = cortex.incoming_defaults()
    rule, weights = usual["rule"], usual.get("weights", ns.Uniform())
    spread = STRIPE_SPREAD * (weights.high - weights.low) / 2
    return net.connect(
        sender,
        cortex,
        relative=share,
        rule=rule and rule.replace(lrate=rule.lrate * haste),
        weights=ns.Uniform(0.5 - spread, 0.5 + spread),
        classes=("Cortical", FROM_PFC),
    )
