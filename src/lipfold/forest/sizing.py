"""How many trees the data needs, judged on a few of its points while the forest grows."""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel
from lipfold.forest.affinity import Members
from lipfold.forest.neighbours import nearest_mates, nearest_rows

FEWEST_TREES, MOST_TREES = 6, 160
ENOUGH_RECALL = 0.96  # Of a point's true nearest neighbours, the share that has met it in some leaf.
ENOUGH_MATES = 325  # Nonzeros in a row of the affinity.
N_NEIGHBOURS, SHORTLIST = 10, 64
RECALL_PROBES, MATE_PROBES = 64, 256


class Probes:
    """`points` are what the trees test: the sketch of `rows`, or `rows` centred and multiplied by `scale`."""

    def __init__(self, rows: Array, points: Array, scale: float, rng: np.random.Generator) -> None:
        self._probes = rng.choice(len(rows), min(len(rows), MATE_PROBES), replace=False)
        self._met = np.zeros((len(self._probes), len(rows)), np.uint8)
        self._n_met = self._n_trees = 0
        nearest = _nearest(rows, points, scale, self._probes[:RECALL_PROBES])[:, 1:]
        self._neighbours = (nearest + len(rows) * np.arange(len(nearest))[:, None]).ravel()

    def satisfied_after(self, leaves: Array) -> bool:
        """Count one more tree, given each point's leaf in it."""
        self._n_met += _meet(leaves, self._probes, self._met)
        self._n_trees += 1
        found = int(np.count_nonzero(self._met.ravel()[self._neighbours]))
        return self._n_trees >= FEWEST_TREES and (
            found >= ENOUGH_RECALL * len(self._neighbours) or self._n_met >= ENOUGH_MATES * len(self._probes)
        )


def _nearest(rows: Array, points: Array, scale: float, probes: Array) -> Array:
    count = min(N_NEIGHBOURS + 1, len(rows))
    if points.shape == rows.shape:
        return nearest_rows(points[probes], points, count)[1]
    shortlists = nearest_rows(points[probes], points, min(SHORTLIST, len(rows)))[1]
    starts = np.arange(len(probes) + 1) * shortlists.shape[1]
    members = Members(starts, shortlists.astype(np.uint32).ravel(), len(rows))
    own_list = np.arange(len(probes), dtype=np.int32).reshape(-1, 1)
    return nearest_mates(rows[probes], own_list, rows, members, count, scale=scale)[1]


@kernel
def _meet(leaves: Array, probes: Array, met: Array) -> int:
    """Mark the points that share each probe's leaf, and count the new ones."""
    first_in_leaf, next_in_leaf = np.empty(len(leaves), np.int32), np.empty(len(probes), np.int32)
    for leaf in range(len(leaves)):
        first_in_leaf[leaf] = -1
    for probe in range(len(probes)):
        leaf = leaves[probes[probe]]
        next_in_leaf[probe], first_in_leaf[leaf] = first_in_leaf[leaf], probe
    n_new = 0
    for point in range(len(leaves)):
        probe = first_in_leaf[leaves[point]]
        while probe >= 0:
            n_new += met[probe, point] == 0
            met[probe, point], probe = 1, next_in_leaf[probe]
    return n_new
