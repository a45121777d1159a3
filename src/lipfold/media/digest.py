"""A clip's identity: its content and its cut, whatever its name, place, date or label."""

import hashlib
from functools import lru_cache
from pathlib import Path

from lipfold.media.clip import Clip
from lipfold.media.files import check_file, clip_errors
from lipfold.media.stills import colour_files, depth_files

_LONG_FILE = 4_000_000  # Bytes. A manifest may cut hundreds of clips from one such file.


def clip_digest(clip: Clip) -> str:
    """SHA-256, in hex. Books store it, so it must never change."""
    with clip_errors(clip.path):
        folder = clip.path.is_dir()
        files = colour_files(clip.path) if folder else [clip.path]
        if clip.depth:
            files += depth_files(clip.depth)
        elif folder:
            files += depth_files(clip.path, beside_colour=True)
        cut = ",".join(f"{value or 0:.6f}" for value in (clip.start, clip.end, clip.fps))
        return hashlib.sha256(b"".join(map(_file_digest, files)) + cut.encode()).hexdigest()


def _file_digest(path: Path) -> bytes:
    check_file(path)
    stat = path.stat()
    if stat.st_size < _LONG_FILE:
        return _hash(path)
    return _remembered_hash(path.absolute(), (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@lru_cache(maxsize=64)
def _remembered_hash(path: Path, version: tuple[int, ...]) -> bytes:
    return _hash(path)


def _hash(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
