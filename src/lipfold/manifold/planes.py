"""Local principal components."""

import numpy as np

from lipfold.core.arrays import Array


def fit_plane(samples: Array, weights: Array, n_dimensions: int) -> tuple[Array, Array, Array]:
    """The centre, the basis (dimensions, features) and the variances along it, by weighted PCA."""
    shares = weights / weights.sum()
    centre = shares @ samples
    offsets = (samples - centre) * np.sqrt(shares)[:, None]
    if n_dimensions <= len(offsets) < offsets.shape[1]:
        _, values, axes = np.linalg.svd(offsets, full_matrices=False)
        return centre, axes[:n_dimensions], values[:n_dimensions] ** 2
    variances, axes = np.linalg.eigh(offsets.T @ offsets)
    return centre, axes.T[::-1][:n_dimensions], np.maximum(variances[::-1][:n_dimensions], 0)
