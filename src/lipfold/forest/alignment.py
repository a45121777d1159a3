"""Manifold alignment (section 4.1): correspondence (equation 8), an affine map, and distance (equation 9).

A pattern is (points, dimensions). The steps take any number of patterns along leading axes.
"""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError, check_choice
from lipfold.core.kernel import kernel
from lipfold.core.pca import fit_pca
from lipfold.forest.neighbours import nearest_rows
from lipfold.forest.trees import check_count

CORRESPONDENCES = ("known", "estimated")
TRUSTED_SHARES = (0.05, 0.15, 0.5, 1.0)
TRIMMING_ROUNDS, REFINING_ROUNDS = 4, 30


class Alignment(NamedTuple):
    matrix: Array  # (reference dimensions, query dimensions + 1); the last column is the translation
    counterparts: Array  # (query points,): each one's index in the reference
    distance: float  # Equation 9, with the reference at a root-mean-square radius of 1

    def transform(self, query: Array) -> Array:
        """Query points (points, dimensions) in the reference's space."""
        return mapped(np.asarray(query), self.matrix)


def align_manifolds(
    reference: Array, query: Array, *, correspondence: str = "estimated", n_neighbors: int = 24
) -> Alignment:
    """The affine map that lays `query` on `reference`. Their dimensions may differ.

    With "known" correspondence, row i of one is row i of the other. With "estimated", rows come in any order
    and are matched by their distances to their `n_neighbors` nearest.
    """
    check_choice("correspondence", correspondence, CORRESPONDENCES)
    check_count("n_neighbors", n_neighbors)
    reference, query = _checked("reference", reference), _checked("query", query)
    if correspondence == "estimated":
        counterparts = _estimated_counterparts(reference, query, n_neighbors)
    elif len(reference) == len(query):
        counterparts = np.arange(len(query))
    else:
        raise InputError(
            f"known correspondence needs equal counts of points, not {len(reference)} and {len(query)}"
        )
    centre, unit = query.mean(axis=0), query.std(axis=0)
    unit[np.ptp(query, axis=0) == 0] = np.inf
    matrix = fit_affine(reference[counterparts], (query - centre) / unit)
    matrix[:, :-1] /= unit
    matrix[:, -1] -= matrix[:, :-1] @ centre
    middle, radius = reference.mean(axis=0), _radius(reference)
    gaps, _ = closest((reference - middle) / radius, (mapped(query, matrix) - middle) / radius)
    return Alignment(matrix, counterparts, float(gaps.sum()))


def normalised(patterns: Array) -> Array:
    """Centred, at a root-mean-square radius of 1."""
    return (patterns - patterns.mean(axis=-2, keepdims=True)) / _radius(patterns)


def local_shapes(pattern: Array, n_neighbours: int) -> Array:
    """Each point's distances to its nearest neighbours: (points, neighbours)."""
    pattern = np.ascontiguousarray(pattern, np.float32)
    return nearest_rows(pattern, pattern, min(n_neighbours + 1, len(pattern)))[0][:, len(pattern) > 1 :]


def fit_affine(references: Array, queries: Array) -> Array:
    """Least-squares maps from the rows of `queries` to the same rows of `references`."""
    centre, middle = queries.mean(axis=-2, keepdims=True), references.mean(axis=-2, keepdims=True)
    across = (queries - centre).mT
    spread = across @ across.mT
    # A ridge at the level of rounding error, for queries that do not fill their space.
    floor = 10 * np.finfo(spread.dtype).eps
    ridge = floor * (np.trace(spread, axis1=-2, axis2=-1)[..., None, None] + floor)
    spread += ridge * np.eye(queries.shape[-1], dtype=spread.dtype)
    linear = np.linalg.solve(spread, across @ (references - middle))
    return np.concatenate([linear, middle - centre @ linear], axis=-2).mT


def mapped(queries: Array, matrices: Array) -> Array:
    return queries @ matrices.mT[..., :-1, :] + matrices.mT[..., -1:, :]


def closest(references: Array, queries: Array) -> tuple[Array, Array]:
    """Each query point's L-infinity distance to its closest reference point, and that point's index."""
    leading = np.broadcast_shapes(references.shape[:-2], queries.shape[:-2])
    if references.shape[-1] != queries.shape[-1]:
        raise InputError("the patterns must be in one space to be compared")
    stacks = [
        np.array(np.broadcast_to(patterns, leading + patterns.shape[-2:]), np.float32, order="C").reshape(
            -1, *patterns.shape[-2:]
        )
        for patterns in (references, queries.mT)
    ]
    gaps = np.full((*leading, queries.shape[-2]), np.inf, np.float32)
    indices = np.zeros(gaps.shape, np.int32)
    _closest(stacks[0], stacks[1], gaps.reshape(len(stacks[0]), -1), indices.reshape(len(stacks[0]), -1))
    return gaps, indices


def _estimated_counterparts(reference: Array, query: Array, n_neighbours: int) -> Array:
    """Whitening leaves of any affine map only a rotation, which keeps local shapes as they are.

    Noise spoils many matches, so the likeliest start a search by iterated closest points.
    """
    spaces = [fit_pca(pattern, min(reference.shape[1], query.shape[1])) for pattern in (reference, query)]
    rank = min(int(np.sum(space.variances > 1e-10 * space.variances.max(initial=0))) for space in spaces)
    if rank == 0:
        return np.zeros(len(query), np.intp)
    reference, query = (
        space.project(pattern)[:, :rank] / np.sqrt(space.variances[:rank])
        for space, pattern in zip(spaces, (reference, query), strict=True)
    )
    count = min(n_neighbours, len(reference) - 1, len(query) - 1)
    gaps, matches = closest(
        *(
            np.column_stack([local_shapes(pattern, count), np.linalg.norm(pattern, axis=1)])
            for pattern in (reference, query)
        )
    )
    likeliest = np.argsort(gaps / (local_shapes(query, count).mean(axis=1) + 1e-9) ** 2)
    trials = []
    for share in TRUSTED_SHARES:
        trusted = kept = likeliest[: max(int(share * len(query)), 2 * rank + 2)]
        for _ in range(TRIMMING_ROUNDS):
            moved = _turned(query, reference[matches[kept]], query[kept])
            errors = np.linalg.norm(moved[trusted] - reference[matches[trusted]], axis=1)
            kept = trusted[errors <= np.median(errors)]
        trials.append(_refined(reference, query, moved))
    return min(trials, key=lambda trial: trial[0])[1]


def _turned(points: Array, targets: Array, sources: Array) -> Array:
    left, _, right = np.linalg.svd(sources.T @ targets)
    return points @ left @ right


def _refined(reference: Array, query: Array, moved: Array) -> tuple[float, Array]:
    """Iterated closest points. The error counts both ways, or a collapsed query would fit best."""
    counterparts = closest(reference, moved)[1]
    for _ in range(REFINING_ROUNDS):
        moved = mapped(query, fit_affine(reference[counterparts], query))
        before, (gaps, counterparts) = counterparts, closest(reference, moved)
        if np.array_equal(before, counterparts):
            break
    return float(gaps.mean() + closest(moved, reference)[0].mean()), counterparts.astype(np.intp)


def _radius(patterns: Array) -> Array:
    radius = np.sqrt(
        (patterns - patterns[..., :1, :]).var(axis=-2, keepdims=True).sum(axis=-1, keepdims=True)
    )
    return np.where(radius > 0, radius, 1)


def _checked(name: str, pattern: Array) -> Array:
    pattern = np.asarray(pattern, np.float64)
    if pattern.ndim != 2 or pattern.size == 0:
        raise InputError(f"the {name} must be a table of points by dimensions, not of shape {pattern.shape}")
    if not np.isfinite(pattern).all():
        raise InputError(f"the {name} contains NaN or infinity")
    return pattern


@kernel
def _closest(references: Array, queries: Array, gaps: Array, indices: Array) -> None:
    """`queries` is (patterns, dimensions, points), so that every inner loop runs along its points."""
    n_points = queries.shape[2]
    reach = np.empty(n_points, np.float32)
    for pattern in range(len(references)):
        for index in range(references.shape[1]):
            for point in range(n_points):
                reach[point] = 0
            for axis in range(references.shape[2]):
                value = references[pattern, index, axis]
                for point in range(n_points):
                    reach[point] = max(reach[point], abs(queries[pattern, axis, point] - value))
            for point in range(n_points):
                nearer = reach[point] < gaps[pattern, point]
                gaps[pattern, point] = reach[point] if nearer else gaps[pattern, point]
                indices[pattern, point] = index if nearer else indices[pattern, point]
