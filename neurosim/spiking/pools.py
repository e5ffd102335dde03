"""Pooled inhibition, worked out in each step from the conductances and spikes of the neurons."""

from collections.abc import Callable
from typing import Any

import brian2
import numpy as np
from numpy.typing import NDArray

from neurosim import Site, leabra
from neurosim.spiking import cells, groups
from neurosim.spiking.layout import Layout
from neurosim.spiking.rate_run import RateRun
from neurosim.spiking.roles import translated

POOL = """
level = gi*(ff*clip(mean_share*mean_ge + ranked_ge - ff0, 0, inf) + fbi) : 1 (constant over dt)
dfbi/dt = (fb*mean_act - fbi)/tau_fb : 1
mean_ge : 1
mean_act : 1
ranked_ge : 1    # worked out from the pool's ge in sorted order, for kWTA and max_vs_avg
"""
POOLING = """
mean_ge_post = ge_pre/N_incoming : 1 (summed)
mean_act_post = act_pre/N_incoming : 1 (summed)
"""
TRIAL_START = "\n".join(f"{name} *= (1 - decay)" for name in ("fbi", "mean_ge", "ranked_ge"))
LINKS = {"inhibition": "gi_layer", "pool_inhibition": "gi_pool"}

Weigh = Callable[[NDArray[Any]], Any]
"""Gives `ranked_ge` from a row per pool of ge in rising order."""


def build(run: RateRun, layout: Layout, neurons: brian2.NeuronGroup, cycle_ms: int) -> list[Any]:
    """Return the group of pools, and then the objects that feed it."""
    # Pool 0 inhibits nothing. It serves the neurons that have no pool.
    blocks = [(1, _fffb(leabra.FFFB(gi=0), cycle_ms)[0] | {"decay": 1})]
    pool_of = np.zeros((len(LINKS), layout.size), int)
    rankings = []
    for layer in run.roles.simulated:
        for slot, pool in zip(LINKS, pool_of, strict=True):
            if inhibition := translated(layer, slot):
                site = Site(run.network, layer, slot)
                for members in _members(run, layout, layer, inhibition.value("group_size", site)):
                    first, (count, size) = sum(n for n, _ in blocks), members.shape
                    pool[members] = first + np.arange(count)[:, None]
                    values, weigh = _translated(inhibition, site, size, cycle_ms)
                    blocks.append((count, blocks[0][1] | values | {"decay": layer.neuron.decay}))
                    if weigh:
                        rankings.append((members, slice(first, first + count), weigh))

    trial = run.cycles * cycle_ms * brian2.ms
    pools = groups.from_blocks(
        brian2.Equations(POOL), blocks, TRIAL_START, trial, neurons.clock, namespace={}
    )
    pools.subexpression_updater.order = neurons.subexpression_updater.order - 1
    for name, pool in zip(LINKS.values(), pool_of, strict=True):
        setattr(neurons, name, brian2.linked_var(pools, "level", index=pool))
    objects = [pools]
    if pool_of.any():
        pooling = brian2.Synapses(neurons, pools, POOLING, **groups.alongside(neurons))
        pooling.connect(i=pool_of.nonzero()[1], j=pool_of[pool_of > 0])
        objects.append(pooling)
    if rankings:
        objects.append(_ranking(neurons, pools, rankings))
    return objects


def _members(run: RateRun, layout: Layout, layer: Any, size: int) -> list[NDArray[Any]]:
    """Return the living neurons, a row for each pool, in an array for each size of pool."""
    neurons = layout.neurons(layer.name).reshape(-1, size)
    alive = np.tile(run.alive(layer), layout.copies).reshape(-1, size)
    sizes = alive.sum(axis=1)
    return [
        neurons[sizes == n][alive[sizes == n]].reshape(-1, n) for n in np.unique(sizes[sizes > 0])
    ]


def _translated(
    inhibition: Any, site: Site, size: int, cycle_ms: int
) -> tuple[dict[str, Any], Weigh | None]:
    if isinstance(inhibition, leabra.FFFB):
        return _fffb(inhibition, cycle_ms)
    kwta = leabra.KWTA(k=inhibition.k) if isinstance(inhibition, leabra.SoftWTA) else inhibition
    return _kwta(kwta.replace(k=min(kwta.k, size)), size, kwta.value("g_theta", site))


def _fffb(fffb: Any, cycle_ms: int) -> tuple[dict[str, Any], Weigh | None]:
    values = {name: getattr(fffb, name) for name in ("gi", "ff", "ff0", "fb")}
    values["mean_share"] = 1 - fffb.max_vs_avg
    values["tau_fb"] = cells.time_constant(fffb.fb_tau, cycle_ms)
    return values, (lambda rising: fffb.max_vs_avg * rising[:, -1]) if fffb.max_vs_avg else None


def _kwta(
    kwta: Any, size: int, g_theta: tuple[float, float]
) -> tuple[dict[str, Any], Weigh | None]:
    """kWTA is feedforward inhibition by the ranked excitation alone."""
    rank, (slope, intercept) = np.arange(size), g_theta
    high = rank < kwta.k if kwta.averaged else rank == kwta.k - 1
    low = rank >= kwta.k if kwta.averaged else rank == kwta.k
    ff0 = -intercept * (1 if low.any() else kwta.q)

    def weigh(rising: NDArray[Any]) -> Any:
        g_thetas = slope * rising[:, ::-1] + intercept
        above, below = (g_thetas @ each / max(each.sum(), 1) for each in (high, low))
        below = np.minimum(below, (1 - kwta.tie_gap) * above)
        return below + kwta.q * (above - below) + ff0

    return {"gi": 1, "ff": 1, "ff0": ff0, "fb": 0, "mean_share": 0}, weigh


def _ranking(neurons: Any, pools: Any, rankings: list[tuple[Any, slice, Weigh]]) -> Any:
    """Brian2's equations can sum over a pool but not sort it, so this one step is Python."""
    ge, ranked = neurons.variables["ge"], pools.variables["ranked_ge"]

    def rank() -> None:
        for members, own, weigh in rankings:
            ranked.get_value()[own] = weigh(np.sort(ge.get_value()[members]))

    return brian2.NetworkOperation(rank, clock=neurons.clock, when="groups", order=-1)
