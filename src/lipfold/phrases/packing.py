"""A take as bytes: safetensors, with each picture a JPEG and each depth map a PNG."""

import cv2
import numpy as np

from lipfold.core.arrays import Array, Arrays, from_bytes, to_bytes
from lipfold.tracking.take import Take

JPEG_QUALITY = 95
FULL_COLOUR = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)


def pack_take(take: Take) -> bytes:
    options = (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY, *FULL_COLOUR)
    jpegs = [
        cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)[1]
        for picture in take.pictures
    ]
    arrays = {"times": take.times, "transforms": take.transforms, "points": take.points, "seen": take.seen}
    arrays |= _joined("pictures", jpegs)
    if take.depth is not None:
        arrays |= _joined("depth", [cv2.imencode(".png", depth)[1] for depth in take.depth])
    return to_bytes(arrays)


def unpack_take(data: bytes) -> Take:
    arrays = from_bytes(data)
    pictures = np.array([cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB) for bgr in _decoded("pictures", arrays)])
    depth = np.array(_decoded("depth", arrays)) if "depth" in arrays else None
    return Take(arrays["times"], pictures, arrays["transforms"], arrays["points"], arrays["seen"], depth)


def _joined(name: str, files: list[Array]) -> Arrays:
    ends = np.cumsum([file.size for file in files], dtype=np.int64)
    return {name: np.concatenate(files, axis=None), f"{name}_ends": ends}


def _decoded(name: str, arrays: Arrays) -> list[Array]:
    files = np.split(arrays[name], arrays[f"{name}_ends"][:-1])
    return [cv2.imdecode(file, cv2.IMREAD_UNCHANGED) for file in files]
