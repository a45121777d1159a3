"""The mixture of linear patches, and the queries that it answers."""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel

# A patch whose influence is below exp(-PRUNE) of the nearest patch's is left out of the blend.
PRUNE = 9.0
BLOCK = 256  # Points that the kernels treat side by side.
COMPLETION_STEPS = 30


class Patches(NamedTuple):
    """All float64 and C-contiguous. `_asdict()` gives the arrays to store, `Patches(**arrays)` takes them."""

    centres: Array  # (patches, features)
    bases: Array  # (patches, dimensions, features), orthonormal rows
    spreads: Array  # (patches, dimensions), the samples' variance along each row of the basis
    widths: Array  # (patches,), the standard deviation of each Gaussian influence


def squared_distances(points: Array, others: Array) -> Array:
    """(points, others), by one matrix product."""
    origin = others.mean(axis=0)  # Data far from zero would lose its digits in the subtraction below.
    points, others = points - origin, others - origin
    table = points @ (-2 * others.T)
    table += np.einsum("ij,ij->i", points, points)[:, None]
    table += np.einsum("ij,ij->i", others, others)
    return np.maximum(table, 0, out=table)


def influences(patches: Patches, points: Array) -> Array:
    """Each patch's share G_i(x) / sum G(x) of each point, (points, patches).

    Squared distances count from that of the nearest centre. Otherwise the widest patch, wherever it
    lies, would take every point that is far from the manifold.
    """
    distances = squared_distances(points, patches.centres)
    gaussians = np.exp((distances.min(axis=1, keepdims=True) - distances) / (2 * patches.widths**2))
    return gaussians / gaussians.sum(axis=1, keepdims=True)


def project(patches: Patches, points: Array) -> Array:
    """The nearest points of the manifold, P(x) = sum G_i(x) P_i(x) / sum G_i(x), in the shape of `points`."""
    rows = np.ascontiguousarray(points, dtype=np.float64).reshape(-1, patches.centres.shape[1])
    nearest, least = np.zeros(len(rows), np.uint16), np.full(len(rows), np.inf)
    _find_nearest(rows, np.arange(len(rows)), patches.centres, nearest, least)
    # Sorted by nearest patch, the points of a block agree on which patches are too far to matter.
    order, projected = np.argsort(nearest, kind="stable"), np.empty(rows.shape)
    _blend(rows, order, least[order], patches.centres, patches.bases, patches.widths, projected)
    return projected.reshape(points.shape)


def distance(patches: Patches, points: Array) -> Array:
    return np.linalg.norm(points - project(patches, points), axis=-1)


def complete(patches: Patches, points: Array) -> Array:
    """`points` (n, features) with each NaN filled in so that the point lies on the manifold.

    Where several completions exist, as on a sphere, this gives one of them and never their mean.
    """
    known = ~np.isnan(points)
    completed = _likeliest_completion(patches, points, known)
    for _ in range(COMPLETION_STEPS):
        completed = np.where(known, points, project(patches, completed))
    return completed


def _likeliest_completion(patches: Patches, points: Array, known: Array) -> Array:
    """The conditional mean under the one patch that explains the known coordinates best."""
    noise = 0.01 * np.mean(patches.widths**2)
    completed, least = np.zeros(points.shape), np.full(len(points), np.inf)
    for centre, basis, spread in zip(patches.centres, patches.bases, patches.spreads, strict=True):
        axes = basis * np.sqrt(spread)[:, None]
        offsets = np.where(known, points - centre, 0)
        gram = np.tensordot(known, np.einsum("if,jf->fij", axes, axes), 1) + noise * np.eye(len(axes))
        position = np.linalg.solve(gram, (offsets @ axes.T)[..., None])[..., 0]
        along = position @ axes
        cost = np.sum(known * (offsets - along) ** 2, axis=1) + noise * np.sum(position**2, axis=1)
        better = cost < least
        completed[better], least[better] = centre + along[better], cost[better]
    return np.where(known, points, completed)


@kernel
def _measure(points: Array, rows: Array, centres: Array, block: Array, distances: Array) -> None:
    """Lay the points of `rows` side by side in `block`, and fill in their squared distances to centres."""
    for feature in range(centres.shape[1]):
        for i in range(len(rows)):
            block[feature, i] = points[rows[i], feature]
    for patch in range(len(centres)):
        for i in range(len(rows)):
            distances[patch, i] = 0.0
        for feature in range(centres.shape[1]):
            centre = centres[patch, feature]
            for i in range(len(rows)):
                distances[patch, i] += (block[feature, i] - centre) ** 2


@kernel
def _find_nearest(points: Array, order: Array, centres: Array, nearest: Array, least: Array) -> None:
    room = min(BLOCK, len(order))
    block, distances = np.empty((centres.shape[1], room)), np.empty((len(centres), room))
    for start in range(0, len(order), BLOCK):
        rows, best, lowest = order[start : start + BLOCK], nearest[start:], least[start:]
        _measure(points, rows, centres, block, distances)
        for patch in range(len(centres)):
            for i in range(len(rows)):
                best[i] = patch if distances[patch, i] < lowest[i] else best[i]
                lowest[i] = min(lowest[i], distances[patch, i])


@kernel
def _blend(
    points: Array, order: Array, least: Array, centres: Array, bases: Array, widths: Array, out: Array
) -> None:
    n_patches, n_dimensions, n_features = bases.shape
    room = min(BLOCK, len(order))
    block, blend = np.empty((n_features, room)), np.empty((n_features, room))
    distances = np.empty((n_patches, room))
    influence, total, first, second = np.empty(room), np.empty(room), np.empty(room), np.empty(room)
    for start in range(0, len(order), BLOCK):
        rows, lowest = order[start : start + BLOCK], least[start:]
        size = len(rows)
        _measure(points, rows, centres, block, distances)
        total.fill(0.0)
        blend.fill(0.0)
        for patch in range(n_patches):
            rate, n_near = 0.5 / widths[patch] ** 2, 0
            for i in range(size):
                influence[i] = (distances[patch, i] - lowest[i]) * rate
                n_near += influence[i] < PRUNE
            if not n_near:
                continue
            for i in range(size):
                # exp(-x) as the 64th power of its series: unlike a call of exp, this runs on vectors.
                x = influence[i] / -64
                root = 1 + x * (1 + x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5 * (1 + x / 6)))))
                influence[i] = root**64 if influence[i] < PRUNE else 0.0
                total[i] += influence[i]
            # Two axes a pass, which halves the trips through memory. A last odd axis pairs with zeros.
            for axis in range(0, n_dimensions, 2):
                other, paired = min(axis + 1, n_dimensions - 1), axis + 1 < n_dimensions
                first.fill(0.0)
                second.fill(0.0)
                for feature in range(n_features):
                    centre = centres[patch, feature]
                    u, v = bases[patch, axis, feature], bases[patch, other, feature] * paired
                    for i in range(size):
                        offset = block[feature, i] - centre
                        first[i] += offset * u
                        second[i] += offset * v
                for feature in range(n_features):
                    centre = centres[patch, feature] * (axis == 0)
                    u, v = bases[patch, axis, feature], bases[patch, other, feature]
                    for i in range(size):
                        blend[feature, i] += influence[i] * (centre + first[i] * u + second[i] * v)
        for i in range(size):
            for feature in range(n_features):
                out[rows[i], feature] = blend[feature, i] / total[i]
