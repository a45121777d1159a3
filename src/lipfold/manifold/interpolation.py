"""Paths along the manifold, and timed sequences brought to new times.

Each method takes the straight line (..., points, features) and `detail`, of the same shape: how far
beside the manifold the path is to run at each point.
"""

from collections.abc import Callable

import numpy as np

from lipfold.core import warping
from lipfold.core.arrays import Array
from lipfold.core.errors import check_choice
from lipfold.manifold.patches import Patches, project

WALK_STEPS, LONGEST_WALK = 40, 4  # The longest walk, in straight distances.
SNAKE_STEPS, SETTLED = 30, 2e-3  # A snake has settled when a step moves it by this share of its span.
STIFFNESS, STIFFNESS_BY_DETAIL = 0.01, 24.0
PATH_POINTS = 7  # Of the path between two frames, ends included: halves and thirds fall on its points.


def free_fall(patches: Patches, line: Array, detail: Array) -> Array:
    """Project each point of the straight line."""
    return project(patches, line) + detail


def walk(patches: Patches, line: Array, detail: Array) -> Array:
    """Step toward the end, project, and repeat; then space the points evenly along the trail."""
    start, end = line[:, 0] - detail[:, 0], line[:, -1] - detail[:, -1]
    stride = _length(end - start) * LONGEST_WALK / WALK_STEPS
    steps = [start]
    for _ in range(WALK_STEPS):
        here = steps[-1]
        # Projecting shortens a step that points off the manifold, so it gives only the direction.
        heading = project(patches, here + stride * _unit(end - here)) - project(patches, here)
        onward = project(patches, here + stride * _unit(heading))
        steps.append(np.where(_length(end - here) <= stride, end, onward))
    trail, goal = np.stack(steps, axis=1), end[:, None]
    # A walker that cannot reach the end goes straight there from its closest approach.
    beyond = np.arange(len(steps))[:, None] > _length(trail - goal).argmin(axis=1, keepdims=True)
    return _evenly_spaced(np.hstack([np.where(beyond, goal, trail), goal]), line.shape[1]) + detail


def snake(patches: Patches, line: Array, detail: Array) -> Array:
    """From the straight line, minimise squared second differences plus squared distance to the manifold."""
    n_points = line.shape[1]
    second = np.diff(np.eye(n_points), 2, axis=0)[:, 1:-1]
    # Scaled so that the curve does not depend on how many points stand for it.
    bending, modes = np.linalg.eigh(second.T @ second * ((n_points - 1) / np.pi) ** 4)
    span = _length(line[:, -1:] - line[:, :1]) + 1e-100
    # The farther the ends lie from the manifold, the less it knows about the way between them.
    doubt = np.mean(_length(detail[:, [0, -1]]) ** 2, axis=1, keepdims=True) / span**2
    give = 1 / (1 + (STIFFNESS + STIFFNESS_BY_DETAIL * doubt) * bending[:, None])
    path, moving = line.copy(), np.arange(len(line))
    for _ in range(SNAKE_STEPS):
        before, moved = path[moving], line[moving]
        pull = project(patches, before[:, 1:-1]) + detail[moving, 1:-1] - moved[:, 1:-1]
        moved[:, 1:-1] += modes @ (give[moving] * (modes.T @ pull))
        # Left alone, the points would bunch at the ends and leave one leap across the middle.
        path[moving] = _evenly_spaced(moved, n_points)
        moving = moving[(_length(path[moving] - before) > SETTLED * span[moving]).any(axis=(1, 2))]
        if not len(moving):
            break
    return path


METHODS: dict[str, Callable[[Patches, Array, Array], Array]] = {
    "free-fall": free_fall,
    "walk": walk,
    "snake": snake,
}


def interpolate(
    patches: Patches,
    start: Array,
    end: Array,
    n_points: int,
    *,
    method: str = "snake",
    keep_detail: bool = False,
) -> Array:
    """Paths (n, n_points, features) from `start` to `end` (n, features), both included.

    With `keep_detail`, what the manifold lacks of the two ends fades from one to the other along the path.
    """
    check_choice("interpolation", method, METHODS)
    line = _straight(start, end, n_points)
    detail = np.zeros(line.shape)
    if keep_detail:
        detail = _straight(start - project(patches, start), end - project(patches, end), n_points)
    path = METHODS[method](patches, line, detail)
    path[:, 0], path[:, -1] = start, end
    return path


def retime(
    times: Array, values: Array, new_times: Array, *, manifold: Patches | None = None, method: str = "snake"
) -> Array:
    """`values` (n, features) at the rising `times`, brought to `new_times`, as float32.

    Along the manifold, or linearly without one. Given frames come back exactly, and the ends are held.
    """
    if manifold is None or len(times) < 2 or not len(new_times):
        return warping.interpolate(times, values, new_times)
    used = np.unique(np.clip(np.searchsorted(times, new_times) - 1, 0, len(times) - 2))
    paths = interpolate(
        manifold, values[used], values[used + 1], PATH_POINTS, method=method, keep_detail=True
    )
    path_times = _straight(times[used], times[used + 1], PATH_POINTS)
    return warping.interpolate(path_times.ravel(), paths.reshape(-1, values.shape[1]), new_times)


def _straight(start: Array, end: Array, n_points: int) -> Array:
    return np.linspace(start, end, n_points, axis=1, dtype=np.float64)


def _evenly_spaced(paths: Array, n_points: int) -> Array:
    moves = np.diff(paths, axis=1)
    strides = _length(moves)
    travelled = np.cumsum(strides, axis=1)
    wanted = travelled[:, -1:] * np.linspace(0, 1, n_points)
    covered = np.clip(wanted - travelled + strides, 0, strides) / (strides + 1e-300)
    return paths[:, :1] + covered.mT @ moves


def _length(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]


def _unit(vectors: Array) -> Array:
    return vectors / (_length(vectors) + 1e-300)
