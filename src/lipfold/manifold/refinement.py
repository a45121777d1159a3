"""Two ways to lower the mean squared distance between the samples and their projections."""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.manifold.patches import Patches, distance, influences, project, squared_distances
from lipfold.manifold.planes import fit_planes

# In EM a patch's first members keep this weight, so that no patch collapses onto a few samples.
ANCHORING = 0.1


def reconstruction_error(patches: Patches, samples: Array) -> float:
    return float(np.mean(distance(patches, samples) ** 2))


def refine_by_em(patches: Patches, samples: Array, *, anchors: Array, steps: int) -> Patches:
    """Share each sample among the patches by influence and fit, then refit each plane to its share.

    `anchors` (patches, samples) marks the first members. Stops as soon as the error would rise.
    """
    error = reconstruction_error(patches, samples) if steps else 0.0
    for _ in range(steps):
        misfits = squared_distances(patches.centres, samples)
        for misfit, centre, basis in zip(misfits, patches.centres, patches.bases, strict=True):
            misfit -= np.sum(((samples - centre) @ basis.T) ** 2, axis=1)
        surprise = (misfits - misfits.min(axis=0)) / (2 * error + 1e-300)
        shares = influences(patches, samples).T * np.exp(-np.minimum(surprise, 50))
        weights = shares / shares.sum(axis=0) + ANCHORING * anchors
        refitted = Patches(*fit_planes(samples, weights, patches.bases.shape[1]), patches.widths)
        new_error = reconstruction_error(refitted, samples)
        if new_error >= error:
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
