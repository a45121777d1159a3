"""Frames that a program hands over as arrays."""

import math

import numpy as np
from numpy.typing import ArrayLike

from lipfold.core.errors import ClipError
from lipfold.media.clip import Frame
from lipfold.media.pictures import check_frame_size


def checked_frame(
    image: ArrayLike, time: float, depth: ArrayLike | None = None, *, after: float | None = None
) -> Frame:
    """A frame from a uint8 RGB, RGBA or grey picture, whose time must come `after` the last one's."""
    picture = np.asarray(image)
    if picture.ndim == 2:
        picture = picture[..., None]
    if (
        picture.dtype != np.uint8
        or picture.ndim != 3
        or picture.shape[2] not in (1, 3, 4)
        or not picture.size
    ):
        found = f"{picture.dtype} {np.shape(image)}"
        raise ClipError(f"a frame must be a uint8 array (height, width, 3) in RGB order, not {found}")
    check_frame_size("the given array", picture.shape[1], picture.shape[0])
    if picture.shape[2] != 3:
        picture = picture[..., [0, 0, 0] if picture.shape[2] == 1 else [0, 1, 2]]
    try:
        seconds = float(time)
    except (TypeError, ValueError):
        seconds = math.nan
    if not math.isfinite(seconds):
        raise ClipError(f"a frame's time must be a finite number of seconds, not {time!r}")
    if after is not None and seconds <= after:
        raise ClipError(f"frame times must rise, but {seconds:g} s follows {after:g} s")
    distances = None if depth is None else np.asarray(depth)
    if distances is not None and (distances.dtype != np.uint16 or distances.ndim != 2 or not distances.size):
        raise ClipError(
            f"depth must be a uint16 array (height, width), not {distances.dtype} {distances.shape}"
        )
    return Frame(seconds, np.ascontiguousarray(picture), distances)
