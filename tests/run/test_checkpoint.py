"""Running this file writes tests/data/version1.nsim. After a release, that file must not change."""

import io
import json
import os
import sys
import zipfile
from typing import Any

import numpy as np
import pytest
from comparing import assert_same, continue_in_a_new_process
from numpy.testing import assert_allclose, assert_array_equal
from places import DATA

import neurosim as ns
from neurosim import leabra
from neurosim.run.checkpoint import read_metadata

VERSION_1 = DATA / "version1.nsim"
PAIRS = {"In": np.eye(4), "Out": np.eye(4)[::-1]}


def busy(seed=1):
    """A small run with randomness, pools, irregular synapses and every kind of intervention."""
    net = ns.Network("busy")
    net.add(leabra.Input("In", 4))
    net.add(leabra.Hidden("Mid", (1, 2, 2, 3), pool_inhibition=leabra.FFFB(), noise=leabra.Noise()))
    net.add(leabra.Target("Out", 4, labels=list("abcd")))
    net.add(ns.Signal("mood"))
    net.connect("In", "Mid", pattern=ns.Sparse(0.75))
    net.connect("Mid", "Out", feedback=0.2, rule=leabra.XCAL(balance=leabra.Balance()))
    net.connect("In", "Out", pattern=ns.Mask(np.tri(4)))
    sim = ns.Simulator(net, seed=seed)
    sim.train(PAIRS, epochs=3)
    sim.lesion("Mid", units=[0])
    sim.lesion("InToOut")
    sim.freeze("OutToMid")
    sim.clamp("mood", 0.5)
    net.set("Mid.inhibition.gi", 1.5)
    return sim


@pytest.fixture
def path(tmp_path):
    busy().save(tmp_path / "run.nsim")
    return tmp_path / "run.nsim"


def rewrite(path, change=lambda document: None, arrays=None):
    """Edit a checkpoint as another release, or another program, might have written it."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["checkpoint.json"])
    for address, array in (arrays or {}).items():
        np.save(buffer := io.BytesIO(), array)
        members[document["arrays"][address]] = buffer.getvalue()
    change(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"checkpoint.json": json.dumps(document)}).items():
            archive.writestr(name, content)


def group(document, kind):
    return next(each for each in document["network"]["groups"] if each["class"] == kind)


def test_ten_epochs_and_ten_in_a_new_process_equal_twenty(tmp_path):
    halted, straight = busy(), busy()
    halted.train(PAIRS, epochs=10)
    straight.train(PAIRS, epochs=20)
    assert_same(continue_in_a_new_process(halted, PAIRS, 10, tmp_path), straight)


def test_a_trial_under_way_carries_on(tmp_path):
    sim = busy()
    sim.start_trial({"In": [1, 0, 0, 0], "Out": [0, 0, 0, 1]})
    sim.run_cycles(40)
    sim.save(tmp_path / "run.nsim")
    loaded = ns.load(tmp_path / "run.nsim")
    assert loaded.finish_trial() == sim.finish_trial()
    assert_same(loaded, sim)


def test_the_loaded_network_can_be_changed_and_released(path):
    loaded, original = ns.load(path), busy()
    assert repr(loaded.network) == repr(original.network)
    for sim in loaded, original:
        sim.network.set("MidToOut.rule.lrate", 0.2)
        sim.release("InToOut")
        sim.train(PAIRS)
    assert_same(loaded, original)


def test_metadata(tmp_path):
    sim = busy()
    sim.save(tmp_path / "run.nsim", {"subject": "é", "scores": np.array([0.5, 1])})
    assert read_metadata(tmp_path / "run.nsim") == {"subject": "é", "scores": [0.5, 1]}
    with pytest.raises(ns.ValidationError, match=r"metadata must be JSON.*set"):
        sim.save(tmp_path / "run.nsim", {"seen": {1}})


class Counter(ns.Mechanism):
    watched: ns.Layer | None = None
    notes: Any = None
    born = ns.Variable("unit", -1)

    @ns.kernel("learn")
    def grow(self, layer, clock):
        self.born[layer.live[0]] = clock.trial
        layer.live[0] += 1


def growing(**settings):
    net = ns.Network("growing", [ns.Phase("look", 1)])
    net.add(ns.Signal("tick"))
    first = net.add(ns.Layer("Store", 0, grows=True, neuron=Counter(**settings)))
    first.neuron.watched = net.add(ns.Layer("Later", 2))
    net.connect("Later", "Store")
    return ns.Simulator(net)


def test_a_users_mechanism_and_a_grown_layer(tmp_path):
    sim = growing(notes={"a": [1, (2, None)]})
    sim.train({"tick": np.zeros(50)})
    sim.save(tmp_path / "run.nsim")
    loaded = ns.load(tmp_path / "run.nsim")
    assert loaded.network["Store"].neuron.watched is loaded.network["Later"]
    assert loaded.network.get("Store.neuron.notes") == {"a": [1, (2, None)]}
    for each in sim, loaded:
        each.train({"tick": np.zeros(50)})
    assert loaded.shape("Store") == (1, 100)
    assert_same(loaded, sim)


def test_a_parameter_that_cannot_be_stored_is_named(tmp_path):
    with pytest.raises(ns.ValidationError, match=r"Counter\.notes holds a function"):
        growing(notes=busy).save(tmp_path / "run.nsim")
    assert not list(tmp_path.iterdir())


def test_a_failed_save_leaves_the_earlier_file(path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        busy(seed=2).save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_file_that_is_cut_short_or_altered_is_refused(path):
    whole, weights = path.read_bytes(), busy()["MidToOut.wt"].tobytes()
    versions = [whole[:length] for length in (0, 1, 100, len(whole) // 2, len(whole) - 5)]
    for content in [*versions, whole.replace(weights, weights[4:] + weights[:4])]:
        path.write_bytes(content)
        with pytest.raises(ns.ValidationError, match=r"run\.nsim.*cut short or damaged"):
            ns.load(path)


def test_another_kind_of_file_is_refused(path):
    path.write_text('{"Network": "weights"}')
    with pytest.raises(ns.ValidationError, match=r"not a checkpoint.*load_weights"):
        ns.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=3), "format version 3.*Upgrade"),
        (lambda d: d["arrays"].update({"Mid.neuron.new": "0.npy"}), "Mid.neuron.new"),
        (lambda d: group(d, "FFFB")["values"].update(new=1), "FFFB has no parameter 'new'"),
        (lambda d: group(d, "FFFB")["values"].update(gi=-1), "gi must be at least 0"),
        (lambda d: group(d, "FFFB").update({"class": "QUARTERS"}), "no class"),
        (lambda d: group(d, "FFFB").update(module="neurosim.__main__"), "never imports"),
    ],
)
def test_what_this_release_cannot_use_is_refused(path, change, message):
    rewrite(path, change)
    with pytest.raises(ns.ValidationError, match=message):
        ns.load(path)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"MidToOut.wt": np.zeros(3, np.float32)}, "MidToOut.wt needs"),
        ({"InToMid:receivers": np.full(36, 999, np.uint32)}, "synapses of InToMid"),
        ({":clock": np.array([0, 0, 9, 0, 0, 0, 1, 0])}, "counters"),
        ({"mood": np.array([{}], object)}, "allow_pickle=False"),
    ],
)
def test_arrays_that_do_not_fit_never_reach_compiled_code(path, arrays, message):
    rewrite(path, arrays=arrays)
    with pytest.raises(ns.ValidationError, match=message):
        ns.load(path)


def test_loading_imports_nothing_that_the_file_names(path, monkeypatch):
    (path.parent / "my_mechanisms.py").write_text("")
    monkeypatch.syspath_prepend(path.parent)
    rewrite(path, lambda document: group(document, "FFFB").update(module="my_mechanisms"))
    with pytest.raises(ns.ValidationError, match=r"FFFB of my_mechanisms.*Import or define"):
        ns.load(path)
    assert "my_mechanisms" not in sys.modules


def test_parameters_and_variables_added_since_get_their_defaults(path):
    def from_before(document):
        del group(document, "FFFB")["values"]["max_vs_avg"]
        del document["arrays"]["Mid.neuron.ge_bias"]

    rewrite(path, from_before)
    assert_same(ns.load(path), busy())


def test_a_file_of_version_1_opens_and_answers_as_it_did():
    sim, then = ns.load(VERSION_1), read_metadata(VERSION_1)
    assert (sim.seed, sim.epoch, sim.network.get("Mid.inhibition.gi")) == (1, 33, 1.5)
    assert_array_equal(sim["MidToOut.wt"], np.float32(then["weights"]))
    assert_allclose(answers(sim), then["answers"], atol=0.02)


def answers(sim):
    return sim.run(PAIRS, learn=False, collect=["Out.act_m"])["Out.act_m"]


if __name__ == "__main__":
    first = busy()
    first.train(PAIRS, epochs=30)
    first.save(VERSION_1)
    first.save(VERSION_1, {"weights": first["MidToOut.wt"], "answers": answers(ns.load(VERSION_1))})
