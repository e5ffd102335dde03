"""Small pictures of a scene task's objects: handwritten digits, or a user's own images."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.describe.parameters import checked
from neurosim.errors import UnknownNameError, ValidationError
from neurosim.io.sheets import name_key
from neurosim.tasks.images import grey_levels, images_in
from neurosim.tasks.split import Split

SIDE, LARGEST_SIDE = 8, 32
FEWEST_IMAGES = 3
"""Of an object. A third of its images are held out for the test."""


def patches(
    objects: Sequence[str],
    images: str | os.PathLike[str] | None = None,
    *,
    side: int = SIDE,
    seed: int = 0,
) -> Split:
    """Return square pictures as rows of grey levels, from 0 for black to 1 for white.

    Args:
        objects: Their names. Without `images`, the first is the digit 0, the next 1, and so on.
        images: A folder that holds a folder of images for each object, with the object's name.
        side: Each picture is scaled to this many pixels across and down.
        seed: Decides which third of each object's pictures is held out. It is one stretch of
            them, since neighbours tend to share a source. Copies count as one picture.
    """
    checked(side, int, "side", low=2, high=LARGEST_SIDE)
    pictures = _digits(len(objects)) if images is None else _read(Path(images), objects)
    start, train, test = np.random.default_rng(seed).random(), [], []
    for name, own in zip(objects, pictures, strict=True):
        rows = np.reshape([_scaled(picture, side) for picture in own], (-1, side * side))
        rows = rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]
        rows = np.roll(rows, -int(start * len(rows)), axis=0)
        if len(rows) < FEWEST_IMAGES:
            raise ValidationError(
                f"The object {name} needs {FEWEST_IMAGES} or more images that differ at {side} × "
                f"{side} pixels, so that some can be held out, but it has {len(rows)}."
            )
        test.append(rows[: len(rows) // 3])
        train.append(rows[len(rows) // 3 :])
    return Split(*_labelled(train), *_labelled(test), tuple(objects))


def draw_patches(
    split: Split, labels: NDArray[Any], rng: np.random.Generator, *, held_out: bool
) -> NDArray[np.float64]:
    """Return a random picture of each of these objects, from one part of the split."""
    rows = split.test_features if held_out else split.train_features
    known = split.test_labels if held_out else split.train_labels
    return rows[[rng.choice(np.flatnonzero(known == label)) for label in labels]]


def _labelled(groups: list[NDArray[Any]]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    labels = np.arange(len(groups)).repeat([len(rows) for rows in groups])
    return np.concatenate(groups).astype(np.float64), labels


def _digits(count: int) -> list[Any]:
    from sklearn.datasets import load_digits

    if count > 10:
        raise ValidationError(f"Ten digits cannot stand for {count} objects. Give images=FOLDER.")
    digits = load_digits()
    return [1 - digits.images[digits.target == digit] / 16 for digit in range(count)]


def _read(folder: Path, objects: Sequence[str]) -> list[Any]:
    folder, wanted = folder.expanduser(), {name_key(name): name for name in objects}
    need = f"images must hold a folder for each of the objects {', '.join(objects)}"
    if not folder.is_dir():
        raise ValidationError(f"{need}, but {folder} is not a folder.")
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not path.name.startswith("."):
            if name_key(path.name) not in wanted:
                raise UnknownNameError(f"{folder} has a folder for no object:", path.name, objects)
            if (twin := found.setdefault(name_key(path.name), path)) != path:
                raise ValidationError(f"{twin} and {path} would be one object. Keep one of them.")
    if missing := [name for key, name in wanted.items() if key not in found]:
        raise ValidationError(f"{need}, but {folder} has none for {', '.join(missing)}.")
    return [(grey_levels(path) / 255 for path in images_in(found[key])) for key in wanted]


def _scaled(picture: NDArray[Any], side: int) -> NDArray[Any]:
    from PIL import Image

    image = Image.fromarray(picture.astype(np.float32))
    return np.asarray(image.resize((side, side), Image.Resampling.BOX))
