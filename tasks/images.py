"""Finds image files, and reads them as grey levels."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from neurosim.errors import ValidationError

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".pgm", ".webp"}


def images_in(folder: Path) -> list[Path]:
    """Return a folder's images in the order of their names, without the hidden ones."""
    paths = sorted(folder.iterdir(), key=lambda path: path.name.lower())
    return [p for p in paths if p.suffix.lower() in IMAGE_SUFFIXES and not p.name.startswith(".")]


def grey_levels(path: Path) -> NDArray[np.float32]:
    """Return the pixels on a scale of 0 to 255."""
    from PIL import Image

    try:
        with Image.open(path) as image:
            return np.asarray(image.convert("F")) / (257 if image.mode.startswith("I;16") else 1)
    except (OSError, Image.DecompressionBombError) as error:
        raise ValidationError(f"Cannot read the image {path}: {error}") from None
