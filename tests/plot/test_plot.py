import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from PIL import Image
from view_networks import AWKWARD, gated_network, gated_trials, growing_recording

import neurosim as ns
from neurosim.plot.gates import gates_in
from neurosim.plot.samples import Samples
from neurosim.plot.style import scale_of


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def sim():
    sim = ns.Simulator(gated_network(), seed=3)
    sim.train(gated_trials(), epochs=2)
    return sim


@pytest.fixture(scope="module")
def data(sim):
    return ns.view.capture(sim, gated_trials())


def texts(ax):
    return [text.get_text() for text in ax.texts]


def marks(ax, name):
    """Return the sample and the stripe of each Go or NoGo in a raster."""
    rows = dict(zip(ax.get_yticks(), ax.get_yticklabels(), strict=True))
    (line,) = (line for line in ax.lines if line.get_label() == name)
    return [(int(x), rows[y].get_text()) for x, y in line.get_xydata()]


def meshes(ax):
    return [each.get_array() for each in ax.collections if isinstance(each, QuadMesh)]


def test_raster_takes_a_recording_a_dataset_or_an_array():
    sim = ns.Simulator(gated_network())
    recording = sim.record("Hidden.act", every="cycle", last=50)
    sim.test(gated_trials())
    expected = recording["Hidden.act"].values.reshape(50, -1).T
    for source in (recording, recording.data, recording["Hidden.act"]):
        np.testing.assert_allclose(ns.plot.raster(source).images[0].get_array(), expected)


def test_raster_marks_each_decision_and_what_a_shut_stripe_let_in(data):
    ax = ns.plot.raster(data)
    assert marks(ax, "Go") == [(4, "left"), (64, "right")]
    assert marks(ax, "NoGo")[:3] == [(4, "right"), (24, "left"), (24, "right")]
    assert len(marks(ax, "NoGo")) == 6
    assert texts(ax).count("store") == 2  # above its trial, and on the left stripe's bar
    assert "gate_now" not in texts(ax)
    order = [text for text in texts(ax) if text in ("Input", "gates", "Output", "dopamine")]
    assert order == ["Input", "gates", "Output", "dopamine"]


@pytest.mark.parametrize(("every", "per_trial"), [("cycle", 20), ("phase", 2), ("trial", 1)])
def test_decisions_fall_in_the_right_trials_without_the_pulse(sim, every, per_trial):
    data = ns.view.capture(sim, gated_trials(), every=every).drop_vars("gate_now")
    gates = gates_in(Samples(data))["gates"]
    go = gates.go.reshape(4, per_trial, 2).sum(axis=1)
    assert go.tolist() == [[1, 0], [0, 0], [0, 0], [0, 1]]
    assert (gates.nogo.reshape(4, per_trial, 2).sum(axis=1) == 1 - go).all()


def test_raster_frames_only_a_gated_stripe_that_keeps_its_pattern(data):
    data = data.copy(deep=True)
    stripes = data["Hidden.act"].values.reshape(4, 20, 2, 6)
    stripes[:, :, 0], stripes[:, :, 1] = 0, np.eye(6)[[0, 1, 1, 1], None]
    ax = ns.plot.raster(data)
    (frame,) = ax.patches
    (image,) = (each for each in ax.images if len(each.get_array()) == 12)
    *_, bottom, top = image.get_extent()
    assert frame.get_bbox().extents == pytest.approx([20, (top + bottom) / 2, 80, bottom])


def test_a_signal_that_only_ends_in_gate_is_no_gate():
    net = gated_network()
    net.add(ns.Signal("aggregate", 2))
    assert list(gates_in(Samples(ns.view.capture(ns.Simulator(net))))) == ["gates"]


def test_raster_of_some_trials(data):
    ax = ns.plot.raster(data, layers=["Hidden"], signals=[], trials=slice(1, 3))
    expected = data["Hidden.act"].values[20:60].reshape(40, -1).T
    np.testing.assert_allclose(ax.images[0].get_array(), expected)


def test_a_long_raster_is_averaged_down_to_its_pixels(data):
    long = data[["Hidden.act"]].isel(time=np.tile(np.arange(80), 125))
    image = ns.plot.raster(long).images[0].get_array()
    assert image.shape == (12, 2500)
    expected = data["Hidden.act"][4:8].mean("time").values.ravel()
    np.testing.assert_allclose(image[:, 1], expected, rtol=1e-5)


def test_activations_put_minus_beside_plus_in_the_true_shape(data):
    ax = ns.plot.activations(data, 1, layers=["Hidden"])
    for mesh, time in zip(meshes(ax), (34, 39), strict=True):
        left, right = data["Hidden.act"].values[time, 0]
        np.testing.assert_allclose(mesh[:, :3], left)
        np.testing.assert_allclose(mesh[:, 4:], right)
        assert mesh.mask[:, 3].all()
    assert texts(ax) == ["Hidden", "minus", "plus"]
    assert ax.get_title("left") == "Trial 2 of 4: ignore"


def test_labels_lie_in_their_own_cells(data):
    ax = ns.plot.activations(data, layers=["Input"], phases=["plus"])
    borders = ax.collections[0].get_coordinates()[0, :, 0]
    letters = [each for each in ax.collections if isinstance(each, PathCollection)][-1]
    ends = [path.vertices[path.codes != 79, 0] for path in letters.get_paths()]
    assert [set(np.digitize(x, borders)) for x in ends] == [{1}, {2}, {3}]


def test_settling_ends_on_the_last_cycle(data, tmp_path):
    _, ax = pyplot.subplots(dpi=30)
    film = ns.plot.settling(data, 0, layers=["Output"], step=7, ax=ax)
    film.save(tmp_path / "trial.gif", writer="pillow")
    with Image.open(tmp_path / "trial.gif") as gif:
        assert gif.n_frames == 3
    np.testing.assert_allclose(meshes(ax)[0], data["Output.act"][19])
    assert ax.get_title("left").endswith("plus, cycle 19")


def test_settling_plays_in_a_notebook_with_no_still_beside_it(data):
    film = ns.plot.settling(data, 0, layers=["Output"], step=7)
    assert film._repr_html_().count("data:image/png") == 3
    assert not pyplot.get_fignums()


def test_a_layer_that_grows_is_blank_until_it_does():
    data = growing_recording()
    assert meshes(ns.plot.activations(data, 0))[0].count() == 0
    assert meshes(ns.plot.activations(data, 2))[0].count() == 2 * 30
    assert ns.plot.raster(data).images[0].get_array().count(axis=0).tolist() == [0, 30, 60]
    assert not ns.plot.raster(data.isel(time=[0], Grown_x=slice(0))).images


def test_a_layer_beyond_one_is_scaled_alone_and_says_so():
    scale = scale_of({"a": np.array([0.5, np.nan]), "b": np.array([-np.inf, 7.21])})
    assert scale.colours.get_clim() == (0, 1)
    assert (scale.note("a"), scale.note("b")) == ("", " (×7.3)")
    assert scale_of({"a": np.array([-0.031, 0.01])}).colours.get_clim() == (-0.031, 0.031)


def test_a_stopped_run_keeps_its_last_value_in_the_mean():
    logs = [
        pd.DataFrame({"epoch": [1, 2], "sse": 5, "error": [1.0, 0.0]}),
        pd.DataFrame({"epoch": [1, 2, 3], "sse": 5, "error": [1.0, 0.8, 0.6]}),
    ]
    ax = ns.plot.learning_curves(logs)
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [(1, 1), (2, 0.4), (3, 0.3)])


def test_a_measure_taken_now_and_then_is_not_filled_in():
    log = pd.DataFrame({"epoch": [1, 2, 3], "tested": [0.2, np.nan, 0.8]})
    assert ns.plot.learning_curves(log).lines[0].get_xydata().tolist() == [[1, 0.2], [3, 0.8]]


def test_conditions_are_never_mixed_into_one_curve():
    log = pd.DataFrame({"gi": [1, 1, 2, 2], "seed": 0, "epoch": [1, 2, 1, 2], "sse": [4, 3, 2, 1]})
    with pytest.raises(ns.ValidationError, match="by="):
        ns.plot.learning_curves(log)
    ax = ns.plot.learning_curves(log, by="gi")
    assert [line.get_ydata().tolist() for line in ax.lines] == [[4, 3], [2, 1]]


def test_a_condition_without_a_measure_keeps_its_place():
    summary = pd.DataFrame({"gi": [1, 2, 2], "measure": ["a", "a", "b"], "mean": [5, 6, 7.0]})
    ax = ns.plot.estimates(summary.assign(low=0.0, high=9.0, published=8.0), "b")
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), [np.nan, 7])
    np.testing.assert_array_equal(ax.lines[1].get_xdata(), [np.nan, 8])


@pytest.mark.parametrize(
    ("true", "predicted"), [([1, 1, 1, 0], [1, 1, 0, 0]), (list("aaab"), list("aabb"))]
)
def test_confusion_has_a_row_per_true_class(true, predicted):
    ax = ns.plot.confusion(true, predicted, labels=["b", "a"])
    np.testing.assert_allclose(ax.images[0].get_array(), [[1, 0], [1 / 3, 2 / 3]])
    assert ax.get_title("left") == "75.0% of 4 right"


def test_weights_and_fields_match_the_simulator(sim, data):
    matrix = sim.weights("HiddenToOutput")
    assert np.isnan(matrix).any()
    for source in (sim, data):
        image = ns.plot.weights(source, "HiddenToOutput").images[0].get_array()
        np.testing.assert_allclose(image.filled(np.nan), matrix)
        field = meshes(ns.plot.receptive_fields(source, "HiddenToOutput", units=[1]))[0]
        np.testing.assert_allclose(field.filled(np.nan)[:, 4:].ravel(), matrix[1, 6:])


def test_similar_patterns_lie_together(data):
    ax = ns.plot.clusters(data, "Input")
    assert {text.get_text() for text in ax.get_yticklabels()} == {"store", "ignore", "recall"}
    points = [each.get_offsets() for each in ns.plot.components(data, "Input").collections]
    np.testing.assert_allclose(points[1][0], points[1][1], atol=1e-6)
    assert np.linalg.norm(points[0] - points[2]) == pytest.approx(0.95 * 2**0.5)


def test_architecture_tells_links_apart_and_keeps_boxes_clear(sim, data):
    for source in (sim.network, data):
        ax = ns.plot.architecture(source)
        arrows = [each for each in ax.patches if isinstance(each, FancyArrowPatch)]
        assert len(arrows) == sim.network.to_networkx().number_of_edges()
        assert len({arrow.get_edgecolor() for arrow in arrows}) == 3
        boxes = [each.get_bbox() for each in ax.patches if isinstance(each, FancyBboxPatch)]
        assert [box.count_overlaps(boxes) for box in boxes] == [1] * 7
        height = {text.get_text(): -text.get_position()[1] for text in ax.texts}
        assert height["Input"] < height["Hidden"] < height["Output"]


@pytest.mark.parametrize(
    ("suffix", "draw"),
    [
        ("png", ns.plot.raster),
        ("svg", ns.plot.activations),
        ("pdf", ns.plot.architecture),
        ("png", lambda data, ax: ns.plot.clusters(data, AWKWARD, ax=ax)),
        ("png", lambda data, ax: ns.plot.components(data, AWKWARD, ax=ax)),
        ("png", lambda data, ax: ns.plot.weights(data, f"{AWKWARD}ToHidden", ax=ax)),
        ("png", lambda data, ax: ns.plot.receptive_fields(data, f"{AWKWARD}ToHidden", ax=ax)),
        ("png", lambda data, ax: ns.plot.confusion([AWKWARD], [AWKWARD], ax=ax)),
    ],
)
def test_figures_use_the_given_axes_and_keep_names_as_text(suffix, draw, tmp_path):
    data = ns.view.capture(ns.Simulator(gated_network(AWKWARD)), gated_trials(AWKWARD))
    figure, ax = pyplot.subplots(dpi=40)
    assert draw(data, ax=ax) is ax
    assert pyplot.get_fignums() == [figure.number]
    figure.savefig(tmp_path / f"figure.{suffix}")  # as mathematics, the name would not parse


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda d: ns.plot.raster(d, layers=["Hiden"]), "Did you mean 'Hidden'"),
        (lambda d: ns.plot.raster(d, variable="acts"), "Did you mean 'act'"),
        (lambda d: ns.plot.raster(d, signals=["dopamin"]), "Did you mean 'dopamine'"),
        (lambda d: ns.plot.raster(d, trials=slice(9, 12)), "4 trials"),
        (lambda d: ns.plot.raster(d.isel(time=[])), "no samples"),
        (lambda d: ns.plot.raster(d["Hidden.act"].values), "ndarray"),
        (lambda d: ns.plot.activations(d, 4), "trial"),
        (lambda d: ns.plot.activations(d, phases=["minis"]), "Did you mean 'minus'"),
        (lambda d: ns.plot.activations(d[["dopamine"]]), r"\*\.act"),
        (lambda d: ns.plot.clusters(d), "Name one of the recorded layers"),
        (lambda d: ns.plot.components(d.isel(time=[0]), "Input"), "differ"),
        (lambda d: ns.plot.weights(d["Hidden.act"], "InputToHidden"), "Only a capture"),
        (lambda d: ns.plot.receptive_fields(d, "InputToHidden", units=[12]), "units"),
        (lambda d: ns.plot.confusion([0, 1], [0]), "one true and one predicted"),
        (lambda d: ns.plot.confusion([0, 2], [0, 1], labels=["a", "b"]), "class 2"),
    ],
)
def test_a_wrong_request_names_its_cause(data, draw, message):
    with pytest.raises(ns.ValidationError, match=message):
        draw(data)


def test_naming_the_packages_imports_no_figure_library():
    code = "import sys, neurosim as ns; ns.plot, ns.view; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
