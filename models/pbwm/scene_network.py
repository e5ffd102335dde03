"""The network of Chelian et al. (2011) for the scene task, and two that they proposed."""

from typing import Any, Literal

import neurosim as ns
from neurosim.models.pbwm.circuit import add_circuit
from neurosim.models.pbwm.network import build_cortex
from neurosim.tasks.scenes import SceneTask

Layout = Literal["fused", "what-where", "anterior"]
INFLUENCE = 6.0


def scene_network(
    task: SceneTask, layout: Layout = "fused", stripes: int = 2, output_empties: bool = False
) -> ns.Network:
    """Return a network with 5×6 stripes that learn their code, and a hidden layer of 10×6.

    Args:
        task: Gives the sizes of the input and output layers.
        layout: "fused" stripes store an object with its sector. "what-where" has a circuit for
            each. "anterior" adds a fused circuit, whose contents tell those two when to gate.
        stripes: How many maintenance stripes, and as many output stripes, a circuit has.
        output_empties: Whether an output gate that opens empties its maintenance stripe.
    """
    net = build_cortex(task.inputs, task.outputs, active=task.active)
    both = ["Object", "Sector"]
    circuits = {
        "fused": {"": both},
        "what-where": {"What": ["Object"], "Where": ["Sector"]},
        "anterior": {"Anterior": both, "What": ["Object"], "Where": ["Sector"]},
    }[layout]
    cues: list[Any] = list(both)
    for prefix, contents in circuits.items():
        circuit = add_circuit(
            net,
            contents,
            cues,
            "Hidden",
            stripes=stripes,
            stripe_shape=(5, 6),
            output_gates=True,
            output_empties=output_empties,
            influence=INFLUENCE / len(circuits),
            forecast=2.0,
            prefix=prefix,
        )
        if prefix == "Anterior":
            cues = [*both, circuit.maintained]
    for layer in net.layers:
        if layer.name.endswith("Thalamus"):
            layer.gating = layer.gating.replace(maintenance_rest=0.7, output_rest=0.87, sure=0.8)
    net["ObjectToHidden"].relative, net["SectorToHidden"].relative = 1.25, 0.7
    for projection in net.projections:
        if "Cortical" in projection.classes:
            net.set(f"{projection.name}.rule.lrate", 0.13)
        if "Matrix" in projection.classes:
            # Dips are rare here, since most scenes can be told without memory.
            net.set(f"{projection.name}.rule.relaxation", 0.025)
            # Many objects share a sector, so what a gate learns about it spills over to them all.
            projection.relative = 0.5 if projection.sender.name == "Sector" else 1
    return net
