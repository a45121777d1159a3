"""Draws what the manifold learns of known shapes: python examples/manifold_surfaces.py [FOLDER]"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.neighbors import NearestNeighbors

from lipfold.manifold import PatchManifold, estimate_dimension, principal_values, toys

SHAPES = {
    "Curve": (toys.helix, 1, 24),
    "Sphere": (toys.sphere, 2, 24),
    "Swiss roll": (toys.swiss_roll, 2, 60),
}
rng = np.random.default_rng(0)


def learned_surfaces():
    figure, plots = plt.subplots(
        1, 3, figsize=(9, 3.5), subplot_kw={"projection": "3d"}, layout="constrained"
    )
    for plot, (name, (shape, dimension, n_patches)) in zip(plots, SHAPES.items(), strict=True):
        samples = shape(150 * dimension**2, rng)
        manifold = PatchManifold(n_patches, dimension, random_state=0).fit(samples)
        surface = manifold.project(shape(6000, rng) + rng.normal(0, 0.05, (6000, 3)))
        plot.scatter(*surface.T, s=4, c=surface[:, 2], alpha=0.6, linewidths=0)
        plot.scatter(*manifold.patches_.centres.T, s=12, c="crimson", depthshade=False)
        plot.set(
            title=f"{name}: {len(samples)} samples, {n_patches} patches", xticks=[], yticks=[], zticks=[]
        )
        plot.title.set_size(10)
        plot.set_box_aspect((1, 1, 1))
        plot.view_init(12, -84)
    return figure


def sphere_errors(n_samples):
    samples, truth = toys.sphere(n_samples, rng), toys.sphere(500, rng)
    queries = truth * rng.uniform(0.7, 1.3, (500, 1))
    projected = PatchManifold(n_samples // 3, 2, random_state=0).fit(samples).project(queries)
    nearest = samples[NearestNeighbors(n_neighbors=1).fit(samples).kneighbors(queries)[1][:, 0]]
    return [np.sum((found - truth) ** 2) / 500 for found in (nearest, projected)]


def against_nearest_neighbour():
    figure, plot = plt.subplots(figsize=(5, 3), layout="constrained")
    counts = [25, 50, 100, 200]
    errors = [np.mean([sphere_errors(count) for _ in range(3)], axis=0) for count in counts]
    plot.semilogy(counts, errors, "o-", label=["nearest neighbour", "manifold"])
    plot.set(xlabel="samples of the sphere", ylabel="mean squared error")
    plot.legend()
    return figure


def dimension_plot():
    figure, plots = plt.subplots(1, 3, figsize=(9, 2.8), sharey=True, layout="constrained")
    for plot, (name, (shape, _, _)) in zip(plots, SHAPES.items(), strict=True):
        samples = shape(2000, rng) + rng.normal(0, 0.01, (2000, 3))
        plot.loglog(*principal_values(samples), ".-", label=["first", "second", "third"])
        plot.set(title=f"{name}: dimension {estimate_dimension(samples)}", xlabel="neighbours")
    plots[0].set_ylabel("local principal value")
    plots[0].legend()
    return figure


def turning_bar():
    manifold = PatchManifold(24, 1, random_state=0).fit(toys.bars(rng.uniform(0, 180, 200)))
    truth = toys.bars(np.linspace(20, 65, 7))
    rows = {"truth": truth, "linear": np.linspace(truth[0], truth[-1], 7)}
    rows |= {
        way: manifold.interpolate(truth[0], truth[-1], 7, method=way)
        for way in ("free-fall", "walk", "snake")
    }
    figure, plots = plt.subplots(len(rows), figsize=(5, 3.6), layout="constrained")
    for plot, (name, path) in zip(plots, rows.items(), strict=True):
        plot.imshow(np.hstack(path.reshape(-1, 16, 16)), cmap="gray", vmin=0, vmax=1)
        plot.set(ylabel=name, xticks=[], yticks=[])
    return figure


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    folder.mkdir(parents=True, exist_ok=True)
    drawings = {
        "surfaces": learned_surfaces,
        "error": against_nearest_neighbour,
        "dimension": dimension_plot,
        "bars": turning_bar,
    }
    for name, draw in drawings.items():
        draw().savefig(folder / f"manifold-{name}.png", dpi=80)
        print(folder / f"manifold-{name}.png")
