"""Manifolds whose true shape is known, for examples, tests and benchmarks."""

import numpy as np

from lipfold.core.arrays import Array


def helix(n_samples: int, rng: np.random.Generator) -> Array:
    angles = rng.uniform(0, 4 * np.pi, n_samples)
    return np.column_stack([np.cos(angles), np.sin(angles), angles / 4])


def sphere(n_samples: int, rng: np.random.Generator) -> Array:
    directions = rng.standard_normal((n_samples, 3))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def swiss_roll(n_samples: int, rng: np.random.Generator) -> Array:
    angles, heights = rng.uniform(1.5 * np.pi, 4.5 * np.pi, n_samples), rng.uniform(0, 21, n_samples)
    return np.column_stack([angles * np.cos(angles), heights, angles * np.sin(angles)]) / 10


def bars(degrees: Array) -> Array:
    """A bar through the middle of a 16x16 picture at each angle, (..., 256): a closed curve."""
    y, x = np.mgrid[:16, :16].reshape(2, -1) - 7.5
    angles = np.radians(degrees)[..., None]
    return np.exp(-((x * np.sin(angles) - y * np.cos(angles)) ** 2) / 2) * (x**2 + y**2 < 64)
