"""Uses the pages in headless Chromium, and checks what they show against the recording."""

import zipfile

import numpy as np
import pytest
from browsers import READY, centre, chromium, colour_at, hover, shown_as
from matplotlib.colors import to_rgb
from view_networks import AWKWARD, gated_network, gated_trials, growing_simulator

import neurosim as ns
from neurosim.plot.style import WEIGHT, scale_of
from neurosim.view import content

HIDDEN = (2, 2, 3)  # stripes, rows, columns


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        yield browser.new_context(offline=True).new_page()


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


def test_keys_work_after_a_click_on_a_link_a_menu_or_a_button(show, shown):
    link = '<a href="#view">Net view</a><div style="height: 2000px"></div><main id="view"'
    page = show(ns.view.NetView(shown).html.replace("<main", link))
    page.keyboard.press("ArrowRight")
    assert now(page) == 19  # the view is out of sight
    page.get_by_role("link").click()
    page.keyboard.press("ArrowRight")
    assert now(page) == 20
    page.locator(".variable").dispatch_event("pointerdown")
    page.locator(".variable").press("ArrowDown")
    assert (now(page), page.locator(".variable").input_value()) == (40, "act")
    page.get_by_role("button", name="Previous trial").click()
    page.keyboard.press("Space")
    assert page.get_by_role("button", name="Play").get_attribute("aria-pressed") == "true"
    assert now(page) >= 20


def test_a_variable_has_its_own_range_and_a_raster(page, shown):
    page.locator(".variable").select_option("vm")
    values = [each[name] for each in shown.values() for name in each if name.endswith(".vm")]
    ends = min(v.min().item() for v in values), max(v.max().item() for v in values)
    key = page.locator(".activity-key span").all_text_contents()
    assert [float(end) for end in key] == pytest.approx(ends, abs=0.006) and ends[0] > 0.1
    page.locator(".variable").select_option("act")
    page.locator(".raster-layer").select_option("Input")
    row = page.get_by_title("Input raster").bounding_box()
    box = page.get_by_role("slider").bounding_box()
    first_unit = [colour_at(page, box["x"] + at * box["width"], row["y"] + 10) for at in (0.1, 0.4)]
    assert first_unit[0].sum() < first_unit[1].sum() - 1  # on in the first trial alone


def test_a_finger_reads_weights_steps_scrolls_and_lets_go(tab, shown):
    phone = {"viewport": {"width": 360, "height": 520}, "has_touch": True}
    with tab.context.browser.new_context(**phone) as context:
        page = context.new_page()
        page.set_content(ns.view.NetView(shown).html)
        page.wait_for_selector(READY)
        box = page.get_by_role("slider").bounding_box()
        assert box["y"] + 20 < 520
        touches = context.new_cdp_session(page)
        for kind, down in [("touchStart", [10]), ("touchMove", [-40]), ("touchEnd", [])]:
            points = [{"x": box["x"] + 100, "y": box["y"] + y} for y in down]
            touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        assert now(page) == 19
        page.get_by_label("Hidden", exact=True).tap(position={"x": 8, "y": 8})
        page.get_by_label("Input", exact=True).tap()
        assert "InputToHidden" in page.locator(".tip").text_content()
        page.get_by_role("button", name="Next cycle").tap()
        assert now(page) == 20
        page.get_by_role("button", name="Let go of Hidden unit 0, stripe 1").tap()
        assert page.locator(".weighted").count() == 0


def test_a_dark_theme_makes_the_active_bright(page):
    on, off = (centre(page, "Input", unit, (1, 1, 3)) for unit in (0, 1))
    page.emulate_media(color_scheme="dark")
    try:
        page.wait_for_function(
            "() => !document.querySelector('.key i').style.background.includes('rgb(241, 243')"
        )
        assert colour_at(page, on[0] + 12, on[1]).sum() > 2
        assert colour_at(page, off[0] + 12, off[1]).sum() < 0.6
    finally:
        page.emulate_media(color_scheme="light")


def test_a_long_row_wraps_and_many_trials_get_numbers_alone(show):
    net = ns.Network("long", [ns.Phase("minus", 1), ns.Phase("plus", 1)])
    net.add(ns.leabra.Input("Input", 500))
    trials = {"name": ["i", "a long name"] * 60, "Input": np.tile(np.arange(500) / 500, (120, 1))}
    spy = """<script>const write = CanvasRenderingContext2D.prototype.fillText; written = [];
        CanvasRenderingContext2D.prototype.fillText = function (...all) {
            written.push(`${all[0]}`); write.apply(this, all); };</script><main"""
    html = ns.view.NetView(ns.view.capture(ns.Simulator(net), trials)).html
    page = show(html.replace("<main", spy))
    written = page.evaluate("written")
    assert len(written) > 10 and all(text.isdigit() for text in written)
    box = page.get_by_label("Input", exact=True).bounding_box()
    assert box["width"] * box["height"] > 500 * 8 * 8 and box["height"] > 50
    page.mouse.move(box["x"] + 6, box["y"] + box["height"] - 6)
    name, value = page.locator(".tip > *").all_text_contents()
    assert int(name.split()[-1]) > 400
    assert float(value.split()[-1]) == shown_as(min(int(name.split()[-1]) / 500, 0.95))


def test_a_category_of_abl_shows_its_predictions(show):
    from neurosim.models.abl import ABLClassifier

    model = ABLClassifier(random_state=0).fit([[0.0], [0.1], [0.9], [1.0]], [0, 0, 1, 1])
    sim = model.simulators_[0]
    page = show(ns.view.NetView(sim).html)
    page.get_by_label("Category", exact=True).press("Enter")
    page.locator(".direction").select_option("out")
    for unit, weight in enumerate(sim.weights("OutputToCategory")[0]):
        assert hover(page, "Output", unit, (1, 1, 2))[1]["OutputToCategory"] == shown_as(weight)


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
