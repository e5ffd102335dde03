"""Uses the pages in headless Chromium, and checks what they show against the recording."""

import shutil
import zipfile

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from view_networks import AWKWARD, gated_network, gated_trials, growing_simulator

import neurosim as ns
from neurosim.plot.style import WEIGHT, scale_of
from neurosim.view import content

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
READY = '.net-view[aria-busy="false"]'
HIDDEN = (2, 2, 3)  # stripes, rows, columns


@pytest.fixture(scope="module")
def tab():
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not executable:
        pytest.skip("no Chromium or Chrome is on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        yield browser.new_context(offline=True).new_page()
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a page from disk. Any error, dialog or further request fails the test."""
    path, faults = tmp_path / "page.html", []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda dialog: (faults.append(dialog), dialog.dismiss()),
        "console": lambda message: message.type == "error" and faults.append(message.text),
        "request": lambda request: (
            request.url.startswith(("file:", "data:")) or faults.append(request)
        ),
    }

    def open_page(html, width=1200):
        path.write_text(html, encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri())
        tab.frames[-1].wait_for_selector(READY)
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


@pytest.fixture(scope="module")
def sim():
    sim = ns.Simulator(gated_network(), seed=3)
    sim.train(gated_trials(), epochs=2)
    sim["InputToHidden.wt"] = 0.9 * sim["InputToHidden.wt"]  # so that every weight has changed
    return sim


@pytest.fixture(scope="module")
def shown(sim):
    return ns.view.before_and_after(sim, gated_trials())


@pytest.fixture
def page(show, shown):
    return show(ns.view.NetView(shown).html)


def centre(page, layer, unit, shape):
    """Where a unit should be, from the size of its layer alone."""
    pool, row, column = np.unravel_index(unit, shape)
    box = page.get_by_label(layer, exact=True).bounding_box()
    across = (pool * shape[2] + column + 0.5) / (shape[0] * shape[2])
    return box["x"] + across * box["width"], box["y"] + (row + 0.5) / shape[1] * box["height"]


def hover(page, layer, unit, shape):
    """Return the unit's name, and the numbers that its tip shows."""
    page.mouse.move(*centre(page, layer, unit, shape))
    name, *lines = page.locator(".tip > *").all_text_contents()
    pairs = (line.rsplit(" ", 1) for line in lines)
    return name, {key: float(value.replace("–", "nan")) for key, value in pairs}


def colour_at(page, x, y):
    script = """([x, y]) => {
        const canvas = document.elementFromPoint(x, y), box = canvas.getBoundingClientRect();
        return [...canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data];
    }"""
    return np.array(page.evaluate(script, [x, y])[:3]) / 255


def scrub(page, *times):
    box = page.get_by_role("slider").bounding_box()
    places = [(box["x"] + (time + 0.5) / 80 * box["width"], box["y"] + 10) for time in times]
    page.mouse.move(*places[0])
    page.mouse.down()
    page.mouse.move(*places[-1])
    page.mouse.up()


def now(page):
    return int(page.get_by_role("slider").get_attribute("aria-valuenow"))


def readouts(page):
    names, values = (
        page.locator(f".names .{kind}").all_text_contents() for kind in ("name", "value")
    )
    return dict(zip(names, values, strict=True))


def shown_as(value):
    return pytest.approx(float(value), rel=6e-4, abs=1e-30, nan_ok=True)


def test_row_0_of_an_emergent_picture_is_at_the_bottom(show):
    net = ns.Network("picture")
    net.add(ns.leabra.Input("Input", (3, 2), origin="lower"))
    capture = ns.view.capture(ns.Simulator(net), {"Input": [[[0.9, 0], [0, 0], [0, 0]]]})
    page = show(ns.view.NetView(capture).html)
    top_left, bottom_left = (centre(page, "Input", place, (1, 3, 2)) for place in (0, 4))
    assert colour_at(page, *bottom_left).sum() < colour_at(page, *top_left).sum() - 1
    assert hover(page, "Input", 4, (1, 3, 2)) == ("Input unit 0", {"act": shown_as(0.9)})


def test_scrubbing_shows_the_recorded_values_and_colours(page, shown):
    data = shown["after training"]
    scrub(page, 70, 27)
    assert page.locator(".moment").text_content() == "Trial 2 of 4: ignore · minus · cycle 7"
    values, colours = data["Hidden.act"].values[27].ravel(), scale_of({"": np.ones(1)}).colours
    assert np.ptp(values) > 0.2
    for unit, value in enumerate(values):
        name, tip = hover(page, "Hidden", unit, HIDDEN)
        assert (name, tip) == (
            f"Hidden unit {unit}, stripe {unit // 6 + 1}",
            {"act": shown_as(value)},
        )
        painted = colour_at(page, *centre(page, "Hidden", unit, HIDDEN))
        np.testing.assert_allclose(painted, colours.to_rgba(value)[:3], atol=0.03)
    page.locator(".variable").select_option("vm")
    assert hover(page, "Hidden", 7, HIDDEN)[1] == {
        "vm": shown_as(data["Hidden.vm"][27, 0, 1, 0, 1])
    }


def test_the_timeline_shows_gates_and_dopamine(page):
    for time, expected in [
        (4, ("0.95", "0", "0")),
        (30, ("0", "0", "-0.25")),
        (79, ("0", "0.95", "0.75")),
    ]:
        scrub(page, time)
        assert tuple(map(readouts(page).get, ("left", "right", "dopamine"))) == expected
    box = page.get_by_role("slider").bounding_box()
    for stripe, time, is_go in [("left", 4, True), ("left", 64, False), ("right", 64, True)]:
        row = page.get_by_title(stripe, exact=True).bounding_box()
        painted = colour_at(page, box["x"] + (time + 0.5) / 80 * box["width"], row["y"] + 10)
        assert np.allclose(painted, to_rgb("#009e73"), atol=0.03) == is_go


def test_a_click_shows_weights_before_and_after_training(page, sim, shown):
    scrub(page, 33)
    page.mouse.click(*centre(page, "Hidden", 7, HIDDEN))
    untrained = ns.Simulator(sim.network, sim.seed)
    assert abs(untrained.weights("InputToHidden") - sim.weights("InputToHidden"))[7, 1] > 1e-3
    for name, each in [("before training", untrained), ("after training", sim)]:
        page.get_by_role("button", name=name).click()
        weight = each.weights("InputToHidden")[7, 1]
        assert hover(page, "Input", 1, (1, 1, 3)) == (
            "Input B",
            {"act": 0.95, "InputToHidden": shown_as(weight)},
        )
        x, y = centre(page, "Input", 1, (1, 1, 3))
        np.testing.assert_allclose(
            colour_at(page, x + 12, y), WEIGHT(0.5 + weight / 2)[:3], atol=0.03
        )
        for unit in (0, 1):  # the second has no synapse with this hidden unit
            tip = hover(page, "Output", unit, (1, 1, 2))[1]
            assert tip["HiddenToOutput"] == shown_as(each.weights("HiddenToOutput")[unit, 7])
            assert tip["OutputToHidden"] == shown_as(each.weights("OutputToHidden")[7, unit])
        course = float(readouts(page)["Hidden unit 7, stripe 2"])
        assert course == shown_as(shown[name]["Hidden.act"][33, 0, 1, 0, 1])
    page.locator(".direction").select_option("out")
    assert list(hover(page, "Output", 0, (1, 1, 2))[1]) == ["act", "HiddenToOutput"]


def test_the_keyboard_reaches_everything(page):
    steps = [("Home", 0), ("ArrowLeft", 0), ("ArrowRight", 1), ("ArrowDown", 21)]
    steps += [("Shift+ArrowRight", 34), ("ArrowUp", 14), ("End", 79), ("Shift+ArrowLeft", 74)]
    for key, time in steps:
        page.keyboard.press(key)
        assert now(page) == time, key
    page.get_by_label("Output", exact=True).press("Enter")
    for key in ("]", "v", "c"):
        page.keyboard.press(key)
    assert "Output unit 1" in readouts(page)
    assert page.locator(".variable").input_value() == "ge"
    assert page.locator(".captures [aria-pressed=true]").text_content() == "before training"
    page.keyboard.press("Escape")
    assert "Output unit 1" not in readouts(page)


def test_play_runs_to_the_end_and_can_be_paused(page):
    page.keyboard.press("Space")
    page.wait_for_selector('.scrubber:not([aria-valuenow="19"])')
    page.get_by_role("button", name="Play").click()
    paused = now(page)
    page.wait_for_timeout(250)
    assert 19 < paused == now(page) < 79
    page.locator(".speed").select_option("4")
    page.get_by_role("button", name="Play").click()
    page.wait_for_selector('.scrubber[aria-valuenow="79"]')
    assert page.get_by_role("button", name="Play").get_attribute("aria-pressed") == "false"


def test_names_stay_text_and_a_phone_needs_no_sideways_scrolling(show):
    data = ns.view.capture(ns.Simulator(gated_network(AWKWARD)), gated_trials(AWKWARD))
    page = show(ns.view.NetView({AWKWARD: data, "__proto__": data}).html, width=360)
    assert AWKWARD in page.locator(".moment").text_content()
    assert page.locator("h1").text_content() == AWKWARD
    assert hover(page, AWKWARD, 2, (1, 1, 3))[0] == f"{AWKWARD} {AWKWARD}"
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_thinned_page_says_so_and_keeps_true_cycles(show, shown, monkeypatch):
    monkeypatch.setattr(content, "MOST_SAMPLES", 12)
    page = show(ns.view.NetView(shown["after training"]).html)
    assert "the last 2 of 4 trials" in page.locator(".notices").text_content()
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    assert page.locator(".moment").text_content() == "Trial 3 of 4: ignore · minus · cycle 4"
    expected = shown["after training"]["Hidden.act"].values[44].flat[9]
    assert hover(page, "Hidden", 9, HIDDEN)[1] == {"act": shown_as(expected)}


def test_a_layer_may_be_empty_before_training(show):
    sim = growing_simulator()
    sim.grow("Grown")
    page = show(ns.view.NetView(ns.view.before_and_after(sim)).html)
    page.mouse.click(*centre(page, "Grown", 0, (30, 1, 1)))
    assert readouts(page)["Grown unit 0"] == "0.5"
    page.keyboard.press("c")
    assert page.locator(".note").text_content() == "no units"


def test_a_notebook_can_hold_it(show, shown):
    page = show(f"<!doctype html><h1>Notebook</h1>{ns.view.NetView(shown)._repr_html_()}")
    frame = page.frames[-1]
    frame.get_by_role("button", name="Next trial").click()
    assert now(frame) == 39
    assert frame.evaluate("document.documentElement.scrollHeight <= innerHeight")


def test_a_report_holds_it_and_needs_no_other_file(show, shown, tmp_path):
    @ns.define_experiment(runs=1)
    def demo(seed: int) -> ns.Result:
        return ns.Result({"score": 1.0}, showcase=lambda: shown)

    demo.run(out=tmp_path / "out")
    page = show((tmp_path / "out" / "report.html").read_text(encoding="utf-8"), width=360)
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="Next trial").click()
    assert now(page) == 39


@pytest.fixture(scope="module")
def reported(shown, tmp_path_factory):
    @ns.define_experiment(
        runs=2,
        sweep={"a_setting_with_a_long_name": [1, 2]},
        published={"a_measure_with_a_long_name": 123456.7},
        claims={AWKWARD: lambda results: True},
        glossary={AWKWARD: f"`{AWKWARD}`"},
    )
    def demo(seed: int, a_setting_with_a_long_name: int = 1) -> ns.Result:
        """What the task is."""
        measures, trials = {"a_measure_with_a_long_name": 1e5 * seed}, {"note": ["x" * 999] * 200}
        return ns.Result(measures, showcase=lambda: shown, trials=trials)

    return demo.run(out=tmp_path_factory.mktemp("report") / "out", workers=1).folder


def test_tables_and_figures_download_from_a_report_sent_alone(show, reported):
    page, received = show((reported / "report.html").read_text(encoding="utf-8")), {}
    for link in page.locator('.report a:not([href^="#"])').all():
        with page.expect_download() as waiting:
            link.click()
        name, path = waiting.value.suggested_filename, waiting.value.path()
        if name.endswith(".zip"):
            with zipfile.ZipFile(path) as archive:
                received[name[:-4]] = archive.read(name[:-4])
        else:
            received[name] = path.read_bytes()
    files = [file for file in reported.glob("[!.]*") if file.suffix != ".html"]
    assert received == {file.name: file.read_bytes() for file in files}


def test_a_dark_phone_shows_the_verdict_at_once_and_cuts_no_number(show, reported):
    page = show((reported / "report.html").read_text(encoding="utf-8"), width=320)
    page.emulate_media(color_scheme="dark")
    colours = page.evaluate("""[getComputedStyle(document.body).backgroundColor,
        getComputedStyle(document.querySelector(".lead")).color].map(c => +c.match(/\\d+/)[0])""")
    page.emulate_media(color_scheme="light")
    assert colours[0] < 50 and colours[1] > 200
    assert page.locator(".verdict").bounding_box()["y"] < 200
    cells = "[...document.querySelectorAll('.result td')].map(c => c.getBoundingClientRect().right)"
    assert max(page.evaluate(cells)) <= page.evaluate("document.documentElement.scrollWidth") == 320
