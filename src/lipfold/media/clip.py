"""What is to be read, and what reading it gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lipfold.core.arrays import Array

_ROUNDING = 1e-6  # Seconds.


@dataclass(frozen=True)
class Clip:
    """A video file, a folder of frames or a `.mat` file, with what its source says of it."""

    path: Path
    label: str | None = None
    speaker: str | None = None
    take: int | None = None
    fold: str | None = None
    start: float | None = None
    end: float | None = None
    fps: float | None = None
    depth: Path | None = None

    def starts_after(self, time: float) -> bool:
        return self.start is not None and time < self.start - _ROUNDING

    def ends_before(self, time: float) -> bool:
        """A frame at exactly `end` is left out, so that clips which touch share no frame."""
        return self.end is not None and time >= self.end - _ROUNDING


class Frame(NamedTuple):
    time: float  # Seconds from the file's first frame.
    image: Array  # (height, width, 3) uint8 RGB, upright, with square pixels.
    depth: Array | None = None  # (height, width) uint16 as the camera gave it; 0 is a hole.
