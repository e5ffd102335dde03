"""Reading and writing tables of patterns and Emergent's weight files."""

from neurosim.io.pattern_writing import write_patterns
from neurosim.io.patterns import read_patterns
from neurosim.io.weight_files import Weights, read_weights, write_weights
from neurosim.io.weights import load_weights, save_weights

__all__ = [
    "Weights",
    "load_weights",
    "read_patterns",
    "read_weights",
    "save_weights",
    "write_patterns",
    "write_weights",
]
