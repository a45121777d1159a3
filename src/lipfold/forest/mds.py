"""Multidimensional scaling (MDS), from distances to a few landmarks or to every point."""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel

SOFTENING = 0.05  # Of the mean distance: keeps a landmark's weight finite for a point that lies on it.


class Mds(NamedTuple):
    mean_squares: Array  # (landmarks,)
    axes: Array  # (landmarks, components)
    landmarks: Array  # (components, landmarks) float32: where they lie
    softening: float
    n_steps: int

    def place(self, distances: Array) -> Array:
        """Coordinates of points from their `distances` (points, landmarks). No point affects another."""
        coordinates = (self.mean_squares - np.square(distances, dtype=np.float64)) @ self.axes
        if self.n_steps:
            targets = np.ascontiguousarray(distances, np.float32)
            _lower_stress(coordinates, targets, self.landmarks, self.softening, self.n_steps)
        return coordinates


def fit_mds(distances: Array, n_components: int, *, n_steps: int = 0) -> Mds:
    """Classical MDS of `distances` (landmarks, landmarks), then `n_steps` of lowering Sammon's stress.

    Components that the distances do not have are zero.
    """
    squares = np.square(distances, dtype=np.float64)
    means = squares.mean(axis=0)
    energies, vectors = np.linalg.eigh((means + means[:, None] - means.mean() - squares) / 2)
    real = np.flatnonzero(energies > 1e-7 * max(energies[-1], 0))[::-1][:n_components]
    axes = np.zeros((len(distances), n_components))
    axes[:, : len(real)] = with_fixed_signs(vectors[:, real]) / (2 * np.sqrt(energies[real]))
    coordinates, targets = (means - squares) @ axes, np.ascontiguousarray(distances, np.float32)
    softening = SOFTENING * float(distances.mean()) + 1e-20
    for _ in range(4 * n_steps):
        _lower_stress(coordinates, targets, np.array(coordinates.T, np.float32, order="C"), softening, 1)
    return Mds(means, axes, np.array(coordinates.T, np.float32, order="C"), softening, n_steps)


def with_fixed_signs(vectors: Array) -> Array:
    """Each column's largest entry made positive, since solvers leave the sign to chance."""
    return vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])


@kernel
def _lower_stress(
    coordinates: Array, targets: Array, landmarks: Array, softening: float, n_steps: int
) -> None:
    """Majorisation: each landmark votes for the nearest place at the right distance from it."""
    width, count = landmarks.shape
    weights, stretches = np.empty(count, np.float32), np.empty(count, np.float32)
    for point in range(len(coordinates)):
        total = np.float32(0)
        for i in range(count):
            weights[i] = np.float32(softening) / (targets[point, i] + np.float32(softening))
            total += weights[i]
        for _ in range(n_steps):
            for i in range(count):
                stretches[i] = 1e-30
            for axis in range(width):
                here = np.float32(coordinates[point, axis])
                for i in range(count):
                    stretches[i] += (here - landmarks[axis, i]) * (here - landmarks[axis, i])
            for i in range(count):
                stretches[i] = targets[point, i] / np.sqrt(stretches[i])
            for axis in range(width):
                here, votes = np.float32(coordinates[point, axis]), np.float32(0)
                for i in range(count):
                    votes += weights[i] * (landmarks[axis, i] + stretches[i] * (here - landmarks[axis, i]))
                coordinates[point, axis] = votes / total
