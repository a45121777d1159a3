"""Principal components, without scikit-learn's import time."""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array

OVERSAMPLING = 16


class Pca(NamedTuple):
    mean: Array  # (features,)
    axes: Array  # (features, components), orthonormal columns
    variances: Array  # (components,), largest first

    def project(self, rows: Array) -> Array:
        return (rows - self.mean) @ self.axes

    def restore(self, scores: Array) -> Array:
        return scores @ self.axes.T + self.mean


def fit_pca(rows: Array, n_components: int, *, iterations: int = 2) -> Pca:
    """The leading components of `rows` (samples, features), in its float type; fewer if its rank is lower.

    Narrow or short data is solved exactly, the rest by seeded subspace iteration.
    """
    mean = rows.mean(axis=0)
    centred = rows - mean
    width = n_components + OVERSAMPLING
    if centred.shape[1] <= 3 * width:
        basis = np.eye(centred.shape[1], dtype=centred.dtype)
    elif len(centred) <= 2 * width:
        basis = _orthonormal(centred.T)
    else:
        start = np.random.default_rng(0).standard_normal((len(centred), width), dtype=np.float32)
        basis = _orthonormal(centred.T @ start)
        for _ in range(iterations):
            basis = _orthonormal(centred.T @ (centred @ basis))
    energies, turn = _leading_axes(centred @ basis)
    axes = basis @ turn[:, :n_components].astype(basis.dtype)
    return Pca(mean, axes, (energies[:n_components] / max(len(rows) - 1, 1)).astype(axes.dtype))


def _leading_axes(columns: Array) -> tuple[Array, Array]:
    """The eigenpairs of the columns' Gram matrix that rise above rounding error, largest first."""
    exact = columns.astype(np.float64)
    energies, axes = np.linalg.eigh(exact.T @ exact)
    real = energies > energies.max(initial=0) * max(1e-14, 100 * np.finfo(columns.dtype).eps ** 2)
    return energies[real][::-1], axes[:, real][:, ::-1]


def _orthonormal(columns: Array) -> Array:
    # Several times faster than QR on tall matrices.
    energies, axes = _leading_axes(columns)
    return (columns @ (axes / np.sqrt(energies))).astype(columns.dtype)
