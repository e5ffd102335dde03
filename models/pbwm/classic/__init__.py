"""The PBWM of O'Reilly & Frank (2006), as mechanisms and as a whole network."""

from neurosim.models.pbwm.classic.maintenance import ToggledMaintenance
from neurosim.models.pbwm.classic.matrix import DopamineCurrent, MatrixRule
from neurosim.models.pbwm.classic.network import build_network
from neurosim.models.pbwm.classic.pvlv import PVLV, LearnedValueRule, PrimaryValue
from neurosim.models.pbwm.classic.snrthal import RandomGo, SNrThal

__all__ = [
    "PVLV", "DopamineCurrent", "LearnedValueRule", "MatrixRule", "PrimaryValue", "RandomGo",
    "SNrThal", "ToggledMaintenance", "build_network",
]  # fmt: skip
