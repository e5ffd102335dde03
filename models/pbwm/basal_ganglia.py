"""One loop through the basal ganglia. The same loop gates stripes and selects actions."""

from collections.abc import Mapping, Sequence
from typing import Any

import neurosim as ns
from neurosim import leabra
from neurosim.models.pbwm.credit import StripeCredit
from neurosim.models.pbwm.gates import Graded, Selection
from neurosim.models.pbwm.layers import expecting, quick_neuron
from neurosim.models.pbwm.matrix import Matrix, Receptors
from neurosim.models.pbwm.thalamus import GoPathway, NoGoPathway, Thalamus

POPULATION = (2, 2)
"""The Go neurons of one gate. It has as many NoGo neurons."""
GAIN, LEAK = 4.0, 0.5
"""Of those neurons. The low gain makes their firing graded."""
THRESHOLD = 0.4 * LEAK
"""The excitation at which they start to fire."""


def add_loop(
    net: ns.Network, prefix: str, labels: Sequence[str], phase: str, resting: float, **gating: Any
) -> Thalamus:
    """Add a Matrix, a GPe and a thalamus, with a gate for each label.

    Args:
        net: A network with the signal "dopamine".
        prefix: Starts each new name.
        labels: The names of the gates.
        phase: The phase at whose end the gates decide.
        resting: The activity of the Matrix with no input.
        gating: The other parameters of the `Selection`.
    """
    dopamine = net["dopamine"]
    if "acetylcholine" not in net:
        net.add(ns.Signal("acetylcholine", initial=1))
    gates = net.add(ns.Signal(signal_name(prefix, "gates"), len(labels)))
    gate_now = net.add(ns.Signal(signal_name(prefix, "gate_now")))

    baseline = THRESHOLD + resting / (1 - resting) / GAIN

    def slots() -> dict[str, Any]:
        """Small differences between Go and NoGo decide, so all activity is sent exactly."""
        axons = leabra.Axons(threshold=0, delta=0)
        return {"inhibition": None, "axons": axons, "expected": expecting(1, 1)}

    go, nogo = (
        net.add(
            Matrix(
                prefix + name,
                (1, len(labels), *POPULATION),
                neuron=quick_neuron(gain=GAIN, blur=0.0005, gbar_l=LEAK),
                receptors=Receptors(dopamine=dopamine, d2=d2, baseline=baseline),
                pool_inhibition=None,
                self_inhibition=None,
                **slots(),
            )
        )
        for name, d2 in [("MatrixGo", False), ("MatrixNoGo", True)]
    )
    selection = Selection(
        gates=gates,
        gate_now=gate_now,
        acetylcholine=net["acetylcholine"],
        matrix=go,
        phases=(phase,),
        cycle=max(net.schedule[net.phase_number(phase)].cycles - 2, 0),  # and act in the last
        **gating,
    )
    shape = (1, len(labels), 1, 1)
    gpe = net.add(leabra.Layer(f"{prefix}GPe", shape, neuron=Graded(g_tau=1), **slots()))
    thalamus = Thalamus(
        f"{prefix}Thalamus",
        shape,
        neuron=Graded(g_tau=1),
        gating=selection,
        labels=tuple(labels),
        **slots(),
    )
    net.add(thalamus)
    net.connect(go, thalamus, pattern=ns.PoolToPool(), weights=1.0, transmission=GoPathway())
    net.connect(nogo, gpe, pattern=ns.PoolToPool(), weights=1.0)
    net.connect(gpe, thalamus, pattern=ns.OneToOne(), weights=1.0, transmission=NoGoPathway())
    return thalamus


def show_matrix(
    net: ns.Network, thalamus: Thalamus, strengths: Mapping[ns.Layer, float], **rule: Any
) -> None:
    """Connect layers to both halves of a loop's Matrix, through weights that dopamine teaches.

    Weights of 1 from all of a layer's active units add its strength to gain * ge.
    `rule` has the parameters of the `StripeCredit`.
    """
    for matrix in matrices(net, thalamus):
        spread = (matrix.receptors.baseline - THRESHOLD) * GAIN / 6  # so no neuron starts silent
        for sender, strength in strengths.items():
            net.connect(
                sender,
                matrix,
                relative=strength,
                weights=ns.Uniform(-spread, spread),
                rule=StripeCredit(thalamus=thalamus, by_activity=True, lowest=-1, **rule),
                classes=("Matrix",),
            )
        incoming = net.incoming(matrix)
        for projection in incoming:  # Leabra divides by the sum of the shares, and this undoes that
            projection.scale = sum(each.relative for each in incoming) / GAIN


def matrices(net: ns.Network, thalamus: Thalamus) -> tuple[Matrix, Matrix]:
    """Return the Go and the NoGo layer of a loop that `add_loop` made."""
    prefix = thalamus.name.removesuffix("Thalamus")
    return net[f"{prefix}MatrixGo"], net[f"{prefix}MatrixNoGo"]


def signal_name(prefix: str, name: str) -> str:
    return f"{prefix}_{name}" if prefix else name
