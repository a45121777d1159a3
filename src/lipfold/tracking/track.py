"""From a clip to a take, with the tracker of a given name."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from itertools import pairwise

import cv2
import numpy as np

from lipfold.core.arrays import Array, Arrays
from lipfold.core.errors import ClipError, InputError, check_choice
from lipfold.media.clip import Clip, Frame
from lipfold.media.frames import read_frames
from lipfold.media.length import check_length
from lipfold.tracking.landmarks import SAME_SIZE, LandmarkTracker
from lipfold.tracking.pose import Pose
from lipfold.tracking.take import Sighting, Take, Tracker

TRACKERS = ("landmarks", "snake", "aam", "none")
LEARNED_TRACKERS = ("snake", "aam")
TRACKING_VERSION = 1  # Changes whenever the same clip would give another take.
LARGEST_GIVEN_SIDE = 256  # Pixels. A larger mouth clip is shrunk to this.


class AsGiven:
    """The tracker `none`, for clips that are already cut to the mouth."""

    def push(self, frame: Frame) -> Sighting:
        picture, depth = frame.image, frame.depth
        scale = min(1.0, LARGEST_GIVEN_SIDE / max(picture.shape))
        if scale < 1:
            size = max(1, round(picture.shape[1] * scale)), max(1, round(picture.shape[0] * scale))
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        else:
            picture = picture.copy()  # A camera may fill the same array again.
        if depth is not None:
            depth = cv2.resize(depth, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        return Sighting(frame.time, picture, scale * np.eye(2, 3), np.empty((0, 2), np.float32), True, depth)


class _Replay:
    """What a take already says of each of its own pictures."""

    def __init__(self, take: Take) -> None:
        self._take = take

    def push(self, frame: Frame) -> Sighting:
        index = np.searchsorted(self._take.times, frame.time)
        points, seen = self._take.points[index], bool(self._take.seen[index])
        return Sighting(frame.time, frame.image, np.eye(2, 3), points, seen, frame.depth)


def learn_tracker(name: str, takes: Sequence[Take]) -> Arrays:
    """What the tracker has to learn from landmark takes before it can run: nothing, for some."""
    check_choice("tracker", name, TRACKERS)
    return import_module(f"lipfold.tracking.{name}").learn(takes) if name in LEARNED_TRACKERS else {}


def new_tracker(name: str, learned: Arrays | None = None, *, guide: Tracker | None = None) -> Tracker:
    """A learned tracker starts and recovers through `guide`, which is the landmark tracker unless given."""
    check_choice("tracker", name, TRACKERS)
    if name not in LEARNED_TRACKERS:
        return LandmarkTracker() if name == "landmarks" else AsGiven()
    if not learned:
        raise InputError(f"the tracker {name} must first learn from takes")
    return import_module(f"lipfold.tracking.{name}").tracker(learned, guide)


def track_clip(clip: Clip, tracker: str = "landmarks", learned: Arrays | None = None) -> Take:
    name = "none" if clip.path.suffix.lower() == ".mat" else tracker
    return track_frames(read_frames(clip, one_phrase=True), new_tracker(name, learned), name=str(clip.path))


def retrack(take: Take, name: str, learned: Arrays) -> Take:
    """Go over a stored take with a learned tracker. It lacks the eyes, so its own points are the guide."""
    tracker = new_tracker(name, learned, guide=_Replay(take))
    sightings = []
    for frame, transform in zip(take.frames(), take.transforms, strict=True):
        if sighting := tracker.push(frame):
            from_source = Pose.of(transform).then(Pose.of(sighting.transform))
            sightings.append(sighting._replace(transform=from_source.matrix))
    return Take.of(sightings) if sightings else take


def track_frames(frames: Iterable[Frame], tracker: Tracker, *, name: str) -> Take:
    """The take of the largest face. `name` stands for the frames in errors."""
    sightings, start = [], None
    for count, frame in enumerate(frames, 1):
        start = frame.time if start is None else start
        check_length(name, frame.time - start, count)
        if sighting := tracker.push(frame):
            sightings.append(sighting)
    if start is None:
        raise ClipError(f"{name}: no frames")
    if not sightings:
        raise ClipError(f"{name}: no face found (a clip already cut to the mouth needs the tracker `none`)")
    return take_of(sightings)


def take_of(sightings: Sequence[Sighting]) -> Take:
    """The sightings of the largest face among them."""
    take = Take.of(sightings)
    largest = _of_largest_face(take)
    return take if largest.all() else take[largest]


def _of_largest_face(take: Take) -> Array:
    """Leaves out a bystander who was followed before the speaker showed, or after they left."""
    sizes = 1 / np.hypot(take.transforms[:, 0, 0], take.transforms[:, 1, 0])
    jumps = np.flatnonzero(np.abs(np.diff(np.log(sizes))) > -np.log(SAME_SIZE)) + 1
    runs = [sizes[start:stop] for start, stop in pairwise([0, *jumps, len(sizes)])]
    typical = np.repeat([run.mean() for run in runs], [len(run) for run in runs])
    lasting = [run.mean() for run in runs if len(run) >= max(map(len, runs)) / 4]
    return np.abs(np.log(typical / max(lasting))) < -np.log(SAME_SIZE)
