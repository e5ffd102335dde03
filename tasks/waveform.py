"""The waveform problem of Breiman, Friedman, Olshen and Stone (1984)."""

import numpy as np
from numpy.typing import NDArray

from neurosim.describe.parameters import checked
from neurosim.tasks.split import Split

TRIANGLES = np.maximum(6 - np.abs(np.arange(1, 22) - np.array([[11], [15], [7]])), 0)
CLASS_TRIANGLES = np.array([[0, 1], [0, 2], [1, 2]])
NOISE_FEATURES = 19
MOST_SAMPLES = 1_000_000


def waveforms(
    samples: int = 300, *, noisy: bool = False, test_samples: int = 5000, seed: int = 0
) -> Split:
    """Draw waves of 21 points, each a random blend of two of three triangles, plus unit noise.

    The class is the pair of triangles. `noisy` adds 19 features of pure noise.
    No classifier can do better than about 86.5%. Each set may have up to a million waves.
    """
    checked(samples, int, "samples", low=2, high=MOST_SAMPLES)
    checked(test_samples, int, "test_samples", low=1, high=MOST_SAMPLES)
    train_rng, test_rng = np.random.default_rng(seed).spawn(2)
    return Split(
        *_draw(samples, noisy, train_rng),
        *_draw(test_samples, noisy, test_rng),
        class_names=("middle+late", "middle+early", "late+early"),
    )


def _draw(
    count: int, noisy: bool, rng: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    labels = rng.integers(len(CLASS_TRIANGLES), size=count)
    first, second = TRIANGLES[CLASS_TRIANGLES[labels].T]
    blend = rng.random((count, 1))
    waves = np.pad(blend * first + (1 - blend) * second, [(0, 0), (0, NOISE_FEATURES * noisy)])
    return waves + rng.standard_normal(waves.shape), labels
