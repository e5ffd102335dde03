"""The two lesions of the papers, for every version of PBWM."""

from typing import Literal

import neurosim as ns
from neurosim.describe.parameters import checked

Lesion = Literal["none", "pfc", "dopamine"]

FROM_PFC = "FromPFC"
"""The class of the projections through which working memory reaches the rest of the cortex."""


def pfc_paths(net: ns.Network) -> list[ns.Projection]:
    return [projection for projection in net.projections if FROM_PFC in projection.classes]


def layers_with_receptors(net: ns.Network) -> list[ns.Layer]:
    return [layer for layer in net.layers if "receptors" in layer.mechanisms()]


def lesion(net: ns.Network, kind: Lesion) -> None:
    """Change a network's description, before or after its simulator has trained.

    Args:
        net: A network of any version.
        kind: "pfc" silences each projection of the class "FromPFC", and leaves the other inputs of
            their layers as strong as they were. "dopamine" keeps dopamine from the Matrix.
    """
    checked(net, ns.Network, "What you lesion")
    if checked(kind, Lesion, "lesion") == "pfc":
        projections = pfc_paths(net)
        if not projections:
            raise ns.ValidationError(f"{net.name} has no projection of the class {FROM_PFC}.")
        for projection in projections:
            projection.scale = 0
    elif kind == "dopamine":
        layers = layers_with_receptors(net)
        if not layers:
            raise ns.ValidationError(f"{net.name} has no layer with dopamine receptors.")
        for layer in layers:
            layer.receptors = layer.receptors.blocked()
