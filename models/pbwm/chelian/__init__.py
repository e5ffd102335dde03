"""PBWM as Emergent built it in 2010 (version 2.3), which Chelian et al. (2011) probably ran."""

from neurosim.models.pbwm.chelian.critic import DerivativePVLV, Verdict
from neurosim.models.pbwm.chelian.gating import FirstGo, GoLead
from neurosim.models.pbwm.chelian.learning import BiasWeights, Pace, PacedCHL
from neurosim.models.pbwm.chelian.matrix import CreditRule, GateBias, GatedReceptors, OverdueGo
from neurosim.models.pbwm.chelian.network import build_network, scene_network
from neurosim.models.pbwm.chelian.neuron import MembraneNeuron, Settling
from neurosim.models.pbwm.chelian.pfc import GatedCopy, GatedMaintenance
from neurosim.models.pbwm.chelian.ties import TieBreakingKWTA
from neurosim.models.pbwm.chelian.values import ValueCodeRule, ValueUnits

__all__ = [
    "BiasWeights", "CreditRule", "DerivativePVLV", "FirstGo", "GateBias", "GatedCopy",
    "GatedMaintenance", "GatedReceptors", "GoLead", "MembraneNeuron", "OverdueGo", "Pace",
    "PacedCHL", "Settling", "TieBreakingKWTA", "ValueCodeRule", "ValueUnits", "Verdict",
    "build_network", "scene_network",
]  # fmt: skip
