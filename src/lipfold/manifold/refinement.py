"""Two ways to lower the mean squared distance between the samples and their projections."""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.manifold.patches import Patches, distance, influences, project, squared_distances
from lipfold.manifold.planes import fit_plane


def reconstruction_error(patches: Patches, samples: Array) -> float:
    return float(np.mean(distance(patches, samples) ** 2))


def refine_by_em(patches: Patches, samples: Array, *, steps: int) -> Patches:
    """EM for a sample that is a blend of hidden points, one on each patch. Stops if the error would rise.

    E: a patch's hidden point is its own projection plus what the blend misses. M: weighted PCA of those.
    """
    error = reconstruction_error(patches, samples) if steps else 0.0
    for _ in range(steps):
        missed, shares = samples - project(patches, samples), influences(patches, samples).T + 1e-300
        planes = []
        for centre, basis, weights in zip(patches.centres, patches.bases, shares, strict=True):
            near = weights > 1e-3 * weights.max()
            hidden = centre + (samples[near] - centre) @ basis.T @ basis + missed[near]
            mean, axes, _ = fit_plane(hidden, weights[near], len(basis))
            planes.append((mean + (centre - mean) @ axes.T @ axes, axes))  # Its influence stays in place.
        centres, bases = map(np.array, zip(*planes, strict=True))
        refitted = patches._replace(centres=centres, bases=bases)
        if (new_error := reconstruction_error(refitted, samples)) >= error:
            break
        patches, error = refitted, new_error
    return patches


def refine_by_gradient(patches: Patches, samples: Array, *, steps: int) -> Patches:
    """Descend on the centres, bases and widths together, halving any step that would raise the error."""
    error, rate = reconstruction_error(patches, samples) if steps else 0.0, 0.25
    for _ in range(steps):
        by_centre, by_basis, by_log_width = error_gradient(patches, samples)
        # Dividing by each parameter's curvature makes the step independent of the data's units.
        shares = influences(patches, samples).mean(axis=0) + 1 / len(samples)
        by_centre /= shares[:, None]
        by_basis /= (shares * (patches.spreads[:, 0] + patches.widths**2))[:, None, None]
        by_log_width /= shares * (error + patches.widths**2)
        while rate > 1e-4:
            moved = Patches(
                patches.centres - rate * by_centre,
                _orthonormal_rows(patches.bases - rate * by_basis),
                patches.spreads,
                patches.widths * np.exp(-rate * by_log_width),
            )
            if (new_error := reconstruction_error(moved, samples)) < error:
                patches, error, rate = moved, new_error, 1.5 * rate
                break
            rate /= 2
    return patches


def error_gradient(patches: Patches, samples: Array) -> tuple[Array, Array, Array]:
    """The gradient of `reconstruction_error` by the centres, the bases and the widths' logarithms."""
    shares, projected = influences(patches, samples), project(patches, samples)
    pull = 2 * (projected - samples) / len(samples)
    by_centre, by_basis = np.empty_like(patches.centres), np.empty_like(patches.bases)
    by_exponent = np.empty_like(shares)
    for patch, (centre, basis) in enumerate(zip(patches.centres, patches.bases, strict=True)):
        offsets, own_pull = samples - centre, pull * shares[:, patch, None]
        along, pull_along = offsets @ basis.T, own_pull @ basis.T
        by_centre[patch] = own_pull.sum(axis=0) - pull_along.sum(axis=0) @ basis
        by_basis[patch] = along.T @ own_pull + pull_along.T @ offsets
        by_exponent[:, patch] = np.sum(own_pull * (centre + along @ basis - projected), axis=1)
    distances = squared_distances(samples, patches.centres)
    by_distance = -by_exponent / (2 * patches.widths**2)
    by_log_width = -2 * np.sum(by_distance * (distances - distances.min(axis=1, keepdims=True)), axis=0)
    by_distance[np.arange(len(samples)), distances.argmin(axis=1)] -= by_distance.sum(axis=1)
    by_centre += 2 * (by_distance.sum(axis=0)[:, None] * patches.centres - by_distance.T @ samples)
    return by_centre, by_basis, by_log_width


def _orthonormal_rows(bases: Array) -> Array:
    left, _, right = np.linalg.svd(bases, full_matrices=False)
    return left @ right
