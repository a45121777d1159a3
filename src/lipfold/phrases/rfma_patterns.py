"""The half of `rfma` that sees no labels: patch trajectories, their forest, and one shared embedding."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.errors import InputError
from lipfold.core.warping import resample
from lipfold.forest.spectral import Spectral, fit_spectral
from lipfold.forest.trees import Forest, grow_forest
from lipfold.phrases.rfma_settings import RfmaSettings

MOST_TRAJECTORIES = 16_000  # That grow the forest.


class PatternMaker(NamedTuple):
    forest: Forest
    embedding: Spectral
    sizes: Array  # The frames of a clip, those of a trajectory, and the patches and channels of a frame.

    @classmethod
    def fit(cls, sequences: Sequence[Array], settings: RfmaSettings, *, seed: int = 0) -> Self:
        n_frames, window, (n_patches, n_channels) = settings.n_frames, settings.window, sequences[0].shape[1:]
        n_components = settings.n_components or int(np.clip(256 // n_patches, 12, 64))
        rng = np.random.default_rng(seed)
        each = min(n_frames * n_patches, 1 + MOST_TRAJECTORIES // len(sequences))
        sample = [rng.choice(_pieces(one, n_frames, window), each, replace=False) for one in sequences]
        forest, _, leaves = grow_forest(np.concatenate(sample), settings.forest(window), seed=seed)
        sums, sizes = fit_spectral(leaves, forest.n_leaves, n_components, seed=seed)
        embedding = Spectral(sums.astype(np.float32), sizes.astype(np.float32))
        return cls(forest, embedding, np.array([n_frames, window, n_patches, n_channels]))

    def pattern(self, sequence: Array) -> Array:
        """The clip's motion pattern: (frames, patches, components), each point on the unit sphere."""
        n_frames, window, *frame = self.sizes.tolist()
        if list(sequence.shape[1:]) != frame:
            raise InputError(f"the clip's patches and channels are {sequence.shape[1:]}, not {tuple(frame)}")
        points = self.embedding.place(self.forest.apply(_pieces(sequence, n_frames, window)))
        points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-9
        return points.reshape(n_frames, sequence.shape[1], -1)

    def to_arrays(self) -> Arrays:
        parts = nest("forest", self.forest.to_arrays()) | nest("embedding", self.embedding._asdict())
        return parts | {"sizes": self.sizes}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        forest = Forest.from_arrays(unnest("forest", arrays))
        return cls(forest, Spectral(**unnest("embedding", arrays)), arrays["sizes"])


def _pieces(sequence: Array, n_frames: int, window: int) -> Array:
    """(frames * patches, window * channels): each patch around each frame, less its mean over the clip."""
    frames = resample(sequence - sequence.mean(axis=0), n_frames)
    around = (np.arange(n_frames)[:, None] + np.arange(window) - window // 2).clip(0, n_frames - 1)
    return frames[around].swapaxes(1, 2).reshape(n_frames * sequence.shape[1], -1)
