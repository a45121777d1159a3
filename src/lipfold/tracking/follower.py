"""What the snake and the appearance model share: starting, steadying the picture, loss and recovery."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from lipfold.core.arrays import Array
from lipfold.media.clip import Frame
from lipfold.tracking.contours import as_pairs
from lipfold.tracking.depth import cut_depth
from lipfold.tracking.landmarks import LONGEST_GAP, LandmarkTracker
from lipfold.tracking.mesh import picture_pose
from lipfold.tracking.pose import Pose, as_complex, cut, grey
from lipfold.tracking.take import LIPS, MOUTH_CENTRE, PICTURE_HEIGHT, PICTURE_WIDTH, Sighting, Tracker

Fit: TypeAlias = Callable[[Array, Array], tuple[Array, float]]
"""From a grey picture and complex points near its face: the points on it, and a match of at most 1."""

SIZE = (PICTURE_WIDTH, PICTURE_HEIGHT)
# The picture trails the fitted head, which keeps the fit's jitter out: in seconds, and at most in pixels.
LAG, SLACK = 0.08, 0.7
JOLT, MOST_FITS = 2.5, 3  # A fit falls short of a move of this many pixels, so it is repeated from there.
CHECK_INTERVAL = 4.0  # Seconds between the guide's checks of a fit that looks sound.
ASTRAY = 6.0  # Picture pixels between the fitted lips and the guide's, on average, that count as a loss.


class Follower:
    """A tracker that fits a learned model to each frame, starting from the frame before.

    The guide gives the first start, and takes over wherever the model matches less than `least_match`.
    Every few seconds it also checks the fit.
    """

    def __init__(self, fit: Fit, guide: Tracker | None, *, least_match: float) -> None:
        self._fit, self._guide = fit, guide or LandmarkTracker()
        self._least_match = least_match
        self._last: Sighting | None = None  # The last one in which the face was seen.
        self._guided_time = -math.inf

    def push(self, frame: Frame) -> Sighting | None:
        if self._last and not 0 <= frame.time - self._last.time <= LONGEST_GAP:
            self._last = None
        sighting = self._follow(frame, self._last) if self._last else None
        # The guide also holds the depth picture's registration.
        if not sighting or frame.depth is not None or frame.time - self._guided_time >= CHECK_INTERVAL:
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
        pose, points, mouth = Pose.of(start.transform), start.points, complex(*MOUTH_CENTRE)
        view = cut(frame.image, pose, SIZE)
        for _ in range(MOST_FITS):
            fitted, match = self._fit(grey(view), as_complex(points.astype(np.float64)))
            if not match >= self._least_match:
                return None
            head = picture_pose(as_pairs(fitted))
            apart = abs(head.at(mouth) - mouth) + abs(head.turn - 1) * PICTURE_WIDTH / 4
            share = max(1 - math.exp((start.time - frame.time) / LAG), 1 - SLACK / max(apart, SLACK))
            change = Pose(1, 0).toward(head, share)
            pose, points = pose.then(change), change.move(as_pairs(fitted))
            view = cut(frame.image, pose, SIZE)
            if apart < JOLT:
                break
        return Sighting(frame.time, view, pose.matrix, points, True)


def _between(first: Sighting, second: Sighting) -> Pose:
    return Pose.of(first.transform).inverse().then(Pose.of(second.transform))


def _lips_apart(first: Sighting, second: Sighting) -> float:
    moved = _between(first, second).move(first.points[LIPS])
    return float(np.linalg.norm(moved - second.points[LIPS], axis=1).mean())
