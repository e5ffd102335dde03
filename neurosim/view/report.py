"""The figures and the page that sum up an experiment."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import pandas
from matplotlib import pyplot
from matplotlib.figure import Figure

from neurosim import plot
from neurosim.plot.curves import measures
from neurosim.plot.samples import Samples
from neurosim.view.content import page_content
from neurosim.view.pages import render
from neurosim.view.report_parts import download, findings, prose, terms

DOTS_PER_INCH, MOST_PANELS, MOST_CURVES, MOST_CONDITIONS = 140, 4, 3, 21
CONTENTS = {
    "runs.csv": "a row per run, with its settings and measures",
    "epochs.csv": "a row per run and round of training",
    "trials.csv": "a row per run and trial",
    "summary.json": "the means and intervals, and what it takes to repeat them",
}


class Reported(Protocol):
    """What this module reads of an experiment's results. Experiments import it, not the reverse."""

    description: str
    swept: list[str]
    showcased: str
    glossary: dict[str, str]
    checks: list[Any]
    figures: dict[str, Any]
    recordings: dict[str, Any]

    @property
    def epochs(self) -> pandas.DataFrame: ...
    @property
    def summary(self) -> pandas.DataFrame: ...
    def table(self) -> pandas.DataFrame: ...
    def table_files(self) -> dict[str, pandas.DataFrame]: ...
    def main_measures(self) -> list[str]: ...
    def settings_as_text(self) -> dict[str, str]: ...


class Picture(NamedTuple):
    file: str
    title: str
    caption: str
    width: int
    """In CSS pixels."""
    png: str
    """In base64, so that the page stays whole when it is sent on by itself."""


def write_report(results: Reported, folder: Path, tables: Path) -> None:
    """Write report.html, and each of its figures as a PNG file. It embeds those in `tables`."""
    pictures: dict[str, Picture] = {}
    with pyplot.ioff():
        for name, figure in _figures(results):
            stem = re.sub(r"[^\w-]+", "_", name).strip("_")[:80].lower() or "figure"
            while stem in pictures:
                stem += "_"
            pictures[stem] = _saved(figure, name, folder / f"{stem}.png")
    summary, _, details = results.description.strip().partition("\n\n")
    measured, files = results.summary["measure"], [*results.table_files(), "summary.json"]
    page = render(
        "report.html",
        results=results,
        prose=prose,
        summary=summary,
        findings=findings(results.checks, measured),
        terms=terms(results.glossary, [*measured, *measures(results.epochs)[:MOST_CURVES]]),
        downloads=[(download(tables / name), CONTENTS[name]) for name in files],
        details=details.split("\n\n") if details else [],
        table=_published_beside_ours(results),
        settings=results.settings_as_text(),
        pictures=list(pictures.values()),
        content=results.recordings and page_content(results.recordings),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _published_beside_ours(results: Reported) -> pandas.DataFrame:
    table, after_ours = results.table(), len(results.swept) + 2
    columns = list(range(table.shape[1]))
    if table.columns[-1] == "published":
        columns.insert(after_ours, columns.pop())
    return table.iloc[:, columns]


def _saved(figure: Figure, name: str, path: Path) -> Picture:
    figure.savefig(path, dpi=DOTS_PER_INCH)
    pyplot.close(figure)
    title, png = name.replace("_", " "), base64.b64encode(path.read_bytes()).decode()
    width = round(92 * figure.get_figwidth())
    return Picture(path.name, title[:1].upper() + title[1:], str(figure.get_label()), width, png)


def _figures(results: Reported) -> Iterator[tuple[str, Figure]]:
    summary = results.summary
    conditions = summary.groupby("measure").size().to_numpy().max(initial=0)
    compared = results.main_measures()
    if (
        summary["published"].notna().any() or results.swept
    ) and 0 < conditions <= 2 * MOST_CONDITIONS:
        figure, panels = _panels(len(compared), 3.4, 1.2 + 0.3 * conditions)
        for ax, measure in zip(panels, compared, strict=False):
            plot.estimates(summary, measure, ax=ax)
        yield "result", _captioned(_one_key(figure), "Means over the runs.")
    if logged := measures(results.epochs):
        figure, panels = _panels(min(len(logged), MOST_CURVES), 4.6, 3.3)
        for ax, measure in zip(panels, logged, strict=False):
            plot.learning_curves(results.epochs, measure, by=results.swept, ax=ax)
        caption = (
            "Thick lines are means, bands hold the middle half of the runs, and thin lines are "
            "single runs. A run that has stopped counts with its last value."
        )
        yield "learning_curves", _captioned(_one_key(figure), caption)
    yield from results.figures.items()
    for name, data in list(results.recordings.items())[-1:]:
        samples, origin = Samples(data), f" From the recording “{name}” ({results.showcased})."
        caption = "Boxes are layers, and lozenges are signals."
        yield "architecture", _captioned(plot.architecture(data).figure, caption)
        if samples.by_variable:
            caption = "Every layer in its true shape, at the end of the phase named below it."
            yield "activations", _captioned(plot.activations(data).figure, caption + origin)
        caption = "Each row is a unit, and time runs to the right."
        yield "raster", _captioned(plot.raster(data).figure, caption + origin)


def _panels(count: int, width: float, height: float) -> tuple[Figure, list[pyplot.Axes]]:
    count = min(count, MOST_PANELS)
    figure = Figure((min(1.4 + width * count, 11), height), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def _one_key(figure: Figure) -> Figure:
    """Keep one legend, above all the panels, and the conditions' names on the first panel only."""
    legends: list[Any] = [ax.get_legend() for ax in figure.axes]
    names = [text.get_text() for text in legends[0].get_texts()][:MOST_CONDITIONS]
    columns = max(1, int(figure.get_figwidth() / (0.075 * max(map(len, names)) + 0.6)))
    look: Any = {"loc": "outside upper left", "frameon": False, "fontsize": 9, "ncols": columns}
    figure.legend(legends[0].legend_handles[: len(names)], names, **look)
    figure.set_figheight(figure.get_figheight() + 0.2 * ((len(names) - 1) // columns))
    for index, (ax, legend) in enumerate(zip(figure.axes, legends, strict=True)):
        legend.remove()
        if index and ax.yaxis_inverted():
            ax.set(ylabel="", yticks=[])
    return figure


def _captioned(figure: Any, caption: str) -> Figure:
    figure.set_label(caption)
    return figure
