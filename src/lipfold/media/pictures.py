"""From decoded frames to upright RGB pictures of one size, with square pixels."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter

from lipfold.core.arrays import Array
from lipfold.core.errors import ClipError

MAX_FRAME_PIXELS = 8192 * 4608  # Above 8K video.

_PQ, _HLG = 16, 18  # FFmpeg's numbers for the two HDR transfer curves.
_BT2020_TO_709 = np.array([[1.661, -0.588, -0.073], [-0.125, 1.133, -0.008], [-0.018, -0.101, 1.119]])

# Freeing one large block, never touched, teaches glibc to keep that much. Otherwise it hands each frame's
# memory back to the system, and faulting it in again costs as much as decoding HD video.
np.empty(32_000_000, np.uint8)


def check_frame_size(path: Path | str, width: int, height: int) -> None:
    if width * height > MAX_FRAME_PIXELS:
        raise ClipError(
            f"{path}: frames of {width}x{height} are over the limit of {MAX_FRAME_PIXELS:,} pixels"
        )


class Developer:
    """Develops the frames of one clip. All come out at the size of the first."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._reformatter = VideoReformatter()
        self._turn = (1, 0, 0, 1)
        self._size: tuple[int, int] | None = None

    def develop(self, frame: VideoFrame, pixel_aspect: float = 0.0) -> Array:
        width = max(round(frame.width * pixel_aspect), 1) if pixel_aspect else frame.width
        check_frame_size(self._path, width, frame.height)
        picture: Array = self._reformatter.reformat(frame, width, format="rgb24", threads=1).to_ndarray()
        if frame.interlaced_frame:
            picture = cv2.GaussianBlur(picture, (1, 3), 0)  # Blends the two fields.
        if frame.color_trc in (_PQ, _HLG):
            picture = cv2.transform(cv2.LUT(picture, _tone_curve(frame.color_trc)), _BT2020_TO_709)
        picture = self.upright(frame, picture)
        self._size = self._size or picture.shape[:2]
        return picture if picture.shape[:2] == self._size else _letterbox(picture, *self._size)

    def upright(self, frame: VideoFrame, picture: Array) -> Array:
        """Apply the display matrix, which also carries EXIF orientation, to the nearest quarter turn."""
        if matrix := frame.side_data.get("DISPLAYMATRIX"):
            a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
            self._turn = (a, b, c, d)
        a, b, c, d = self._turn  # x' = a x + c y, y' = b x + d y
        if abs(b) > abs(a):
            picture, a, d = cv2.transpose(picture), c, b
        if a < 0 or d < 0:
            picture = cv2.flip(picture, -1 if a < 0 and d < 0 else int(a < 0))
        return picture


def _letterbox(picture: Array, height: int, width: int) -> Array:
    scale = min(height / picture.shape[0], width / picture.shape[1])
    rows, columns = (max(round(side * scale), 1) for side in picture.shape[:2])
    blend = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    top, left = (height - rows) // 2, (width - columns) // 2
    boxed = np.zeros((height, width, 3), np.uint8)
    boxed[top : top + rows, left : left + columns] = cv2.resize(picture, (columns, rows), interpolation=blend)
    return boxed


@cache
def _tone_curve(transfer: int) -> Array:
    """From HDR code values (ITU-R BT.2100) to ordinary ones, with the reference white of BT.2408."""
    signal = np.linspace(0, 1, 256)
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593018)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    level = (nits / 203) ** (1 / 2.4)
    shoulder = 0.8 + 0.2 * np.tanh((level - 0.8) / 0.2)  # Highlights are squeezed, not clipped.
    return np.rint(255 * np.where(level < 0.8, level, shoulder)).astype(np.uint8)
