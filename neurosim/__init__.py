"""A fast, Emergent-style neural simulator."""

from neurosim.describe.parameters import Parameters, param
from neurosim.describe.trials import Trials

__all__ = ["Parameters", "Trials", "param"]
