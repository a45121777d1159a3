"""The forms in which Python callers hand over a clip."""

import hashlib
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, zip_longest
from typing import Any, TypeAlias

from lipfold.core.arrays import Array, to_bytes
from lipfold.core.errors import InputError
from lipfold.media.clip import Clip, Frame
from lipfold.media.given import checked_frame
from lipfold.media.sources import find_clips
from lipfold.tracking.take import Take
from lipfold.tracking.track import new_tracker, track_frames

Footage: TypeAlias = str | os.PathLike[str] | Clip | Take | Iterable[Frame] | Iterable[Array] | Array
Times: TypeAlias = Sequence[float] | Array | None

GIVEN = "the given frames"


def clips_of(footage: Footage, times: Times, fps: float | None) -> list[Clip] | None:
    """None if the footage is in memory."""
    if not isinstance(footage, str | os.PathLike | Clip):
        return None
    if times is not None or fps is not None:
        raise InputError("times and fps are for frames in memory; for a file, pass Clip(path, fps=...)")
    return [footage] if isinstance(footage, Clip) else find_clips([footage])


def timed_frames(images: Any, times: Times, fps: float | None) -> Iterator[Frame]:
    """Pictures with their `times` or at `fps`, or else Frames."""
    last = None
    for parts in _timed(images, times, fps):
        frame = checked_frame(*parts, after=last)
        last = frame.time
        yield frame


def _timed(images: Any, times: Times, fps: float | None) -> Iterator[tuple[Any, Any, Any]]:
    if fps is not None and (times is not None or not 0 < fps < math.inf):
        raise InputError("give either times or an fps above 0")
    if times is not None:
        for image, time in zip_longest(images, times):
            if image is None or time is None:
                raise InputError("there must be one time for each frame")
            yield image, time, None
    elif fps is not None:
        yield from ((image, number / fps, None) for number, image in zip(count(), images))
    else:
        for frame in images:
            if not isinstance(frame, Frame):
                raise InputError("frames in memory need their times: pass times=[...] or fps=...")
            yield frame.image, frame.time, frame.depth


def identified_take(footage: Footage, times: Times, fps: float | None, tracker: str) -> tuple[str, Take]:
    """The identity and the take of footage in memory. Frames pass through one at a time."""
    if isinstance(footage, Take):
        content = to_bytes({"times": footage.times - footage.times[0], "pictures": footage.pictures})
        return hashlib.sha256(content).hexdigest(), footage
    digest = hashlib.sha256()

    def hashed(frames: Iterable[Frame]) -> Iterator[Frame]:
        start = None
        for frame in frames:
            start = frame.time if start is None else start
            digest.update(f"{frame.time - start:.4f} {frame.image.shape}".encode())
            digest.update(frame.image.data)
            digest.update(b"" if frame.depth is None else frame.depth.tobytes())
            yield frame

    take = track_frames(hashed(timed_frames(footage, times, fps)), new_tracker(tracker), name=GIVEN)
    return digest.hexdigest(), take
