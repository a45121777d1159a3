"""An active appearance model of lips, jaw and nose (Cootes, Edwards and Taylor), fitted coarse to fine.

The picture already follows the head, so what is left of the pose is small, and its four parameters
are linear modes like those of the shape.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.pca import Pca, fit_pca
from lipfold.tracking.contours import examples, regress, sample, with_mirror_images
from lipfold.tracking.follower import Follower
from lipfold.tracking.take import ANCHORS, N_POINTS, PICTURE_HEIGHT, PICTURE_WIDTH, Take, Tracker

SHAPE_MODES, APPEARANCE_MODES = 12, 12
# For each step of a fit: how often the picture is halved, and the pixels between texture samples.
STEPS = ((2, 4.0), (1, 3.0), (1, 3.0), (0, 2.0))
N_DISPLACEMENTS = 3000
POSE_NOISE = (3.0, 3.0, 1.2, 1.2)  # Shift, scale and roll, in pixels at a typical point.
RIDGE = 2.0
SURROUND = 21  # Pixels. Light that varies more slowly than this is taken out.
LEAST_MATCH = 0.5


class Step(NamedTuple):
    places: Array  # (1 + modes, 2 * samples): x and y of the mean shape's samples, then each mode's moves
    update: Array  # (modes, samples): from a texture to a change of the parameters
    bias: Array  # (modes,)


class AppearanceModel:
    def __init__(self, learned: Arrays) -> None:
        shape = learned["shape"].view(np.complex128)
        self._mean, self._modes, self._limits = shape[0], shape[1:], learned["limits"]
        self._appearance = Pca(**unnest("appearance", learned))
        self._steps = [Step(**unnest(f"step{index}", learned)) for index in range(len(STEPS))]

    def fit(self, picture: Array, points: Array) -> tuple[Array, float]:
        """The points moved onto the grey picture's face, and the share of its texture that is explained."""
        layers = _layers(picture)
        parameters = _parameters(points - self._mean, self._modes)
        for (level, _), step in zip(STEPS, self._steps, strict=True):
            parameters = np.minimum(np.maximum(parameters, -self._limits), self._limits)
            texture = _textures(layers[level], step.places, parameters[None])[0]
            parameters = parameters + step.update @ texture + step.bias
        residual = _residuals(self._appearance, texture)
        unexplained = (residual @ residual + 1) / (texture @ texture + 1)
        return self._mean + parameters @ self._modes, 1 - float(unexplained)


def tracker(learned: Arrays, guide: Tracker | None = None) -> Tracker:
    return Follower(AppearanceModel(learned).fit, guide, least_match=LEAST_MATCH)


def learn(takes: Sequence[Take]) -> Arrays:
    """Shape and appearance by PCA; each step's update from displacements that the step before left."""
    pictures, points = with_mirror_images(*examples(takes))
    shape = _shape_model(points)
    truths = _parameters(points - shape[0], shape[1:])[:, None]
    spreads = np.concatenate([POSE_NOISE, truths[:, 0, 4:].std(axis=0)])
    learned = {"shape": shape.view(np.float64), "limits": 6 * spreads}
    layers, rng = [_layers(picture) for picture in pictures], np.random.default_rng(0)
    size = (len(truths), -(-N_DISPLACEMENTS // len(truths)), len(spreads))
    guesses = truths + spreads * rng.normal(size=size) * rng.uniform(0.1, 1.5, (*size[:2], 1))
    for index, (level, spacing) in enumerate(STEPS):
        places = (shape @ _warp(shape[0], spacing) / 2**level).astype(np.complex64).view(np.float32)
        right, displaced = (
            np.concatenate(
                [_textures(own[level], places, rows) for own, rows in zip(layers, fits, strict=True)]
            )
            for fits in (truths, guesses)
        )
        appearance = fit_pca(right, APPEARANCE_MODES)
        # Regressed on residuals, the update is blind to whatever the appearance modes explain.
        errors = (truths - guesses).reshape(len(displaced), -1)
        update = regress(_residuals(appearance, displaced), errors, ridge=RIDGE).T.copy()
        step = Step(places, update, -update @ appearance.mean)
        learned |= nest(f"step{index}", step._asdict())
        guesses += (displaced @ update.T + step.bias).reshape(size) + 0.1 * spreads * rng.normal(size=size)
    return learned | nest("appearance", appearance._asdict())


def _shape_model(points: Array) -> Array:
    """The mean, the pose's modes and the shape's, (1 + modes, points). A unit moves points about a pixel."""
    mean = points.mean(axis=0)
    spokes = (mean - mean.mean()) / mean.std()
    pose = np.array([np.ones(N_POINTS), np.full(N_POINTS, 1j), spokes, 1j * spokes])
    shapes = points - mean - _parameters(points - mean, pose) @ pose
    pca = fit_pca(shapes.view(np.float64), SHAPE_MODES)
    axes = np.ascontiguousarray(pca.axes.T[pca.variances > 1e-6]).view(np.complex128)
    return np.vstack([mean, pose, axes * np.sqrt(N_POINTS)])


def _parameters(offsets: Array, modes: Array) -> Array:
    return offsets.view(np.float64) @ modes.view(np.float64).T / N_POINTS


def _warp(mean: Array, spacing: float) -> Array:
    """The piecewise affine warp, (points, samples): each sample's weights on the corners of its triangle."""
    from scipy.spatial import Delaunay  # Slow to import, and only learning needs it.

    shown = np.delete(np.arange(N_POINTS), [ANCHORS.start, ANCHORS.start + 1])  # The eyes are left out.
    mesh = Delaunay(mean[shown, None].view(np.float64))
    grid = np.mgrid[0:PICTURE_WIDTH:spacing, 3 : PICTURE_HEIGHT - 3 : spacing].reshape(2, -1).T
    grid = grid[mesh.find_simplex(grid) >= 0]
    triangles = mesh.find_simplex(grid)
    two = np.einsum("sij,sj->si", mesh.transform[triangles, :2], grid - mesh.transform[triangles, 2])
    weights = np.zeros((N_POINTS, len(grid)))
    weights[shown[mesh.simplices[triangles]], np.arange(len(grid))[:, None]] = np.c_[two, 1 - two.sum(axis=1)]
    return weights


def _layers(picture: Array) -> list[Array]:
    """The picture relative to its surroundings' light, at full, half and quarter size."""
    values = picture.astype(np.float32) + 8
    layers = [values / cv2.blur(values, (SURROUND, SURROUND)) - 1]
    for _ in range(2):
        layers.append(cv2.pyrDown(layers[-1]))
    return layers


def _textures(layer: Array, places: Array, parameters: Array) -> Array:
    """The shape-free texture for each row of parameters. It saturates, so that no few samples rule a fit."""
    values = sample(layer, (places[0] + parameters.astype(np.float32) @ places[1:]).view(np.complex64))
    sizes = np.abs(values)
    return values / (sizes + (sizes.sum(axis=1, keepdims=True) * (2 / values.shape[1]) + 1e-3))


def _residuals(appearance: Pca, textures: Array) -> Array:
    return textures - appearance.restore(appearance.project(textures))
