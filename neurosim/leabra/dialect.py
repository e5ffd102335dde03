"""The dialect of Leabra's layers: `emergent`'s names, and those for noise, dopamine and PBWM."""

from collections.abc import Mapping
from typing import Any

import neurosim as ns
from neurosim.describe.parameters import checked
from neurosim.leabra import emergent
from neurosim.leabra.activity import MeanActivity
from neurosim.leabra.clamping import RoleClamp
from neurosim.leabra.noise import UnitNoise

_NOISE = {
    "Act.Noise.Type": "on",
    "Act.Noise.Dist": "distribution",
    "Act.Noise.Var": "spread",
    "Act.Noise.Mean": "mean",
    "Act.Noise.Fixed": "each_cycle",
}
_NOISE_TYPES: dict[str, Any] = {
    "NoNoise": None,
    "GeNoise": "ge",
    "VmNoise": "vm",
    "ActNoise": "act",
}
_DISTRIBUTIONS: dict[str, Any] = {"Uniform": "uniform", "Gaussian": "gaussian"}
_FIRST_WEIGHTS = ("WtInit.Dist", "WtInit.Mean", "WtInit.Var", "WtInit.Sym")

LAYER_NAMES = {
    **dict.fromkeys(_NOISE, "noise"),
    "Act.Dt.AvgTau": "mean_activity",
    "GPiGate.GeGain": "gating.gain",
    "GPiGate.NoGo": "gating.nogo",
    "GPiGate.Thr": "gating.threshold",
    "Matrix.BurstGain": "receptors.burst_gain",
    "Matrix.DipGain": "receptors.dip_gain",
    "RW.PredRange.Min": "neuron.low",
    "RW.PredRange.Max": "neuron.high",
    "TD.Discount": "neuron.discount",
}
PROJECTION_NAMES = {
    "WtInit.Dist": "weights",
    "Learn.LrateInit": "rule.lrate",
    "Trace.NotGatedLR": "rule.not_gated",
    "Trace.GateNoGoPosLR": "rule.nogo_burst",
    "Trace.Decay": "rule.decay",
    "Trace.AChDecay": "rule.ach_decay",
    "Trace.Deriv": "rule.derivative",
}
# By name, since Leabra does not import the models that define some of these rules.
_RULE_CLASSES = {"TraceRule": "MatrixPath", "DeltaRule": "RWPath", "TDRule": "TDPredPath"}
_ROLE_CLASSES = {"input": "Input", "target": "Target", "compare": "Compare"}


def classes(part: Any) -> set[str]:
    if isinstance(part, ns.Projection):
        kind = _RULE_CLASSES.get(type(part.rule).__name__)
        return emergent.classes(part) | ({kind} if kind else set())
    if isinstance(part.clamp, RoleClamp):
        return {_ROLE_CLASSES[part.clamp.role] + ending for ending in ("", "Layer")}
    return emergent.classes(part)


def names(part: Any) -> dict[str, str]:
    own = PROJECTION_NAMES if isinstance(part, ns.Projection) else LAYER_NAMES
    return own | emergent.names(part)


def switched(part: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    own: dict[str, Any] = {}
    if given := {key: values[key] for key in _NOISE if key in values}:
        own |= dict.fromkeys(given, _noise(part, given))
    if "Act.Dt.AvgTau" in values:
        own["Act.Dt.AvgTau"] = MeanActivity(tau=values["Act.Dt.AvgTau"])
    given = {key: values[key] for key in _FIRST_WEIGHTS if key in values}
    if given and ("WtInit.Dist" in given or isinstance(part.weights, ns.Normal)):
        own |= dict.fromkeys(given, _first_weights(part, given))
    return emergent.switched(part, {k: v for k, v in values.items() if k not in own}) | own


def _meaning(part: Any, key: str, word: Any, words: Mapping[str, Any]) -> Any:
    if not isinstance(word, str) or word not in words:
        raise ns.ValidationError(
            f"{key} of {part.name} must be {' or '.join(words)}, not {word!r}."
        )
    return words[word]


def _noise(layer: Any, given: Mapping[str, Any]) -> Any:
    ours = {_NOISE[key]: value for key, value in given.items()}
    for key, words in [("Act.Noise.Type", _NOISE_TYPES), ("Act.Noise.Dist", _DISTRIBUTIONS)]:
        if key in given:
            ours[_NOISE[key]] = _meaning(layer, key, given[key], words)
    if "each_cycle" in ours:
        ours["each_cycle"] = not checked(ours["each_cycle"], bool, "Act.Noise.Fixed")
    if ours.get("on", "") is None:
        return None
    if isinstance(layer.noise, UnitNoise):
        return layer.noise.replace(**ours)
    as_in_emergent = UnitNoise(distribution="uniform", spread=0, each_cycle=False)
    return as_in_emergent.replace(**ours) if "on" in ours else ...


def _first_weights(projection: Any, given: Mapping[str, Any]) -> Any:
    now = projection.weights
    if now is None:
        return ...
    if isinstance(now, ns.Normal):
        mean, spread = now.mean, now.sd
    elif isinstance(now, ns.Uniform):
        mean, spread = (now.high + now.low) / 2, (now.high - now.low) / 2
    else:
        mean, spread = (0.5, 0.25) if isinstance(now, ns.FirstWeights) else (now, 0)
    mean = checked(given.get("WtInit.Mean", mean), float, "WtInit.Mean")
    spread = checked(given.get("WtInit.Var", spread), float, "WtInit.Var", low=0)
    options = {"symmetric": given.get("WtInit.Sym", getattr(now, "symmetric", False))}
    word = given.get("WtInit.Dist", "Gaussian")
    if _meaning(projection, "WtInit.Dist", word, _DISTRIBUTIONS) == "gaussian":
        return ns.Normal(mean, spread, **options)
    return ns.Uniform(mean - spread, mean + spread, clipped=True, **options)
