"""Starts the browsers, and reads what a net view shows."""

import asyncio
import contextlib
import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tornado.websocket import websocket_connect

READY = '.net-view[aria-busy="false"]'


def _executable(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"no {names[0]} is on the PATH")


@contextlib.contextmanager
def chromium():
    executable = _executable("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        yield browser
        browser.close()


def in_firefox(scripts, profile):
    """Open each URL, and return what its script gives. Playwright needs a Firefox of its own."""
    options = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    command = [_executable("firefox", "firefox-esr"), *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(m[0] for line in process.stderr if (m := re.search(r"ws://\S+", line)))
            driving = asyncio.wait_for(_over_webdriver(address, scripts), 120)
            with ThreadPoolExecutor() as thread:  # Playwright may have this one's event loop
                return thread.submit(asyncio.run, driving).result()
        finally:
            process.terminate()


async def _over_webdriver(address, scripts):
    socket = await websocket_connect(f"{address}/session")

    async def call(method, **params):
        await socket.write_message(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(await socket.read_message())
        assert reply["type"] == "success" and "exceptionDetails" not in reply["result"], reply
        return reply["result"]

    await call("session.new", capabilities={})
    tab, values = {"context": (await call("browsingContext.create", type="tab"))["context"]}, []
    for url, script in scripts.items():
        await call("browsingContext.navigate", url=url, wait="complete", **tab)
        given = await call("script.evaluate", expression=script, target=tab, awaitPromise=True)
        values.append(given["result"]["value"])
    socket.close()
    return values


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


def shown_as(value):
    return pytest.approx(float(value), rel=6e-4, abs=1e-30, nan_ok=True)
