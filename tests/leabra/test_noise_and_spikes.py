"""Emergent's noise, the spiking neuron, and the further measures of activity."""

import numpy as np
import pytest

import neurosim as ns
from neurosim import leabra


def watch(layer, address, pattern=None):
    net = ns.Network()
    net.add(layer)
    sim = ns.Simulator(net, seed=1)
    recording = sim.record(address, every="cycle")
    sim.run_trial({} if pattern is None else {layer.name: pattern}, learn=False)
    return recording.data[address].values[:, 0]


@pytest.mark.parametrize(("distribution", "sd"), [("gaussian", 0.1), ("uniform", 0.1 / 3**0.5)])
def test_noise_in_excitation_has_its_mean_and_spread(distribution, sd):
    noise = leabra.UnitNoise(distribution=distribution, spread=0.1, mean=0.05)
    ge = watch(leabra.Layer("A", 100, neuron=leabra.Neuron(g_tau=1), noise=noise), "A.ge")
    assert (ge.mean(), ge.std(axis=0).mean()) == pytest.approx((0.05, sd), abs=0.004)


def test_a_lasting_draw_builds_up_by_the_time_constant():
    noise = leabra.UnitNoise(each_cycle=False)
    ge = watch(leabra.Layer("A", 5, neuron=leabra.Neuron(g_tau=4), noise=noise), "A.ge")
    assert ge[0].all()
    assert ge[-1] == pytest.approx(4 * ge[0], rel=1e-4)


@pytest.mark.parametrize("variable", ["vm", "act"])
def test_noise_reaches_the_variable_that_it_names(variable):
    noise = leabra.UnitNoise(on=variable, spread=0, mean=0.02)
    noisy, quiet = (watch(leabra.Layer("A", 2, noise=n), f"A.{variable}") for n in (noise, None))
    assert noisy[0] - quiet[0] == pytest.approx([0.02, 0.02], abs=1e-6)


@pytest.mark.parametrize(("variable", "sd"), [("act", 0.05), ("ge", 0)])
def test_only_noise_in_activity_reaches_a_clamped_input(variable, sd):
    layer = leabra.Input("A", 50, noise=leabra.UnitNoise(on=variable, spread=0.05))
    act = watch(layer, "A.act", np.full(50, 0.5))
    assert (act.mean(), act.std()) == pytest.approx((0.5, sd), abs=0.003)


@pytest.mark.parametrize("refractory", [0, 3])
def test_spikes_come_when_the_membrane_equation_says(refractory):
    cell = leabra.SpikingNeuron(vm_init=0.3, g_tau=1, refractory=refractory, max_hz=250)
    clamp = leabra.InputClamp(hard=False, gain=0.1)
    spikes, act = (
        watch(leabra.Input("A", 2, neuron=cell, clamp=clamp, inhibition=None), address, [1, 0.3])
        for address in ("A.spike", "A.act")
    )
    settled = (0.1 * 1 + 0.1 * 0.3) / 0.2
    rise = np.ceil(np.log((settled - 0.5) / (settled - 0.3)) / np.log(1 - 0.2 / 3.3))
    assert set(np.diff(np.flatnonzero(spikes[:, 0]))) == {rise + refractory}
    assert act[-1] == pytest.approx([4 / (rise + refractory), 0], abs=1e-4)


def test_a_reset_above_threshold_is_refused():
    with pytest.raises(ns.ValidationError, match="vm_reset"):
        leabra.SpikingNeuron(vm_reset=0.6)


def test_the_running_mean_follows_activity():
    means = watch(
        leabra.Input("A", 1, mean_activity=leabra.MeanActivity(tau=50)), "A.act_avg", [0.8]
    )
    assert means[-1, 0] == pytest.approx(0.8 * (1 - 0.98**100), rel=1e-4)


def test_few_units_count_for_as_much_as_many_if_the_pattern_sets_the_expectation():
    net = ns.Network()
    net.add(leabra.Layer("Out", 1))
    net.add(leabra.Input("In", 20, expected=leabra.PatternActivity()))
    net.connect("In", "Out", weights=0.5)
    patterns = np.arange(20) < np.array([[1], [12], [5]])
    ge = ns.Simulator(net).run({"In": patterns}, learn=False, collect=["Out.ge"])["Out.ge"]
    assert ge.ravel() == pytest.approx([0.475] * 3, rel=1e-4)
