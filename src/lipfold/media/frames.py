"""Any kind of clip as timed frames."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lipfold.core.errors import ClipError
from lipfold.media.clip import Clip, Frame
from lipfold.media.decoding import video_frames
from lipfold.media.files import check_file, clip_errors
from lipfold.media.length import check_length
from lipfold.media.matlab import read_mat
from lipfold.media.pictures import Developer
from lipfold.media.stills import PICTURE_SUFFIXES, colour_files, depth_files, read_colour, read_depth

FOLDER_FPS = 15.0
MAT_FPS = 25.0

Numbered = Iterator[tuple[int, Frame]]


def read_frames(clip: Clip, *, one_phrase: bool = False) -> Iterator[Frame]:
    """The clip's frames from `start` up to `end`, decoded one at a time. Their times always rise.

    Raises `ClipError` rather than give no frames. With `one_phrase`, a clip that is plainly over the limit
    of length is refused before any of it is decoded.
    """
    found = False
    with clip_errors(clip.path):
        frames, depths = _numbered_frames(clip, one_phrase)
        for number, frame in frames:
            found = True
            if depths and number >= len(depths):
                raise ClipError(
                    f"{clip.path}: more frames than the {len(depths)} depth frames in {clip.depth}"
                )
            yield frame._replace(depth=read_depth(depths[number])) if depths else frame
    if not found:
        until = "its end" if clip.end is None else f"{clip.end:g} s"
        raise ClipError(f"{clip.path}: no frames between {clip.start or 0:g} s and {until}")
    if clip.end is None and len(depths) > number + 1:
        raise ClipError(f"{clip.path}: {number + 1} frames, but {len(depths)} depth frames in {clip.depth}")


def _numbered_frames(clip: Clip, one_phrase: bool) -> tuple[Numbered, list[Path]]:
    depths = depth_files(clip.depth) if clip.depth else []
    suffix = clip.path.suffix.lower()
    if clip.path.is_dir():
        colours = colour_files(clip.path)
        depths = depths or depth_files(clip.path, beside_colour=True)
        if depths and len(depths) != len(colours):
            raise ClipError(f"{clip.path}: {len(colours)} colour frames, but {len(depths)} depth frames")
        times = even_times(clip, len(colours), FOLDER_FPS)
        if one_phrase and times:
            check_length(clip.path, times[-1][1] - times[0][1], len(times))
        return _folder_frames(clip, colours, times), depths
    if suffix == ".mat":
        return _mat_frames(clip), depths
    if suffix in PICTURE_SUFFIXES:
        check_file(clip.path)
        raise ClipError(f"{clip.path}: one picture is not a clip; name the folder of numbered frames")
    return video_frames(clip, every_frame=bool(depths), one_phrase=one_phrase), depths


def _folder_frames(clip: Clip, files: list[Path], times: list[tuple[int, float]]) -> Numbered:
    developer = Developer(clip.path)
    for number, time in times:
        yield number, Frame(time, read_colour(files[number], developer))


def _mat_frames(clip: Clip) -> Numbered:
    grey = read_mat(clip.path)
    for number, time in even_times(clip, len(grey), MAT_FPS):
        yield number, Frame(time, np.dstack([grey[number]] * 3))


def even_times(clip: Clip, count: int, usual_fps: float) -> list[tuple[int, float]]:
    times = ((number, number / (clip.fps or usual_fps)) for number in range(count))
    return [
        (number, time) for number, time in times if not (clip.starts_after(time) or clip.ends_before(time))
    ]
