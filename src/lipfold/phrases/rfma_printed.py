"""RFMA as printed. It reads badly: docs/rfma.md says why, and how `rfma` repairs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.errors import InputError
from lipfold.core.settings import changed
from lipfold.core.warping import resample
from lipfold.forest.alignment import closest, fit_affine, local_shapes, mapped, normalised
from lipfold.forest.mds import fit_mds
from lipfold.forest.trees import Forest, grow_forest
from lipfold.phrases.rfma_settings import PrintedSettings

N_NEIGHBOURS = 8  # In a local shape descriptor.
STRESS_STEPS = 5


@dataclass(frozen=True, eq=False)
class PrintedRfmaReader:
    forest: Forest
    patterns: Array  # (takes, patches, most dimensions): each take, embedded alone
    labels: Array
    n_frames: int
    fewest_dimensions: int
    known: bool
    by_closest: bool

    @classmethod
    def fit(cls, sequences: Sequence[Array], labels: Array, *, seed: int = 0, **settings: Any) -> Self:
        """`settings` are those of `PrintedSettings`."""
        chosen = changed(PrintedSettings(), settings)
        trajectories = np.concatenate([_trajectories(sequence, chosen.n_frames) for sequence in sequences])
        forest, _, leaves = grow_forest(trajectories, chosen.forest(chosen.n_frames), seed=seed)
        patterns = [_pattern(own, chosen.most_dimensions) for own in np.split(leaves, len(sequences))]
        sizes = chosen.n_frames, chosen.fewest_dimensions
        choices = chosen.correspondence == "known", chosen.pairs == "closest"
        return cls(forest, np.array(patterns), np.asarray(labels), *sizes, *choices)

    def scores(self, sequence: Array) -> Array:
        """Equation 7: minus each phrase's least distance a patch, over its takes and the dimensions."""
        n_takes, n_patches, most_dimensions = self.patterns.shape
        if sequence.shape[1] != n_patches:
            raise InputError(f"the clip has {sequence.shape[1]} patches, but the takes have {n_patches}")
        pattern = _pattern(self.forest.apply(_trajectories(sequence, self.n_frames)), most_dimensions)
        distances = np.full(self.labels.max() + 1, np.inf)
        for index, references in enumerate(self._references):
            query, counterparts = normalised(pattern[:, : references.shape[2]]), references
            if self.known:  # Then one least-squares problem serves all takes, side by side.
                wide = references.swapaxes(0, 1).reshape(n_patches, -1)
                moved = mapped(query, fit_affine(wide, query)).reshape(n_patches, n_takes, -1).swapaxes(0, 1)
            else:
                _, matches = closest(self._shapes[index], local_shapes(query, N_NEIGHBOURS))
                counterparts = references[np.arange(n_takes)[:, None], matches]
                moved = mapped(query, fit_affine(counterparts, query))
            gaps = closest(references, moved)[0] if self.by_closest else abs(counterparts - moved).max(axis=2)
            np.minimum.at(distances, self.labels, gaps.sum(axis=1))
        return -distances / n_patches

    def to_arrays(self) -> Arrays:
        sizes = np.array([self.n_frames, self.fewest_dimensions, self.known, self.by_closest])
        own = {"patterns": self.patterns, "labels": self.labels, "sizes": sizes}
        return own | nest("forest", self.forest.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        n_frames, fewest, known, by_closest = arrays["sizes"].tolist()
        forest = Forest.from_arrays(unnest("forest", arrays))
        return cls(
            forest, arrays["patterns"], arrays["labels"], n_frames, fewest, bool(known), bool(by_closest)
        )

    @cached_property
    def _references(self) -> list[Array]:
        widths = range(self.fewest_dimensions, self.patterns.shape[2] + 1)
        return [normalised(self.patterns[..., :width]) for width in widths]

    @cached_property
    def _shapes(self) -> list[Array]:
        return [np.array([local_shapes(one, N_NEIGHBOURS) for one in stack]) for stack in self._references]


def _trajectories(sequence: Array, n_frames: int) -> Array:
    return resample(sequence, n_frames).swapaxes(0, 1).reshape(sequence.shape[1], -1)


def _pattern(leaves: Array, n_dimensions: int) -> Array:
    """Geodesic MDS of one clip's patches, from their own affinity (equation 6) alone."""
    shared = (leaves[:, None] == leaves).mean(axis=2, dtype=np.float32)
    paths = np.where(shared > 0, 1 - shared, np.inf)
    for through in range(len(paths)):  # Floyd and Warshall: there are only some tens of patches.
        np.minimum(paths, paths[:, through, None] + paths[through], out=paths)
    paths = np.minimum(paths, paths[np.isfinite(paths)].max() + 1)
    return fit_mds(paths, n_dimensions, n_steps=STRESS_STEPS).landmarks.T
