"""Which way up a layer is drawn. Emergent puts row 0 at the bottom, and NumPy users at the top."""

from collections.abc import Sequence

from neurosim.describe.parts import Layer


def has_rows(shape: Sequence[int]) -> bool:
    """Whether a shape has several rows of units or of pools, so that it has a way up."""
    return any(length > 1 for length in shape[-2::-2])


def draw_as_emergent(layer: object) -> None:
    """Put row 0 of a layer at the bottom, unless its origin was chosen."""
    if isinstance(layer, Layer) and layer.origin is None and has_rows(layer.shape):
        layer.origin = "lower"
