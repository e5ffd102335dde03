"""Emergent's names for Leabra's parameters and classes: the dialect of parameter sheets."""

from collections.abc import Mapping
from typing import Any

import neurosim as ns
from neurosim.leabra.adaptation import KNa
from neurosim.leabra.clamping import InputClamp, TargetClamp
from neurosim.leabra.context import Context
from neurosim.leabra.inhibition import FFFB, SelfInhibition
from neurosim.leabra.learning import SmoothedRule
from neurosim.leabra.theta import EchoClamp, ThetaCHL, ThetaXCAL
from neurosim.leabra.units import QUARTERS, is_taught
from neurosim.leabra.weights import Balance
from neurosim.leabra.xcal import XCAL

_FFFB = {
    "Gi": "gi",
    "FF": "ff",
    "FB": "fb",
    "FBTau": "fb_tau",
    "FF0": "ff0",
    "MaxVsAvg": "max_vs_avg",
}
_CHANNEL = {"Rise": "rise", "Max": "most", "Tau": "tau"}


def _under(theirs: str, ours: str, names: dict[str, str]) -> dict[str, str]:
    return {f"{theirs}.{key}": f"{ours}.{name}" for key, name in names.items()}


LAYER_NAMES = {
    **_under("Act", "neuron", {
        "Dt.Integ": "integ", "Dt.GTau": "g_tau", "Dt.VmTau": "vm_tau",
        "Init.Decay": "decay", "Init.Act": "act_init", "Init.Ge": "ge_init", "Init.Vm": "vm_init",
        "Gbar.E": "gbar_e", "Gbar.L": "gbar_l", "Gbar.I": "gbar_i", "Gbar.K": "gbar_k",
        "Erev.E": "erev_e", "Erev.L": "erev_l", "Erev.I": "erev_i", "Erev.K": "erev_k",
        "VmRange.Min": "vm_min", "VmRange.Max": "vm_max", "XX1.VmActThr": "quiet",
    }),
    **_under("Act.XX1", "neuron.rate", {
        "Thr": "threshold", "Gain": "gain", "NVar": "noise", "SigGain": "sigmoid_gain",
        "SigMult": "sigmoid_scale", "SigMultPow": "sigmoid_power", "InterpRange": "interp_range",
        "GainCor": "correction", "GainCorRange": "correction_range",
    }),
    **_under("Act.Clamp", "clamp", {
        "Hard": "hard", "Range.Min": "low", "Range.Max": "high", "Gain": "gain",
    }),
    **_under("Act.OptThresh", "axons", {"Send": "threshold", "Delta": "delta"}),
    "Act.KNa.Rate": "adaptation.rate",
    **_under("Act.KNa.Fast", "adaptation.fast", _CHANNEL),
    **_under("Act.KNa.Med", "adaptation.medium", _CHANNEL),
    **_under("Act.KNa.Slow", "adaptation.slow", _CHANNEL),
    **_under("Inhib.Layer", "inhibition", _FFFB),
    **_under("Inhib.Pool", "pool_inhibition", _FFFB),
    **_under("Inhib.Self", "self_inhibition", {"Gi": "gi", "Tau": "tau"}),
    **_under("Inhib.ActAvg", "expected", {
        "Init": "initial", "Fixed": "fixed", "Adjust": "adjust", "Tau": "tau",
        "UseFirst": "use_first",
    }),
    **_under("Learn", "averages", {
        "ActAvg.Init": "initial", "ActAvg.SSTau": "ss_tau", "ActAvg.STau": "s_tau",
        "ActAvg.MTau": "m_tau", "ActAvg.LrnM": "m_share", "AvgL.Init": "l_initial",
        "AvgL.Tau": "l_tau", "AvgL.Gain": "l_gain", "AvgL.Min": "l_min",
        "AvgL.LrnMin": "hebbian_min", "AvgL.LrnMax": "hebbian_max",
        "AvgL.ErrMod": "error_modulated", "AvgL.ModMin": "error_min", "CosDiff.Tau": "error_tau",
    }),
    **_under("Burst", "burst", {"ThrAbs": "least", "ThrRel": "relative"}),
    **_under("Pulvinar", "drive", {
        "DriversOff": "off", "DriveScale": "scale", "MaxInhib": "takeover", "Binarize": "binary",
        "BinThr": "binary_threshold", "BinOn": "binary_on", "BinOff": "binary_off",
        "AvgMix": "mean_share", "NoTopo": "all_pools",
    }),
}  # fmt: skip

PROJECTION_NAMES = {
    "WtScale.Abs": "scale",
    "WtScale.Rel": "relative",
    **_under("Learn", "rule", {
        "Lrate": "lrate", "XCal.MLrn": "error_driven", "XCal.DRev": "reversal",
        "XCal.DThr": "floor", "XCal.LrnThr": "silent",
        "Norm.On": "normalize", "Norm.DecayTau": "norm_tau", "Norm.LrComp": "norm_gain",
        "Norm.NormMin": "norm_min", "Momentum.On": "momentum", "Momentum.MTau": "momentum_tau",
        "Momentum.LrComp": "momentum_gain", "WtSig.SoftBound": "soft_bound",
        "WtSig.Gain": "contrast.gain", "WtSig.Off": "contrast.offset",
        "WtBal.AvgThr": "balance.floor", "WtBal.LoThr": "balance.low",
        "WtBal.LoGain": "balance.low_gain", "WtBal.HiThr": "balance.high",
        "WtBal.HiGain": "balance.high_gain",
    }),
    **_under("CHL", "rule", {
        "Hebb": "hebbian", "SAvgCor": "sparse_correction", "SAvgThr": "least_activity",
    }),
}  # fmt: skip

_MECHANISMS = {
    "Inhib.Layer.On": ("inhibition", FFFB),
    "Inhib.Pool.On": ("pool_inhibition", FFFB),
    "Inhib.Self.On": ("self_inhibition", SelfInhibition),
    "Act.KNa.On": ("adaptation", KNa),
}
_CHANNELS = {"Act.KNa.Fast.On": "fast", "Act.KNa.Med.On": "medium", "Act.KNa.Slow.On": "slow"}
_QUARTER_LISTS = {"Burst.BurstQtr": "burst.phases", "Pulvinar.BurstQtr": "drive.phases"}
_PATH_TYPES = {ThetaXCAL: "EcCa1Path", ThetaCHL: "CHLPath", Context: "CTCtxtPath"}

LAYER_SWITCHES = {
    **_QUARTER_LISTS,
    **{key: slot for key, (slot, _) in _MECHANISMS.items()},
    **{key: f"adaptation.{channel}.rise" for key, channel in _CHANNELS.items()},
    **dict.fromkeys(["Act.Clamp.Avg", "Act.Clamp.AvgGain"], "clamp.mix"),
}
PROJECTION_SWITCHES = {
    "Learn.Learn": "rule",
    "CHL.On": "rule",
    "CHL.MinusQ1": "rule.minus",
    **dict.fromkeys(["Learn.WtBal.On", "Learn.WtBal.Targs"], "rule.balance"),
    **dict.fromkeys(["Learn.XCal.SetLLrn", "Learn.XCal.LLrn"], "rule.hebbian"),
    **dict.fromkeys(["WtInit.Mean", "WtInit.Var", "WtInit.Sym"], "weights"),
}
_NUMBERS = ("Act.Clamp.AvgGain", "Learn.XCal.LLrn", "WtInit.Mean", "WtInit.Var")


def classes(part: Any) -> set[str]:
    if isinstance(part, ns.Projection):
        kinds = {
            "Inhib": part.effect == "inhibitory",
            "Back": "Back" in part.classes,
            "Lateral": part.sender is part.receiver,
        }
        kind = next((kind for kind, fits in kinds.items() if fits), "Forward")
        held = map(type, part.mechanisms().values())
        return {kind, f"{kind}Path", *(_PATH_TYPES[each] for each in held if each in _PATH_TYPES)}
    if isinstance(part.clamp, InputClamp | TargetClamp | EchoClamp):
        kind = "Input" if isinstance(part.clamp, InputClamp) else "Target"
        return {kind, f"{kind}Layer"}
    kind = type(part).__name__
    theirs = {"Hidden": "Super", "Superficial": "Super", "Corticothalamic": "CT"}
    return {f"{theirs.get(kind, kind)}Layer"}


def names(part: Any) -> dict[str, str]:
    if isinstance(part, ns.Projection):
        known = PROJECTION_NAMES | PROJECTION_SWITCHES
        # Other rules have a `hebbian` and a `minus` too, and CHL's `hebbian` is not XCAL's.
        is_chl = hasattr(part.rule, "sparse_correction")
        foreign = ("Learn.XCal.SetLLrn", "Learn.XCal.LLrn") if is_chl else ("CHL.",)
        return {key: ours for key, ours in known.items() if not key.startswith(foreign)}
    return LAYER_NAMES | LAYER_SWITCHES


def switched(part: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Emergent switches a mechanism on or off where we have one, or None."""
    given = {key: values[key] for key in values if key in LAYER_SWITCHES | PROJECTION_SWITCHES}
    for key, value in given.items():
        if key in _QUARTER_LISTS:
            given[key] = _phases(value, f"{key} of {part.name}")
        elif isinstance(value, str) or isinstance(value, bool) == (key in _NUMBERS):
            wanted = "a number" if key in _NUMBERS else "true or false"
            raise ns.ValidationError(f"{key} of {part.name} must be {wanted}, not {value!r}.")
    translate = _projection_switches if isinstance(part, ns.Projection) else _layer_switches
    return {key: value for key, value in translate(part, given).items() if key in given}


def _phases(quarters: Any, label: str) -> tuple[str, ...]:
    """Emergent writes quarters as "Q2|Q4", or lists them from 0."""
    words = quarters.split("|") if isinstance(quarters, str) else quarters
    known = {key: each.name for n, each in enumerate(QUARTERS) for key in (str(n), f"Q{n + 1}")}
    if not isinstance(words, list | tuple) or not {*map(str, words)} <= known.keys():
        raise ns.ValidationError(f"{label} must be like 'Q2|Q4' or [1, 3], not {quarters!r}.")
    return tuple(known[str(word)] for word in words)


def _layer_switches(layer: Any, given: dict[str, Any]) -> dict[str, Any]:
    ours: dict[str, Any] = {
        key: (getattr(layer, slot) or kind()) if given.get(key) else None
        for key, (slot, kind) in _MECHANISMS.items()
    }
    if len(layer.shape) == 2 and given.get("Inhib.Pool.On"):
        ours["Inhib.Pool.On"] = ...
    for key, channel in _CHANNELS.items():
        rise = getattr(layer.adaptation or KNa(), channel).rise or getattr(KNa(), channel).rise
        ours[key] = rise if given.get(key) else 0
    ours |= {key: given.get(key) for key in _QUARTER_LISTS}
    mix = getattr(layer.clamp, "mix", None)
    return ours | _gated(given, "Act.Clamp.Avg", "Act.Clamp.AvgGain", mix, default=0.2)


def _projection_switches(projection: Any, given: dict[str, Any]) -> dict[str, Any]:
    rule = projection.rule
    if given.get("Learn.Learn") and rule is None:
        raise ns.ValidationError(
            f"{projection.name} has no learning rule to switch on. Give it one, as in "
            "{'rule': leabra.XCAL()}."
        )
    if given.get("CHL.On") is False and rule is not None:
        rule = XCAL(**{k: v for k, v in rule.values().items() if k in SmoothedRule.fields()})
    balance = getattr(rule, "balance", None)
    into_target = is_taught(projection.receiver)
    balanced = given.get("Learn.WtBal.On", balance is not None) and (
        not into_target or given.get("Learn.WtBal.Targs", balance is not None)
    )
    balance = (balance or Balance()) if balanced else None
    hebbian = getattr(rule, "hebbian", None)
    return {
        **dict.fromkeys(
            ["Learn.Learn", "CHL.On"], rule if given.get("Learn.Learn", True) else None
        ),
        "CHL.MinusQ1": QUARTERS[0].name if given.get("CHL.MinusQ1") else "minus",
        **dict.fromkeys(["Learn.WtBal.On", "Learn.WtBal.Targs"], balance),
        **_gated(given, "Learn.XCal.SetLLrn", "Learn.XCal.LLrn", hebbian, default=1.0),
        **dict.fromkeys(["WtInit.Mean", "WtInit.Var", "WtInit.Sym"], _initial(projection, given)),
    }


def _gated(given: dict[str, Any], switch: str, amount: str, now: Any, default: float) -> Any:
    """Where Emergent has a switch and an amount, we have one number that may be None."""
    on = given.get(switch, now is not None)
    value = given.get(amount, default if now is None else now)
    return dict.fromkeys([switch, amount], value if on else (None if switch in given else ...))


def _initial(projection: Any, given: dict[str, Any]) -> Any:
    now = projection.weights
    if now is None or not any(key.startswith("WtInit.") for key in given):
        return now
    now = now if isinstance(now, ns.Uniform) else ns.Uniform(now, now, symmetric=False)
    mean = given.get("WtInit.Mean", (now.high + now.low) / 2)
    spread = given.get("WtInit.Var", (now.high - now.low) / 2)
    low, high = mean - spread, mean + spread
    is_drawn_anew = "WtInit.Mean" in given or "WtInit.Var" in given
    clipped = (low < 0 or high > 1) if is_drawn_anew else now.clipped
    return ns.Uniform(low, high, symmetric=given.get("WtInit.Sym", now.symmetric), clipped=clipped)
