"""The adaptive exponential neuron, beside its parameters.

Leabra's numbers map to physical ones as 0..1 = -100..0 mV for potentials and 1 = 100 nS for
conductances. Names such as ge, gi and act keep their Leabra meaning and have no unit.
"""

import math
from typing import Any

from brian2 import Equations, ms, mV, nS, pA, pF

from neurosim import leabra
from neurosim.spiking.roles import translated

STEP_MS = 1.0
FULL_RATE_HZ = 100.0
"""The firing rate that stands for an activity of 1."""
SHORTEST_INTERVAL_MS = 1000 / FULL_RATE_HZ
CHANNELS = ("fast", "medium", "slow")

# The slope, the reset and the adaptation were fitted so that the steady firing rate follows NXX1.
# Its rise is so steep that they must all be small.
SLOPE = 0.1 * mV
RESET_DEPTH = 1.5 * mV
ADAPTATION_STEP = 17 * pA
FITTED_GAIN = 100.0

CONSTANTS = {
    "C": 330 * pF,
    "Delta_T": SLOPE,
    "tau_w": 50 * ms,
    "t_ref": SHORTEST_INTERVAL_MS * ms,
}

NEURON = """
dv/dt = (g_e*(E_e - v) + g_i*(E_i - v) + g_l*(E_l - v) + g_k*(E_k - v) + I_spike - w)/C
    : volt (unless refractory)
dw/dt = -w/tau_w : amp
I_spike = ready*g_l*Delta_T*exp((v - V_T)/Delta_T) : amp (constant over dt)

# As in Leabra, a quiet neuron takes some cycles to start: until a slow copy of v is at threshold.
dv_slow/dt = (g_e*(E_e - v_slow) + g_i*(E_i - v_slow) + g_l*(E_l - v_slow))/C_slow : volt
ready = int(act >= quiet or v_slow > V_T) : 1

g_e = free*gbar_e*clip(ge, 0, inf) : siemens (constant over dt)
g_i = free*gbar_i*(clip(gi_layer, gi_pool, inf) + gi_bias + {gi}) : siemens (constant over dt)
g_k = free*gbar_k*({gk}) : siemens (constant over dt)

dact/dt = -act/tau_act : 1          # the neuron's own recent firing
dge_raw/dt = -ge_raw/tau_act : 1    # synapses add to this
dge/dt = (ge_gain*ge_raw + ge_bias - ge)/tau_g : 1
gi_layer : 1 (linked)
gi_pool : 1 (linked)

dphase/dt = imposed/t_ref : 1       # a neuron that is not free fires whenever this reaches 1
phase_init : 1 (constant)
imposed : 1
free : 1
ge_bias : 1
ge_gain : 1
gi_bias : 1
"""
THRESHOLD = "(ready > 0 and v > V_T + 4*Delta_T) or phase >= 1"
REFRACTORY = "free*t_ref"
RESET = "v = V_r; w += b; act += jump; phase -= int(phase >= 1)"
RESTING = {"v": "v_init", "v_slow": "v_init", "ge": "ge_init", "act": "act_init"}

SELF_INHIBITION = "dgi_self/dt = (self_gain*act - gi_self)/tau_self : 1"
INHIBITORY_SYNAPSES = """
dgi_raw/dt = -gi_raw/tau_act : 1
dgi_syn/dt = (gi_raw - gi_syn)/tau_g : 1
"""
POTASSIUM = "dg_{0}/dt = rise_{0}*act*(most_{0} - g_{0}) - g_{0}/tau_{0} : 1"


def neuron_model(layers: list[Any], inhibitory_synapses: bool) -> tuple[Equations, str]:
    """Return the equations, with only the terms that some layer needs, and a trial's start."""
    terms, gi, gk, fading = [], ["0"], ["0"], ["w", "ge_raw"]
    if any(translated(layer, "self_inhibition") for layer in layers):
        terms.append(SELF_INHIBITION)
        gi.append("gi_self")
        fading.append("gi_self")
    if inhibitory_synapses:
        terms.append(INHIBITORY_SYNAPSES)
        gi.append("clip(gi_syn, 0, inf)")
        fading += ["gi_raw", "gi_syn"]
    if any(translated(layer, "adaptation") for layer in layers):
        terms += map(POTASSIUM.format, CHANNELS)
        gk += [f"g_{name}" for name in CHANNELS]
    start = ["phase = phase_init", "lastspike -= decay*t_ref", "not_refractory = True"]
    start += [f"{name} *= (1 - decay)" for name in fading]
    start += [f"{name} += decay*({rest} - {name})" for name, rest in RESTING.items()]
    neuron = NEURON.format(gi=" + ".join(gi), gk=" + ".join(gk))
    return Equations("\n".join([neuron, *terms])), "\n".join(start)


def neuron_parameters(layer: Any, cycle_ms: float) -> dict[str, Any]:
    neuron = translated(layer, "neuron") or leabra.Neuron()
    own = translated(layer, "self_inhibition") or leabra.SelfInhibition(gi=0)
    kna = translated(layer, "adaptation") or leabra.KNa(rate=0)
    gradedness = FITTED_GAIN / neuron.rate.gain
    onset = _potential(neuron.rate.threshold) - 1.7 * SLOPE
    tau_act = time_constant(neuron.vm_tau / neuron.integ, cycle_ms)
    values = {
        "C_slow": neuron.vm_tau / neuron.integ * cycle_ms * ms * 100 * nS,
        "quiet": neuron.quiet,
        "g_l": neuron.gbar_l * 100 * nS,
        "V_T": onset,
        "V_r": onset - gradedness * RESET_DEPTH,
        "b": gradedness * ADAPTATION_STEP,
        "tau_act": tau_act,
        # So that a steady train at the full rate gives a mean of 1, step by step.
        "jump": SHORTEST_INTERVAL_MS / STEP_MS * -math.expm1(-STEP_MS * ms / tau_act),
        "tau_g": time_constant(neuron.g_tau / neuron.integ, cycle_ms),
        "decay": neuron.decay,
        "v_init": _potential(neuron.vm_init),
        "ge_init": neuron.ge_init,
        "act_init": neuron.act_init,
        "self_gain": own.gi,
        "tau_self": time_constant(own.tau, cycle_ms),
    }
    values |= {f"E_{ion}": _potential(getattr(neuron, f"erev_{ion}")) for ion in "eilk"}
    values |= {f"gbar_{ion}": getattr(neuron, f"gbar_{ion}") * 100 * nS for ion in "eik"}
    for name in CHANNELS:
        channel = getattr(kna, name)
        values[f"rise_{name}"] = kna.rate * channel.rise / (cycle_ms * ms)
        values[f"most_{name}"] = channel.most
        values[f"tau_{name}"] = channel.tau * cycle_ms * ms
    return values


def _potential(vm: float) -> Any:
    return (vm - 1) * 100 * mV


def time_constant(cycles: float, cycle_ms: float) -> Any:
    """A value that moves 1 / cycles of the way in each cycle has about this time constant."""
    return max(cycles - 0.5, 0.5) * cycle_ms * ms
