"""A small joined network, for `neurosim compile`."""

from collections.abc import Iterator

import neurosim as ns
from neurosim.models.abl import FeatureMaps, abl_network
from neurosim.models.abl.recipes import PRESETS
from neurosim.models.pbwm.scene_network import scene_network
from neurosim.models.pixels.network import pixel_network
from neurosim.tasks.scenes import SceneTask


def networks() -> Iterator[ns.Network]:
    task, recipe = SceneTask(0), PRESETS["alike"]
    maps = FeatureMaps(widths=(0.1, 0.1))
    recogniser = abl_network(task.inputs["Object"], maps, learning=recipe.learning)
    yield pixel_network([recogniser] * recipe.n_networks, scene_network(task))
