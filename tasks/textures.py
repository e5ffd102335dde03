"""Natural textures, as the oriented contrast and the brightness of small regions of images."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim.describe.parameters import checked
from neurosim.errors import UnknownNameError, ValidationError
from neurosim.tasks.images import grey_levels, images_in
from neurosim.tasks.split import Split

ORIENTATIONS = np.radians([0, 45, 90, 135])
WAVELENGTHS = (3, 6, 12, 24)  # pixels
REGION_SIGMA = 8  # pixels: the Gaussian window over which a sample averages
TRAIN_GRID, TEST_GRID = (32, 24), (32, 12)  # 768 and 384 samples of each class
SMALLEST_SIDE, MOST_ROWS, MOST_CLASSES = 128, 100_000, 1000


def textures(
    data: str | os.PathLike[str],
    classes: int | Sequence[str] = 6,
    *,
    rows: int | None = None,
    validation: bool = False,
) -> Split:
    """Read a folder with one image per class.

    Args:
        classes: How many images to take, in the order of their names; or their names.
        rows: Keep only this many rows of each image, from the top.
        validation: Leave out the part of each image that is for testing, and divide the rest.
    """
    if rows is not None:
        checked(rows, int, "rows", low=SMALLEST_SIDE, high=MOST_ROWS)
    paths = _choose(Path(data).expanduser(), classes)
    images = {path.stem: grey_levels(path) for path in paths}
    tallest = max(map(len, images.values()))
    if rows is not None and rows > tallest:
        raise ValidationError(f"rows={rows}, but the tallest image has {tallest}.")
    if validation:
        images = {name: _parts(image)[0] for name, image in images.items()}
    return sample_images({name: image[:rows] for name, image in images.items()})


def _parts(image: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    return np.split(image, [image.shape[1] * 2 // 3], axis=1)


def sample_images(images: Mapping[str, ArrayLike]) -> Split:
    """Sample the left two thirds of each grey image for training, and the rest for testing.

    The parts are cut before they are filtered, so no pixel reaches both.
    """
    train, test = [], []
    for name, pixels in images.items():
        image = np.asarray(pixels, np.float32)
        if image.ndim != 2 or min(image.shape) < SMALLEST_SIDE:
            raise ValidationError(
                f"Texture {name!r} must be a grey image of at least {SMALLEST_SIDE} × "
                f"{SMALLEST_SIDE} pixels, but its shape is {image.shape}."
            )
        left, right = _parts(image)
        train.append(region_features(left, TRAIN_GRID))
        test.append(region_features(right, TEST_GRID))
    labels = np.arange(len(images))
    return Split(
        np.concatenate(train),
        labels.repeat(len(train[0])),
        np.concatenate(test),
        labels.repeat(len(test[0])),
        tuple(images),
    )


def region_features(image: NDArray[np.float32], grid: tuple[int, int]) -> NDArray[np.float64]:
    """Return 17 features for each region of a grid.

    They are the log Gabor amplitude at 4 scales × 4 orientations, then the log brightness.
    """
    from scipy import fft

    margin = 2 * max(WAVELENGTHS)
    padded = np.pad(image - image.mean(), margin, mode="reflect")
    spectrum = fft.fft2(padded, [fft.next_fast_len(side) for side in padded.shape])
    down, across = np.meshgrid(*map(fft.fftfreq, spectrum.shape), indexing="ij", sparse=True)
    inside = tuple(slice(margin, margin + side) for side in image.shape)
    row_windows, column_windows = map(_windows, image.shape, grid)
    features = []
    for wavelength in WAVELENGTHS:
        for angle in ORIENTATIONS:
            # A Gabor filter one octave wide is a Gaussian round its frequency.
            gain_down = np.exp(-6 * (down * wavelength - np.sin(angle)) ** 2, dtype=np.float32)
            gain_across = np.exp(-6 * (across * wavelength - np.cos(angle)) ** 2, dtype=np.float32)
            amplitude = np.abs(fft.ifft2(spectrum * gain_down * gain_across)[inside])
            features.append(np.log1p(row_windows @ amplitude @ column_windows.T))
    features.append(np.log1p(row_windows @ image @ column_windows.T))
    return np.stack(features, axis=-1).reshape(-1, len(features))


def _windows(length: int, count: int) -> NDArray[np.float64]:
    centres = np.linspace(REGION_SIGMA, length - 1 - REGION_SIGMA, count)
    weights = np.exp(-0.5 * ((np.arange(length) - centres[:, None]) / REGION_SIGMA) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)


def _choose(folder: Path, classes: int | Sequence[str]) -> list[Path]:
    if not folder.is_dir():
        raise ValidationError(f"data must be a folder with one image per class; {folder} is not.")
    by_name: dict[str, Path] = {}
    for path in images_in(folder):
        if (twin := by_name.setdefault(path.stem.lower(), path)) != path:
            raise ValidationError(f"{twin} and {path} would be one class. Keep one of them.")
    if isinstance(classes, int):
        if classes > len(by_name):
            raise ValidationError(f"classes={classes}, but {folder} holds {len(by_name)} images.")
        chosen = list(by_name.values())[: max(classes, 0)]
    else:
        by_either = by_name | {path.name.lower(): path for path in by_name.values()}
        for name in classes:
            if name.lower() not in by_either:
                raise UnknownNameError(f"{folder} has no image", name, by_name)
        chosen = [by_either[name.lower()] for name in classes]
    if len(chosen) < 2 or len(set(chosen)) < len(chosen):
        raise ValidationError(f"classes must give two or more different images, not {classes!r}.")
    checked(len(chosen), int, "The number of classes", high=MOST_CLASSES)
    return chosen
