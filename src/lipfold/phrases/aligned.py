"""The default reader: frames aligned by time warping in a learned space."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lipfold.core.arrays import Array, Arrays
from lipfold.core.pca import fit_pca
from lipfold.core.warping import Sequences, warp_distances


@dataclass(frozen=True)
class AlignedReader:
    projection: Array
    frames: Array
    bounds: Array
    weights: Array

    @classmethod
    def fit(cls, sequences: Sequence[Array], labels: Array, *, seed: int = 0) -> Self:
        pca = fit_pca(np.concatenate([_centred(sequence) for sequence in sequences]), 96)
        projection = pca.axes / pca.variances**0.25
        embedded = [_unit(_centred(sequence) @ projection) for sequence in sequences]
        takes = Sequences.of(embedded)
        kernel = np.array([_similarities(sequence, takes) for sequence in embedded])
        weights = np.linalg.solve(kernel + 0.1 * np.eye(len(kernel)), np.eye(labels.max() + 1)[labels])
        return cls(projection, *takes, weights)

    def scores(self, sequence: Array) -> Array:
        takes = Sequences(self.frames, self.bounds)
        return _similarities(_unit(_centred(sequence) @ self.projection), takes) @ self.weights

    def to_arrays(self) -> Arrays:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(**arrays)


def _centred(sequence: Array) -> Array:
    return (sequence - sequence.mean(axis=0)).reshape(len(sequence), -1)


def _unit(rows: Array) -> Array:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)


def _similarities(sequence: Array, takes: Sequences) -> Array:
    return np.exp(-4 * warp_distances(1 - sequence @ takes.frames.T, takes.bounds, 0.0))
