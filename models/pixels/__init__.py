"""Scenes from pixels: ABL names each fixated patch, and PBWM learns the scenes, in one network."""

from neurosim.models.pixels.network import Percept, pixel_network
from neurosim.models.pixels.viewer import Viewer

__all__ = ["Percept", "Viewer", "pixel_network"]
