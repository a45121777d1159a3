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
    most_a_leaf: int | None = None,
    n_threads: int = 1,
) -> tuple[Array, Array]:
    """Distances and indices (queries, n_neighbours), nearest first, of the `rows` that share a leaf.

    A query with too few mates is compared with every row. `most_a_leaf` bounds the work in leaves that
    duplicates have made large. Differences are multiplied by `scale`, which keeps their squares in range.
    """
    members.check(leaves)
    queries = np.ascontiguousarray(queries, rows.dtype)
    if (*queries.shape, len(rows)) != (len(leaves), rows.shape[1], members.n_points):
        raise ValueError("the queries, their leaves, the rows and the members do not belong together")
    squares = np.full((len(queries), n_neighbours), np.inf)
    indices = np.full((len(queries), n_neighbours), -1)
    order = np.argsort(leaves[:, 0])  # Neighbours then follow each other, and find their mates in the cache.
    search = rows, rows.dtype.type(scale), members.starts, members.points, most_a_leaf or len(rows)
    map_spans(
        lambda span: _rank(order[span], queries, leaves, *search, squares, indices), len(order), n_threads
    )
    distances, short = np.sqrt(squares) / scale, indices[:, -1] < 0
    if short.any() and len(members.starts) > 2:
        distances[short], indices[short] = nearest_rows(queries[short], rows, n_neighbours, scale=scale)
    return distances, indices


def nearest_rows(
    queries: Array, rows: Array, n_neighbours: int, *, scale: float = 1.0
) -> tuple[Array, Array]:
    """The exact answer: all rows are mates in one leaf."""
    everyone = Members(np.array([0, len(rows)]), np.arange(len(rows), dtype=np.uint32), len(rows))
    return nearest_mates(
        queries, np.zeros((len(queries), 1), np.int32), rows, everyone, n_neighbours, scale=scale
    )


@kernel
def _rank(
    order: Array,
    queries: Array,
    leaves: Array,
    rows: Array,
    scale: float,
    starts: Array,
    points: Array,
    most_a_leaf: int,
    squares: Array,
    indices: Array,
) -> None:
    last, seen_by = indices.shape[1] - 1, np.empty(len(rows), np.int32)
    for point in range(len(rows)):
        seen_by[point] = -1
    for query in order:
        for tree in range(leaves.shape[1]):
            start, end = starts[leaves[query, tree]], starts[leaves[query, tree] + 1]
            for at in range(start, min(end, start + most_a_leaf)):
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
