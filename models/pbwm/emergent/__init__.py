"""The PBWM of Go Leabra, which gives that simulator's numbers."""

from neurosim.models.pbwm.emergent.matrix import CholinergicInhibition, TraceRule
from neurosim.models.pbwm.emergent.network import RewardIfRight, build_network, sir2_network

__all__ = ["CholinergicInhibition", "RewardIfRight", "TraceRule", "build_network", "sir2_network"]
