"""What a tracker emits and a book keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from lipfold.core.arrays import Array
from lipfold.media.clip import Frame

# The picture of the lower face, in pixels. It stops short of the eyes.
PICTURE_WIDTH, PICTURE_HEIGHT = 128, 104
EYE_DISTANCE = PICTURE_WIDTH / 1.7
MOUTH_CENTRE = (64.0, 41.0)

# Rows of a sighting's points. Both lip contours start at the picture's left corner, upper lip first.
OUTER_LIPS = slice(0, 20)
INNER_LIPS = slice(20, 40)
LIPS = slice(0, 40)
JAW = slice(40, 51)
ANCHORS = slice(51, 59)  # Points that speech does not move: the outer eye corners first, then the nose.
N_POINTS = 59


class Sighting(NamedTuple):
    """One frame, cut down. Without a tracker it is the frame as given, with no points."""

    time: float
    picture: Array  # (height, width, 3) uint8 RGB
    transform: Array  # (2, 3), from the frame's pixels to the picture's
    points: Array  # (N_POINTS, 2) float32 x and y in the picture
    seen: bool  # False while a short gap is bridged with the last pose.
    depth: Array | None = None  # (height, width) uint16, in register with the picture; 0 is a hole


class Tracker(Protocol):
    """Follows one face through one stream of frames, looking only backwards."""

    def push(self, frame: Frame) -> Sighting | None:
        """The frame's lower face, or None where there is no face and no short gap to bridge."""


@dataclass(frozen=True, eq=False)
class Take:
    """The sightings of one clip, untrimmed, stacked along the first axis."""

    times: Array
    pictures: Array
    transforms: Array
    points: Array
    seen: Array
    depth: Array | None = None

    @classmethod
    def of(cls, sightings: Sequence[Sighting]) -> "Take":
        *columns, depths = zip(*sightings, strict=True)
        depth = None if any(depth is None for depth in depths) else np.array(depths)
        times, pictures, transforms, points, seen = map(np.array, columns)
        return cls(times, pictures, transforms, points, seen, depth)

    @property
    def has_face(self) -> bool:
        """Whether a tracker cut the pictures from a face, or they are a mouth clip as given."""
        return self.points.shape[1] > 0

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, frames: slice | Array) -> "Take":
        arrays = (self.times, self.pictures, self.transforms, self.points, self.seen)
        depth = None if self.depth is None else self.depth[frames]
        times, pictures, transforms, points, seen = (array[frames] for array in arrays)
        return Take(times, pictures, transforms, points, seen, depth)

    def frames(self) -> list[Frame]:
        """The pictures as frames, for a tracker that goes over a stored take again."""
        return [
            Frame(float(time), self.pictures[i], None if self.depth is None else self.depth[i])
            for i, time in enumerate(self.times)
        ]
