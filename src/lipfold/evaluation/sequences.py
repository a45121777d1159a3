"""Researchers' own features: one `.npy` file a clip, (frames, features) or (frames, patches, channels)."""

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import ClipError
from lipfold.media.clip import Clip
from lipfold.media.files import check_file
from lipfold.media.frames import even_times

MAX_VALUES = 50_000_000


def is_sequence(clip: Clip) -> bool:
    return clip.path.suffix.lower() == ".npy"


def read_sequence(clip: Clip) -> Array:
    check_file(clip.path)
    try:
        stored = np.lib.format.open_memmap(clip.path, "r")  # It cannot unpickle, and loads nothing yet.
    except (ValueError, OSError) as error:
        raise ClipError(f"{clip.path}: not a whole NumPy array of numbers: {error}") from None
    if stored.dtype.kind not in "fiub" or stored.ndim not in (2, 3) or not 0 < stored.size <= MAX_VALUES:
        raise ClipError(
            f"{clip.path}: features are up to {MAX_VALUES:,} numbers, as (frames, features) or "
            f"(frames, patches, channels), not {stored.dtype} {stored.shape}"
        )
    if clip.fps is None and (clip.start or clip.end):
        raise ClipError(f"{clip.path}: features have no timestamps, so `start` and `end` need an `fps`")
    with np.errstate(over="ignore"):
        sequence = np.array(stored[[row for row, _ in even_times(clip, len(stored), 1.0)]], np.float32)
    if not len(sequence):
        raise ClipError(f"{clip.path}: no frames between its start and its end")
    if not np.isfinite(sequence).all():
        raise ClipError(f"{clip.path}: holds NaN or infinite values")
    return sequence
