"""Texts as bags of words."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import ValidationError


def read_paragraphs(path: Path) -> list[list[str]]:
    """Return the words between blank lines, without a first one such as "Q:" that is a label."""
    try:
        text = path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise ValidationError(f"Cannot read the text {path}: {error}") from None
    found = [re.sub(r"^\s*\w+:", "", each).split() for each in re.split(r"\n\s*\n", text)]
    if not any(found) or "\0" in text:
        raise ValidationError(f"{path} has no words in plain text.")
    return [words for words in found if words]


def bags(paragraphs: Sequence[Sequence[str]], vocabulary: Sequence[str]) -> NDArray[np.float32]:
    """Return a row for each paragraph, with 1 for each word of the vocabulary that it has."""
    places = {word: place for place, word in enumerate(vocabulary)}
    rows = np.zeros((len(paragraphs), len(vocabulary)), np.float32)
    for row, words in zip(rows, paragraphs, strict=True):
        row[[places[word] for word in words if word in places]] = 1
    return rows
