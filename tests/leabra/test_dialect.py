"""Emergent's names for noise, first weights, dopamine and PBWM."""

import pytest

import neurosim as ns
from neurosim import leabra
from neurosim.models.pbwm import emergent

NOISY = {"Layer.Act.Noise.Type": "VmNoise", "Layer.Act.Noise.Dist": "Gaussian"}


@pytest.fixture
def net():
    return emergent.sir2_network()


def test_noise_is_switched_on_tuned_and_switched_off(net):
    first = NOISY | {"Layer.Act.Noise.Var": "0.02", "Layer.Act.Noise.Fixed": "false"}
    ns.apply_sheet(net, {"Layer": first, "#Input": {"Layer.Act.Noise.Type": "NoNoise"}})
    ns.apply_sheet(net, {"#Hidden": {"Layer.Act.Noise.Mean": 0.1}})
    assert net["Input"].noise is None
    assert net["Hidden"].noise.values() == leabra.UnitNoise(on="vm", spread=0.02, mean=0.1).values()


def test_first_weights_take_either_distribution(net):
    gaussian = {"Path.WtInit.Dist": "Gaussian", "Path.WtInit.Var": 0.7}
    ns.apply_sheet(net, {"#InputToHidden": gaussian})
    ns.apply_sheet(net, {"#InputToHidden": {"Path.WtInit.Mean": 0.25}})
    assert (net["InputToHidden"].weights.mean, net["InputToHidden"].weights.sd) == (0.25, 0.7)
    ns.apply_sheet(net, {"#InputToHidden": {"WtInit.Dist": "Uniform", "WtInit.Var": 0.25}})
    assert (net["InputToHidden"].weights.low, net["InputToHidden"].weights.high) == (0, 0.5)


@pytest.mark.parametrize(
    ("selector", "name", "address"),
    [
        ("#GPiThal", "Layer.GPiGate.GeGain", "GPiThal.gating.gain"),
        ("#GPiThal", "Layer.GPiGate.NoGo", "GPiThal.gating.nogo"),
        ("#GPiThal", "Layer.GPiGate.Thr", "GPiThal.gating.threshold"),
        ("#RWPred", "Layer.RW.PredRange.Min", "RWPred.neuron.low"),
        ("#RWPred", "Layer.RW.PredRange.Max", "RWPred.neuron.high"),
        (".MatrixLayer", "Layer.Matrix.DipGain", "MatrixGo.receptors.dip_gain"),
        (".MatrixPath", "Path.Trace.NotGatedLR", "CtrlInputToMatrixGo.rule.not_gated"),
        (".MatrixPath", "Path.Trace.GateNoGoPosLR", "CtrlInputToMatrixGo.rule.nogo_burst"),
        (".MatrixPath", "Path.Trace.AChDecay", "CtrlInputToMatrixGo.rule.ach_decay"),
        (".RWPath", "Path.Learn.LrateInit", "CtrlInputToRWPred.rule.lrate"),
        (".BgFixed", "Path.WtScale.Abs", "MatrixGoToGPiThal.scale"),
        (".PFCFixed", "Path.WtScale.Abs", "InputToPFCmnt.scale"),
        (".PFC", "Layer.Inhib.Pool.Gi", "PFCmnt.pool_inhibition.gi"),
    ],
)
def test_a_name_of_pbwm_reaches_our_parameter(net, selector, name, address):
    ns.apply_sheet(net, {selector: {name: "0.33"}})
    assert net.get(address) == 0.33


def test_the_time_constant_of_the_running_mean_brings_that_mean(net):
    ns.apply_sheet(net, {"Layer": {"Layer.Act.Dt.AvgTau": "150"}})
    assert net.get("Hidden.mean_activity.tau") == 150


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"Act.Noise.Var": 0.1}, "no effect"),
        (NOISY | {"Layer.Act.Noise.Dist": "Poisson"}, "Uniform or Gaussian"),
        (NOISY | {"Act.Noise.Fixed": 3}, "Fixed"),
        ({"Act.Noise.Type": "Loud"}, "GeNoise"),
    ],
)
def test_noise_that_cannot_be_had_is_refused(net, values, message):
    with pytest.raises(ns.NeurosimError, match=message):
        ns.apply_sheet(net, {"#Hidden": values})
