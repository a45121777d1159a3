"""The manifold's dimension, from the gap in the local principal values as the neighbourhood grows."""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.manifold.patches import squared_distances

N_CENTRES = 64
CLEAR_GAP = 2.5  # The ratio between the last value along the manifold and the first across it.
FLOOR = 0.1  # Of the largest value. A gap between two values that are both small is not the manifold's.
KEPT_VARIANCE = 0.9


def principal_values(samples: Array, *, seed: int = 0) -> tuple[Array, Array]:
    """Neighbourhood sizes (sizes,), and the mean local standard deviations at each, (sizes, features).

    Values along the manifold grow with the neighbourhood's radius, those due to curvature with its
    square, and those due to noise not at all.
    """
    samples = np.asarray(samples, dtype=np.float64)
    largest = min(max(len(samples) // 4, 8), 512, len(samples))
    sizes = np.unique(np.geomspace(min(8, largest), largest, 10).round().astype(int))
    centres = np.random.default_rng(seed).permutation(len(samples))[:N_CENTRES]
    values = np.zeros((len(sizes), samples.shape[1]))
    for distances in squared_distances(samples[centres], samples):
        nearest = np.argpartition(distances, largest - 1)[:largest]
        neighbours = samples[nearest[np.argsort(distances[nearest])]]
        for row, size in zip(values, sizes, strict=True):
            local = np.linalg.svd(neighbours[:size] - neighbours[:size].mean(axis=0), compute_uv=False)
            row[: len(local)] += local / np.sqrt(size) / len(centres)
    return sizes, values


def estimate_dimension(samples: Array, *, seed: int = 0) -> int:
    """Where a clear gap first opens. Without one, how many values hold most of the local variance."""
    sizes, values = principal_values(samples, seed=seed)
    for size, row in zip(sizes, values, strict=True):
        # A few samples span few directions whatever the manifold, so only the leading values count.
        leading = row[: size // 3 + 1]
        gaps = leading[:-1] / (leading[1:] + FLOOR * leading[0] + 1e-300)
        if gaps.max(initial=0) > CLEAR_GAP:
            return int(gaps.argmax()) + 1
    variance = np.cumsum(values[-1] ** 2)
    return int(np.searchsorted(variance, KEPT_VARIANCE * variance[-1])) + 1
