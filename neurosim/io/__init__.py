"""Reading and writing tables of patterns and Emergent's weight files."""

from neurosim.io.patterns import read_patterns, write_patterns
from neurosim.io.weight_files import Weights, read_weights, write_weights

__all__ = ["Weights", "read_patterns", "read_weights", "write_patterns", "write_weights"]
