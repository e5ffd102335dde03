"""PBWM: working memory in prefrontal stripes, gated by basal ganglia that learn from dopamine."""

from neurosim.models.pbwm.analysis import gate_rates, plot_dopamine, plot_gate_rates, showcase
from neurosim.models.pbwm.circuit import Circuit, add_circuit
from neurosim.models.pbwm.codes import Feedback, StripeCode
from neurosim.models.pbwm.context import Background, Lingering
from neurosim.models.pbwm.cortex import Cortex, build_cortex
from neurosim.models.pbwm.credit import StripeCredit
from neurosim.models.pbwm.critic import Anticipation, Outcome, ValueRule, add_critic
from neurosim.models.pbwm.diagnosis import Diagnosis, diagnose
from neurosim.models.pbwm.emergent import CholinergicInhibition, TraceRule
from neurosim.models.pbwm.forecast import Forecast, ForecastRule
from neurosim.models.pbwm.gates import ExploringGating, Graded, Selection
from neurosim.models.pbwm.lesions import lesion
from neurosim.models.pbwm.match import Comparison
from neurosim.models.pbwm.matrix import Matrix, Receptors
from neurosim.models.pbwm.network import build_network
from neurosim.models.pbwm.patterns import Chained, Channels, IntoStripes
from neurosim.models.pbwm.pfc import Deep, Maintenance, Profile, Superficial
from neurosim.models.pbwm.protocol import Attempt, solve
from neurosim.models.pbwm.selection import Enactment, Rehearsal, Scoring, add_selection
from neurosim.models.pbwm.thalamus import Gating, GoPathway, NoGoPathway, Thalamus
from neurosim.models.pbwm.timing import time_answers

__all__ = [
    "Anticipation",
    "Attempt",
    "Background",
    "Chained",
    "Channels",
    "CholinergicInhibition",
    "Circuit",
    "Comparison",
    "Cortex",
    "Deep",
    "Diagnosis",
    "Enactment",
    "ExploringGating",
    "Feedback",
    "Forecast",
    "ForecastRule",
    "Gating",
    "GoPathway",
    "Graded",
    "IntoStripes",
    "Lingering",
    "Maintenance",
    "Matrix",
    "NoGoPathway",
    "Outcome",
    "Profile",
    "Receptors",
    "Rehearsal",
    "Scoring",
    "Selection",
    "StripeCode",
    "StripeCredit",
    "Superficial",
    "Thalamus",
    "TraceRule",
    "ValueRule",
    "add_circuit",
    "add_critic",
    "add_selection",
    "build_cortex",
    "build_network",
    "diagnose",
    "gate_rates",
    "lesion",
    "plot_dopamine",
    "plot_gate_rates",
    "showcase",
    "solve",
    "time_answers",
]  # fmt: skip
