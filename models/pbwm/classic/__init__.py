"""The PBWM of O'Reilly & Frank (2006), as mechanisms and as a whole network."""

from neurosim.models.pbwm.classic.ganglia import DopamineCurrent, MatrixRule, RandomGo, SNrThal
from neurosim.models.pbwm.classic.maintenance import ToggledMaintenance
from neurosim.models.pbwm.classic.network import build_network
from neurosim.models.pbwm.classic.pvlv import PVLV, ValueRule

__all__ = [
    "PVLV", "DopamineCurrent", "MatrixRule", "RandomGo", "SNrThal", "ToggledMaintenance",
    "ValueRule", "build_network",
]  # fmt: skip
