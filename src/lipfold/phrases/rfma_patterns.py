"""The half of `rfma` that sees no labels: patch trajectories, their forest, and one shared embedding."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.errors import InputError
from lipfold.core.warping import resample
from lipfold.forest.spectral import Spectral, fit_spectral
from lipfold.forest.trees import Forest, ForestSettings, check_count, grow_forest

FOREST = ForestSettings(n_trees=17, leaf_size=100, criterion="both", n_candidates=4)
MOST_TRAJECTORIES = 16_000  # That grow the forest.


class PatternMaker(NamedTuple):
    forest: Forest
    embedding: Spectral
    sizes: Array  # The frames of a clip, those of a trajectory, and the patches and channels of a frame.

    @classmethod
    def fit(
        cls,
        sequences: Sequence[Array],
        *,
        seed: int = 0,
        n_frames: int = 20,
        window: int = 5,
        n_components: int | None = None,
        **forest_settings: Any,
    ) -> Self:
        """Clips are stretched to `n_frames`, and each patch's trajectory is cut into pieces of `window`.

        A piece gets `n_components` coordinates: by default 12, or more where there are few patches.
        """
        n_patches, n_channels = sequences[0].shape[1:]
        n_components = int(np.clip(256 // n_patches, 12, 64)) if n_components is None else n_components
        for name, count in (("n_frames", n_frames), ("window", window), ("n_components", n_components)):
            check_count(name, count)
        settings, rng = FOREST.changed(n_frames=window, **forest_settings), np.random.default_rng(seed)
        each = min(n_frames * n_patches, 1 + MOST_TRAJECTORIES // len(sequences))
        sample = [rng.choice(_pieces(one, n_frames, window), each, replace=False) for one in sequences]
        forest, _, leaves = grow_forest(np.concatenate(sample), settings, seed=seed)
        sums, sizes = fit_spectral(leaves, forest.n_leaves, n_components, seed=seed)
        embedding = Spectral(sums.astype(np.float32), sizes.astype(np.float32))
        return cls(forest, embedding, np.array([n_frames, window, n_patches, n_channels]))

    def pattern(self, sequence: Array) -> Array:
        """The clip's motion pattern: (frames, patches * components), each patch's path centred."""
        n_frames, window, *frame = self.sizes.tolist()
        if list(sequence.shape[1:]) != frame:
            raise InputError(f"the clip's patches and channels are {sequence.shape[1:]}, not {tuple(frame)}")
        points = unit(self.embedding.place(self.forest.apply(_pieces(sequence, n_frames, window))))
        paths = points.reshape(n_frames, -1)
        return paths - paths.mean(axis=0)

    def to_arrays(self) -> Arrays:
        parts = nest("forest", self.forest.to_arrays()) | nest("embedding", self.embedding._asdict())
        return parts | {"sizes": self.sizes}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        forest = Forest.from_arrays(unnest("forest", arrays))
        return cls(forest, Spectral(**unnest("embedding", arrays)), arrays["sizes"])


def unit(points: Array) -> Array:
    return points / (np.linalg.norm(points, axis=-1, keepdims=True) + 1e-9)


def _pieces(sequence: Array, n_frames: int, window: int) -> Array:
    """(frames * patches, window * channels): each patch around each frame, less its mean over the clip."""
    frames = resample(sequence - sequence.mean(axis=0), n_frames)
    around = (np.arange(n_frames)[:, None] + np.arange(window) - window // 2).clip(0, n_frames - 1)
    return frames[around].swapaxes(1, 2).reshape(n_frames * sequence.shape[1], -1)
