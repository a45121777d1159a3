"""Tracking a video of any length, frame by frame."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from lipfold.core.errors import ClipError, InputError
from lipfold.media.clip import Clip, Frame
from lipfold.media.frames import read_frames
from lipfold.tracking.landmarks import LandmarkTracker
from lipfold.tracking.points import ListedPoints, read_points
from lipfold.tracking.take import Sighting, Take, Tracker
from lipfold.tracking.track import learn_tracker, new_tracker

MOST_SAMPLES = 400


def sightings(
    frames: Iterable[Frame], tracker: Tracker, *, name: str
) -> Iterator[tuple[Frame, Sighting | None]]:
    """Each frame with what the tracker made of it. Raises at the end if it never saw a face."""
    found = False
    for frame in frames:
        sighting = tracker.push(frame)
        found = found or sighting is not None
        yield frame, sighting
    if not found:
        raise ClipError(f"{name}: no face found")


def learn_from_video(video: Path, name: str, *, points: Path | None = None) -> Tracker:
    """The tracker `name`, taught by a sample of the video's frames: with the mesh's contours, or a file's."""
    mesh = LandmarkTracker(key_interval=0)
    listed = read_points(points) if points else None
    sample = sample_take(read_frames(Clip(video)), ListedPoints(*listed) if listed else mesh)
    if sample is None and points:
        raise InputError(f"{points}: none of its times is the time of a frame of {video}")
    if sample is None:
        raise ClipError(f"{video}: no face found")
    guide = ListedPoints(*listed, otherwise=LandmarkTracker()) if listed else None
    return new_tracker(name, learn_tracker(name, [sample]), guide=guide)


def sample_take(frames: Iterable[Frame], tracker: Tracker) -> Take | None:
    """Sightings spread evenly over the frames. The longer the video, the more frames are passed over."""
    kept: list[Sighting] = []
    stride, due = 1, 0
    for index, frame in enumerate(frames):
        if index >= due and (sighting := tracker.push(frame)) and sighting.seen:
            kept.append(sighting._replace(depth=None))
            if len(kept) == MOST_SAMPLES:
                kept, stride = kept[1::2], 2 * stride
            due = index + stride
    return Take.of(kept) if kept else None
