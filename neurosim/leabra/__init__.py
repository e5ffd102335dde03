"""Leabra's mechanisms and layers, built on the engine's public interface."""

from neurosim.leabra.acetylcholine import Cholinergic, Salience
from neurosim.leabra.activity import MeanActivity, PatternActivity
from neurosim.leabra.actor_critic import Actor, Critic, Reinforcement, add_actor_critic
from neurosim.leabra.adaptation import Channel, KNa, Noise
from neurosim.leabra.averages import Averages
from neurosim.leabra.chl import CHL
from neurosim.leabra.clamping import InputClamp, RoleClamp, TargetClamp
from neurosim.leabra.dopamine import (
    DeltaRule,
    Dopamine,
    PredictionError,
    RewardPrediction,
    TDRule,
    TemporalDifference,
    ValuePrediction,
    ValueTarget,
)
from neurosim.leabra.generec import GeneRec
from neurosim.leabra.inhibition import FFFB, Inhibition, SelfInhibition
from neurosim.leabra.kwta import KWTA, AverageKWTA, SoftWTA
from neurosim.leabra.layers import Hidden, Input, Layer, Target, Visible
from neurosim.leabra.neuron import Neuron
from neurosim.leabra.noise import UnitNoise
from neurosim.leabra.rate import NXX1
from neurosim.leabra.response import ReactionTime
from neurosim.leabra.sending import Axons, Excitatory, ExpectedActivity, Inhibitory
from neurosim.leabra.spikes import SpikingNeuron
from neurosim.leabra.units import QUARTERS, Units
from neurosim.leabra.weights import Balance, Contrast
from neurosim.leabra.xcal import XCAL

__all__ = [
    "CHL",
    "FFFB",
    "KWTA",
    "NXX1",
    "QUARTERS",
    "XCAL",
    "Actor",
    "AverageKWTA",
    "Averages",
    "Axons",
    "Balance",
    "Channel",
    "Cholinergic",
    "Contrast",
    "Critic",
    "DeltaRule",
    "Dopamine",
    "Excitatory",
    "ExpectedActivity",
    "GeneRec",
    "Hidden",
    "Inhibition",
    "Inhibitory",
    "Input",
    "InputClamp",
    "KNa",
    "Layer",
    "MeanActivity",
    "Neuron",
    "Noise",
    "PatternActivity",
    "PredictionError",
    "ReactionTime",
    "Reinforcement",
    "RewardPrediction",
    "RoleClamp",
    "Salience",
    "SelfInhibition",
    "SoftWTA",
    "SpikingNeuron",
    "TDRule",
    "Target",
    "TargetClamp",
    "TemporalDifference",
    "UnitNoise",
    "Units",
    "ValuePrediction",
    "ValueTarget",
    "Visible",
    "add_actor_critic",
]  # fmt: skip
