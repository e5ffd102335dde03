"""Uses the live view in Chromium, in a real notebook server, and in Firefox."""

import os
import re
import secrets
import subprocess
import sys

import pytest
from browsers import READY, centre, chromium, hover, in_firefox, shown_as
from view_networks import AWKWARD, gated_network, gated_trials

import neurosim as ns

GI, HIDDEN = "Hidden.inhibition.gi", (2, 2, 3)


@pytest.fixture
def view():
    sim = ns.Simulator(gated_network(), seed=3)
    return ns.live.LiveView(sim, gated_trials(), parameters=[GI])


def test_the_pages_load_and_play_in_firefox(view, tmp_path):
    ns.view.NetView(ns.view.capture(view.sim, gated_trials())).save(tmp_path / "replay.html")
    script = """(async () => {
        const find = (selector) => document.querySelector(selector);
        const until = async (selector) => {
            while (!find(selector)) await new Promise((done) => setTimeout(done, 20));
        };
        await until('.net-view[aria-busy="false"]');
        find(".steps [value=epoch]")?.click();
        await until('.scrubber[aria-valuemax="79"]');
        find(".speed").value = 4;
        find(".play").click();
        await until('.play[aria-pressed="false"]');
        return find(".moment").textContent;
    })()"""
    with view.server() as server:
        urls = [(tmp_path / "replay.html").as_uri(), server.url]
        replayed, live = in_firefox(dict.fromkeys(urls, script), tmp_path)
    assert replayed == "Trial 4 of 4: recall · plus · cycle 19"
    assert re.fullmatch(r"Trial 4: \w+ · plus · cycle 19", live) and view.sim.epoch == 1


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser):
    """Any error, or any request to another place, fails the test."""
    page, faults, servers = browser.new_page(viewport={"width": 1300, "height": 900}), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("request", lambda r: r.url == servers[0].url or faults.append(r.url))

    def open_page(view):
        servers.append(view.server())
        page.goto(servers[0].url)
        page.wait_for_selector(READY)
        return page

    yield open_page
    page.close()
    servers[0].close()
    assert not faults


def test_change_step_and_look(show, view):
    page, twin = show(view), view.sim.untrained()
    field = page.get_by_label(GI, exact=True)
    for text, outcome in [("-1", f"{GI} is unchanged"), ("1.2", f"{GI} = 1.2")]:
        field.fill(text)
        field.press("Enter")
        page.get_by_text(outcome).wait_for()
    page.get_by_role("button", name="epoch", exact=True).click()
    page.get_by_text("Epoch 1 · 4 trials").wait_for()
    twin.network.set(GI, 1.2)
    twin.train(gated_trials())
    assert hover(page, "Hidden", 7, HIDDEN)[1] == {"act": shown_as(twin["Hidden.act"].flat[7])}
    page.mouse.click(*centre(page, "Hidden", 7, HIDDEN))
    page.wait_for_selector(".weighted")
    page.keyboard.press("4")
    page.get_by_text("Epoch 2 · 8 trials").wait_for()
    twin.train(gated_trials())
    tip = hover(page, "Input", 1, (1, 1, 3))[1]
    assert tip["InputToHidden"] == shown_as(twin.weights("InputToHidden")[7, 1])
    page.keyboard.press("Home")
    assert page.locator(".moment").text_content().startswith("Trial 1:")


def test_clicks_draw_lesion_and_undo_and_the_work_can_be_saved(show, view):
    page = show(view)
    page.get_by_role("button", name="draw").click()
    page.mouse.move(*centre(page, "Input", 0, (1, 1, 3)))
    page.mouse.down()
    page.mouse.move(*centre(page, "Input", 1, (1, 1, 3)))
    page.mouse.up()
    for tool, unit in [("lesion", 2), ("clamp", 3), ("lesion", 4)]:
        page.get_by_role("button", name=tool, exact=True).click()
        page.mouse.click(*centre(page, "Hidden", unit, HIDDEN))
    page.get_by_role("button", name="Undo lesion Hidden unit 2").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Python").click()
    assert download.value.path().read_text().splitlines() == [
        "sim.run_trial({'Input': [[1.0, 1.0, 0.0]]}, learn=False, label='drawn')",
        "sim.clamp('Hidden.act', 1.0, units=[3])",
        "sim.lesion('Hidden', units=[4])",
    ]


def test_a_run_outlasts_a_reload_and_names_stay_text_on_a_phone(show):
    view = ns.live.LiveView(ns.Simulator(gated_network(AWKWARD)), gated_trials(AWKWARD))
    page = show(view)
    page.get_by_role("button", name="Run").click()
    page.get_by_role("button", name="Stop").wait_for()
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    page.get_by_role("button", name="Stop").click()
    page.get_by_role("button", name="Run").wait_for()
    assert f"{view.sim.trial:,} trials" in page.locator(".status").text_content()
    assert AWKWARD in page.locator(".pick").text_content() and not page.locator("img").count()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_notebook_shows_it_and_a_later_cell_has_the_result(browser, notebook):
    page = browser.new_page(viewport={"width": 1300, "height": 1100})
    page.set_default_timeout(120_000)
    page.goto(notebook)
    # A cell that is run before the kernel has answered is dropped.
    page.wait_for_function("""() => {
        const context = window.jupyterapp?.shell.currentWidget?.sessionContext;
        return context?.isReady && context.kernelDisplayStatus === "idle";
    }""")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.session.kernel.info")
    page.locator(".jp-Cell .cm-content").first.press("Shift+Enter")
    frame = page.frame_locator('iframe[title="Live view"]')
    frame.get_by_role("button", name="epoch", exact=True).click()
    frame.get_by_text("Epoch 1 · 2 trials").wait_for()
    page.locator(".jp-Cell .cm-content").nth(1).press("Shift+Enter")
    page.get_by_text("after 1 epochs and 2 trials").wait_for()
    page.close()


FIRST_CELL = """import neurosim as ns
net = ns.Network()
net.connect(net.add(ns.leabra.Input("Input", 2)), net.add(ns.leabra.Target("Output", 2)))
view = ns.live.LiveView(ns.Simulator(net), {"Input": [[1, 0], [0, 1]], "Output": [[0, 1], [1, 0]]})
view"""


@pytest.fixture
def notebook(tmp_path):
    """The address of a notebook, on a server that keeps all its files in the test's folder."""
    nbformat = pytest.importorskip("nbformat")
    cells = [nbformat.v4.new_code_cell(source) for source in (FIRST_CELL, "view.sim")]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "a.ipynb")
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    token = secrets.token_hex(16)
    environment = os.environ | dict.fromkeys(folders, str(tmp_path)) | {"JUPYTER_TOKEN": token}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    options += ["--expose-app-in-browser"]
    options += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
    with subprocess.Popen(
        [sys.executable, "-m", "notebook", *options],
        cwd=tmp_path,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            found = (re.search(r"http://127.0.0.1:[1-9]\d*", line) for line in server.stderr)
            yield f"{next(filter(None, found))[0]}/notebooks/a.ipynb?token={token}"
        finally:
            server.terminate()
            server.communicate()
