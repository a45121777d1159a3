"""Folders of numbered pictures: colour frames, and depth."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from av import VideoFrame

from lipfold.core.arrays import Array
from lipfold.core.errors import ClipError
from lipfold.media.files import visible_entries
from lipfold.media.pictures import Developer
from lipfold.media.video import SIZE_LIMIT, STILLS, open_media

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}


def is_numbered_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES and bool(re.search("[0-9]", path.stem))


def colour_files(folder: Path) -> list[Path]:
    series = {name: files for name, files in _series(folder).items() if "depth" not in name}
    if not series:
        raise ClipError(f"{folder}: the folder holds no clips and no numbered frames")
    return _one_series(folder, series, "color_#")


def depth_files(folder: Path, *, beside_colour: bool = False) -> list[Path]:
    series = _series(folder)
    named = {name: files for name, files in series.items() if "depth" in name}
    if beside_colour and not named:
        return []
    if not series:
        raise ClipError(f"{folder}: the folder holds no numbered depth frames")
    return _one_series(folder, named or series, "depth_#")


def _series(folder: Path) -> dict[str, list[Path]]:
    """Pictures in order, grouped by their name without its numbers."""
    series = defaultdict(list)
    for path in filter(is_numbered_picture, visible_entries(folder)):
        series[re.sub("[0-9]+", "#", path.stem.casefold())].append(path)
    return series


def _one_series(folder: Path, series: dict[str, list[Path]], usual: str) -> list[Path]:
    if usual not in series and len(series) > 1:
        firsts = ", ".join(files[0].name for files in series.values())
        raise ClipError(f"{folder}: the folder holds several series of frames ({firsts}); keep one")
    files = series.get(usual) or next(iter(series.values()))
    if len({file.stem for file in files}) < len(files):
        raise ClipError(f"{folder}: the folder holds the same frames in several formats; keep one")
    return files


def read_colour(path: Path, developer: Developer) -> Array:
    return developer.develop(_decode(path))


def read_depth(path: Path) -> Array:
    frame = _decode(path)
    if not frame.format.name.startswith("gray16"):
        raise ClipError(f"{path}: depth must be a 16-bit grey PNG, and this is {frame.format.name}")
    return Developer(path).upright(frame, np.ascontiguousarray(frame.to_ndarray(), np.uint16))


def _decode(path: Path) -> VideoFrame:
    with open_media(path, formats=STILLS) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1
        strict = stream.codec_context.name == "mjpeg"  # It would fill in what is missing.
        stream.codec_context.options = {**SIZE_LIMIT, "err_detect": "explode" if strict else "0"}
        for frame in container.decode(stream):
            return frame
    raise ClipError(f"{path}: the picture is damaged or cut off")
