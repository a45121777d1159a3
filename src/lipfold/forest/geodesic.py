"""Geodesic MDS (section 3.3) on a sparse graph, through landmarks, so that nothing is n x n."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra, reverse_cuthill_mckee

from lipfold.core.arrays import Array
from lipfold.forest.mds import Mds, fit_mds
from lipfold.forest.neighbours import nearest_rows

ENVOYS, MOST_ENVOYS_A_PART, BRIDGES_A_PART = 1024, 64, 4
SOURCES_AT_ONCE, VALUES_AT_ONCE = 16, 2**22
SHORTEST = 1e-30  # Sparse arithmetic would drop an edge of length zero.


class Geodesics(NamedTuple):
    to_landmarks: Array  # (points, landmarks) float32
    mds: Mds

    def coordinates(self) -> Array:
        n_chunks = 1 + self.to_landmarks.size // VALUES_AT_ONCE
        return np.vstack([self.mds.place(chunk) for chunk in np.array_split(self.to_landmarks, n_chunks)])

    def place(self, edges: csr_matrix) -> Array:
        """Coordinates of new points from the lengths of their `edges` to the graph's, one or more each."""
        step = max(1, VALUES_AT_ONCE // (self.to_landmarks.shape[1] * np.diff(edges.indptr).max()))
        placed = []
        for start in range(0, edges.shape[0], step):
            chunk = edges[start : start + step]
            routes = self.to_landmarks[chunk.indices] + chunk.data[:, None].astype(np.float32)
            placed.append(self.mds.place(np.minimum.reduceat(routes, chunk.indptr[:-1])))
        return np.vstack(placed)


def fit_geodesics(
    edges: csr_matrix, points: Array, n_components: int, n_landmarks: int, n_steps: int, seed: int
) -> Geodesics:
    """`edges` holds lengths between the `points`, whose own distances serve only to bridge a broken graph."""
    rng = np.random.default_rng(seed)
    edges.data = np.maximum(edges.data, SHORTEST, dtype=np.float64)
    graph = _bridged(edges.maximum(edges.T), points, rng)
    landmarks = np.sort(rng.choice(len(points), min(n_landmarks, len(points)), replace=False))
    to_landmarks = _path_lengths(graph, landmarks)
    return Geodesics(to_landmarks, fit_mds(to_landmarks[landmarks], n_components, n_steps=n_steps))


def _path_lengths(graph: csr_matrix, landmarks: Array) -> Array:
    """(points, landmarks). Points are renumbered so that neighbours lie close in memory."""
    order = reverse_cuthill_mckee(graph, symmetric_mode=True)
    graph, places = graph[order][:, order], np.argsort(order)
    lengths = np.empty((len(order), len(landmarks)), np.float32)
    for start in range(0, len(landmarks), SOURCES_AT_ONCE):
        sources = slice(start, start + SOURCES_AT_ONCE)
        lengths[order, sources] = dijkstra(graph, indices=places[landmarks[sources]]).T
    return lengths


def _bridged(graph: csr_matrix, points: Array, rng: np.random.Generator) -> csr_matrix:
    """Join each part of the graph to its nearest others, until it is whole. A few envoys stand for a part."""
    unit = None
    while (found := connected_components(graph, directed=False))[0] > 1:
        n_parts, parts = found
        unit = unit or _length_of_unit_distance(graph, points, rng)
        each = int(np.clip(ENVOYS // n_parts, 1, MOST_ENVOYS_A_PART))
        order = np.lexsort((rng.random(len(parts)), parts))
        envoys = order[np.arange(len(order)) - np.searchsorted(parts[order], parts[order]) < each]
        count = min(each * (1 + BRIDGES_A_PART), len(envoys))
        gaps, nearest = nearest_rows(points[envoys], points[envoys], count)
        by_gap = np.argsort(gaps, axis=None)
        starts, ends, gaps = envoys[by_gap // count], envoys[nearest.ravel()[by_gap]], gaps.ravel()[by_gap]
        _, shortest = np.unique(parts[starts].astype(np.int64) * n_parts + parts[ends], return_index=True)
        shortest = shortest[parts[starts[shortest]] != parts[ends[shortest]]]
        lengths = np.maximum(unit * gaps[shortest], SHORTEST)
        bridges = csr_matrix((lengths, (starts[shortest], ends[shortest])), graph.shape)
        graph = graph.maximum(bridges).maximum(bridges.T)
    return graph


def _length_of_unit_distance(graph: csr_matrix, points: Array, rng: np.random.Generator) -> float:
    """What brings a distance between `points` into the unit of the graph's lengths."""
    edges = rng.choice(graph.nnz, min(graph.nnz, ENVOYS), replace=False)
    starts = np.searchsorted(graph.indptr, edges, side="right") - 1
    distances = np.linalg.norm(points[starts] - points[graph.indices[edges]], axis=1).sum()
    return float(graph.data[edges].sum() / distances) if distances > 0 else 1.0
