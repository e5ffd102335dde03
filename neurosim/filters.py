"""The early visual system as filters: from a grey image to the patterns of input layers."""

import functools
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError

Image = NDArray[np.float64]
STEPS = ((0, 1), (1, 1), (1, 0), (1, -1))
"""The row and column of the next place along a line, at each of four angles."""


def centre_surround(
    image: ArrayLike, *, size: int = 16, sigma: float = 2.0, stride: int = 2, gain: float = 8.0
) -> Image:
    """Return the responses of on-centre and off-centre cells, in the shape (2, rows, columns).

    Each is log(1 + x) of a difference of Gaussians, and the strongest of all is 1.

    Args:
        image: Rows of brightness. Only places where the whole filter fits get a cell.
        size: The filter's width, in pixels.
        sigma: The width of its centre. The surround is twice as wide.
        stride: Pixels from one cell to the next.
        gain: Multiplies x. Higher values make faint edges more like strong ones.
    """
    y, x, inside = _disc(size)
    checked(sigma, float, "sigma", above=0)
    centre, surround = (inside * np.exp(-(x**2 + y**2) / (2 * s**2)) for s in (sigma, 2 * sigma))
    kernel = centre / centre.sum() - surround / surround.sum()
    cells = np.log1p(_responses(_grey(image), kernel[None], stride, gain)[..., 0])
    return np.moveaxis(cells, -1, 0) / (cells.max() or 1)


def gabor(
    image: ArrayLike, *, size: int = 6, angles: int = 4, stride: int = 2, gain: float = 2.0
) -> Image:
    """Return the responses of simple cells, in the shape (rows, columns, 2 polarities, angles).

    Args:
        image: Rows of brightness. Its border is extended, so every `stride` pixels get a pool.
        size: The filter's width and wavelength, in pixels.
        angles: How many orientations. The first prefers a horizontal edge.
        stride: Pixels from one pool to the next.
        gain: The response to a perfect edge between 0 and 1.
    """
    kernels = _gabors(checked(size, int, "size", low=2), checked(angles, int, "angles", low=1))
    border = max(size - checked(stride, int, "stride", low=1), 0)
    padded = np.pad(_grey(image), (border // 2, border - border // 2), mode="edge")
    return _responses(padded, kernels, stride, gain)


def complex_cells(simple: ArrayLike, *, inhibition: float = 0.6) -> Image:
    """Pool `gabor`'s cells over 2 × 2 places, into the shape (rows, columns, 5, 4 angles).

    A pool's five rows are length sums, which like long lines; end stops, for a line that ends on
    one side or the other; and the strongest simple cell of each polarity.

    Args:
        simple: What `gabor` gives for four angles.
        inhibition: Cells compete within a pool and with their neighbours across the line. This
            share of the strongest rival is taken off each.
    """
    cells = np.asarray(simple, float)
    if cells.ndim != 4 or cells.shape[2:] != (2, 4) or min(cells.shape[:2]) < 2:
        raise ValidationError(
            f"Simple cells need the shape (2 or more rows and columns, 2, 4), not {cells.shape}."
        )
    checked(inhibition, float, "inhibition", low=0, high=0.99)
    beside = np.maximum(_along(cells, 1, turn=2), _along(cells, -1, turn=2))
    rival = np.maximum(cells.max(axis=(2, 3), keepdims=True), beside)
    cells = np.clip((cells - inhibition * rival) / (1 - inhibition), 0, 1)
    rows, columns = np.array(cells.shape[:2]) // 2
    pooled = cells[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2, 2, 4).max(axis=(1, 3))
    edges = pooled.max(axis=2, keepdims=True)
    length = (_along(edges, -1) + edges + _along(edges, 1)) / 3
    stops = []
    for side in (1, -1):
        beyond = np.max([_along(edges, side, turn) for turn in (-1, 0, 1)], axis=0)
        stops.append(np.maximum(_along(length, -side) - beyond, 0))
    return np.concatenate([length, *stops, pooled], axis=2)


def random_view(
    image: ArrayLike,
    rng: np.random.Generator,
    shape: tuple[int, int],
    *,
    shift: float = 0.0,
    scale: tuple[float, float] = (1.0, 1.0),
    turn: float = 0.0,
) -> Image:
    """Return a window on the middle of an image that has been moved, scaled and turned at random.

    Args:
        image: Rows of brightness. Beyond its border lies its mirror image.
        rng: Draws the three, each uniformly.
        shape: The window's rows and columns.
        shift: The farthest that the window moves each way, in the image's pixels.
        scale: The least and greatest magnification.
        turn: The most that it turns each way, in degrees.
    """
    pixels, shape = _grey(image), checked(shape, tuple[int, int], "shape", low=1)
    zoom = rng.uniform(*sorted(checked(scale, tuple[float, float], "scale", above=0)))
    angle = np.radians(checked(turn, float, "turn", low=0) * rng.uniform(-1, 1))
    moved = checked(shift, float, "shift", low=0) * rng.uniform(-1, 1, 2)
    matrix = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) / zoom
    offset = (np.array(pixels.shape) - 1) / 2 + moved - matrix @ (np.array(shape) - 1) / 2
    return ndimage.affine_transform(pixels, matrix, offset, shape, order=1, mode="mirror")


def _grey(image: ArrayLike) -> Image:
    pixels = np.asarray(image)
    is_picture = pixels.ndim == 2 and pixels.size and pixels.dtype.kind in "biuf"
    if not is_picture or not np.isfinite(pixels).all():
        raise ValidationError(
            f"An image must be rows of finite numbers, but this has the shape {pixels.shape} and "
            f"the type {pixels.dtype}. Average a colour image over its channels."
        )
    # As image files are read, whole numbers of one or two bytes reach white at their largest.
    is_file = pixels.dtype in (np.uint8, np.uint16)
    return pixels / np.iinfo(pixels.dtype).max if is_file else pixels.astype(float, copy=False)


def _disc(size: int) -> tuple[Any, Any, Any]:
    y, x = np.indices((checked(size, int, "size", low=2), size)) - (size - 1) / 2
    return y, x, np.hypot(y, x) <= size / 2


@functools.cache
def _gabors(size: int, angles: int) -> Image:
    y, x, inside = _disc(size)
    angle = np.pi * np.arange(angles)[:, None, None] / angles
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    envelope = inside * np.exp(-((along / 0.3) ** 2 + (across / 0.2) ** 2) / (2 * size**2))
    kernels = envelope * np.sin(2 * np.pi * across / size)
    return kernels / np.maximum(kernels, 0).sum(axis=(1, 2), keepdims=True)


def _responses(pixels: Image, kernels: Image, stride: int, gain: float) -> Image:
    """Return (rows, columns, the positive and the negative part, kernels)."""
    size, stride = kernels.shape[-1], checked(stride, int, "stride", low=1)
    if min(pixels.shape) < size:
        raise ValidationError(f"A filter of {size} pixels does not fit an image of {pixels.shape}.")
    if pixels.min() < -1 or pixels.max() > 2:
        raise ValidationError(
            f"Brightness goes from 0 to 1, but this image has {pixels.min():g} to "
            f"{pixels.max():g}. Scale it, as by dividing by 255."
        )
    windows = sliding_window_view(pixels, (size, size))[::stride, ::stride]
    sums = checked(gain, float, "gain", above=0) * np.einsum("rcyx,kyx->rck", windows, kernels)
    sums[np.abs(sums) < 1e-9] = 0  # or rounding would pass for an edge in a blank image
    return np.maximum(np.stack([sums, -sums], axis=2), 0)


def _along(cells: Image, side: int, turn: int = 0) -> Image:
    """Give each cell the value of the next one on its line, or on that line turned by 45° steps."""
    padded, moved = np.pad(cells, [(1, 1), (1, 1), (0, 0), (0, 0)]), np.empty_like(cells)
    for angle in range(4):
        half_turns, direction = divmod(angle + turn, 4)
        row, column = (1 + side * (-1) ** abs(half_turns) * step for step in STEPS[direction])
        moved[..., angle] = padded[row:, column:, :, angle][: len(cells), : cells.shape[1]]
    return moved
