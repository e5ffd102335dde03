"""Statistics of trial tables, with each seed as a subject."""

from neurosim.stats.conditions import contrast, means
from neurosim.stats.subjects import subject_means

__all__ = ["contrast", "means", "subject_means"]
