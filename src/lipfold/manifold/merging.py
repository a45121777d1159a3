"""Best-first model merging: flat regions end up with few large patches, curved ones keep many."""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.manifold.patches import squared_distances

# The cost of a patch's extent beside that of its error. It keeps patches round where all are flat.
COMPACTNESS = 0.02


class Moments(NamedTuple):
    size: int
    mean: Array
    scatter: Array

    @classmethod
    def of(cls, samples: Array) -> "Moments":
        offsets = samples - samples.mean(axis=0)
        return cls(len(samples), samples.mean(axis=0), offsets.T @ offsets)

    def join(self, other: "Moments") -> "Moments":
        size, gap = self.size + other.size, other.mean - self.mean
        scatter = self.scatter + other.scatter + np.outer(gap, gap) * (self.size * other.size / size)
        return Moments(size, self.mean + gap * (other.size / size), scatter)

    def cost(self, n_dimensions: int) -> float:
        """The squared error of the best plane through the samples."""
        energies = np.linalg.eigvalsh(self.scatter)
        return energies[:-n_dimensions].sum() + COMPACTNESS * energies.sum()


def merge_groups(samples: Array, groups: Array, n_groups: int, n_dimensions: int) -> Array:
    """Join the two touching groups whose common plane adds the least error, until `n_groups` are left."""
    if groups.max() < n_groups:
        return groups
    groups = groups.copy()
    moments = {group: Moments.of(samples[groups == group]) for group in range(groups.max() + 1)}

    def added_error(pair: tuple[int, int]) -> float:
        first, second = moments[pair[0]], moments[pair[1]]
        return first.join(second).cost(n_dimensions) - first.cost(n_dimensions) - second.cost(n_dimensions)

    # Two groups touch where their centres are the two nearest of some sample.
    distances = squared_distances(samples, np.array([group.mean for group in moments.values()]))
    touching = np.unique(np.sort(np.argpartition(distances, 1, axis=1)[:, :2], axis=1), axis=0)
    costs = {(a, b): added_error((a, b)) for a, b in touching.tolist()}
    while len(moments) > n_groups:
        # Separate pieces of the manifold are joined only when nothing else is left.
        costs = costs or {(a, b): added_error((a, b)) for a in moments for b in moments if a < b}
        kept, gone = min(costs, key=costs.__getitem__)
        moments[kept] = moments[kept].join(moments.pop(gone))
        groups[groups == gone] = kept
        neighbours = {group for pair in costs if {kept, gone} & {*pair} for group in pair} - {kept, gone}
        costs = {pair: cost for pair, cost in costs.items() if not {kept, gone} & {*pair}}
        costs |= {(kept, other): added_error((kept, other)) for other in sorted(neighbours)}
    return np.unique(groups, return_inverse=True)[1]
