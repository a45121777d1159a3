"""The one step from a take to the mouth that every reader sees."""

from dataclasses import dataclass
from itertools import repeat

import cv2
import numpy as np

from lipfold.core.arrays import Array, Arrays
from lipfold.core.warping import interpolate
from lipfold.features.activity import speech_span
from lipfold.tracking.mesh import picture_pose
from lipfold.tracking.pose import Pose, as_complex, grey
from lipfold.tracking.take import ANCHORS, OUTER_LIPS, Take

WIDTH, HEIGHT = 80, 64
LIPS_CENTRE = complex(WIDTH / 2, HEIGHT * 0.42)
ZOOM = 0.95  # From a take's picture.
RATE = 25.0  # Frames a second.
MARGIN = 0.2  # Seconds of rest that are kept on each side of the speech.


@dataclass(frozen=True, eq=False)
class Mouth:
    times: Array  # (frames,) seconds, evenly spaced at RATE
    images: Array  # (frames, HEIGHT, WIDTH) uint8 grey
    points: Array  # (frames, points, 2): lips and jaw in the images; none for a clip given as a mouth
    depth: Array | None = None  # (frames, HEIGHT, WIDTH) float32, holes filled, around 0
    moved: bool = True

    def to_arrays(self) -> Arrays:
        return {name: np.asarray(value) for name, value in vars(self).items() if value is not None}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Mouth":
        return cls(
            arrays["times"], arrays["images"], arrays["points"], arrays.get("depth"), bool(arrays["moved"])
        )


def steady_mouth(take: Take, *, trim: bool = True) -> Mouth:
    """Crop the mouth so that it stays put, drop the rest around the phrase, and even out the frame rate."""
    if not take.seen.all() and take.seen.any():
        take = take[take.seen]
    span = speech_span(take)
    start, end = take.times[0], take.times[-1]
    if trim and span:
        start, end = max(start, span[0] - MARGIN), min(end, span[1] + MARGIN)
        first = np.searchsorted(take.times, start, side="right") - 1
        take = take[first : np.searchsorted(take.times, end) + 1]
    times = start + np.arange(int((end - start) * RATE + 1.5)) / RATE

    pictures = [grey(picture) for picture in take.pictures]
    crop = _crop(take)
    crops = np.repeat(crop[None], len(take), axis=0)
    if not take.has_face:
        crops[:, :, 2] += _shakes([_warp(picture, crop) for picture in pictures])
    images = interpolate(take.times, np.array(list(map(_warp, pictures, crops))), times)
    points = interpolate(take.times, take.points[:, : ANCHORS.start] @ crop[:, :2].T + crop[:, 2], times)
    depth = None
    if take.depth is not None:
        depth = interpolate(take.times, np.array(list(map(_warp, map(_filled, take.depth), crops))), times)
    images += 0.5
    return Mouth(times, images.astype(np.uint8), points, depth, span is not None)


def _crop(take: Take) -> Array:
    """One pose for the whole take: eyes for scale and roll, the lips' mean place for position."""
    if take.has_face:
        points = take.points.mean(axis=0)
        lips = complex(as_complex(points[OUTER_LIPS]).mean())
        return Pose.taking(lips, LIPS_CENTRE, ZOOM * picture_pose(points).turn).matrix
    height, width = take.pictures.shape[1:3]
    x, y = WIDTH / width, HEIGHT / height
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2]])


def _warp(image: Array, crop: Array) -> Array:
    if (shrink := np.hypot(*crop[0, :2])) < 0.7:
        image = cv2.GaussianBlur(image, (0, 0), 0.4 / shrink)
    return cv2.warpAffine(image, crop, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)


def _shakes(images: list[Array]) -> Array:
    """(frames, 2): the shifts that lay each image on their mean. Mouths cut out by other tools shake."""
    halves = [cv2.pyrDown(image.astype(np.float32)) for image in images]
    shifts, inner = np.zeros((len(images), 2)), (WIDTH // 2 - 2, HEIGHT // 2 - 2)
    for _ in range(3):
        centres = ((WIDTH / 2 - 1) / 2, (HEIGHT / 2 - 1) / 2) - shifts
        moved = np.array(list(map(cv2.getRectSubPix, halves, repeat(inner), centres)))
        mean = moved.mean(axis=0)
        down, across = np.gradient(mean)
        causes = np.stack([across, down, mean, np.ones_like(mean)]).reshape(4, -1)  # The last two are light.
        effects = (moved - mean).reshape(len(moved), -1) @ causes.T
        shifts += np.linalg.solve(causes @ causes.T + np.eye(4), effects.T)[:2].T.clip(-1.5, 1.5)
    return 2 * shifts


def _filled(depth: Array) -> Array:
    """Smoothed depths around their median. Holes take their surroundings' values."""
    known = depth > 0
    if not known.any():
        return np.zeros(depth.shape, np.float32)
    heights = np.where(known, depth - np.median(depth[known]), 0).astype(np.float32)
    limit = 4 * np.median(np.abs(heights[known])) + 1  # The background is flattened.
    total, weight = (
        cv2.GaussianBlur(layer, (0, 0), 2)
        for layer in (heights.clip(-limit, limit), known.astype(np.float32))
    )
    return total / (weight + 1e-3)
