"""Local principal components."""

import numpy as np

from lipfold.core.arrays import Array


def fit_planes(samples: Array, weights: Array, n_dimensions: int) -> tuple[Array, Array, Array]:
    """The centres, bases and spreads of weighted PCA, one for each row of `weights` (patches, samples)."""
    centres, bases, spreads = zip(*(_plane(samples, row, n_dimensions) for row in weights), strict=True)
    return np.array(centres), np.array(bases), np.array(spreads)


def _plane(samples: Array, weights: Array, n_dimensions: int) -> tuple[Array, Array, Array]:
    counted = weights > 1e-6 * weights.max()
    samples, shares = samples[counted], weights[counted] / weights[counted].sum()
    centre = shares @ samples
    offsets = (samples - centre) * np.sqrt(shares)[:, None]
    if n_dimensions <= len(offsets) < offsets.shape[1]:
        _, values, axes = np.linalg.svd(offsets, full_matrices=False)
        return centre, axes[:n_dimensions], values[:n_dimensions] ** 2
    variances, axes = np.linalg.eigh(offsets.T @ offsets)
    return centre, axes.T[::-1][:n_dimensions], np.maximum(variances[::-1][:n_dimensions], 0)
