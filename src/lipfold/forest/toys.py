"""The four toy sets of the RFMA paper's Figure 4. Each function gives points in 3-D and a colour for each."""

import numpy as np

from lipfold.core.arrays import Array


def punctured_sphere(n: int, seed: int = 0) -> tuple[Array, Array]:
    rng = np.random.default_rng(seed)
    height, angle = rng.uniform(-1, 0.3, n), rng.uniform(0, 2 * np.pi, n)
    radius = np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height]), height


def clusters(n: int, seed: int = 0) -> tuple[Array, Array]:
    """Three blobs, joined by two lines of points."""
    rng = np.random.default_rng(seed)
    centres = np.array([[0, 0, 0], [3, 1, 2], [1, 4, 1]])
    on_line = rng.random(n) < 0.1
    place = np.where(on_line, rng.uniform(0, 2, n), rng.integers(0, 3, n))
    points = np.column_stack([np.interp(place, range(3), axis) for axis in centres.T])
    return points + rng.normal(size=(n, 3)) * np.where(on_line, 0.02, 0.25)[:, None], place


def twin_peaks(n: int, seed: int = 0) -> tuple[Array, Array]:
    x, y = np.random.default_rng(seed).uniform(-1, 1, (2, n))
    height = 0.6 * np.sin(np.pi * x) * np.tanh(3 * y)
    return np.column_stack([x, y, height]), height


def corner(n: int, seed: int = 0) -> tuple[Array, Array]:
    """Two planes at a right angle: the set has rank 3, but most neighbourhoods have rank 2."""
    along, across = np.random.default_rng(seed).uniform((-1, 0), 1, (n, 2)).T
    return np.column_stack([np.maximum(along, 0), across, np.maximum(-along, 0)]), along


TOY_SETS = {
    "punctured sphere": punctured_sphere,
    "3-D clusters": clusters,
    "twin peaks": twin_peaks,
    "corner": corner,
}
