"""The manifold snake's baseline: the controlled-continuity snake of Kass, Witkin and Terzopoulos."""

from itertools import product

import numpy as np

from lipfold.tracking.contours import sample
from lipfold.tracking.snake import (
    REACH,
    TAPS,
    WIDTHS,
    climb,
    directed_gradients,
    lip_normals,
    probes,
    smoothed,
)
from lipfold.tracking.take import LIPS

STEPS_A_WIDTH = 4


def plain_snake(picture, points, *, tension, rigidity, pull, filters=None):
    """Both lip contours after sliding up the image term while staying short and smooth.

    The image term is the strength of the grey-level gradient or, given `filters`, the manifold snake's own.
    """
    picture, lips = smoothed(picture), points[LIPS]
    first = np.roll(np.eye(len(lips) // 2), 1, axis=1) - np.eye(len(lips) // 2)
    stretching = first.T @ first
    relax = np.linalg.inv(np.eye(len(first)) + tension * stretching + rigidity * stretching @ stretching)
    for (level, width), _ in product(enumerate(WIDTHS), range(STEPS_A_WIDTH)):
        normals = lip_normals(lips)
        if filters is None:
            edges = np.abs(directed_gradients(sample(picture, lips[:, None] + probes(normals, width, 3))))
            shifts = width * (edges[:, 2] - edges[:, 0])
        else:
            greys = sample(picture, lips[:, None] + probes(normals, width, TAPS + 2 * REACH))
            shifts = climb(directed_gradients(greys), filters[level], width)[0]
        lips = ((lips + pull * shifts * normals).reshape(2, -1) @ relax).ravel()
    return lips


def tuned_plain_snake(error_of, filters=None):
    """The plain snake under whichever settings give the least `error_of(fit)`."""

    def fit_with(tension, rigidity, pull):
        return lambda *start: plain_snake(
            *start, tension=tension, rigidity=rigidity, pull=pull, filters=filters
        )

    grid = product((0.0, 0.02), (0.02, 0.1, 0.5), (0.1, 0.25, 0.6))
    return min((fit_with(*settings) for settings in grid), key=error_of)
