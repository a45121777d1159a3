"""From what the user names to the clips that it holds."""

import os
from collections.abc import Iterable
from pathlib import Path

from lipfold.core.errors import ClipError, InputError
from lipfold.media.clip import Clip
from lipfold.media.files import visible_entries
from lipfold.media.manifest import read_manifest
from lipfold.media.stills import is_numbered_picture
from lipfold.media.text import clean_label

CLIP_SUFFIXES = {
    ".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3g2", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".vob", ".ts",
    ".mts", ".m2ts", ".flv", ".ogv", ".wmv", ".asf", ".mxf", ".dv", ".nut", ".ivf", ".gif", ".y4m", ".h264",
    ".hevc", ".mat",
}  # fmt: skip
SOUND_SUFFIXES = {".wav", ".flac", ".mp3", ".m4a", ".ogg", ".opus", ".aac", ".aiff"}
MANIFEST_SUFFIXES = {".csv", ".tsv", ".txt"}
WORKBOOK_SUFFIXES = {".xlsx", ".xls", ".ods", ".numbers"}


def find_clips(sources: Iterable[str | os.PathLike[str]], *, sounds: bool = False) -> list[Clip]:
    """The clips of each source in turn: a clip, a folder of phrase folders, or a manifest.

    What is missing or unusable is still listed, so that reading it gives its error and the rest go on.
    With `sounds`, the sound files in a folder count as clips too.
    """
    suffixes = CLIP_SUFFIXES | SOUND_SUFFIXES if sounds else CLIP_SUFFIXES
    return [clip for source in sources for clip in _clips_of(Path(source), suffixes)]


def _clips_of(source: Path, suffixes: set[str]) -> list[Clip]:
    try:
        if source.is_dir():
            return _folder_clips(source, suffixes) or [Clip(source)]
    except (OSError, ClipError):
        return [Clip(source)]
    if source.suffix.lower() in WORKBOOK_SUFFIXES:
        raise InputError(f'{source}: a workbook is not a manifest; save it as "CSV UTF-8"')
    return read_manifest(source) if source.suffix.lower() in MANIFEST_SUFFIXES else [Clip(source)]


def _folder_clips(folder: Path, suffixes: set[str]) -> list[Clip]:
    """Clips in phrase folders have their folder's name as their label; loose ones have none."""
    clips = []
    for entry in visible_entries(folder):
        if is_clip(entry, suffixes):
            clips.append(Clip(entry))
        elif entry.is_dir():
            clips += _phrase_clips(entry, suffixes)
    return clips


def _phrase_clips(folder: Path, suffixes: set[str]) -> list[Clip]:
    paths = []
    for entry in _entries(folder):
        if is_clip(entry, suffixes):
            paths.append(entry)
        elif entry.is_dir() and any(is_clip(inner, suffixes) for inner in _entries(entry)):
            raise InputError(
                f"{entry}: clips lie in a folder within a phrase folder, so their phrase is unclear;"
                " name the folder that holds the phrase folders, or write a manifest"
            )
    try:
        return [Clip(path, clean_label(folder.name)) for path in paths]
    except InputError as error:
        raise InputError(f"{folder}: {error}") from None


def is_clip(path: Path, suffixes: set[str] = CLIP_SUFFIXES) -> bool:
    """Whether a folder's entry looks like a clip. Pictures beside videos are their thumbnails."""
    if not path.is_dir():
        return path.suffix.lower() in suffixes
    entries = _entries(path)
    videos = any(entry.suffix.lower() in CLIP_SUFFIXES for entry in entries)
    return not videos and any(map(is_numbered_picture, entries))


def _entries(folder: Path) -> list[Path]:
    try:
        return visible_entries(folder)
    except ClipError as error:  # Passing over a folder that cannot be listed would lose its takes silently.
        raise InputError(str(error)) from None
