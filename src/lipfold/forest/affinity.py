"""The affinity of points (equation 6): the share of trees in which they reach the same leaf."""

from typing import NamedTuple, Self

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError
from lipfold.core.kernel import kernel
from lipfold.forest.threads import map_spans

MOST_PAIRS_IN_A_LEAF = 10_000**2


class SparseRows(NamedTuple):
    """A matrix in the compressed-row layout, with each row's columns in no special order."""

    values: Array
    columns: Array
    starts: Array


class Members(NamedTuple):
    """The points of a set by leaf: those of leaf `i` are `points[starts[i] : starts[i + 1]]`."""

    starts: Array
    points: Array
    n_points: int

    @classmethod
    def of(cls, leaves: Array, n_leaves: int) -> Self:
        _check_leaves(leaves, n_leaves)
        starts = np.zeros(n_leaves + 1, np.int64)
        np.cumsum(_tally(leaves, np.zeros(n_leaves, np.int64)), out=starts[1:])
        return cls(starts, _by_leaf(leaves, starts.copy()), len(leaves))

    def check(self, leaves: Array) -> None:
        _check_leaves(leaves, len(self.starts) - 1)


def affinity(leaves: Array, members: Members, *, n_threads: int = 1) -> SparseRows:
    """The share of trees that put a row of `leaves` (points, trees) and a member in one leaf."""
    members.check(leaves)
    sizes = np.diff(members.starts)
    pairs = sizes * _tally(leaves, np.zeros_like(sizes))
    if pairs.max() > MOST_PAIRS_IN_A_LEAF:
        raise InputError(
            f"{sizes[pairs.argmax()]:,} points share one leaf, so their affinity would be a dense matrix: "
            "remove duplicated rows, or lower leaf_size, or raise max_depth"
        )

    def of_span(span: slice) -> SparseRows:
        part = leaves[span]
        # Pages of this room that stay unwritten take no memory, and are given back below.
        room = min(int(sizes @ _tally(part, np.zeros_like(sizes))), len(part) * members.n_points) + 1
        rows = SparseRows(
            np.empty(room, np.float32), np.empty(room, np.int32), np.zeros(len(part) + 1, np.int64)
        )
        _count_shared(part, members.starts, members.points, np.zeros(members.n_points, np.int32), *rows)
        for array in rows[:2]:
            array.resize(rows.starts[-1], refcheck=False)
        return rows

    parts = map_spans(of_span, len(leaves), n_threads)
    if len(parts) == 1:
        return parts[0]
    values, columns, starts = zip(*parts, strict=True)
    lengths = np.concatenate([[0], *map(np.diff, starts)])
    return SparseRows(np.concatenate(values), np.concatenate(columns), np.cumsum(lengths))


def _check_leaves(leaves: Array, n_leaves: int) -> None:
    if leaves.min() < 0 or leaves.max() >= n_leaves:
        raise InputError("these leaves come from another forest")


@kernel
def _tally(leaves: Array, counts: Array) -> Array:
    for point in range(len(leaves)):
        for tree in range(leaves.shape[1]):
            counts[leaves[point, tree]] += 1
    return counts


@kernel
def _by_leaf(leaves: Array, free: Array) -> Array:
    points = np.empty(leaves.size, np.uint32)
    for point in range(len(leaves)):
        for tree in range(leaves.shape[1]):
            leaf = leaves[point, tree]
            points[free[leaf]] = point
            free[leaf] += 1
    return points


@kernel
def _count_shared(
    leaves: Array, starts: Array, points: Array, counts: Array, values: Array, columns: Array, ends: Array
) -> None:
    n_trees, end = leaves.shape[1], np.uint64(0)
    spans = np.empty((n_trees, 2), np.uint64)
    for row in range(len(leaves)):
        start = end
        for tree in range(n_trees):  # Apart from the next loop, so that the cache misses overlap.
            spans[tree, 0], spans[tree, 1] = starts[leaves[row, tree]], starts[leaves[row, tree] + 1]
        for tree in range(n_trees):
            for at in range(spans[tree, 0], spans[tree, 1]):
                point = points[at]
                columns[end] = point
                end += np.uint64(counts[point] == 0)
                counts[point] += 1
        for at in range(start, end):
            point = np.uint32(columns[at])
            values[at], counts[point] = counts[point] / n_trees, 0
        ends[row + 1] = end
