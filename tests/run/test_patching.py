"""A changed number is patched in place, with the result of a new build."""

import copy
import functools
import os
import subprocess
import sys

import numpy as np
import pytest
from hosts import HOSTS
from networks import FIRST, PAIRS, associator, everything
from places import SUPPORT

import neurosim as ns
from neurosim import leabra
from neurosim.describe.changes import groups_in


def numbers(net):
    """Yield each group and the name of each real parameter that may change."""
    for group in [*net.projections, *(g for p in net.parts for g in groups_in(p.values()))]:
        for name, value in group.values().items():
            if type(value) is float and value and not group.fields()[name].metadata.get("fixed"):
                yield group, name


@pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.__name__)
def test_patches_give_the_bits_of_a_new_build(host):
    rng = np.random.default_rng(5)
    net, trials = host(rng)
    sim, places = ns.Simulator(net, seed=1), list(numbers(net))
    sim.run_trial({name: rows[0] for name, rows in trials.items()})
    patched = 0
    for nth in rng.permutation(len(places))[:150]:
        (group, name), state = places[nth], sim.built.state
        before = getattr(group, name)
        try:
            setattr(group, name, before * 0.97)
            patched += sim.built.refresh() is state
        except ns.ValidationError:
            setattr(group, name, before)
    rebuilt = copy.deepcopy(sim)
    for row in range(1, 6):
        for each in sim, rebuilt:
            each.run_trial({name: rows[row] for name, rows in trials.items()})
    assert everything(sim) == everything(rebuilt)
    assert patched >= 0.3 * min(len(places), 150)


def trained(net):
    sim = ns.Simulator(net, seed=1)
    sim.train(PAIRS)
    return sim


def test_a_change_reaches_all_that_is_made_from_it_and_keeps_the_program():
    sim = trained(associator())
    program = sim.built.program
    sim.network.set("OutputToHidden.relative", 1.0)
    sim.run_trial(FIRST)
    assert sim.built.program is program
    active = round(9 * float(sim["Input.act_p_avg"]))
    assert sim["InputToHidden.gscale"] == pytest.approx(0.5 / active)


def test_a_shared_mechanism_changes_everywhere_or_in_one_place():
    net = associator()
    net["Hidden"].inhibition = net["Output"].inhibition = shared = leabra.FFFB()
    sim = trained(net)

    def levels():
        sim.run_trial(FIRST)
        return [bool(sim[f"{name}.level"] > 0) for name in ("Hidden", "Output")]

    shared.gi = 0.0
    assert levels() == [False, False]
    net.set("Hidden.inhibition.gi", 1.8)
    assert levels() == [True, False]
    shared.gi = 1.8
    net["Hidden"].inhibition.gi = 0.0
    assert levels() == [False, True]


def test_a_change_is_found_among_many_to_other_networks():
    sim, other = trained(associator()), associator()
    for gi in (1.0, 0.0):
        sim.network["Hidden"].inhibition.gi = gi
        for _ in range(300):
            other.set("Hidden.inhibition.gi", 2.0)
        sim.run_trial(FIRST)
    assert sim["Hidden.level"] == 0


class Remembering(ns.Mechanism):
    level: float = 1.0
    seen = ns.Variable("one")

    @functools.cached_property
    def twice(self):
        return 2 * self.level

    @ns.kernel("trial_end")
    def show(self):
        self.seen[0] = self.twice


def test_a_cached_property_is_never_stale():
    net = associator()
    net["Hidden"].attach("memo", Remembering())
    sim = trained(net)
    for level in (2.0, 3.0):
        net["Hidden"].memo.level = level
        sim.run_trial(FIRST)
        assert sim["Hidden.seen"] == 2 * level


def test_a_parameter_cannot_change_behind_the_simulators_back():
    class Listed(ns.Mechanism):
        table: np.ndarray
        items: list

    table = np.ones(3)
    mechanism = Listed(table=table, items=[1.0])
    table[0] = 2
    assert mechanism.table[0] == 1
    with pytest.raises(ValueError, match="read-only"):
        mechanism.table[0] = 2
    with pytest.raises(ns.ValidationError, match="in place"):
        mechanism.items.append(2.0)


def test_a_subclass_may_give_a_new_default_without_its_type():
    class Quick(leabra.XCAL):
        lrate = 0.2

    assert (Quick().lrate, leabra.XCAL().lrate) == (0.2, 0.04)
    with pytest.raises(ns.ValidationError, match="at least 0"):
        Quick(lrate=-1)


@pytest.mark.parametrize("address", ["Hidden.ge_bias", "Hidden.gi_extra"])
def test_an_input_that_nothing_feeds_is_heeded_once_python_gives_it(address):
    sims = [trained(associator()) for _ in range(3)]
    sims[1].clamp(address, 0.3)
    for sim in sims:
        sim.start_trial(FIRST)
        sim.run_cycles(20)
    sims[2][address] = 0.3
    for sim in sims:
        sim.run_cycles(1)
    assert len({sim["Hidden.vm"].tobytes() for sim in sims}) == 3


def test_a_patch_works_on_kernels_that_run_as_plain_python():
    script = (
        "from networks import *; net = associator(); sim = ns.Simulator(net); sim.run_trial(FIRST);"
        "state = sim.built.state; net.set('Hidden.inhibition.gi', 0); sim.run_trial(FIRST);"
        "assert sim.built.state is state and sim['Hidden.level'] == 0"
    )
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", script], cwd=SUPPORT, env=environment, check=True)
