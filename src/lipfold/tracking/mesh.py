"""The face mesh, and the pose of the picture that its points call for."""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.tracking.detector import Face
from lipfold.tracking.networks import run_network
from lipfold.tracking.pose import Pose, as_complex, cut
from lipfold.tracking.take import ANCHORS, EYE_DISTANCE, MOUTH_CENTRE

SIDE = 192
FACES_ACROSS = 1.5

# The mesh's numbers for a sighting's points.
KEPT = np.array([
    61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146,
    78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95,
    136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365,
    33, 263, 129, 358, 2, 94, 4, 195,
])  # fmt: skip
NOSE_ABOVE_MOUTH = 0.36  # In eye distances, on a typical face.


class Mesh(NamedTuple):
    points: Array  # (468, 2) in the frame
    depths: Array  # (468,) growing away from the camera
    logit: float  # Above 0 for a face.

    @property
    def face(self) -> Face:
        """Where to look in the next frame."""
        points = as_complex(self.points)
        left, right = points[KEPT[ANCHORS][:2]].tolist()
        across = (right - left) / abs(right - left)
        level = points / across
        low, high = complex(level.real.min(), level.imag.min()), complex(level.real.max(), level.imag.max())
        size = max((high - low).real, (high - low).imag)
        return Face((low + high) / 2 * across, size, across, complex(points[13]), self.logit)


def fit_mesh(image: Array, view: Pose) -> Mesh:
    """The mesh of the face that `view` maps, upright, onto the model's square."""
    points, logit = run_network("face_landmark", cut(image, view, (SIDE, SIDE), smooth=view.scale < 0.4), 0)
    points = points.reshape(-1, 3)
    return Mesh(view.inverse().move(points[:, :2]), points[:, 2], float(logit.item()))


def mesh_view(face: Face) -> Pose:
    return face.view(SIDE, FACES_ACROSS)


def picture_pose(points: Array) -> Pose:
    """From where a sighting's points lie to the picture: eyes for scale and roll, nose for position."""
    left, right, *nose = as_complex(points[ANCHORS]).tolist()
    target = complex(*MOUTH_CENTRE) - 1j * NOSE_ABOVE_MOUTH * EYE_DISTANCE
    return Pose.taking(sum(nose) / len(nose), target, EYE_DISTANCE / (right - left))
