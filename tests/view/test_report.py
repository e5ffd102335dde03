import html
import re

import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from view_networks import AWKWARD, gated_network, gated_trials

import neurosim as ns
from neurosim.view.report_parts import download, prose


@ns.define_experiment(runs=2, sweep={"gain": [1, 2]}, published={"score": 0.4321}, source=AWKWARD)
def demo(seed: int, gain: int = 1, note: str = AWKWARD) -> ns.Result:
    """One line.

    More <b>detail</b>.
    """
    if (seed, gain) == (8, 2):
        raise RuntimeError("<i>broke</i>")
    sim = ns.Simulator(gated_network(), seed=seed)

    def showcase():
        own = {name: Figure((1, 1)) for name in ("raster", "../Up and out")}
        return ns.view.before_and_after(sim, gated_trials()) | own

    return ns.Result({"score": 0.125 * gain}, sim.train(gated_trials(), epochs=3), showcase)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return demo.run(seed=7, out=tmp_path_factory.mktemp("report") / "out")


@pytest.fixture(scope="module")
def page(results):
    return (results.folder / "report.html").read_text(encoding="utf-8")


def test_every_figure_gets_its_own_file_in_the_folder(results):
    assert {path.stem for path in results.folder.glob("*.png")} == {
        *("result", "learning_curves", "activations", "architecture"),
        *("raster", "raster_", "up_and_out"),
    }
    assert not pyplot.get_fignums()


def test_the_page_goes_from_the_result_to_the_command(results, page):
    text = html.unescape(re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", page, flags=re.S))
    parts = [
        "One line.",
        "More <b>detail</b>.",
        "Does not match",
        "0.125",
        "0.4321",
        "mean over the runs",
    ]
    parts += ["1 of 4 runs failed", "Learning curves", "Raster", "Variable"]
    parts += ["gain", "1, 2", "7 to 8", results.command]
    assert re.search(".*".join(map(re.escape, parts)), text, re.S)


def test_figures_take_the_results_themselves(results):
    curves = ns.plot.learning_curves(results, ax=Figure().subplots())
    names = [text.get_text() for text in curves.get_legend().get_texts()]
    assert names == ["gain = 1, 2 runs", "gain = 2, 1 run"]
    means = ns.plot.estimates(results, ax=Figure().subplots())
    assert means.get_xlabel() == "score"
    assert list(means.lines[0].get_xdata()) == [0.125, 0.25]


def test_backticks_become_code_and_nothing_else_becomes_markup():
    assert prose("`<a>` & ``b``") == "<code>&lt;a&gt;</code> &amp; <code>b</code>"


def test_a_table_too_large_to_send_is_named_and_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr("neurosim.view.report_parts.MOST_ZIPPED_BYTES", 10)
    (tmp_path / "big.csv").write_bytes(b"0" * 2_000_000)
    assert download(tmp_path / "big.csv") == ("big.csv", "2.0 MB", "")


def test_users_text_stays_text(page):
    assert not re.search("<img src=x|<b>detail|<i>broke", page)
    assert "&lt;i&gt;broke" in page


@pytest.mark.parametrize(
    "outcome",
    [
        {"score": 1},
        {"kind": "only text"},
        ns.Result({"score": float("nan")}, {"note": ["a", "b"]}),
        ns.Result({"score": float("inf")}, {"loss": [float("inf"), None, 1]}),
    ],
)
def test_an_experiment_with_little_to_show_has_a_report(outcome, tmp_path):
    @ns.define_experiment(runs=2, sweep={"measure": [None, 2]})
    def little(seed: int, measure: int | None = None):
        return outcome

    little.run(out=tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "How it was run" in page and "net-view" not in page
