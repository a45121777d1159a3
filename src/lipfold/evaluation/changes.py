"""Simulations of another day, applied to a clip's source frames before they are tracked.

The clean take says where the face is. Lengths are in eye distances from the mouth's centre, y downwards.
"""

import math
from collections.abc import Callable, Iterator
from typing import TypeAlias

import cv2
import numpy as np
from numpy.random import Generator

from lipfold.core.arrays import Array
from lipfold.core.errors import check_choice
from lipfold.media.clip import Clip, Frame
from lipfold.media.digest import clip_digest
from lipfold.media.frames import read_frames
from lipfold.tracking.pose import Pose, grey
from lipfold.tracking.take import EYE_DISTANCE, LIPS, MOUTH_CENTRE, OUTER_LIPS, Take

CHANGES_VERSION = 1  # Changes whenever the same clip and seed would give other frames.

DIM_GAINS = (0.40, 0.35, 0.27)  # Red, green and blue under a weak, warm lamp.
DIM_NOISE = 5.0  # Grey levels.
LIT_SIDE, DARK_SIDE = 1.2, 0.4
PITCH = math.radians(25)
CAMERA_DISTANCE = 5.0  # About 45 cm.
TUBE_WIDTH = 0.06  # About 5 mm.
MOVEMENT_LOST = 1 / 3

# Alters a frame, given the number of the take's sighting that is nearest in time.
Alter: TypeAlias = Callable[[Frame, int], Frame]


def changed_frames(clip: Clip, take: Take, change: str, *, seed: int = 0) -> Iterator[Frame]:
    """The clip under one of `CHANGES`. What is random depends only on the seed and the clip's content."""
    check_choice("change", change, CHANGES)
    rng = np.random.default_rng([seed, int(clip_digest(clip), 16)])
    alter = None
    for frame in read_frames(clip):
        alter = alter or CHANGES[change](take, frame.image.shape[:2], rng)
        yield alter(frame, int(np.abs(take.times - frame.time).argmin()))


def _dim(take: Take, shape: tuple[int, int], rng: Generator) -> Alter:
    lamp = np.diag(DIM_GAINS)

    def alter(frame: Frame, _: int) -> Frame:
        noise = DIM_NOISE * rng.standard_normal(shape, np.float32)
        image = cv2.add(cv2.transform(frame.image, lamp), cv2.merge([noise] * 3), dtype=cv2.CV_8U)
        return frame._replace(image=image)

    return alter


def _side_light(take: Take, shape: tuple[int, int], rng: Generator) -> Alter:
    across = cv2.transform(_pixels(shape), _face_pose(take, len(take) // 2).matrix)[..., 0] * float(
        rng.choice((-1, 1))
    )
    lit = 0.5 + 0.5 * np.tanh((across - rng.uniform(-0.1, 0.1)) / 0.25)
    gains = cv2.merge([DARK_SIDE + (LIT_SIDE - DARK_SIDE) * lit] * 3)
    return lambda frame, _: frame._replace(image=cv2.multiply(frame.image, gains, dtype=cv2.CV_8U))


def _from_below(take: Take, shape: tuple[int, int], rng: Generator) -> Alter:
    """The picture is laid on a rounded head with a nose, and seen in perspective from lower down."""
    pose = _face_pose(take, len(take) // 2)
    u, v = cv2.split(cv2.transform(_pixels(shape), pose.matrix))
    nearness = np.maximum(math.cos(PITCH) + v * math.sin(PITCH) / CAMERA_DISTANCE, 0.2)
    x, y = u * math.cos(PITCH) / nearness, v / nearness
    relief = 0.15 * np.exp(-((x / 0.16) ** 2) - ((y + 0.48) / 0.2) ** 2) - 0.45 * np.tanh(1.6 * x**2)
    sources = cv2.transform(cv2.merge([x, y + relief * math.tan(PITCH)]), pose.inverse().matrix)
    return lambda frame, _: _remapped(frame, sources)


def _tube(take: Take, shape: tuple[int, int], rng: Generator) -> Alter:
    """A pale tube that touches the upper lip, rides on it and is taped to both cheeks."""
    tilt, bend = rng.uniform(-0.06, 0.06), rng.uniform(0.15, 0.3)
    to_face = Pose.taking(128 + 56j, 0, 1 / 128)
    x, y = cv2.split(cv2.transform(_pixels((80, 256)), to_face.matrix))
    off_axis = (y - tilt * x + bend * x**2) / (TUBE_WIDTH / 2)
    tube = np.clip(4 * (1 - np.abs(off_axis)), 0, 1) * (np.abs(x) < 0.8)
    shadow = 0.35 * np.exp(-((off_axis - 1.3) ** 2)) * (np.abs(x) < 0.8)
    tape = 0.7 * ((np.abs(np.abs(x) - 0.5) < 0.09) & (np.abs(off_axis) < 4))
    shine = (165 + 75 * np.exp(-((off_axis + 0.3) ** 2) / 0.3))[..., None] * (0.9, 1.0, 0.97)
    paint = (tube * (1 - tape))[..., None] * shine + tape[..., None] * (238, 232, 220)
    cover = 1 - (1 - shadow) * (1 - tube) * (1 - tape)
    layer = cv2.GaussianBlur(np.dstack([paint, 255 * cover]).astype(np.uint8), (0, 0), 0.8)
    tops = np.full(len(take), -0.14)
    if take.has_face:
        tops = (take.points[:, OUTER_LIPS, 1].min(axis=1) - MOUTH_CENTRE[1]) / EYE_DISTANCE

    def alter(frame: Frame, sighting: int) -> Frame:
        place = to_face.then(Pose(1, 1j * (tops[sighting] - TUBE_WIDTH / 4)))
        placed = cv2.warpAffine(layer, place.then(_face_pose(take, sighting).inverse()).matrix, shape[::-1])
        *colours, hidden = cv2.split(placed)
        skin = cv2.multiply(frame.image, cv2.merge([255 - hidden] * 3), scale=1 / 255)
        return frame._replace(image=cv2.add(skin, cv2.merge(colours)))

    return alter


def _weak_lips(take: Take, shape: tuple[int, int], rng: Generator) -> Alter:
    """Each frame is pulled part of the way back along its optical flow from the most closed one."""
    closed = int(np.ptp(take.points[:, LIPS, 1], axis=1).argmin()) if take.has_face else 0
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(0)
    flow.setGradientDescentIterations(8)
    flow.setVariationalRefinementIterations(1)
    rest, pixels = _flowable(take.pictures[closed]), _pixels(shape)
    height, width = take.pictures.shape[1:3]
    fade = np.outer(_edge_fade(height), _edge_fade(width))[..., None] if take.has_face else 1.0

    def alter(frame: Frame, sighting: int) -> Frame:
        moves = flow.calc(rest, _flowable(take.pictures[sighting]), None)[:height, :width] * fade
        back = Pose.of(take.transforms[sighting]).inverse()
        steps = Pose(back.turn * MOVEMENT_LOST, 0).move(moves)
        return _remapped(frame, pixels + cv2.warpAffine(steps, back.matrix, shape[::-1]))

    return alter


CHANGES = {"dim": _dim, "side-light": _side_light, "below": _from_below, "tube": _tube, "weak": _weak_lips}


def _face_pose(take: Take, sighting: int) -> Pose:
    """From the frame to the face. A clip that is cut to the mouth counts as one eye distance wide."""
    size = complex(*take.pictures.shape[2:0:-1])
    centre, unit = (complex(*MOUTH_CENTRE), EYE_DISTANCE) if take.has_face else (size / 2, size.real)
    return Pose.of(take.transforms[sighting]).then(Pose.taking(centre, 0, 1 / unit))


def _pixels(shape: tuple[int, int]) -> Array:
    return cv2.merge(list(np.indices(shape, np.float32))[::-1])


def _remapped(frame: Frame, sources: Array) -> Frame:
    image = cv2.remap(frame.image, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    depth = frame.depth
    if depth is not None:
        depth = cv2.resize(depth, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        depth = cv2.remap(depth, sources, None, cv2.INTER_NEAREST)
    return Frame(frame.time, image, depth)


def _flowable(picture: Array) -> Array:
    """Grey, and no smaller than the optical flow accepts."""
    return np.pad(grey(picture), [(0, max(32 - side, 0)) for side in picture.shape[:2]], mode="edge")


def _edge_fade(length: int) -> Array:
    return np.minimum(np.minimum(np.arange(length), np.arange(length)[::-1]) / 12, 1)
