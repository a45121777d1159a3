"""Bringing a depth picture into register with its colour picture."""

import cv2
import numpy as np

from lipfold.core.arrays import Array
from lipfold.tracking.mesh import Mesh
from lipfold.tracking.pose import Pose
from lipfold.tracking.take import PICTURE_HEIGHT, PICTURE_WIDTH

REACH = 0.5  # The largest offset looked for, in face sizes.
STEPS = 6


def colour_to_depth(mesh: Mesh, colour_width: int, depth: Array) -> Pose:
    """The scale and offset under which the measured depths correlate best with the relief of the mesh."""
    scale = depth.shape[1] / colour_width
    points, relief = mesh.points[::2] * scale, mesh.depths[::2]
    offset, step = np.zeros(2), REACH * mesh.face.size * scale / STEPS
    grid = np.mgrid[-STEPS : STEPS + 1, -STEPS : STEPS + 1].reshape(2, -1).T
    for _ in range(2):
        offsets = offset + step * grid
        x, y = np.rint(points + offsets[:, None]).astype(int).transpose(2, 0, 1)
        measured = depth[y.clip(0, depth.shape[0] - 1), x.clip(0, depth.shape[1] - 1)].astype(np.float32)
        offset = offsets[np.argmax(_correlations(measured, relief))]
        step /= STEPS
    return Pose(scale, complex(*offset))


def _correlations(measured: Array, relief: Array) -> Array:
    """For each row. Holes count as typical depths, and the background as only a little beyond the face."""
    median = np.median(measured, axis=1, keepdims=True)
    heights = np.where(measured > 0, measured - median, 0)
    limit = 4 * np.median(np.abs(heights), axis=1, keepdims=True) + 1
    heights = heights.clip(-limit, limit)
    heights -= heights.mean(axis=1, keepdims=True)
    return heights @ relief / (np.linalg.norm(heights, axis=1) + 1e-6)


def cut_depth(depth: Array, pose: Pose) -> Array:
    # Nearest values: a blend with a hole would be a depth that nobody measured.
    return cv2.warpAffine(depth, pose.matrix, (PICTURE_WIDTH, PICTURE_HEIGHT), flags=cv2.INTER_NEAREST)
