"""The one step from a take to the mouth that every reader sees."""

from dataclasses import dataclass

import cv2
import numpy as np

from lipfold.core.arrays import Array, Arrays
from lipfold.core.warping import interpolate
from lipfold.tracking.mesh import picture_pose
from lipfold.tracking.pose import Pose, grey
from lipfold.tracking.take import ANCHORS, MOUTH_CENTRE, Take

WIDTH, HEIGHT = 80, 64
RATE = 25.0  # Frames a second.
CROP = Pose.taking(complex(*MOUTH_CENTRE), complex(WIDTH / 2, HEIGHT * 0.42), 0.95)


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
    """Crop the mouth with one pose for the whole take, drop the rest around the phrase, even out the rate."""
    if not take.seen.all() and take.seen.any():
        take = take[take.seen]
    span = (take.times[0], take.times[-1])
    start, end = span or (take.times[0], take.times[-1])
    times = start + np.arange(int((end - start) * RATE + 1.5)) / RATE

    crop = _crop(take)
    images = np.array([_warp(grey(picture), crop) for picture in take.pictures])
    points = take.points[:, : ANCHORS.start] @ crop[:, :2].T + crop[:, 2]
    depth = None
    if take.depth is not None:
        depth = interpolate(
            take.times, np.array([_warp(_filled(frame), crop) for frame in take.depth]), times
        )
    images = (interpolate(take.times, images, times) + 0.5).astype(np.uint8)
    return Mouth(times, images, interpolate(take.times, points, times), depth, span is not None)


def _crop(take: Take) -> Array:
    if take.has_face:
        return picture_pose(take.points.mean(axis=0)).then(CROP).matrix
    height, width = take.pictures.shape[1:3]
    x, y = WIDTH / width, HEIGHT / height
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2]])


def _warp(image: Array, crop: Array) -> Array:
    if (shrink := np.hypot(*crop[0, :2])) < 0.7:
        image = cv2.GaussianBlur(image, (0, 0), 0.4 / shrink)
    return cv2.warpAffine(image, crop, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)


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
