"""Leabra networks as spiking neurons, simulated by Brian2."""

import sys
from importlib import import_module
from importlib.util import find_spec

if find_spec("brian2") is None:
    raise ModuleNotFoundError(
        "neurosim.spiking needs Brian2, which comes with the extra `spiking`. "
        'In the folder of neurosim\'s source, run: pip install ".[spiking]"',
        name="brian2",
    )

# On import, Brian2 starts to report every uncaught error, ours too, as a possible bug of its own.
_excepthook = sys.excepthook
import_module("brian2")
sys.excepthook = _excepthook

from neurosim.spiking.network import SpikingNetwork, export  # noqa: E402
from neurosim.spiking.plots import membrane, raster  # noqa: E402
from neurosim.spiking.replay import Replay  # noqa: E402

__all__ = ["Replay", "SpikingNetwork", "export", "membrane", "raster"]
