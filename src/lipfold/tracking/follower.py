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
MOUTH = complex(*MOUTH_CENTRE)
# The picture trails the fitted head, which keeps the fit's jitter out: in seconds, and at most in pixels.
SHIFT_LAG, SHIFT_SLACK = 0.08, 0.7
TURN_LAG, TURN_SLACK = 0.8, 0.04  # Size and roll change slowly, and speech disturbs their fit most.
JOLT, MOST_FITS = 2.5, 3  # A fit falls short of a move of this many pixels, so it is repeated from there.
CHECK_INTERVAL = 4.0  # Seconds between the guide's checks of a fit that looks sound.
# A fit is astray if it differs from the guide's by more: mean pixels between the lips, and the log of size.
ASTRAY, RESIZED = 6.0, 0.1


class Follower:
    """A tracker that fits a learned model to each frame, starting from the frame before.

    The guide gives the first start, and a new one wherever the model matches less than `least_match`.
    It checks the fit every few seconds, and when the face's size has changed. Where the model fails on a
    face that the guide sees, as it may on a stranger's, the guide stands in until the next check.
    """

    def __init__(self, fit: Fit, guide: Tracker | None, *, least_match: float) -> None:
        self.stand_ins = 0  # Frames whose points are the guide's.
        self._fit, self._guide = fit, guide or LandmarkTracker()
        self._least_match = least_match
        self._last: Sighting | None = None  # The last one in which the face was seen.
        self._guided: Sighting | None = None  # The guide's last.
        self._failed_time = -math.inf

    def push(self, frame: Frame) -> Sighting | None:
        if self._last and not 0 <= frame.time - self._last.time <= LONGEST_GAP:
            self._last, self._failed_time = None, -math.inf
        if frame.time - self._failed_time < CHECK_INTERVAL:
            sighting = self._ask_guide(frame)
            self.stand_ins += sighting is not None
        else:
            sighting = self._follow(frame, self._last) if self._last else None
            # The guide also holds the depth picture's registration.
            if not sighting or frame.depth is not None or self._is_due(sighting):
                sighting = self._checked(frame, sighting)
        if sighting:
            self._last = sighting
        elif self._last:
            picture = cut(frame.image, Pose.of(self._last.transform), SIZE)
            return self._last._replace(time=frame.time, picture=picture, seen=False)
        return sighting

    def _ask_guide(self, frame: Frame) -> Sighting | None:
        guided = self._guide.push(frame)
        self._guided = guided if guided and guided.seen else None
        return self._guided

    def _is_due(self, own: Sighting) -> bool:
        guided = self._guided
        return not guided or own.time - guided.time >= CHECK_INTERVAL or _is_resized(own, guided)

    def _checked(self, frame: Frame, own: Sighting | None) -> Sighting | None:
        if not (guided := self._ask_guide(frame)):
            return own if frame.depth is None else None  # The model needs no eyes, so it may be right.
        own = own or self._follow(frame, guided)
        if not own or _is_resized(own, guided) or _lips_apart(own, guided) > ASTRAY:
            self._failed_time = frame.time
            self.stand_ins += 1
            return guided
        return own._replace(
            depth=None if guided.depth is None else cut_depth(guided.depth, _between(guided, own))
        )

    def _follow(self, frame: Frame, start: Sighting) -> Sighting | None:
        pose, points, elapsed = Pose.of(start.transform), start.points, frame.time - start.time
        view = cut(frame.image, pose, SIZE)
        for _ in range(MOST_FITS):
            fitted, match = self._fit(grey(view), as_complex(points.astype(np.float64)))
            if not match >= self._least_match:
                return None
            points = as_pairs(fitted)
            head = picture_pose(points)
            shift, turn = head.at(MOUTH) - MOUTH, head.turn - 1
            change = Pose.taking(
                MOUTH,
                MOUTH + _trailing(shift, elapsed / SHIFT_LAG, SHIFT_SLACK),
                1 + _trailing(turn, elapsed / TURN_LAG, TURN_SLACK),
            )
            pose, points = pose.then(change), change.move(points)
            view = cut(frame.image, pose, SIZE)
            if abs(shift) + abs(turn) * PICTURE_WIDTH / 4 < JOLT:
                break
        return Sighting(frame.time, view, pose.matrix, points, True)


def _trailing(move: complex, lags: float, slack: float) -> complex:
    """The part of a move that a first-order lag makes, or more if that would leave over `slack`."""
    return move * max(1 - math.exp(-lags), 1 - slack / max(abs(move), slack))


def _is_resized(first: Sighting, second: Sighting) -> bool:
    return abs(math.log(Pose.of(first.transform).scale / Pose.of(second.transform).scale)) > RESIZED


def _between(first: Sighting, second: Sighting) -> Pose:
    return Pose.of(first.transform).inverse().then(Pose.of(second.transform))


def _lips_apart(first: Sighting, second: Sighting) -> float:
    moved = _between(first, second).move(first.points[LIPS])
    return float(np.linalg.norm(moved - second.points[LIPS], axis=1).mean())
