"""Tracking a video of any length, frame by frame."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from os import PathLike
from pathlib import Path

from lipfold.core.errors import ClipError, InputError
from lipfold.core.parallel import Progress
from lipfold.media.clip import Clip, Frame
from lipfold.media.frames import read_frames
from lipfold.media.video import open_media
from lipfold.tracking.landmarks import LandmarkTracker
from lipfold.tracking.points import ListedPoints, read_points
from lipfold.tracking.take import Sighting, Take, Tracker
from lipfold.tracking.track import learn_tracker, new_tracker, track_frames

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


def reported_frames(video: Path, progress: Progress | None, doing: str) -> Iterator[Frame]:
    """The video's frames, telling `progress` of each second. A header's length is only an estimate."""
    stated = 0
    with suppress(ClipError), open_media(video) as container:  # Not every clip is a video file.
        stated = round((container.duration or 0) / 1e6)
    for second, frames in groupby(read_frames(Clip(video)), key=lambda frame: int(frame.time)):
        if progress:
            progress(doing, second, max(stated, second + 1))
        yield from frames


def learn_from_video(
    video: Path, name: str, *, points: Path | None = None, progress: Progress | None = None
) -> Tracker:
    """The tracker `name`, taught by a sample of the video's frames: with the mesh's contours, or a file's."""
    listed = read_points(points) if points else None
    teacher = ListedPoints(*listed) if listed else LandmarkTracker(key_interval=0)
    sample = sample_take(reported_frames(video, progress, "Learning"), teacher)
    if sample is None:
        raise _unrelated(points, video) if points else ClipError(f"{video}: no face found")
    guide = ListedPoints(*listed, otherwise=LandmarkTracker()) if listed else None
    return new_tracker(name, learn_tracker(name, [sample]), guide=guide)


def listed_take(video: str | PathLike[str], points: str | PathLike[str]) -> Take:
    """A take to teach, with a points file's contours in the frames it lists and the mesh's in the others."""
    listed = ListedPoints(*read_points(Path(points)), otherwise=LandmarkTracker(key_interval=0))
    take = track_frames(read_frames(Clip(Path(video)), one_phrase=True), listed, name=str(video))
    if not listed.n_used:
        raise _unrelated(points, video)
    return take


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


def _unrelated(points: object, video: object) -> InputError:
    return InputError(f"{points}: none of its times is the time of a frame of {video}")
