"""Experiments: a function run over seeds and settings, giving tables and a report."""

from neurosim.experiment.definition import Experiment, define_experiment
from neurosim.experiment.opening import open_results
from neurosim.experiment.result import Result
from neurosim.experiment.results import Results

__all__ = ["Experiment", "Result", "Results", "define_experiment", "open_results"]
