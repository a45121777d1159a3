"""What the snake and the appearance model share: starting, steadying the picture, loss and recovery."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from lipfold.core.arrays import Array
from lipfold.media.clip import Frame
from lipfold.tracking.contours import as_pairs
from lipfold.tracking.depth import cut_depth
from lipfold.tracking.landmarks import LONGEST_GAP, LOOK_AROUND_INTERVAL, LandmarkTracker
from lipfold.tracking.mesh import picture_pose
from lipfold.tracking.pose import Pose, as_complex, cut, grey
from lipfold.tracking.take import LIPS, MOUTH_CENTRE, PICTURE_HEIGHT, PICTURE_WIDTH, Sighting, Tracker

Fit: TypeAlias = Callable[[Array, Array], tuple[Array, float]]
"""From a grey picture and complex points near its face: the points on it, and a match of at most 1."""

SIZE = (PICTURE_WIDTH, PICTURE_HEIGHT)
SLACK = 3.0  # Picture pixels that the picture may trail the fitted head by.
ASTRAY = 6.0  # Picture pixels between the fitted lips and the guide's, on average, that count as a loss.


class Follower:
    """A tracker that fits a learned model to each frame, starting from the frame before.

    The guide gives the first start, and takes over wherever the model matches less than `least_match`.
    Every few seconds it also checks the fit. The picture follows the head `lag` seconds behind, which
    keeps the fit's jitter out of it.
    """

    def __init__(self, fit: Fit, guide: Tracker | None, *, least_match: float, lag: float) -> None:
        self._fit, self._guide = fit, guide or LandmarkTracker()
        self._least_match, self._lag = least_match, lag
        self._last: Sighting | None = None  # The last one in which the face was seen.
        self._guided_time = -math.inf

    def push(self, frame: Frame) -> Sighting | None:
        if self._last and not 0 <= frame.time - self._last.time <= LONGEST_GAP:
            self._last = None
        sighting = self._follow(frame, self._last) if self._last else None
        # The guide also holds the depth picture's registration.
        if not sighting or frame.depth is not None or frame.time - self._guided_time >= LOOK_AROUND_INTERVAL:
            sighting = self._consult_guide(frame, sighting)
        if sighting:
            self._last = sighting
        elif self._last:
            picture = cut(frame.image, Pose.of(self._last.transform), SIZE)
            return self._last._replace(time=frame.time, picture=picture, seen=False)
        return sighting

    def _consult_guide(self, frame: Frame, own: Sighting | None) -> Sighting | None:
        guided, self._guided_time = self._guide.push(frame), frame.time
        if not guided or not guided.seen:
            return own if frame.depth is None else None
        if not own or _lips_apart(own, guided) > ASTRAY:
            own = self._follow(frame, guided)
        if not own or _lips_apart(own, guided) > ASTRAY:
            return guided
        return own._replace(
            depth=None if guided.depth is None else cut_depth(guided.depth, _between(guided, own))
        )

    def _follow(self, frame: Frame, start: Sighting) -> Sighting | None:
        pose = Pose.of(start.transform)
        view = grey(cut(frame.image, pose, SIZE))
        fitted, match = self._fit(view, as_complex(start.points.astype(np.float64)))
        if not match >= self._least_match:
            return None
        points = as_pairs(fitted)
        head, mouth = picture_pose(points), complex(*MOUTH_CENTRE)
        apart = abs(head.at(mouth) - mouth) + abs(head.turn - 1) * PICTURE_WIDTH / 4
        share = max(1 - math.exp((start.time - frame.time) / self._lag), 1 - SLACK / max(apart, SLACK))
        change = Pose(1, 0).toward(head, share)
        pose = pose.then(change)
        return Sighting(frame.time, cut(frame.image, pose, SIZE), pose.matrix, change.move(points), True)


def _between(first: Sighting, second: Sighting) -> Pose:
    return Pose.of(first.transform).inverse().then(Pose.of(second.transform))


def _lips_apart(first: Sighting, second: Sighting) -> float:
    moved = _between(first, second).move(first.points[LIPS])
    return float(np.linalg.norm(moved - second.points[LIPS], axis=1).mean())
