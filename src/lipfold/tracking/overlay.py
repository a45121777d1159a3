"""A frame with its tracked contours drawn on it."""

import cv2
import numpy as np

from lipfold.media.clip import Frame
from lipfold.tracking.points import frame_points
from lipfold.tracking.pose import Pose
from lipfold.tracking.take import INNER_LIPS, JAW, OUTER_LIPS, Sighting

SEEN, BRIDGED = (60, 255, 120), (255, 170, 0)
FRACTION_BITS = 4  # OpenCV draws between pixels in fixed point.


def overlay(frame: Frame, sighting: Sighting | None) -> Frame:
    """Green where the face was seen, amber where a gap is bridged, and nothing where there is no face."""
    if not sighting:
        return frame
    image = frame.image.copy()
    points = np.rint(frame_points(sighting) * 2**FRACTION_BITS).astype(np.int32)
    thickness = max(1, round(0.6 / Pose.of(sighting.transform).scale))
    for part, closed in ((OUTER_LIPS, True), (INNER_LIPS, True), (JAW, False)):
        colour = SEEN if sighting.seen else BRIDGED
        cv2.polylines(image, [points[part]], closed, colour, thickness, cv2.LINE_AA, FRACTION_BITS)
    return frame._replace(image=image)
