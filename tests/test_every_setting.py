"""Every parameter, slot and lesion of the built-in mechanisms has an effect, or is refused.

An effect is on what the network does: its activity, signals, weights or scores. A change in
mid-trial is undone when the trial ends, so one that waits for the next trial counts as having none.
"""

import copy
import functools
import inspect
import itertools
import typing

import numpy as np
import pytest
from hosts import HOSTS, TRIALS

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import Named, Parameters
from neurosim.models import abl, pbwm
from neurosim.models.pbwm import chelian, classic

MOMENTS = ["before a run", "in mid-trial"]
WARM_UP = 10
ROUNDING = 1e-6


@functools.cache
def built(host):
    net, columns = host(np.random.default_rng(0))
    for size in sorted({signal.size for signal in net.signals}):
        net.add(ns.Signal(f"spare {size}", size, initial=0.5))
    return net, [{name: rows[row] for name, rows in columns.items()} for row in range(TRIALS)]


def behaviour(sim, trial, change=None):
    """Run a trial, with a change after its first cycle, and return all that is to be seen."""
    net = sim.network
    shown = [f"{layer.name}.act" for layer in net.layers]
    sim.start_trial(trial)
    seen = {f"first {address}": sim[address] for address in shown}
    if change:
        sim.run_cycles(1)
        change(sim)
    seen |= sim.finish_trial()
    shown += [signal.name for signal in net.signals if not signal.name.startswith("spare")]
    shown += [f"{each.name}.wt" for each in net.projections if each.weights is not None]
    seen |= {address: sim[address] for address in shown}
    return np.concatenate([np.ravel(each) for each in seen.values()], dtype=np.float64)


@functools.cache
def unchanged(host):
    """Return what the host does on each trial, and a copy of it after the first few."""
    net, trials = built(host)
    sim = ns.Simulator(copy.deepcopy(net), seed=1)
    early = [behaviour(sim, trial) for trial in trials[:WARM_UP]]
    warm = copy.deepcopy(sim)
    return early + [behaviour(sim, trial) for trial in trials[WARM_UP:]], warm


def differ(seen, usual):
    return seen.shape != usual.shape or not np.allclose(seen, usual, 0, ROUNDING, equal_nan=True)


def setting_matters(moment, host, address, value):
    def put(net, new):
        net.set(address, net[new.name] if isinstance(new, Named) else copy.deepcopy(new))

    net, trials = built(host)
    if moment == "before a run":
        put(net := copy.deepcopy(net), value)
        sim = ns.Simulator(net, seed=1)
        pairs = zip(trials, unchanged(host)[0], strict=True)
        return any(differ(behaviour(sim, t), usual) for t, usual in pairs)
    originals, (part, slot) = [], address.split(".")[:2]

    def change(sim):
        originals.append(getattr(sim.network[part], slot))
        put(sim.network, value)

    return matters_in_mid_trial(
        host, change, lambda sim: setattr(sim.network[part], slot, originals.pop())
    )


def matters_in_mid_trial(host, change, undo):
    usual, warm = unchanged(host)
    sim = copy.deepcopy(warm)
    for trial, expected in zip(built(host)[1][WARM_UP:], usual[WARM_UP:], strict=True):
        if differ(behaviour(sim, trial, change), expected):
            return True
        undo(sim)
    return False


def verdict(attempts):
    """One effect is enough. A refusal counts only if no value was taken to no effect."""
    outcomes = set()
    for attempt in attempts:
        try:
            if attempt():
                return "acts"
            outcomes.add("does nothing")
        except ns.NeurosimError:
            outcomes.add("is refused")
    return "is refused" if outcomes == {"is refused"} else "does nothing"


def other_values(net, group, name):
    value, kind = getattr(group, name), typing.get_type_hints(type(group))[name]
    kinds = typing.get_args(kind) or (kind,)
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, float) or (value is None and float in kinds):
        near = value or 0.1
        return [0.9, near * 30, 0.3, near * 0.5, near * 1.7, 0.0, -0.5]
    if isinstance(value, int) or (value is None and int in kinds):
        return [1, (value or 1) + 1, 0]
    if ns.Signal in kinds:
        return [each for each in net.signals if each.name == f"spare {value.size if value else 1}"]
    if isinstance(value, ns.Layer) or ns.Layer in kinds:
        return [
            None,
            *(
                each
                for each in net.layers
                if each is not value and each.shape == getattr(value, "shape", 0)
            ),
        ]
    if kind == tuple[str, ...]:
        return [(), ("minus",), ("plus",)]
    if isinstance(value, tuple) and value and isinstance(value[0], Parameters):
        return [(value[0].replace(**{key: 0.9}),) for key in value[0].fields()]
    if isinstance(value, tuple):
        return [tuple(each + 1 for each in value) or (0,), value[::-1], value[:1] * len(value)]
    return [None] if value is not None else ["q1"]


def parameters():
    """Return, for each kind of group and parameter, every host and address that has it."""
    found = {}

    def visit(host, address, group):
        for name, value in group.values().items():
            if isinstance(value, Parameters) and not isinstance(value, Named):
                visit(host, f"{address}.{name}", value)
            else:
                found.setdefault(f"{type(group).__name__}.{name}", []).append(
                    (host, f"{address}.{name}", group, name)
                )

    for host in HOSTS:
        for site, mechanism in built(host)[0].sites():
            visit(host, site.address, mechanism)
            if site.slot == "transmission":
                for name in ("scale", "relative"):
                    found.setdefault(f"{name} of {type(mechanism).__name__}", []).append(
                        (host, f"{site.part.name}.{name}", site.part, name)
                    )
    return found


def slots():
    """Return, for each kind of mechanism, where it can be taken out."""
    found = {}
    for host in HOSTS:
        for site, mechanism in built(host)[0].sites():
            found.setdefault(type(mechanism).__name__, []).append((host, site.address))
    return found


PARAMETERS, SLOTS = parameters(), slots()


def test_every_built_in_mechanism_has_a_host():
    modules = (leabra, pbwm, chelian, classic, abl)
    exported = (getattr(m, name) for m in modules for name in m.__all__)
    kinds = {k.__name__ for k in exported if inspect.isclass(k) and issubclass(k, ns.Mechanism)}
    assert kinds - SLOTS.keys() == {"Inhibition", "Units"}  # these are only bases


def acts_or_is_refused(changes):
    """In mid-trial, try the changes that count before a run: the first few that act, or all."""
    verdicts = {}

    def before_a_run(nth):
        verdicts[nth] = verdict([functools.partial(setting_matters, MOMENTS[0], *changes[nth])])
        return verdicts[nth] == "acts"

    acting = (changes[nth] for nth in range(len(changes)) if before_a_run(nth))
    first = next(acting, None)
    assert first or set(verdicts.values()) == {"is refused"}, f"does nothing {MOMENTS[0]}"
    tried = itertools.chain([first], itertools.islice(acting, 5)) if first else changes
    attempts = (functools.partial(setting_matters, MOMENTS[1], *change) for change in tried)
    assert verdict(attempts) != "does nothing", f"does nothing {MOMENTS[1]}"


@pytest.mark.parametrize("parameter", PARAMETERS)
def test_a_parameter_acts_or_is_refused(parameter):
    changes = [
        (nth, host, address, value)
        for host, address, group, name in PARAMETERS[parameter]
        for nth, value in enumerate(other_values(built(host)[0], group, name))
        if value != getattr(group, name)
    ]
    acts_or_is_refused([change[1:] for change in sorted(changes, key=lambda change: change[0])])


@pytest.mark.parametrize("kind", SLOTS)
def test_emptying_a_slot_acts_or_is_refused(kind):
    """Averages serve the rules that read them, so they are taken from the hosts that have those."""
    places = SLOTS[kind][:3] if kind == "Averages" else SLOTS[kind]
    acts_or_is_refused([(host, address, None) for host, address in places])


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("layer", ["Input", "KWTA", "Output"])
@pytest.mark.parametrize(
    "filling",
    [
        ("inhibition", leabra.AverageKWTA(q=0.9)),
        ("pool_inhibition", leabra.FFFB()),
        ("self_inhibition", leabra.SelfInhibition()),
        ("adaptation", leabra.KNa()),
        ("noise", leabra.Noise(sd=0.1)),
    ],
    ids=lambda filling: filling[0],
)
def test_filling_a_slot_acts_or_is_refused(filling, layer, moment):
    attempt = functools.partial(
        setting_matters, moment, HOSTS[0], f"{layer}.{filling[0]}", filling[1]
    )
    assert verdict([attempt]) != "does nothing"


def lesion_matters(host, moment, name, units):
    if moment == "in mid-trial":
        return matters_in_mid_trial(
            host, lambda sim: sim.lesion(name, units), lambda sim: sim.release(name)
        )
    net, trials = built(host)
    sim = ns.Simulator(copy.deepcopy(net), seed=1)
    sim.lesion(name, units)
    pairs = zip(trials, unchanged(host)[0], strict=True)
    return any(differ(behaviour(sim, t), usual) for t, usual in pairs)


def lesions():
    """Return, for each part and for half of each layer, the hosts that have it."""
    found = {}
    for host in HOSTS:
        net = built(host)[0]
        for part in (part for part in net.parts if not part.name.startswith("spare")):
            kinds = "+".join(sorted({type(each).__name__ for each in part.mechanisms().values()}))
            found.setdefault(f"{part.name} {kinds}", []).append((host, part.name, None))
            if isinstance(part, ns.Layer) and part.size > 1:
                half = range(0, part.size, 2)
                found.setdefault(f"half {part.name} {kinds}", []).append((host, part.name, half))
    return found


LESIONS = lesions()


@pytest.mark.parametrize("lesion", LESIONS)
def test_a_lesion_acts_or_is_refused(lesion):
    for moment in MOMENTS:
        attempts = (
            functools.partial(lesion_matters, host, moment, name, units)
            for host, name, units in LESIONS[lesion]
        )
        assert verdict(attempts) != "does nothing", moment
