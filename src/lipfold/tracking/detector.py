"""Where the faces of a frame are, at any roll."""

import cmath
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.tracking.networks import run_network
from lipfold.tracking.pose import Pose, as_complex, cut

LEAST_LOGIT = 0.0
QUARTER_TURNS = (1, 1j, -1j, -1)
EIGHTH_TURN = cmath.exp(0.25j * cmath.pi)


class Detector(NamedTuple):
    name: str
    side: int
    grids: tuple[tuple[int, int], ...]  # Stride, and anchors a cell.


NEAR = Detector("face_detection_short_range", 128, ((8, 2), (16, 6)))
FAR = Detector("face_detection_full_range_sparse", 192, ((4, 1),))


class Face(NamedTuple):
    """In a frame's pixels, as complex numbers."""

    centre: complex
    size: float
    across: complex  # A unit step from the left eye, as seen, to the right one.
    mouth: complex
    logit: float

    def view(self, side: int, faces_across: float) -> Pose:
        """Onto a square picture with this face upright in its middle."""
        turn = side / (faces_across * self.size * self.across)
        return Pose.taking(self.centre, side / 2 * (1 + 1j), turn)


def detect(image: Array, detector: Detector, across: complex = 1) -> list[Face]:
    """The faces that are roughly level with `across`, largest first."""
    height, width = image.shape[:2]
    whole = Face(complex(width, height) / 2, max(width, height), across, 0, 0)
    return detect_in_view(image, detector, whole.view(detector.side, 1))


def detect_in_view(image: Array, detector: Detector, view: Pose) -> list[Face]:
    offsets, logits = run_network(detector.name, cut(image, view, (detector.side,) * 2, pad=True), -1)
    hits = np.flatnonzero(logits[:, 0] > LEAST_LOGIT)
    hits = hits[np.argsort(-logits[hits, 0])]
    # Each row: the box's centre, its size, both eyes, the nose, the mouth and both ears.
    rows = as_complex(offsets[hits].reshape(-1, 8, 2)) + _anchors(detector)[hits, None]
    sizes, logits = offsets[hits, 2], logits[hits, 0]
    back, faces = view.inverse(), []
    while len(rows):
        same = np.abs(rows[:, 0] - rows[0, 0]) <= abs(sizes[0]) / 2
        centre, _, left, right, _, mouth, _, _ = map(back.at, rows[same].mean(axis=0).tolist())
        size = float(sizes[same].mean()) * back.scale
        if size > 0 and right != left:
            faces.append(Face(centre, size, (right - left) / abs(right - left), mouth, float(logits[0])))
        rows, sizes, logits = rows[~same], sizes[~same], logits[~same]
    return sorted(faces, key=lambda face: -face.size)


def searches(across: complex) -> Iterator[tuple[Detector, complex]]:
    """Every detector and roll worth trying, likeliest first."""
    yield from ((NEAR, across * turn) for turn in QUARTER_TURNS)
    yield from ((FAR, across * turn) for turn in QUARTER_TURNS)
    yield from ((NEAR, across * turn * EIGHTH_TURN) for turn in QUARTER_TURNS)


@cache
def _anchors(detector: Detector) -> Array:
    anchors = []
    for stride, count in detector.grids:
        centres = np.arange(stride / 2, detector.side, stride)
        anchors.append(np.repeat((centres + 1j * centres[:, None]).ravel(), count))
    return np.concatenate(anchors)
