"""Runs the code in the manual, and the example scripts."""

import re
import runpy
import sys

import matplotlib.pyplot as plt
import pytest
from places import ROOT

BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEED_DATA = ("cats_dogs.py", "faces.py", "ra25.py")  # test_textbook.py runs these


def run_as_main(script, monkeypatch, folder):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    plt.close("all")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_a_page_runs(page, monkeypatch, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join(BLOCK.findall(page.read_text("utf-8"))), "utf-8")
    run_as_main(script, monkeypatch, tmp_path)


@pytest.mark.parametrize(
    "script",
    [each for each in sorted((ROOT / "examples").glob("*.py")) if each.name not in NEED_DATA],
    ids=lambda script: script.name,
)
def test_an_example_runs_and_shows_something(script, monkeypatch, tmp_path, capsys):
    run_as_main(script, monkeypatch, tmp_path)
    assert capsys.readouterr().out or any(tmp_path.iterdir())
