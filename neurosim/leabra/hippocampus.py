"""A hippocampus in one call, after Ketz, Morkonda and O'Reilly (2013)."""

from typing import Any, NamedTuple

import neurosim as ns
from neurosim.describe.parameters import checked
from neurosim.describe.parts import four_axes
from neurosim.leabra.inhibition import FFFB
from neurosim.leabra.layers import Hidden
from neurosim.leabra.sending import ExpectedActivity
from neurosim.leabra.theta import EchoClamp, ThetaCHL, ThetaXCAL
from neurosim.leabra.units import allow_settling
from neurosim.leabra.weights import Balance

Shape = int | tuple[int, int]

PERFORANT_SHARE, MOSSY_SHARE = 0.25, 12 / 625
"""Of the senders, that a unit hears from the entorhinal cortex and from the dentate gyrus."""
MOSSY_STRENGTH = 4.0
"""Against the perforant path while learning. In a test they are equal."""


class Hippocampus(NamedTuple):
    """The layers of a hippocampus."""

    ec_in: Hidden
    ec_out: Hidden
    """Holds what is recalled, in the shape of the input."""
    ca1: Hidden
    dg: Hidden
    ca3: Hidden


def add_hippocampus(
    net: ns.Network,
    source: ns.Layer | str,
    *,
    dg: Shape = (25, 25),
    ca3: Shape = (30, 10),
    ca1: Shape = (4, 10),
    prefix: str = "",
) -> Hippocampus:
    """Add the layers ECin, ECout, CA1, DG and CA3, which store and complete a layer's patterns.

    The network's first phase encodes, those up to "minus" recall, and "plus" teaches. Any that is
    shorter than 25 cycles is lengthened.

    Args:
        net: The network that holds `source`.
        source: The layer to remember. About a quarter of each pool's units should be on.
        dg: The shape of the dentate gyrus.
        ca3: The shape of CA3.
        ca1: The shape of each pool of CA1, which has one for each pool of `source`.
        prefix: Goes before each name, for a second hippocampus.
    """
    source = net[source if isinstance(source, str) else checked(source, ns.Layer, "source").name]
    grid = four_axes(source.shape)
    first, recalling = _theta_phases(net)

    def layer(name: str, shape: Any, gi: float, active: float) -> Hidden:
        made = Hidden(prefix + name, shape, expected=ExpectedActivity(initial=active))
        if made.name in net:
            raise ns.ValidationError(f"{net.name!r} already has a {made.name!r}. Pass a `prefix`.")
        made.inhibition = None
        setattr(made, "pool_inhibition" if len(made.shape) == 4 else "inhibition", FFFB(gi=gi))
        return made

    pool = (1, ca1) if isinstance(ca1, int) else checked(ca1, tuple[int, int], "ca1")
    hip = Hippocampus(
        layer("ECin", grid, 2.0, 0.2),
        layer("ECout", grid, 2.0, 0.2),
        layer("CA1", (*grid[:2], *pool), 2.4, 0.1),
        layer("DG", dg, 3.8, 0.01),
        layer("CA3", ca3, 2.8, 0.02),
    )
    hip.ec_out.clamp = EchoClamp(source=hip.ec_in)
    allow_settling(net)
    for each in hip:
        net.add(each)
    strong = ns.Uniform(0.89, 0.91, symmetric=False)
    net.connect(source, hip.ec_in, pattern=ns.OneToOne(), weights=0.8, rule=None)
    net.connect(
        hip.ec_out, hip.ec_in, pattern=ns.OneToOne(), weights=strong, rule=None, relative=0.5
    )

    def encoder(lrate: float = 0.04) -> ThetaXCAL:
        return ThetaXCAL(lrate=lrate, minus=first, balance=Balance())

    pools: dict[str, Any] = {"pattern": ns.PoolToPool(), "classes": ("EcCa1Path",)}
    net.connect(hip.ca1, hip.ec_out, rule=ThetaXCAL(minus=first), scale=4, **pools)
    net.connect(hip.ec_in, hip.ca1, rule=encoder(), scale_by=dict.fromkeys(recalling, 0), **pools)
    net.connect(hip.ec_out, hip.ca1, rule=encoder(), **pools)
    net.connect(
        hip.ca3,
        hip.ca1,
        rule=ThetaCHL(lrate=0.1, hebbian=0.04, balance=Balance()),
        scale_by={phase.name: 0 for phase in net.schedule if phase.name not in recalling},
    )

    separator = ThetaCHL(
        lrate=0.05, hebbian=0.2, sparse_correction=0.1, minus=first, balance=Balance()
    )
    net.connect(hip.ec_in, hip.dg, pattern=_sparse(PERFORANT_SHARE, hip.ec_in), rule=separator)
    net.connect(hip.ec_in, hip.ca3, pattern=_sparse(PERFORANT_SHARE, hip.ec_in), rule=encoder(0.15))
    net.connect(hip.ca3, hip.ca3, rule=encoder(0.1))
    net.connect(
        hip.dg,
        hip.ca3,
        pattern=_sparse(MOSSY_SHARE, hip.dg),
        weights=strong.replace(),
        rule=None,
        relative=MOSSY_STRENGTH,
        relative_by={first: 0, "test": 1 / MOSSY_STRENGTH},
    )
    return hip


def _theta_phases(net: ns.Network) -> tuple[str, list[str]]:
    """Return the phase that encodes, and those that recall."""
    names = [phase.name for phase in net.schedule]
    minus = net.phase_number("minus")
    if not 0 < minus < net.phase_number("plus"):
        raise ns.ValidationError(
            f"A hippocampus needs a phase before 'minus', and 'plus' after it, not {names}."
        )
    return names[0], names[1 : minus + 1]


def _sparse(share: float, sender: ns.Layer) -> ns.Sparse:
    """However small the sender, each receiver hears one unit of it."""
    return ns.Sparse(max(share, 1 / sender.size))
