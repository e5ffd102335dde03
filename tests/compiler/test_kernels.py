"""The interface for mechanisms, and the compiler behind it."""

import enum
import os
import subprocess
import sys
import textwrap

import numba
import numpy as np
import pytest

import neurosim as ns
from neurosim import kernels


class Probe(ns.Mechanism):
    pattern = ns.Variable("unit")
    given = ns.Variable("one")
    out = ns.Variable("unit")


def simulator(mechanism, size=1, phase=None):
    net = ns.Network("probe", [phase or ns.Phase("only", 1)])
    if phase:
        net.add(phase.until)
    net.add(ns.Layer("L", size, neuron=mechanism))
    return ns.Simulator(net)


def output(mechanism, pattern):
    sim = simulator(mechanism, len(pattern))
    sim.run_trial({"L": pattern})
    return sim["L.out"][0]


def elementwise(function):
    class Apply(Probe):
        @ns.kernel("activate")
        def apply(self, layer):
            for i in kernels.lanes(layer.size):
                self.out[i] = function(self.pattern[i])

    return Apply()


def test_exp_and_log_are_accurate():
    x = np.linspace(-80, 80, 1001, dtype=np.float32)
    np.testing.assert_allclose(output(elementwise(kernels.exp), x), np.exp(x), rtol=1e-5)
    np.testing.assert_allclose(output(elementwise(kernels.log), np.exp(x)), x, 1e-6, 1e-6)


def test_numbers_in_the_source_do_not_widen_float32():
    class Narrow(Probe):
        @ns.kernel("activate")
        def apply(self):
            self.out[0] = (1 + self.pattern[0] * 0.5) == 1

    assert output(Narrow(), [1e-9]) == 1


@pytest.mark.parametrize("size", [1, 7, 8, 9, 30])
def test_helpers_ignore_the_room_after_an_array(size):
    class Helpers(Probe):
        found = ns.Variable("unit", dtype=np.uint32)
        results = ns.Variable(lambda *_: (2,))

        @ns.kernel("activate")
        def apply(self, layer):
            for i in kernels.lanes(layer.size):
                self.out[i] = kernels.where(i < layer.size, self.pattern[i], 1)
            self.results[0] = kernels.list_nonzero(self.out, self.found)
            self.results[1] = kernels.total(self.out, 0, layer.size)

    sim, pattern = simulator(Helpers(), size), np.random.default_rng(size).integers(-1, 2, size)
    sim.run_trial({"L": pattern})
    count = np.count_nonzero(pattern)
    assert sim["L.results"].tolist() == [count, pattern.sum()]
    assert sim["L.found"][0, :count].tolist() == np.flatnonzero(pattern).tolist()


def test_random_numbers_have_their_distributions():
    class Draws(Probe):
        stream = ns.random_stream()

        @ns.kernel("activate")
        def apply(self, layer):
            for i in range(0, layer.size, 2):
                self.out[i] = kernels.uniform(self.stream)
                self.out[i + 1] = kernels.normal(self.stream)

    uniform, normal = output(Draws(), np.zeros(40_000)).reshape(-1, 2).T
    np.testing.assert_allclose(np.quantile(uniform, [0, 0.3, 1]), [0, 0.3, 1], atol=0.01)
    np.testing.assert_allclose(np.quantile(normal, [0.16, 0.5, 0.975]), [-1, 0, 1.96], atol=0.05)


def test_a_phase_ends_on_its_signal():
    class Counter(Probe):
        enough: ns.Signal

        @ns.kernel("modulate")
        def count(self, clock):
            if clock.cycle + 1 >= self.pattern[0]:
                self.enough[0] = 1

    enough = ns.Signal("enough")
    sim = simulator(Counter(enough=enough), phase=ns.Phase("search", 10, until=enough))
    for wanted, expected in [(3, 3), (7, 7), (50, 10)]:
        sim.run_trial({"L": wanted})
        assert sim.cycle == expected


class Misspelt(Probe):
    @ns.kernel("activate")
    def apply(self, layer):
        layer.outt[0] = 1


class WrongArgument(Probe):
    @ns.kernel("activate")
    def apply(self, sender):
        self.out[0] = sender.size


class WrongPhase(Probe):
    @ns.kernel("activate", during="onlly")
    def apply(self):
        self.out[0] = 1


class Allocates(Probe):
    @ns.kernel("activate")
    def apply(self):
        self.out[0] = (self.pattern * 2)[0]


class Prints(Probe):
    @ns.kernel("activate")
    def apply(self):
        print(self.out[0])


class Unseeded(Probe):
    @ns.kernel("activate")
    def apply(self):
        self.out[0] = np.random.rand()


class Reduces(Probe):
    @ns.kernel("activate")
    def apply(self):
        self.out[0] = 1
        self.out[0] = np.abs(self.pattern - self.out).mean()


class Raises(Probe):
    @ns.kernel("activate")
    def apply(self):
        if self.pattern[0] > 0:
            raise ValueError("too high")


class DividesByZero(Probe):
    @ns.kernel("activate")
    def apply(self):
        self.out[0] = 1 / (self.pattern[0] - 1)


@pytest.mark.parametrize(
    ("mechanism", "advice"),
    [
        (Misspelt, "Did you mean 'out'"),
        (WrongArgument, "cannot have the argument 'sender'"),
        (WrongPhase, "Did you mean 'only'"),
        (Allocates, "cannot make new arrays"),
        (Reduces, r"line \d+:\n    self.out.0. = np.abs"),
        (Prints, "as `print` does"),
        (Unseeded, "no seed controls"),
        (Raises, "Raises.apply at L.neuron raised an exception in trial 0"),
        (DividesByZero, "NaN or infinity in trial 0 .* in L.out"),
    ],
)
def test_a_faulty_kernel_gets_a_clear_error(mechanism, advice):
    with pytest.raises(ns.NeurosimError, match=advice):
        output(mechanism(), [1])


def test_a_constant_that_is_bound_anew_takes_effect():
    scope = {"__name__": "notebook", "FACTOR": 2.0}
    exec("def scaled(x): return FACTOR * x", scope)
    mechanism = elementwise(scope["scaled"])
    assert output(mechanism, [1]) == 2
    scope["FACTOR"] = 3.0
    assert output(mechanism, [1]) == 3


SCRIPT = """
    import sys
    import helper
    import neurosim as ns

    class Constant(ns.Mechanism):
        out = ns.Variable("one")

        @ns.kernel("activate")
        def apply(self, layer):
            self.out[0] = helper.value() + layer.size

    net = ns.Network("n", [ns.Phase("only", 1)])
    for name in range(int(sys.argv[1])):
        net.add(ns.Layer(str(name), int(sys.argv[1]), neuron=Constant()))
    sim = ns.Simulator(net)
    sim.run_trial({})
    print(sim["0.out"], "numba" in sys.modules)
"""


def test_the_cache_spares_numba_but_never_serves_stale_code(tmp_path):
    def run(layers, **environment):
        environment |= {"NEUROSIM_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [sys.executable, tmp_path / "script.py", str(layers)],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            check=True,
        )
        return done.stdout.strip(), "compiling" in done.stderr

    (tmp_path / "script.py").write_text(textwrap.dedent(SCRIPT))
    (tmp_path / "helper.py").write_text("def value(): return 10")
    assert run(1) == ("11.0 True", True)
    assert run(2) == ("12.0 False", False)
    (tmp_path / "helper.py").write_text("def value(): return 20")
    assert run(1, NUMBA_DISABLE_JIT="1") == ("21.0 True", False)
    for file in (tmp_path / "cache").glob("*_*"):
        file.write_bytes(file.read_bytes()[:-1])
    assert run(1) == ("21.0 True", True)


@pytest.mark.parametrize(("pools", "size"), [(1, 1), (3, 5), (11, 8), (9, 1), (2, 30)])
def test_means_of_pools(pools, size):
    class Means(Probe):
        results = ns.Variable("pool")

        @ns.kernel("activate")
        def apply(self, layer):
            kernels.means(self.pattern, layer.pool_size, self.results)

    sim = simulator(Means(), (1, pools, 1, size))
    pattern = np.random.default_rng(0).random((pools, size))
    sim.run_trial({"L": pattern})
    np.testing.assert_allclose(sim["L.results"], pattern.mean(axis=1), rtol=1e-6)


def reading(function):
    """Return a simulator, and a function that runs a trial and gives the kernel's value."""

    class Reads(Probe):
        @ns.kernel("activate")
        def read(self):
            self.out[0] = function()

    sim = simulator(Reads())
    return lambda: (sim.run_trial({}), float(sim["L.out"][0, 0]))[1]


@pytest.mark.parametrize("rows", [4, 300_000])
def test_a_table_outside_a_kernel_is_followed_as_it_changes(rows):
    table = np.ones((rows, 2), np.float32)
    column, pair = table[:, 1], (table[:, 0], np.zeros(rows, np.float32))
    value = reading(lambda: column[rows // 2] + pair[1][rows // 2])
    assert value() == 1
    table[rows // 2, 1] = 3
    assert value() == 3
    pair[1][rows // 2] = 4
    assert value() == 7


def test_an_edit_to_an_enum_or_a_vectorized_helper_takes_effect():
    def value(number, factor):
        level = enum.Enum("Level", {"HIGH": number})
        scaled = numba.vectorize(lambda x: x * factor)
        return reading(lambda: scaled(level.HIGH.value))()

    assert [value(1, 1.0), value(2, 1.0), value(2, 3.0)] == [1, 2, 6]


def test_an_index_past_the_end_names_the_kernel_and_the_line():
    class Overruns(Probe):
        @ns.kernel("activate")
        def spill(self, layer):
            self.out[layer.size * 10**6] = 1

    with pytest.raises(ns.SimulationError, match=r"(?s)Overruns\.spill.*IndexError.*self\.out\["):
        simulator(Overruns()).run_trial({})
