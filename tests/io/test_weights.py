import gzip
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from trace_network import TraceNetwork
from weight_samples import CPP

import neurosim as ns
from neurosim import ValidationError, leabra
from neurosim.io import load_weights, read_weights, save_weights, write_weights


def tiny_json(key="Paths", **changes):
    units = [
        {"Ri": 0, "N": 2, "Si": [0, 1], "Wt": [0.25, 0.75]},
        {"Ri": 1, "N": 2, "Si": [1, 0], "Wt": [1, 0]} | changes,
    ]
    layers = [
        {"Layer": "In", "MetaData": {"ActMAvg": "0.4", "ActPAvg": "0.5"}, key: None},
        {"Layer": "Out", key: [{"From": "In", "MetaData": {"GScale": "99"}, "Rs": units}]},
    ]
    return json.dumps({"Network": "Tiny", "Layers": layers})


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "net.wts"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def matrix(path):
    weights = np.full((path.senders.max() + 1, path.receivers.max() + 1), np.nan, np.float32)
    weights[path.senders, path.receivers] = path.weights
    return weights


def matrices(weights):
    return [matrix(path) for layer in weights.layers for path in layer.paths]


@pytest.mark.parametrize(
    "content", [tiny_json(), tiny_json("Prjns"), gzip.compress(tiny_json().encode(), mtime=0)]
)
def test_json_plain_old_or_gzipped(saved, content):
    weights = read_weights(saved(content))
    assert_array_equal(matrices(weights), [[[0.25, 0], [0.75, 1]]])
    assert weights.layers[0].metadata["ActPAvg"] == "0.5"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_cpp_text_with_scales_biases_and_averages(saved, tmp_path, newline):
    weights = read_weights(saved(CPP.replace("\n", newline)))
    write_weights(weights, tmp_path / "converted.wts")
    for version in weights, read_weights(tmp_path / "converted.wts"):
        (layer,) = version.layers
        assert (version.network, layer.units) == ("Tiny", {"Bias": [-0.5, 0]})
        assert layer.metadata == {"ActMAvg": "0.2", "ActPAvg": "0.3"}
        assert_allclose(matrix(layer.paths[0]), [[0.25, 0], [0.75, 0.1]])
        assert_allclose(layer.paths[0].scales, [0.5, 1, 1, 0.8])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "neither JSON"),
        (tiny_json()[:-20], r"line 1, column \d+"),
        (gzip.compress(tiny_json().encode(), mtime=0)[:-20], "cut short"),
        (b"<Fmt BINARY>\n\xff\xfe", "TEXT format"),
        ("<Fmt BINARY>\n", "TEXT format"),
        ("[1]", "key 'Layers'"),
        ('{"Network": "a"}', "needs 'Layers'"),
        (tiny_json(N=3), "unit 1 in the path from 'In' to layer 'Out' has N = 3"),
        (tiny_json(Wt=[1, float("nan")]), "a weight in the path from 'In'.*nan"),
        (tiny_json(Wt=[1, "0"]), "finite number"),
        (tiny_json(Si=[0, -1]), "a sender in the path.*-1"),
        (tiny_json(Si=[0, 0.5]), "a sender in the path.*0.5"),
        (CPP[: CPP.index("<UgUn 1")], "<Ug> is never closed"),
        (CPP.replace("1 0.75 1\n", ""), "line 14.*fewer synapses"),
        (CPP.replace("0.75", "0,75"), "line 14.*a number was expected"),
        (CPP.replace("</Cn>\n", "", 1), "line 15.*</Cn> must come first"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_broken_files_are_refused_with_the_cause(saved, content, message):
    with pytest.raises(ValidationError, match=f"net.wts.*{message}"):
        read_weights(saved(content))


def tiny(inputs=2, output="Out", **settings):
    net = ns.Network("tiny")
    net.add(leabra.Input("In", inputs))
    net.add(leabra.Target(output, 2))
    net.connect("In", output, **settings)
    return ns.Simulator(net)


def test_loading_sets_weights_linear_weights_and_averages(saved):
    sim = tiny()
    load_weights(sim, saved(tiny_json()))
    assert_array_equal(sim.weights("InToOut"), [[0.25, 0.75], [0, 1]])
    assert_allclose(
        sim["InToOut.lwt"], [1 / (1 + 3 ** (1 / 6)), 0, 1 / (1 + 3 ** (-1 / 6)), 1], 1e-6
    )
    assert_allclose([sim["In.act_m_avg"], sim["In.act_p_avg"]], [0.4, 0.5])
    sim.run_trial({"In": [1, 0]}, learn=False)
    assert sim["InToOut.gscale"] == 1  # worked out afresh, whatever the file says


def test_what_cannot_be_kept_is_dropped_only_on_request(saved):
    sim = tiny()
    before = sim.weights("InToOut")
    with pytest.raises(ValidationError, match=r"Bias in Out.*scales in InToOut.*lossy=True"):
        load_weights(sim, saved(CPP))
    assert_array_equal(sim.weights("InToOut"), before)
    load_weights(sim, saved(CPP), lossy=True)
    assert_allclose(sim.weights("InToOut"), [[0.25, 0.75], [0, 0.1]])


@pytest.mark.parametrize(
    ("network", "file", "message"),
    [
        ({"output": "Outs"}, {}, "layer Out: the network has no such layer. Did you mean 'Outs'"),
        ({"inputs": 1}, {}, "layer Out, path from In: 2 of its 4 synapses are not in InToOut"),
        ({"inputs": 3}, {}, "layer Out, path from In: it has 4 of the 6 synapses"),
        ({"pattern": ns.OneToOne()}, {}, "from unit 1 to unit 0"),
        ({"feedback": 0.2}, {}, "layer In, path from Out: the file has no weights for OutToIn"),
        ({}, {"Si": [0, 0]}, "lists a synapse twice"),
        ({}, {"Wt": [0, 1.5]}, r"InToOut.wt: .*0\.\.1"),
    ],
)
def test_misfits_are_reported_and_change_nothing(saved, network, file, message):
    sim = tiny(**network)
    before = {address: sim[address] for address in sim.variables}
    with pytest.raises(ValidationError, match=message):
        load_weights(sim, saved(tiny_json(**file)))
    for address, values in before.items():
        assert_array_equal(sim[address], values)


def test_a_partial_file_fills_only_its_own_synapses(saved):
    sim = tiny(inputs=3, feedback=0.2)
    expected = sim.weights("InToOut")
    expected[:, :2] = [[0.25, 0.75], [0, 1]]
    load_weights(sim, saved(tiny_json()), partial=True)
    assert_array_equal(sim.weights("InToOut"), expected)


def test_saved_weights_give_another_simulator_the_same_answers(tmp_path):
    pairs = {"In": np.eye(4), "Out": [[1, 0], [0, 1]] * 2}
    trained = tiny(inputs=4, pattern=ns.Mask(np.tri(2, 4, 2)))
    trained.network.connect("In", "Out", name="Second")
    trained, other = (ns.Simulator(trained.network, seed) for seed in (1, 2))
    trained.train(pairs, epochs=5)
    save_weights(trained, tmp_path / "net.wts.gz")
    load_weights(other, tmp_path / "net.wts.gz")
    for address in "InToOut.wt", "Second.wt", "In.act_p_avg":
        assert_array_equal(other[address], trained[address])
    answers = [sim.run(pairs, learn=False, collect=["Out.act_m"]) for sim in (trained, other)]
    assert_allclose(answers[0]["Out.act_m"], answers[1]["Out.act_m"], atol=1e-5)


@pytest.fixture
def emergent(shared):
    return shared / "data" / "emergent"


def test_emergents_own_files_agree_across_formats(emergent):
    for first, second, count in [("faces", "faces_cpp", 7168), ("cats_dogs", "cats_dogs_v1", 360)]:
        ours, theirs = (
            matrices(read_weights(emergent / f"{name}.wts")) for name in (first, second)
        )
        assert sum(np.isfinite(weights).sum() for weights in ours) == count
        for one, other in zip(ours, theirs, strict=True):
            assert_allclose(one, other, atol=5.1e-5, rtol=0)


def test_two_paths_from_one_sender_survive_a_gzipped_round_trip(emergent, tmp_path):
    weights = read_weights(emergent / "v1rf_rec2.wts.gz")
    lateral = [len(path.weights) for path in weights.layers[2].paths if path.sender == "V1"]
    assert lateral == [13328, 38220]
    write_weights(weights, tmp_path / "copy.wts.gz")
    assert json.loads(gzip.decompress((tmp_path / "copy.wts.gz").read_bytes()))["Network"] == "V1Rf"
    again = read_weights(tmp_path / "copy.wts.gz")
    for one, other in zip(matrices(weights), matrices(again), strict=True):
        assert_array_equal(one, other)


def test_the_abandoned_layout_is_refused(emergent):
    with pytest.raises(ValidationError, match=r"neither JSON.*line [56]"):
        read_weights(emergent / "prototype_not_json.wts")


def test_a_network_takes_its_sparse_synapses_from_the_file(emergent):
    weights, net = read_weights(emergent / "v1rf_rec2.wts.gz"), ns.Network("V1Rf")
    for name, side in [("LGNon", 12), ("LGNoff", 12), ("V1", 14)]:
        net.add(leabra.Hidden(name, (side, side)))
    for number, path in enumerate(weights.layers[2].paths):
        mask = ns.Mask(path.mask(net["V1"].size, net[path.sender].size))
        net.connect(path.sender, "V1", name=f"path{number}", pattern=mask)
    sim = ns.Simulator(net)
    load_weights(sim, weights)
    for number, expected in enumerate(matrices(weights)):
        assert_array_equal(sim.weights(f"path{number}"), expected.T)


def test_training_from_gos_first_file_arrives_at_its_last(shared, tmp_path):
    folder = shared / "reference"
    trace = json.loads(gzip.decompress((folder / "a_basic.json.gz").read_bytes()))
    sim = ns.Simulator(TraceNetwork(trace).net)
    load_weights(sim, folder / "f_before.wts")
    for path in trace["paths"]:
        assert_allclose(sim[f"{path['name']}.wt"], path["Wt"], atol=5.1e-5, rtol=0)
        assert_allclose(sim[f"{path['name']}.lwt"], path["LWt"], atol=5.1e-5, rtol=0)
        sim[f"{path['name']}.wt"] = path["Wt"]  # learning would amplify the file's rounding
    for trial in trace["trials"]:
        sim.run_trial(trial["inputs"])
    save_weights(sim, tmp_path / "after.wts")
    ours, theirs = read_weights(tmp_path / "after.wts"), read_weights(folder / "f_after.wts")
    for one, other in zip(matrices(ours), matrices(theirs), strict=True):
        assert_allclose(one, other, atol=1e-3)
    for one, other in zip(ours.layers, theirs.layers, strict=True):
        assert one.name == other.name
        for key, value in other.metadata.items():
            assert float(one.metadata[key]) == pytest.approx(float(value), abs=1e-3)
        for path, known in zip(one.paths, other.paths, strict=True):
            assert float(path.metadata["GScale"]) == pytest.approx(float(known.metadata["GScale"]))
