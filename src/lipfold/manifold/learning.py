"""From samples to patches: k-means, local PCA, merging, then refinement."""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.manifold.merging import merge_groups
from lipfold.manifold.patches import Patches, squared_distances
from lipfold.manifold.planes import fit_plane
from lipfold.manifold.refinement import refine_by_em, refine_by_gradient

KMEANS_STEPS, EM_STEPS, GRADIENT_STEPS = 25, 5, 10
WIDTH = 0.8  # Of the root mean square distance from a centre to its samples: the local density.


def learn_patches(
    samples: Array,
    *,
    n_patches: int,
    n_dimensions: int,
    n_neighbors: int | None = None,
    merge_from: int | None = None,
    em_steps: int = EM_STEPS,
    gradient_steps: int = GRADIENT_STEPS,
    seed: int = 0,
) -> Patches:
    """Patches for `samples` (n, features); fewer than `n_patches` where fewer samples are distinct."""
    samples = np.asarray(samples, dtype=np.float64)
    groups = kmeans(samples, max(n_patches, merge_from or 0), np.random.default_rng(seed))
    groups = merge_groups(samples, groups, n_patches, n_dimensions)
    centres = _group_means(samples, groups)
    # A fixed number of neighbours, so that a small group still spans its plane, and the group itself.
    n_neighbors = min(n_neighbors or 2 * n_dimensions + 1, len(samples))
    distances = squared_distances(centres, samples)
    members = distances <= np.partition(distances, n_neighbors - 1, axis=1)[:, n_neighbors - 1, None]
    members[groups, np.arange(len(samples))] = True
    radii = np.sqrt(np.sum(distances * members, axis=1) / members.sum(axis=1))
    widths = WIDTH * np.maximum(radii, 1e-4 * np.sqrt(distances.mean()) or 1.0)
    planes = (fit_plane(samples[own], np.ones(own.sum()), n_dimensions) for own in members)
    centres, bases, spreads = map(np.array, zip(*planes, strict=True))
    patches = refine_by_em(Patches(centres, bases, spreads, widths), samples, steps=em_steps)
    return refine_by_gradient(patches, samples, steps=gradient_steps)


def kmeans(samples: Array, n_groups: int, rng: np.random.Generator) -> Array:
    """Each sample's group, numbered without gaps: Lloyd's algorithm from a greedy k-means++ start."""
    chosen = [rng.integers(len(samples))]
    nearest = np.sum((samples - samples[chosen[0]]) ** 2, axis=1)
    negligible = 1e-12 * nearest.max()
    while len(chosen) < n_groups and nearest.max() > negligible:
        candidates = rng.choice(len(samples), 4, p=nearest / nearest.sum())
        outcomes = np.minimum(nearest, squared_distances(samples, samples[candidates]).T)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(candidates[best])
        nearest = outcomes[best]
    centres, groups = samples[chosen], np.full(len(samples), -1)
    for _ in range(KMEANS_STEPS):
        before = groups
        groups = np.unique(squared_distances(samples, centres).argmin(axis=1), return_inverse=True)[1]
        if np.array_equal(before, groups):
            break
        centres = _group_means(samples, groups)
    return groups


def _group_means(samples: Array, groups: Array) -> Array:
    sums = [np.bincount(groups, weights=column) for column in samples.T]
    return np.transpose(sums) / np.bincount(groups)[:, None]
