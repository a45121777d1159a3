"""The mixture of linear patches, and the queries that it answers."""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.manifold.projection import blend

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
    return blend(rows, patches.centres, patches.bases, patches.widths).reshape(points.shape)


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
