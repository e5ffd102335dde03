"""Random binary patterns that are not too much alike."""

import math

import numpy as np
from numpy.typing import NDArray

from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError

PATIENCE = 20_000
"""Failed draws in a row."""


def random_patterns(
    rng: np.random.Generator,
    count: int,
    shape: tuple[int, ...],
    on: int,
    most_shared: int | None = None,
) -> NDArray[np.float64]:
    """Return `count` patterns with `on` units at 1. No two share more than `most_shared`."""
    size = math.prod(checked(shape, tuple[int, ...], "shape", low=1))
    checked(on, int, "on", low=0, high=size)
    most = on if most_shared is None else checked(most_shared, int, "most_shared", low=0)
    rows = np.zeros((checked(count, int, "count", low=0), size))
    for made in range(count):
        for _ in range(PATIENCE):
            rows[made] = rng.permutation(size) < on
            if most >= on or (rows[:made] @ rows[made] <= most).all():
                break
        else:
            raise ValidationError(
                f"Only {made} of {count} patterns were found that share at most {most} of their "
                f"{on} units. Allow more, or use a larger shape."
            )
    return rows.reshape(count, *shape)
