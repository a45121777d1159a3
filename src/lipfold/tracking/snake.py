"""The manifold snake: lip contours that climb directed grey-level gradients within the space of lips."""

from collections.abc import Sequence

import cv2
import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.kernel import kernel
from lipfold.manifold.learning import kmeans, learn_patches
from lipfold.manifold.patches import Patches, project
from lipfold.tracking.contours import examples, regress, sample, with_mirror_images
from lipfold.tracking.follower import Follower
from lipfold.tracking.take import ANCHORS, LIPS, N_POINTS, OUTER_LIPS, Take, Tracker

N_DIMENSIONS, MOST_PATCHES, EXAMPLES_A_PATCH = 10, 6, 60
WIDTHS = (3.5, 3.0, 2.0, 1.5)  # The gradient filter at each step, in pixels. It narrows as it goes.
TAPS, REACH = 11, 3  # A filter's length, and how far it is tried each way, in filter widths.
N_LOOKS = 20
SHARPNESS = 10.0  # How strongly a point prefers the shift that fits best.
POSE_STEPS = np.array([5.0, 5.0, 4.0, 3.0])  # Typical steps, in pixels: x, y, width and roll.
HEAD_STEP = (
    0.02  # The typical change of the head's size in one fit. It keeps a pucker from shrinking the head.
)
RIDGE = 0.1
LEAST_MATCH = 0.55

# Lips alone cannot tell a pucker from a smaller face, so the snake also has points on the base of the nose:
# its wings, nostrils and middle, each once looking sideways and once looking down.
_LEFT, _RIGHT, _MIDDLE = np.eye(N_POINTS)[ANCHORS][2:5]
_NOSE = np.array([_LEFT, (_LEFT + _MIDDLE) / 2, _MIDDLE, (_RIGHT + _MIDDLE) / 2, _RIGHT])
TO_SNAKE = np.vstack([np.eye(N_POINTS)[LIPS], _NOSE, _NOSE]).T.astype(np.complex128)
NOSE_NORMALS = np.repeat([1, 1j], len(_NOSE))
NOSE_WEIGHT = 10.0  # Its points are few, and speech does not move them.


class ManifoldSnake:
    def __init__(self, learned: Arrays) -> None:
        self._manifold = Patches(**unnest("manifold", learned))
        self._normals = learned["normals"].view(np.complex128)
        self._filters, self._face = learned["filters"], learned["face"]
        self._probes = [probes(self._normals, width, TAPS + 2 * REACH) for width in WIDTHS]
        # Each patch's axes, in standard deviations.
        self._axes = self._manifold.bases * np.sqrt(self._manifold.spreads)[..., None]
        left_eye, right_eye = self._face.view(np.complex128).T[ANCHORS.start - LIPS.stop :][:2]
        self._eyes = right_eye - left_eye

    def fit(self, picture: Array, points: Array) -> tuple[Array, float]:
        """The points moved onto the grey picture's lips, and how well the gradients there match."""
        picture, manifold = smoothed(picture), self._manifold
        shape, turn, centre = _unit_width(points @ TO_SNAKE)
        eyes = self._eyes / (points[ANCHORS.start + 1] - points[ANCHORS.start])
        for width, filters, offsets in zip(WIDTHS, self._filters, self._probes, strict=True):
            flat = shape.view(np.float64)
            patch = np.square(manifold.centres - flat).sum(axis=1).argmin()
            greys = sample(picture, (turn * shape + centre)[:, None] + offsets)
            shifts, weights, match = climb(directed_gradients(greys), filters, width)
            weights[LIPS.stop :] *= NOSE_WEIGHT
            axes = self._axes[patch]
            system = _image_equations(shape, turn, axes.view(np.complex128), self._normals, shifts, weights)
            _add_priors(system, flat, turn, axes, manifold.centres[patch], manifold.spreads[patch], eyes)
            step = cv2.solve(system[:, :-1], system[:, -1:])[1][:, 0]
            centre, turn = centre + complex(step[0], step[1]), turn + complex(step[2], step[3])
            shape = project(manifold, flat + step[4:] @ axes).view(np.complex128)
        face = (self._face[0] + shape.view(np.float64) @ self._face[1:]).view(np.complex128)
        return turn * np.concatenate([shape[LIPS], face]) + centre, match


def tracker(learned: Arrays, guide: Tracker | None = None) -> Tracker:
    return Follower(ManifoldSnake(learned).fit, guide, least_match=LEAST_MATCH)


def learn(takes: Sequence[Take]) -> Arrays:
    """The manifold of unit-width contours, the gradients along them, and the face that goes with each."""
    pictures, points = with_mirror_images(*examples(takes))
    pictures, snakes = [smoothed(picture) for picture in pictures], points @ TO_SNAKE
    unit = np.array([_unit_width(face)[0] for face in points])
    shapes, faces = (unit @ TO_SNAKE).view(np.float64), unit[:, LIPS.stop :].copy().view(np.float64)
    n_patches = int(np.clip(len(shapes) // EXAMPLES_A_PATCH, 1, MOST_PATCHES))
    manifold = learn_patches(shapes, n_patches=n_patches, n_dimensions=N_DIMENSIONS)

    normals = np.concatenate([lip_normals(snakes.mean(axis=0)), NOSE_NORMALS])
    offsets = [probes(normals, width, TAPS) for width in WIDTHS]
    gradients = np.array([
        [directed_gradients(sample(picture, snake[:, None] + beside)) for beside in offsets]
        for picture, snake in zip(pictures, snakes, strict=True)
    ])  # fmt: skip
    # One contour can show teeth, tongue or darkness, so each look of the mouth has filters of its own.
    looks = kmeans(gradients.reshape(len(gradients), -1), N_LOOKS, np.random.default_rng(0))
    filters = np.stack([gradients[looks == look].mean(axis=0) for look in np.unique(looks)], axis=1)
    # At the first step the snake is too far off to tell looks apart.
    filters[0] = gradients[:, 0].mean(axis=0)

    shapes = project(manifold, shapes)
    to_face = regress(shapes - shapes.mean(axis=0), faces, ridge=RIDGE)
    face = np.vstack([faces.mean(axis=0) - shapes.mean(axis=0) @ to_face, to_face])
    learned = {"normals": normals.view(np.float64), "filters": filters, "face": face}
    return learned | nest("manifold", manifold._asdict())


def smoothed(picture: Array) -> Array:
    return cv2.GaussianBlur(picture.astype(np.float32), (5, 5), 1.0)


def lip_normals(lips: Array) -> Array:
    """Outward unit normals, (40,) complex. The inner contour takes the outer's, as it may be closed flat."""
    tangents = np.roll(lips[OUTER_LIPS], -1) - np.roll(lips[OUTER_LIPS], 1)
    return np.tile(np.exp(1j * np.angle(-1j * tangents)), 2)


def probes(normals: Array, width: float, n_gradients: int) -> Array:
    """Where to sample beside each point for gradients `width` apart, (points, n_gradients + 1) complex."""
    return normals[:, None] * (width * (np.arange(n_gradients + 1) - n_gradients / 2))


def _unit_width(points: Array) -> tuple[Array, complex, complex]:
    """The points with the lips centred, level and one wide, and the turn and centre that undo that."""
    centre, turn = points[LIPS].mean(), points[OUTER_LIPS.stop // 2] - points[0]
    return (points - centre) / turn, complex(turn), complex(centre)


@kernel
def directed_gradients(greys: Array) -> Array:
    """Differences along each row, free of the contrast, and saturating so that no one edge rules."""
    gradients, typical = np.empty((greys.shape[0], greys.shape[1] - 1), np.float32), 1e-3
    for point in range(len(gradients)):
        for tap in range(gradients.shape[1]):
            gradients[point, tap] = greys[point, tap + 1] - greys[point, tap]
            typical += abs(gradients[point, tap]) / gradients.size
    for point in range(len(gradients)):
        for tap in range(gradients.shape[1]):
            gradients[point, tap] /= np.sqrt(typical**2 + gradients[point, tap] ** 2 / 4)
    return gradients


@kernel
def climb(gradients: Array, looks: Array, width: float) -> tuple[Array, Array, float]:
    """The image term: each point's pull along its normal, the pull's weight, and the correlation at rest.

    Of the `looks` (looks, points, taps), the one that is nearest to the gradients gives the filters.
    """
    n_looks, n_points, n_taps = looks.shape
    reach = (gradients.shape[1] - n_taps) // 2
    filters, least = looks[0], np.inf
    for look in range(n_looks):
        misfit = 0.0
        for point in range(n_points):
            for tap in range(n_taps):
                misfit += (gradients[point, reach + tap] - looks[look, point, tap]) ** 2
        if misfit < least:
            filters, least = looks[look], misfit
    shifts, weights = np.empty(n_points), np.empty(n_points)
    product = found = expected = 1e-9
    for point in range(n_points):
        total = first = second = 0.0
        for shift in range(-reach, reach + 1):
            misfit = 0.0
            for tap in range(n_taps):
                misfit += (gradients[point, reach + shift + tap] - filters[point, tap]) ** 2
            liking = np.exp(-SHARPNESS * misfit / n_taps)
            total, first, second = total + liking, first + liking * shift, second + liking * shift**2
        shifts[point] = width * first / total
        weights[point] = 1 / (width**2 * (second / total - (first / total) ** 2 + 0.5))
        for tap in range(n_taps):
            product += gradients[point, reach + tap] * filters[point, tap]
            found += gradients[point, reach + tap] ** 2
            expected += filters[point, tap] ** 2
    return shifts, weights, product / np.sqrt(found * expected)


@kernel
def _image_equations(
    shape: Array, turn: complex, axes: Array, normals: Array, shifts: Array, weights: Array
) -> Array:
    """[matrix | vector] for the step in pose and along the patch that best follows the pulls."""
    size = 4 + len(axes)
    system, slopes = np.zeros((size, size + 1)), np.empty(size + 1)
    for point in range(len(shape)):
        back = normals[point].conjugate()
        spoke = shape[point] * back
        slopes[0], slopes[1], slopes[2], slopes[3] = back.real, -back.imag, spoke.real, -spoke.imag
        for axis in range(len(axes)):
            slopes[4 + axis] = (turn * axes[axis, point] * back).real
        slopes[size] = shifts[point]
        for row in range(size):
            for column in range(size + 1):
                system[row, column] += weights[point] * slopes[row] * slopes[column]
    return system


@kernel
def _add_priors(
    system: Array, shape: Array, turn: complex, axes: Array, centre: Array, spreads: Array, eyes: Array
) -> None:
    """Small steps, a shape near the patch's samples (its plane has no edges), and a head of steady size.

    `eyes` maps 1 and the shape's coordinates to the line between the eyes, as a share of that at the start.
    """
    span, slopes = eyes[0], np.zeros(system.shape[1])
    for feature in range(len(shape)):
        span += shape[feature] * eyes[1 + feature]
    slopes[2], slopes[3], slopes[-1] = span.real, -span.imag, 1 - (turn * span).real
    for row in range(4):
        system[row, row] += 1 / POSE_STEPS[row] ** 2
    for axis in range(len(axes)):
        place = 0.0
        for feature in range(len(shape)):
            place += axes[axis, feature] * (shape[feature] - centre[feature])
            slopes[4 + axis] += axes[axis, feature] * (turn * eyes[1 + feature]).real
        system[4 + axis, 4 + axis] += 1
        system[4 + axis, -1] -= place / (spreads[axis] + 1e-12)
    for row in range(system.shape[0]):
        for column in range(system.shape[1]):
            system[row, column] += slopes[row] * slopes[column] / HEAD_STEP**2
