"""The manifold on shapes whose truth is known, and the speed of `project`. Needs no data."""

import time

import numpy as np
from sklearn.neighbors import NearestNeighbors
from timing import best_seconds

from lipfold.manifold import PatchManifold, estimate_dimension, toys
from lipfold.manifold.interpolation import METHODS
from lipfold.manifold.patches import influences

SEEDS = range(20)


def sphere_error():
    print("Sphere, 50 samples, 16 patches: squared error as a share of nearest neighbour's, 20 seeds")
    for reach in (0.0, 0.3, 0.5):
        shares = []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            samples, truth = toys.sphere(50, rng), toys.sphere(1000, rng)
            queries = truth * rng.uniform(1 - reach, 1 + reach, (len(truth), 1))
            projected = PatchManifold(16, 2, random_state=seed).fit(samples).project(queries)
            nearest = samples[NearestNeighbors(n_neighbors=1).fit(samples).kneighbors(queries)[1][:, 0]]
            shares.append(np.sum((projected - truth) ** 2) / np.sum((nearest - truth) ** 2))
        print(f"  queries within {reach} radii of it: mean {np.mean(shares):.2f}, worst {max(shares):.2f}")


def dimensions():
    print("Dimension from 1,000 samples: seeds right of 20, without noise and with noise of 0.02")
    for shape, dimension in ((toys.helix, 1), (toys.sphere, 2), (toys.swiss_roll, 2)):
        right = np.zeros(2, int)
        for rng in map(np.random.default_rng, SEEDS):
            samples, noise = shape(1000, rng), rng.normal(0, 0.02, (1000, 3))
            right += [estimate_dimension(points) == dimension for points in (samples, samples + noise)]
        print(f"  {shape.__name__}: {right[0]}, {right[1]}")


def rotating_bars():
    print("Rotating bars, 200 samples, 24 patches: squared error as a share of linear interpolation's")
    rng = np.random.default_rng(0)
    manifold = PatchManifold(24, 1, random_state=0).fit(toys.bars(rng.uniform(0, 180, 200)))
    for turn in (15, 30, 45, 60):
        first = rng.uniform(0, 180, 100)
        truth = toys.bars(np.linspace(first, first + turn, 7, axis=1))
        start, end = truth[:, 0], truth[:, -1]
        linear = np.sum((np.linspace(start, end, 7, axis=1) - truth) ** 2)
        errors = {m: np.sum((manifold.interpolate(start, end, 7, method=m) - truth) ** 2) for m in METHODS}
        print(
            f"  {turn} degrees apart:", ", ".join(f"{m} {error / linear:.2f}" for m, error in errors.items())
        )


def as_written(patches, points):
    """The formula as it stands, every patch's projection and then their blend."""
    offsets = points[None] - patches.centres[:, None]
    own = patches.centres[:, None] + offsets @ patches.bases.mT @ patches.bases
    return np.einsum("nk,knf->nf", influences(patches, points), own)


def as_matrix_products(patches, points):
    """The formula rearranged into a few BLAS calls: the fastest NumPy that we found."""
    axes = np.concatenate(patches.bases)
    shares = influences(patches, points)
    along = points @ axes.T - np.einsum("kdf,kf->kd", patches.bases, patches.centres).ravel()
    along = along.reshape(*shares.shape, -1) * shares[..., None]
    return shares @ patches.centres + along.reshape(len(points), -1) @ axes


def projection_speed(name, points, n_patches, n_components):
    manifold = PatchManifold(n_patches, n_components, random_state=0).fit(points[:3000])
    queries = points + np.random.default_rng(1).normal(0, 0.05, points.shape)

    def batched(formula):
        return lambda: np.concatenate([formula(manifold.patches_, rows) for rows in np.split(queries, 100)])

    rivals = (lambda: manifold.project(queries)), batched(as_written), batched(as_matrix_products)
    difference = np.abs(rivals[0]() - rivals[1]()).max()
    ours, plain, tuned = best_seconds(*rivals, repeats=5, clock=time.process_time)
    print(
        f"  {name}, {n_patches} patches: {1000 * ours:.1f} ms, {plain / ours:.1f}x NumPy as written, "
        f"{tuned / ours:.1f}x NumPy as matrix products; largest difference {difference:.0e}"
    )


if __name__ == "__main__":
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    sphere_error()
    dimensions()
    rotating_bars()
    print("project on 100,000 points, one thread")
    rng = np.random.default_rng(0)
    projection_speed("sphere", toys.sphere(100_000, rng), 16, 2)
    projection_speed("Swiss roll", toys.swiss_roll(100_000, rng), 64, 2)
    projection_speed(
        "8 dimensions in 32", np.tanh(rng.normal(size=(100_000, 8)) @ rng.normal(0, 0.5, (8, 32))), 64, 8
    )
