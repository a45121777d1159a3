"""Laplacian eigenmaps of a forest's affinity, worked on the leaves, so that the affinity is never built."""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.forest.mds import with_fixed_signs

SOLVED_DENSELY = 128


class Spectral(NamedTuple):
    sums: Array  # (leaves, components): the coordinates of a leaf's points, summed, over the eigenvalue
    sizes: Array  # (leaves,)

    def place(self, leaves: Array) -> Array:
        """Coordinates of points from their `leaves` (points, trees): the mean of their leaf mates'."""
        total = sum(self.sums[column] for column in leaves.T)
        return total / self.sizes[leaves].sum(axis=1, keepdims=True)


def fit_spectral(leaves: Array, n_leaves: int, n_components: int, *, seed: int = 0) -> Spectral:
    """From the `leaves` (points, trees) of the points that grew the forest. Missing components are zero."""
    from scipy.sparse import csr_matrix  # Placing points must not pay for these imports.
    from scipy.sparse.linalg import LinearOperator, eigsh

    n_points, n_trees = leaves.shape
    sizes = np.bincount(leaves.ravel(), minlength=n_leaves).astype(np.float64)
    degrees = sizes[leaves].sum(axis=1)
    entries = (degrees**-0.5).repeat(n_trees), leaves.ravel(), np.arange(n_points + 1) * n_trees
    member_of = csr_matrix(entries, (n_points, n_leaves))
    members, constant = member_of.T, np.sqrt(degrees / degrees.sum())

    def shifted(vectors: Array) -> Array:
        # Adding the identity keeps the solver's start vector alive where every eigenvalue is zero.
        return vectors + member_of @ (members @ vectors) - np.multiply.outer(constant, constant @ vectors)

    if n_points <= max(SOLVED_DENSELY, 2 * n_components):
        values, vectors = np.linalg.eigh(shifted(np.eye(n_points)))
    else:
        start = np.random.default_rng(seed).standard_normal(n_points)
        operator = LinearOperator((n_points, n_points), shifted, dtype=np.float64)
        values, vectors = eigsh(
            operator, n_components, which="LA", v0=start, ncv=min(n_points, 2 * n_components + 24), tol=1e-6
        )
    real = np.flatnonzero(values > 1 + 1e-6)[::-1][:n_components]
    sums = np.zeros((n_leaves, n_components))
    sums[:, : len(real)] = members @ with_fixed_signs(vectors[:, real]) / (values[real] - 1)
    return Spectral(sums * np.sqrt(degrees.sum()), sizes)
