"""PBWM in the sizes of Chelian et al. (2011), and two layouts that they proposed."""

from typing import Any, Literal

import neurosim as ns
from neurosim.models.pbwm.circuit import add_circuit
from neurosim.models.pbwm.cortex import build_cortex
from neurosim.models.pbwm.lesions import pfc_paths
from neurosim.tasks.scenes import SceneTask

Layout = Literal["fused", "what-where", "anterior"]


def scene_network(
    task: SceneTask, layout: Layout = "fused", stripes: int = 2, output_empties: bool = False
) -> ns.Network:
    """Return a network with 5×6 stripes that learn their code, and a hidden layer of 10×6.

    All else is as in `build_network`.

    Args:
        task: Gives the sizes of the input and output layers.
        layout: "fused" stripes store an object with its sector. "what-where" has a circuit for
            each. "anterior" adds a fused circuit, whose contents tell those two when to gate.
        stripes: How many maintenance stripes, and as many output stripes, a circuit has.
        output_empties: Whether an output gate that opens empties its maintenance stripe.
    """
    net = build_cortex(task.inputs, task.outputs, hidden=(10, 6), active=task.active)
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
            prefix=prefix,
        )
        if prefix == "Anterior":
            cues = [*both, circuit.maintained]
    for projection in pfc_paths(net):
        projection.relative /= len(circuits)
    return net
