"""Random forest manifold alignment (RFMA), repaired. docs/rfma.md lists each departure from the paper."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.errors import check_choice
from lipfold.core.pca import fit_pca
from lipfold.core.warping import warp_distances, warp_path
from lipfold.forest.alignment import closest
from lipfold.phrases.rfma_patterns import PatternMaker, unit

DISTANCES = ("warped", "closest")
PRINCIPAL_AXES, MUTUAL_AXES, PCA_FRAMES = 256, 64, 3000
PARTNERS, SHRINKAGE = 4, 0.1
SHARPNESS, RIDGE = 4.0, 0.1


@dataclass(frozen=True, eq=False)
class RfmaReader:
    maker: PatternMaker
    alignment: Array  # (pattern width, MUTUAL_AXES): the map of every pattern into the mutual space
    references: Array  # (takes, frames, MUTUAL_AXES)
    weights: Array  # (takes, labels)
    warped: bool

    @classmethod
    def fit(
        cls,
        sequences: Sequence[Array],
        labels: Array,
        *,
        seed: int = 0,
        distance: str = "warped",
        **settings: Any,
    ) -> Self:
        """`settings` are those of `PatternMaker.fit`, which sees no labels."""
        check_choice("distance", distance, DISTANCES)
        maker = PatternMaker.fit(sequences, seed=seed, **settings)
        patterns = np.array([maker.pattern(sequence) for sequence in sequences])
        alignment = _mutual_space(patterns, labels)
        reader = cls(maker, alignment, unit(patterns @ alignment), np.empty(0), distance == "warped")
        kernel = np.array([reader._likeness(reference) for reference in reader.references], np.float64)
        targets = np.eye(labels.max() + 1)[labels]
        return replace(reader, weights=np.linalg.solve(kernel + RIDGE * np.eye(len(kernel)), targets))

    def scores(self, sequence: Array) -> Array:
        return self._likeness(unit(self.maker.pattern(sequence) @ self.alignment)) @ self.weights

    def to_arrays(self) -> Arrays:
        own = {name: np.asarray(value) for name, value in vars(self).items() if name != "maker"}
        return own | nest("maker", self.maker.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        maker = PatternMaker.from_arrays(unnest("maker", arrays))
        return cls(
            maker, arrays["alignment"], arrays["references"], arrays["weights"], bool(arrays["warped"])
        )

    def _likeness(self, query: Array) -> Array:
        """To each take, from 0 to 1."""
        n_takes, n_frames, width = self.references.shape
        if self.warped:
            costs = 1 - query @ self.references.reshape(n_takes * n_frames, width).T
            return np.exp(-SHARPNESS * warp_distances(costs, np.arange(n_takes + 1) * n_frames, 0.0))
        # Equation 9, both ways. Time is one more coordinate, or the order of the frames would not count.
        references, query = _timed(self.references), _timed(query)
        gaps = (closest(references, query)[0] + closest(query, references)[0]).mean(axis=1) / 2
        return np.exp(-SHARPNESS * 8 * gaps**2)


def _mutual_space(patterns: Array, labels: Array) -> Array:
    """The linear map under which corresponding points of one phrase's takes lie closest, for their spread."""
    frames = patterns.reshape(-1, patterns.shape[2])
    pca = fit_pca(frames[:: 1 + len(frames) // PCA_FRAMES], PRINCIPAL_AXES, iterations=1)
    if not len(pca.variances):
        return np.zeros((frames.shape[1], 1), np.float32)
    axes = pca.axes / pca.variances**0.25
    points = unit(patterns @ axes)
    width, whole = axes.shape[1], points.reshape(len(points), -1)
    misfit = np.zeros((width, width))
    for label in range(labels.max() + 1):
        takes, gaps = np.flatnonzero(labels == label), []
        for take, likeness in zip(takes, whole[takes] @ whole[takes].T, strict=True):
            for partner in takes[np.argsort(-likeness)[: PARTNERS + 1]]:
                path = warp_path(1 - points[take] @ points[partner].T, 0.0)
                gaps.append(points[take][path[:, 0]] - points[partner][path[:, 1]])
        misfit += (stacked := np.concatenate(gaps)).T @ stacked
    energies, turn = np.linalg.eigh(misfit + (SHRINKAGE * np.trace(misfit) / width + 1e-9) * np.eye(width))
    whitening, flat = turn / np.sqrt(energies), points.reshape(-1, width)
    leading = np.linalg.eigh(whitening.T @ (flat.T @ flat) @ whitening)[1][:, -MUTUAL_AXES:]
    return axes @ (whitening @ leading).astype(np.float32)


def _timed(patterns: Array) -> Array:
    times = np.linspace(0, 1, patterns.shape[-2], dtype=np.float32)[:, None]
    return np.concatenate([patterns, np.broadcast_to(times, (*patterns.shape[:-1], 1))], axis=-1)
