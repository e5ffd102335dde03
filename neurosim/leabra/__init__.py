"""Leabra's mechanisms and layers, built on the engine's public interface."""

from neurosim.leabra.acetylcholine import Cholinergic, Salience
from neurosim.leabra.actor_critic import Actor, Critic, Reinforcement, add_actor_critic
from neurosim.leabra.adaptation import Channel, KNa, Noise
from neurosim.leabra.averages import Averages
from neurosim.leabra.chl import CHL
from neurosim.leabra.clamping import InputClamp, TargetClamp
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
from neurosim.leabra.layers import Hidden, Input, Layer, Target
from neurosim.leabra.neuron import Neuron
from neurosim.leabra.rate import NXX1
from neurosim.leabra.response import Accumulator, ReactionTime
from neurosim.leabra.sending import Axons, Excitatory, ExpectedActivity, Inhibitory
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
    "Accumulator",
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
    "Neuron",
    "Noise",
    "PredictionError",
    "ReactionTime",
    "Reinforcement",
    "RewardPrediction",
    "Salience",
    "SelfInhibition",
    "SoftWTA",
    "TDRule",
    "Target",
    "TargetClamp",
    "TemporalDifference",
    "Units",
    "ValuePrediction",
    "ValueTarget",
    "add_actor_critic",
]  # fmt: skip
