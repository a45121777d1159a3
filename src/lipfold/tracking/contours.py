"""What the learned trackers learn from: grey pictures with the contours in them."""

from collections.abc import Sequence

import cv2
import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError
from lipfold.tracking.pose import as_complex, grey
from lipfold.tracking.take import ANCHORS, INNER_LIPS, JAW, N_POINTS, OUTER_LIPS, PICTURE_WIDTH, Take

MOST_EXAMPLES = 600

# For each point, the one that it becomes in a mirror. Eye corners and nose wings are pairs.
_ROWS, _RING = np.arange(N_POINTS), np.arange(10, -10, -1)
TWINS = np.concatenate([
    _ROWS[OUTER_LIPS][_RING], _ROWS[INNER_LIPS][_RING], _ROWS[JAW][::-1],
    _ROWS[ANCHORS][[1, 0, 3, 2]], _ROWS[ANCHORS][4:],
])  # fmt: skip


def examples(takes: Sequence[Take]) -> tuple[list[Array], Array]:
    """Grey pictures spread evenly over the takes, and their points as complex numbers, (pictures, points)."""
    seen = [(take, frame) for take in takes if take.has_face for frame in np.flatnonzero(take.seen)]
    if not seen:
        raise InputError("the trackers snake and aam learn from takes that show a face, and there are none")
    chosen = [seen[i] for i in np.linspace(0, len(seen) - 1, min(len(seen), MOST_EXAMPLES)).astype(int)]
    points = np.array([take.points[frame] for take, frame in chosen], dtype=np.float64)
    return [grey(take.pictures[frame]) for take, frame in chosen], as_complex(points)


def with_mirror_images(pictures: list[Array], points: Array) -> tuple[list[Array], Array]:
    """No face is symmetric, and a selfie camera may or may not mirror it."""
    mirrored = PICTURE_WIDTH - 1 - points.take(TWINS, axis=1).conj()
    return pictures + [cv2.flip(picture, 1) for picture in pictures], np.vstack([points, mirrored])


def as_pairs(points: Array) -> Array:
    """Complex points (..., n) as float32 x and y, (..., n, 2)."""
    return np.ascontiguousarray(points, np.complex64)[..., None].view(np.float32)


def sample(picture: Array, places: Array) -> Array:
    """A float32 picture's values at the complex `places` (rows, columns), the edge held beyond it."""
    return cv2.remap(picture, as_pairs(places), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def regress(inputs: Array, outputs: Array, *, ridge: float) -> Array:
    """The linear map (inputs, outputs) between centred rows. `ridge` counts in mean input variances."""
    gram = inputs.T @ inputs
    gram[np.diag_indices_from(gram)] += ridge * gram.diagonal().mean() + 1e-9
    return np.linalg.solve(gram, inputs.T @ outputs.astype(inputs.dtype))
