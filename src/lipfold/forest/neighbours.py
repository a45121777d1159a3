"""The nearest of a point's leaf mates, by true distance."""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel
from lipfold.forest.affinity import Members
from lipfold.forest.threads import map_spans


def nearest_mates(
    queries: Array,
    leaves: Array,
    rows: Array,
    members: Members,
    n_neighbours: int,
    *,
    scale: float = 1.0,
    least_a_leaf: int = 0,
    most_a_leaf: int | None = None,
    n_threads: int = 1,
) -> tuple[Array, Array]:
    """Distances and indices (queries, n_neighbours), nearest first, of the `rows` that share a leaf.

    A leaf with under `least_a_leaf` rows borrows from the leaves beside it in its tree; a query that still
    has too few mates gets the index -1. `most_a_leaf` bounds the work in leaves that duplicates have made
    large. Differences are multiplied by `scale`, which keeps their squares in range.
    """
    members.check(leaves)
    queries = np.ascontiguousarray(queries, rows.dtype)
    if (*queries.shape, len(rows)) != (len(leaves), rows.shape[1], members.n_points):
        raise ValueError("the queries, their leaves, the rows and the members do not belong together")
    if least_a_leaf and len(members.points) != len(rows) * leaves.shape[1]:
        raise ValueError("leaves can borrow only where every tree holds every row")
    squares = np.full((len(queries), n_neighbours), np.inf)
    indices = np.full((len(queries), n_neighbours), -1)
    order = np.argsort(leaves[:, 0])  # Neighbours then follow each other, and find their mates in the cache.
    limits = min(least_a_leaf, len(rows)), max(least_a_leaf, most_a_leaf or len(rows))
    search = rows, rows.dtype.type(scale), members.starts, members.points, limits
    map_spans(
        lambda span: _rank(order[span], queries, leaves, *search, squares, indices), len(order), n_threads
    )
    return np.sqrt(squares) / scale, indices


def nearest_rows(queries: Array, rows: Array, n_neighbours: int) -> tuple[Array, Array]:
    """The exact answer: all rows are mates in one leaf."""
    everyone = Members(np.array([0, len(rows)]), np.arange(len(rows), dtype=np.uint32), len(rows))
    return nearest_mates(queries, np.zeros((len(queries), 1), np.int32), rows, everyone, n_neighbours)


@kernel
def _rank(
    order: Array,
    queries: Array,
    leaves: Array,
    rows: Array,
    scale: float,
    starts: Array,
    points: Array,
    limits: tuple[int, int],
    squares: Array,
    indices: Array,
) -> None:
    least, most = limits
    last, seen_by = indices.shape[1] - 1, np.empty(len(rows), np.int32)
    for point in range(len(rows)):
        seen_by[point] = -1
    for query in order:
        for tree in range(leaves.shape[1]):
            start, end = starts[leaves[query, tree]], starts[leaves[query, tree] + 1]
            if end - start < least:  # Leaves are numbered depth first, so those side by side are kin.
                start = min(max((start + end - least) // 2, tree * len(rows)), (tree + 1) * len(rows) - least)
                end = start + least
            for at in range(start, min(end, start + most)):
                point = points[np.uint64(at)]
                if seen_by[point] == query:
                    continue
                seen_by[point], total = query, scale - scale
                for f in range(rows.shape[1]):
                    step = (queries[query, f] - rows[point, f]) * scale
                    total += step * step
                if total < squares[query, last] or indices[query, last] < 0:
                    k = last
                    while k and (total < squares[query, k - 1] or indices[query, k - 1] < 0):
                        squares[query, k], indices[query, k] = squares[query, k - 1], indices[query, k - 1]
                        k -= 1
                    squares[query, k], indices[query, k] = total, point
