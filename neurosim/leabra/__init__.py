"""Leabra's mechanisms and layers, built on the engine's public interface."""

from neurosim.leabra.acetylcholine import Cholinergic, Salience
from neurosim.leabra.activity import MeanActivity, PatternActivity
from neurosim.leabra.actor_critic import Actor, Critic, Reinforcement, add_actor_critic
from neurosim.leabra.adaptation import Channel, KNa, Noise
from neurosim.leabra.averages import Averages
from neurosim.leabra.chl import CHL
from neurosim.leabra.clamping import InputClamp, RoleClamp, TargetClamp
from neurosim.leabra.context import Burst, BurstTiming, Context, ContextXCAL
from neurosim.leabra.deep import (
    Corticothalamic,
    DeepArea,
    Pulvinar,
    Superficial,
    add_deep_area,
    connect_context,
)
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
from neurosim.leabra.hippocampus import Hippocampus, add_hippocampus
from neurosim.leabra.inhibition import FFFB, Inhibition, SelfInhibition
from neurosim.leabra.kwta import KWTA, AverageKWTA, SoftWTA
from neurosim.leabra.layers import Hidden, Input, Layer, Target, Visible
from neurosim.leabra.neuron import Neuron
from neurosim.leabra.noise import UnitNoise
from neurosim.leabra.pulvinar import Drive, Driver
from neurosim.leabra.rate import NXX1
from neurosim.leabra.response import Accumulator, ReactionTime
from neurosim.leabra.sending import Axons, Excitatory, ExpectedActivity, Inhibitory
from neurosim.leabra.spikes import SpikingNeuron
from neurosim.leabra.theta import EchoClamp, ThetaCHL, ThetaXCAL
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
    "Burst",
    "BurstTiming",
    "Channel",
    "Cholinergic",
    "Context",
    "ContextXCAL",
    "Contrast",
    "Corticothalamic",
    "Critic",
    "DeepArea",
    "DeltaRule",
    "Dopamine",
    "Drive",
    "Driver",
    "EchoClamp",
    "Excitatory",
    "ExpectedActivity",
    "GeneRec",
    "Hidden",
    "Hippocampus",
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
    "Pulvinar",
    "ReactionTime",
    "Reinforcement",
    "RewardPrediction",
    "RoleClamp",
    "Salience",
    "SelfInhibition",
    "SoftWTA",
    "SpikingNeuron",
    "Superficial",
    "TDRule",
    "Target",
    "TargetClamp",
    "TemporalDifference",
    "ThetaCHL",
    "ThetaXCAL",
    "UnitNoise",
    "Units",
    "ValuePrediction",
    "ValueTarget",
    "Visible",
    "add_actor_critic",
    "add_deep_area",
    "add_hippocampus",
    "connect_context",
]  # fmt: skip
