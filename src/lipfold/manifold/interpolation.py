"""Paths along the manifold, and timed sequences brought to new times."""

from collections.abc import Callable

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import check_choice
from lipfold.manifold.patches import Patches, project

SNAKE_STEPS = 20
STIFFNESS = 0.02
PATH_POINTS = 7  # Of the path between two frames, ends included: halves and thirds fall on its points.


def straight_line(start: Array, end: Array, n_points: int) -> Array:
    return np.linspace(start, end, n_points, axis=-2)


def free_fall(patches: Patches, start: Array, end: Array, n_points: int) -> Array:
    """Project each point of the straight line."""
    path = straight_line(start, end, n_points)
    path[..., 1:-1, :] = project(patches, path[..., 1:-1, :])
    return path


def walk(patches: Patches, start: Array, end: Array, n_points: int) -> Array:
    """Step toward the end, project, and repeat."""
    path = straight_line(start, end, n_points)
    for index in range(1, n_points - 1):
        here = path[..., index - 1, :]
        stride = (end - here) / (n_points - index)
        # Projecting shortens a stride that points off the manifold: take it again at its full length.
        taken = project(patches, here + stride) - project(patches, here)
        path[..., index, :] = project(patches, here + taken * _length(stride) / (_length(taken) + 1e-300))
    return path


def snake(patches: Patches, start: Array, end: Array, n_points: int) -> Array:
    """From the straight line, minimise squared second differences plus squared distance to the manifold."""
    path = straight_line(start, end, n_points)
    second = np.diff(np.eye(n_points), 2, axis=0)
    # Scaled so that the curve does not depend on how many points stand for it.
    bending = STIFFNESS * (n_points - 1) ** 4 / np.pi**4 * second.T @ second
    relax = np.linalg.inv(np.eye(n_points - 2) + bending[1:-1, 1:-1])
    pinned = bending[1:-1, [0, -1]] @ path[..., [0, -1], :]
    for _ in range(SNAKE_STEPS):
        path[..., 1:-1, :] = relax @ (project(patches, path[..., 1:-1, :]) - pinned)
    return path


METHODS: dict[str, Callable[[Patches, Array, Array, int], Array]] = {
    "free-fall": free_fall,
    "walk": walk,
    "snake": snake,
}


def interpolate(patches: Patches, start: Array, end: Array, n_points: int, *, method: str = "snake") -> Array:
    """Paths (..., n_points, features) from `start` to `end` (..., features), both included."""
    check_choice("interpolation", method, METHODS)
    return METHODS[method](patches, start, end, n_points)


def retime(
    times: Array, values: Array, new_times: Array, *, manifold: Patches | None = None, method: str = "snake"
) -> Array:
    """`values` (n, features) at the rising `times`, brought to `new_times`; the ends are held.

    Without a manifold this is linear. With one, the straight line is bent as the path between its
    ends' projections is, so each given frame comes back exactly, with what the manifold lacks of it.
    """
    position = np.interp(new_times, times, np.arange(len(times)))
    straight = _at(values, position)
    if manifold is None or len(times) < 2:
        return straight
    used, rank = np.unique(np.minimum(position.astype(int), len(times) - 2), return_inverse=True)
    start, end = project(manifold, values[used]), project(manifold, values[used + 1])
    bends = interpolate(manifold, start, end, PATH_POINTS, method=method)
    bends -= straight_line(start, end, PATH_POINTS)
    on_path = rank * PATH_POINTS + (position - used[rank]) * (PATH_POINTS - 1)
    return straight + _at(bends.reshape(-1, values.shape[1]), on_path).astype(straight.dtype)


def _at(rows: Array, position: Array) -> Array:
    before = position.astype(int)
    share = (position - before).astype(np.result_type(rows, np.float32))[:, None]
    return (1 - share) * rows[before] + share * rows[np.minimum(before + 1, len(rows) - 1)]


def _length(vectors: Array) -> Array:
    return np.linalg.norm(vectors, axis=-1, keepdims=True)
