"""The parts of a report that are not figures: its prose, its verdict and its downloads."""

import base64
import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup, escape

MOST_PLAIN_BYTES, MOST_ZIPPED_BYTES = 500_000, 15_000_000
"""A larger table is zipped, and one that is still too large for an email stays in the folder."""

USUAL_TERMS = {
    "converged": "the share of runs that learned the task",
    "epochs": "the rounds of training that a run took",
    "test_accuracy": "the share of right answers in the test",
    "failed": "the share of runs that ended in an error",
    "error": "in a learning curve, the share of trials with a wrong answer",
    "correct": "in a learning curve, the share of trials whose strongest answer was right",
    "sse": "in a learning curve, the summed squared error of an answer",
}
_OUTCOMES = {
    "matches": "cannot be told from the published figure",
    "higher": "is higher than published",
    "lower": "is lower than published",
    "untested": "cannot be compared",
}
_IN_PLAIN_WORDS = {
    ("converged", "higher"): "More runs learn the task",
    ("converged", "lower"): "Fewer runs learn the task",
    ("epochs", "higher"): "Learning is slower",
    ("epochs", "lower"): "Learning is faster",
    ("test_accuracy", "higher"): "More test answers are right",
    ("test_accuracy", "lower"): "Fewer test answers are right",
}


class Finding(NamedTuple):
    outcome: str
    text: str


class Download(NamedTuple):
    name: str
    size: str
    address: str
    """Holds the file itself. It is empty if the file is too large for that."""


def prose(text: str) -> Markup:
    """Return a user's text as HTML, in which only what is between backticks becomes markup."""
    return Markup(re.sub(r"(`{1,2})([^`]+)\1", r"<code>\2</code>", str(escape(text))))


def terms(glossary: Mapping[str, str], measures: Iterable[str]) -> dict[str, str]:
    """Return the experiment's glossary, and the usual meaning of those measures that it has."""
    names = {str(measure) for measure in measures}
    usual = {name: meaning for name, meaning in USUAL_TERMS.items() if name in names}
    if any(name.endswith(" if converged") for name in names):
        usual["if converged"] = "over only those runs that learned the task"
    return {**glossary, **{name: text for name, text in usual.items() if name not in glossary}}


def findings(checks: Sequence[Any], measures: Iterable[str]) -> list[Finding]:
    """Give each claim a line, and each measure one for all conditions that came out alike."""
    groups: dict[tuple[str, str], list[Any]] = {}
    for check in checks:
        groups.setdefault((check.about, check.outcome), []).append(check)
    lines, figures = [], set(measures)
    for (about, outcome), alike in groups.items():
        detail = " at ".join(filter(None, [alike[0].detail, alike[0].condition]))
        if about in figures and outcome in _OUTCOMES:
            plain = _IN_PLAIN_WORDS.get((about.removesuffix(" if converged"), outcome))
            text = f"{plain} than published" if plain else f"`{about}` {_OUTCOMES[outcome]}"
            count = f" in {len(alike)} conditions" * (len(alike) > 1)
            lines.append(
                Finding(outcome, f"{text}{count} ({'for example, ' * bool(count)}{detail}).")
            )
        else:
            lines.append(Finding(outcome, f"{about} ({detail})" if detail else about))
    return lines


def download(path: Path) -> Download:
    name, content = path.name, path.read_bytes()
    if len(content) > MOST_PLAIN_BYTES:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:  # A ZipInfo has a fixed date.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        if packed.tell() > MOST_ZIPPED_BYTES:
            return Download(name, _size(content), "")
        name, content = f"{name}.zip", packed.getvalue()
    address = f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"
    return Download(name, _size(content), address)


def _size(content: bytes) -> str:
    count = len(content)
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{max(1, round(count / 1e3))} kB"
