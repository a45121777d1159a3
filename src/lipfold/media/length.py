"""The limit on a clip that is to be one phrase, all of whose pictures are held in memory."""

from pathlib import Path

from lipfold.core.errors import ClipError

LONGEST_CLIP = 120.0  # Seconds.
MOST_FRAMES = 15_000


def check_length(name: Path | str, seconds: float, frames: int) -> None:
    if seconds > LONGEST_CLIP or frames > MOST_FRAMES:
        raise ClipError(
            f"{name}: longer than the limit of {LONGEST_CLIP:.0f} seconds or {MOST_FRAMES:,} frames for "
            "one phrase; give a start and an end in a manifest, or use `lipfold watch`"
        )
