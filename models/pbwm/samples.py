"""Small networks of each version of PBWM, for `neurosim compile`."""

from collections.abc import Iterator

import neurosim as ns
from neurosim.models.pbwm import chelian, classic, emergent
from neurosim.models.pbwm.network import build_network
from neurosim.models.pbwm.scene_network import scene_network
from neurosim.tasks.scenes import SceneTask


def networks() -> Iterator[ns.Network]:
    inputs = {"Cue": 3, "Item": 4}
    yield scene_network(SceneTask(0))
    yield build_network(inputs, 2)
    yield build_network(inputs, 2, teacher="reward", output_gates=True, output_empties=True)
    yield build_network(inputs, 2, forecast=1)
    yield classic.build_network(inputs, 2)
    yield chelian.scene_network(SceneTask(0))
    yield emergent.build_network(inputs, 2)
