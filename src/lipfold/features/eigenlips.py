"""The grey-level space of lips, and eigenlips as features."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.errors import InputError, check_choice
from lipfold.core.pca import Pca, fit_pca
from lipfold.manifold.interpolation import METHODS, retime
from lipfold.manifold.learning import learn_patches
from lipfold.manifold.patches import Patches
from lipfold.manifold.patches import project as nearest_points

SIDE = 24
MOST_FRAMES = 20_000  # More add time, not accuracy.
MOST_PATCHES = 64
FRAMES_A_DIMENSION = 6  # What a patch needs to fix each direction of its plane.


class LipSpace(NamedTuple):
    """A linear space of mouth pictures, and the manifold of real mouths within it."""

    pca: Pca
    manifold: Patches

    @classmethod
    def fit(cls, rows: Array, *, n_components: int = 32, n_dimensions: int = 8, seed: int = 0) -> "LipSpace":
        """From pictures as rows, (frames, pixels) float32."""
        pca = fit_pca(rows, n_components)
        if not len(pca.variances):
            raise InputError("the mouth looks the same in every frame, so there is no space of lips to learn")
        # With few frames, patches of fewer dimensions leave enough of them to show the curvature.
        n_dimensions = min(n_dimensions, len(pca.variances), max(2, len(rows) // 100))
        n_patches = int(np.clip(len(rows) // (FRAMES_A_DIMENSION * n_dimensions), 1, MOST_PATCHES))
        manifold = learn_patches(pca.project(rows), n_patches=n_patches, n_dimensions=n_dimensions, seed=seed)
        return cls(pca, manifold)

    def encode(self, images: Array) -> Array:
        """Grey mouths (n, height, width) as coordinates in a space from `fit_lip_space`, (n, components)."""
        return self.pca.project(grey_levels(images))

    def to_arrays(self) -> Arrays:
        return nest("pca", self.pca._asdict()) | nest("manifold", self.manifold._asdict())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "LipSpace":
        return cls(Pca(**unnest("pca", arrays)), Patches(**unnest("manifold", arrays)))


def grey_levels(images: Array) -> Array:
    """One clip's mouths at 24x24 pixels, (n, 576), with the clip's brightness and contrast taken out."""
    small = [cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for image in images]
    rows = np.array(small, dtype=np.float32).reshape(len(images), -1)
    return (rows - rows.mean()) / max(rows.std(), 1.0)


def fit_lip_space(
    clips: Sequence[Array], *, n_components: int = 32, n_dimensions: int = 8, seed: int = 0
) -> LipSpace:
    """From each clip's grey mouths, (frames, height, width)."""
    rows = np.concatenate([grey_levels(images) for images in clips])
    rows = rows[:: -(-len(rows) // MOST_FRAMES)]
    return LipSpace.fit(rows, n_components=n_components, n_dimensions=n_dimensions, seed=seed)


def eigenlips(
    space: LipSpace,
    images: Array,
    times: Array,
    new_times: Array | None = None,
    *,
    n_features: int = 10,
    deltas: bool = False,
    project: bool = False,
    interpolation: str = "linear",
) -> Array:
    """The leading coordinates of each mouth, float32 (frames, n_features), at `new_times` if given.

    `project` first moves each mouth onto the manifold. `deltas` appends each coordinate's change
    from frame to frame, which doubles the columns.
    """
    check_choice("interpolation", interpolation, ("linear", *METHODS))
    scores = space.encode(images)
    if project:
        scores = nearest_points(space.manifold, scores)
    if new_times is not None:
        manifold = None if interpolation == "linear" else space.manifold
        scores = retime(times, scores, new_times, manifold=manifold, method=interpolation)
    features = np.zeros((len(scores), n_features), np.float32)  # Very few mouths span fewer directions.
    features[:, : scores.shape[1]] = scores[:, :n_features]
    if not deltas:
        return features
    held = np.concatenate([features[:1], features, features[-1:]])
    return np.hstack([features, (held[2:] - held[:-2]) / 2])
