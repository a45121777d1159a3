"""Checking, listing and replacing local files."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lipfold.core.errors import ClipError, InputError
from lipfold.media.text import natural_key

_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
_URL = re.compile(r"(^|[/\\])[a-z][a-z0-9+]+:[/\\]", re.IGNORECASE)


@contextmanager
def clip_errors(path: Path) -> Iterator[None]:
    """Turns a failure of the file system into an error of this one clip."""
    try:
        yield
    except OSError as error:
        raise ClipError(f"{path}: {error.strerror or error}") from None


def check_file(path: Path) -> None:
    """Refuse what is missing, empty, a stand-in for the real file, or not a plain local file."""
    with clip_errors(path):
        if not path.exists():
            cause = "a URL; only local files are read" if _URL.search(str(path)) else "no such file or folder"
            raise ClipError(f"{path}: {cause}")
        if not path.is_file():
            raise ClipError(f"{path}: not a regular file")
        with path.open("rb") as file:
            head = file.read(64)
    if not head:
        raise ClipError(f"{path}: the file is empty")
    if head.startswith(b"version https://git-lfs"):
        raise ClipError(f"{path}: a Git LFS pointer, not the file itself; fetch it with `git lfs pull`")


def read_text(path: Path, *, max_bytes: int) -> str:
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'not a text file' if path.exists() else 'no such file'}")
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: over the limit of {max_bytes:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f'{path}: not UTF-8 text; save it as UTF-8 ("CSV UTF-8" in a spreadsheet)') from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def visible_entries(folder: Path) -> list[Path]:
    """A folder's entries in natural order, without those that operating systems hide there."""
    with clip_errors(folder):
        entries = [e for e in folder.iterdir() if e.name[0] != "." and e.name not in _SYSTEM_FOLDERS]
    return sorted(entries, key=lambda entry: (natural_key(entry.stem), entry.name))


def check_writable(path: Path) -> None:
    """Refuse a place for output before the work, not after it."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file to write")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist")


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """A scratch file that takes the place of `path` only once it is whole."""
    check_writable(path)
    scratch = path.with_name(f".{secrets.token_hex(8)}.part{path.suffix}")
    try:
        scratch.touch(0o600 if private else 0o666, exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
