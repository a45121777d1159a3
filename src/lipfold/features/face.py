"""The lower face as the sentence recogniser sees it. The throat tells of the tongue, which lips hide."""

import cv2
import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.warping import interpolate
from lipfold.tracking.mesh import picture_pose
from lipfold.tracking.pose import grey
from lipfold.tracking.take import PICTURE_HEIGHT, PICTURE_WIDTH, Take

WIDTH, HEIGHT = PICTURE_WIDTH // 2, PICTURE_HEIGHT // 2
MARGIN = 11  # Columns on each side that show little but the background.

# Lengths are in pixels of the images from `steady_face`. Stored speech models depend on all of these.
LIP_ROW = 20
MOUTH, THROAT = slice(12, 31), slice(32, 52)  # Rows.
HALF_WIDTH = 14  # Of both.
BLUR = 0.45
CONTRAST = 25.0  # The spread of grey levels that each clip's mouth is brought to.
FLOW_STEP, FLOW_DAMPING, FLOW_GAIN = 3, 0.3, 5.0


def steady_face(take: Take, times: Array) -> Array:
    """Grey images at `times`, uint8 (frames, HEIGHT, WIDTH), with one pose for the whole take."""
    pictures = map(grey, take.pictures)
    if take.has_face:
        pose = picture_pose(take.points.mean(axis=0)).matrix
        size = PICTURE_WIDTH, PICTURE_HEIGHT
        posed = (cv2.warpAffine(picture, pose, size, borderMode=cv2.BORDER_REPLICATE) for picture in pictures)
        images = np.array(
            [cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) for picture in posed]
        )
    else:
        size = WIDTH - 2 * MARGIN, HEIGHT
        images = np.array([cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in pictures])
        images = np.pad(images, ((0, 0), (0, 0), (MARGIN, MARGIN)), mode="edge")
    return (interpolate(take.times, images, times) + 0.5).astype(np.uint8)


def face_parts(images: Array, rng: np.random.Generator | None = None) -> list[Array]:
    """The mouth's and the throat's grey levels and the face's flow, each float32 (frames, values).

    Left and right are added together, so a mirrored clip gives the same. With `rng` the face is framed a
    little differently, as on another day.
    """
    shift, zoom = np.zeros(2), np.ones(2)
    if rng is not None:
        shift, zoom = rng.normal(0, 0.6, 2), np.exp(rng.normal(0, 0.025, 2) + rng.normal(0, 0.025))
    rows = LIP_ROW + shift[0] + zoom[0] * (np.arange(HEIGHT) - LIP_ROW)
    columns = (WIDTH - 1) / 2 + shift[1] + zoom[1] * (np.arange(MARGIN, WIDTH - MARGIN) - (WIDTH - 1) / 2)
    face = _pool(images.astype(np.float32), rows, columns, BLUR)
    face *= CONTRAST / (_region(face.mean(axis=0, keepdims=True), MOUTH).std() / 2 + 1)
    if rng is not None and rng.random() < 0.1:  # A scarf, or a frame that ends at the chin.
        hidden = rng.integers(THROAT.start, THROAT.stop)
        face[:, hidden:] = face[:, hidden:].mean(axis=0)
    parts = [_region(face, region) for region in (MOUTH, THROAT)]
    return [*(part - part.mean(axis=0) for part in parts), _flow(face)]


def _region(face: Array, rows: slice) -> Array:
    return _folded(face[:, rows], 1)[:, :, -HALF_WIDTH:].reshape(len(face), -1)


def _flow(face: Array) -> Array:
    """How far each cell of a coarse grid moves in a frame, by Lucas and Kanade's least squares."""
    held = np.concatenate([face[:1], face, face[-1:]])
    change, both = (held[1:] - held[:-1])[:, 1:-1, 1:-1], (held[1:] + held[:-1]) / 4
    across, down = both[:, 1:-1, 2:] - both[:, 1:-1, :-2], both[:, 2:, 1:-1] - both[:, :-2, 1:-1]
    step, (height, width) = FLOW_STEP, change.shape[1:]
    rows, columns = np.arange(1, height, step), np.linspace(0, width - 1, 2 * (width // (3 * step)))
    products = ((across, across), (across, down), (down, down), (across, change), (down, change))
    xx, xy, yy, xt, yt = (_pool(first * second, rows, columns, 0.75 * step) for first, second in products)
    xx, yy = xx + FLOW_DAMPING, yy + FLOW_DAMPING
    scale = FLOW_GAIN / (xx * yy - xy * xy)
    flow = np.hstack([_folded((xy * yt - yy * xt) * scale, -1), _folded((xy * xt - xx * yt) * scale, 1)])
    steps = np.arcsinh(flow).reshape(len(flow), -1)
    return (steps[1:] + steps[:-1]) / 2


def _folded(images: Array, sign: int) -> Array:
    half = images.shape[2] // 2
    return images[:, :, :half] + sign * images[:, :, : half - 1 : -1]


def _pool(images: Array, rows: Array, columns: Array, spread: float) -> Array:
    """Each image's Gaussian means around the crossings of `rows` and `columns`."""
    count, height, width = images.shape
    narrowed = images.reshape(-1, width) @ _gaussians(columns, width, spread).T
    return _gaussians(rows, height, spread) @ narrowed.reshape(count, height, -1)


def _gaussians(centres: Array, size: int, spread: float) -> Array:
    distances = (np.arange(size) - centres.clip(0, size - 1)[:, None]) / spread
    weights = np.where(np.abs(distances) < 4, np.exp(-0.5 * distances**2), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
