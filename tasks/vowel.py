"""Deterding's spoken vowels: eight speakers to train on, and seven others to test on.

The data are by David Deterding, Mahesan Niranjan, Tony Robinson and Peter Turney (CC BY 4.0).
"""

import hashlib
import os
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import ValidationError
from neurosim.tasks.split import Split

FILE_NAME = "vowel-context.data"
URL = (
    "https://archive.ics.uci.edu/ml/machine-learning-databases/"
    f"undocumented/connectionist-bench/vowel/{FILE_NAME}"
)
WORDS = ("heed", "hid", "head", "had", "hard", "hud", "hod", "hoard", "hood", "who'd", "heard")
FIELDS = 14  # test flag, speaker, sex, ten features, vowel
SHA256 = "79d7c377266de3b602fa6f20a4d5dea228433823f84dfb9aceb9d830795f23d1"
"""Of the numbers, since copies of the file differ in their separators."""


def vowels(data: str | os.PathLike[str] | None = None) -> Split:
    """Read vowel-context.data from the file or folder `data`, or else download it once."""
    path = download(URL) if data is None else Path(data).expanduser()
    table = _read(path / FILE_NAME if path.is_dir() else path)
    is_test, features, labels = table[:, 0] == 1, table[:, 3:-1], table[:, -1].astype(np.int64)
    return Split(features[~is_test], labels[~is_test], features[is_test], labels[is_test], WORDS)


def download(url: str, cache: str | os.PathLike[str] | None = None) -> Path:
    """Return the cached file. It is fetched if absent, and used only if it has the known data."""
    import platformdirs
    import pooch

    path = Path(cache or platformdirs.user_cache_dir("neurosim")) / FILE_NAME
    if path.exists():
        try:
            _verify(path)
        except ValidationError as error:
            raise ValidationError(f"{error} Delete that file to download it again.") from None
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder) / FILE_NAME
            pooch.HTTPDownloader(timeout=15)(url, draft, None)
            _verify(draft)
            draft.replace(path)
    except (OSError, ValidationError) as error:
        raise ValidationError(
            f"Could not download the vowel data. If you are offline, get {url} on another machine "
            f"and give its path as data=PATH, or save it as {path}. The cause was: {error}"
        ) from None
    return path


def _verify(path: Path) -> None:
    numbers = (_read(path) + 0.0).astype("<f8")  # adding 0 turns -0.000 into 0
    if hashlib.sha256(numbers.tobytes()).hexdigest() != SHA256:
        raise ValidationError(f"The numbers in {path} are not Deterding's: their checksum differs.")


def _read(path: Path) -> NDArray[np.float64]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise ValidationError(f"Cannot read the vowel data in {path}: {error}") from None
    rows = [
        _row(fields, f"{path}, line {number}")
        for number, line in enumerate(lines, 1)
        if (fields := line.replace(",", " ").split())
    ]
    table = np.array(rows).reshape(-1, FIELDS)
    if set(table[:, 0]) != {0, 1}:
        raise ValidationError(f"{path} needs training rows (first field 0) and test rows (1).")
    return table


def _row(fields: list[str], where: str) -> list[float]:
    if len(fields) != FIELDS:
        raise ValidationError(
            f"{where}: expected {FIELDS} numbers separated by spaces or commas, as in UCI's "
            f"{FILE_NAME}, but found {len(fields)}."
        )
    codes = {1: range(2), FIELDS: range(len(WORDS))}
    values = []
    for column, field in enumerate(fields, 1):
        try:
            value = float(field)
        except ValueError:
            value = np.nan
        if not np.isfinite(value) or value not in codes.get(column, [value]):
            wanted = (
                f"a whole number from 0 to {codes[column][-1]}" if column in codes else "a number"
            )
            raise ValidationError(f"{where}, column {column}: expected {wanted}, not {field!r}.")
        values.append(value)
    return values
