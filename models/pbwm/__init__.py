"""PBWM: working memory in prefrontal stripes, gated by basal ganglia that learn from dopamine."""

from neurosim.models.pbwm.analysis import gate_rates, plot_dopamine, plot_gate_rates, showcase
from neurosim.models.pbwm.circuit import Circuit, add_circuit
from neurosim.models.pbwm.critic import Outcome, add_critic
from neurosim.models.pbwm.exploration import ExploringGating, Graded, StripeCredit
from neurosim.models.pbwm.forecast import Forecast, ForecastRule
from neurosim.models.pbwm.matrix import CholinergicInhibition, Matrix, Receptors, TraceRule
from neurosim.models.pbwm.network import build_cortex, build_network
from neurosim.models.pbwm.pfc import Deep, Maintenance, Profile, Superficial
from neurosim.models.pbwm.thalamus import Gating, GoPathway, NoGoPathway, Thalamus

__all__ = [
    "CholinergicInhibition",
    "Circuit",
    "Deep",
    "ExploringGating",
    "Forecast",
    "ForecastRule",
    "Gating",
    "GoPathway",
    "Graded",
    "Maintenance",
    "Matrix",
    "NoGoPathway",
    "Outcome",
    "Profile",
    "Receptors",
    "StripeCredit",
    "Superficial",
    "Thalamus",
    "TraceRule",
    "add_circuit",
    "add_critic",
    "build_cortex",
    "build_network",
    "gate_rates",
    "plot_dopamine",
    "plot_gate_rates",
    "showcase",
]  # fmt: skip
