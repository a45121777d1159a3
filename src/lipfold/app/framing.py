"""How well the camera sees the mouth."""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.tracking.take import ANCHORS, EYE_DISTANCE, LIPS, Sighting

DIMMEST = 50  # The grey level that the brightest twentieth of the picture must reach.
LEAST_EYE_DISTANCE = 45  # Pixels of the frame.
MOST_TURN = 0.25  # From the eyes' middle to the nose's tip, in eye distances: about 30 degrees.
NOSE_TIP = 6  # Among the anchors.


def lip_outline(sighting: Sighting, image: Array) -> Array:
    """(40, 2): the outer and inner contours, as shares of the frame's width and height."""
    linear, shift = sighting.transform[:, :2], sighting.transform[:, 2]
    return (sighting.points[LIPS] - shift) @ np.linalg.inv(linear).T / image.shape[1::-1]


def hindrance(sighting: Sighting | None, image: Array) -> str | None:
    """The worst of `dark`, `no-face`, `edge`, `far` and `turned`, or None when the view is good."""
    green = (sighting.picture[::4, ::4] if sighting else image[::16, ::16])[..., 1]
    if np.count_nonzero(green >= DIMMEST) < green.size / 20:
        return "dark"
    if not (sighting and sighting.seen):
        return "no-face"
    if np.abs(lip_outline(sighting, image) - 0.5).max() > 0.49:
        return "edge"
    if EYE_DISTANCE / np.hypot(*sighting.transform[0, :2]) < LEAST_EYE_DISTANCE:
        return "far"
    across = sighting.points[ANCHORS][:, 0]
    if abs(across[NOSE_TIP] - across[:2].mean()) > MOST_TURN * EYE_DISTANCE:
        return "turned"
    return None
