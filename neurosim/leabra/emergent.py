"""Emergent's names for Leabra's parameters, and ours."""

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
}  # fmt: skip
