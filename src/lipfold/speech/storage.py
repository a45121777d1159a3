"""A speech model's file: one safetensors file, versioned, with a checksum."""

import json
import os
import zlib
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from lipfold.core.arrays import Arrays, to_bytes
from lipfold.core.errors import BookError
from lipfold.media.files import check_writable, replacing

FORMAT, VERSION = "lipfold speech model", 1


def write_model(path: Path, facts: dict[str, Any], arrays: Arrays) -> None:
    """Whole or not at all."""
    check_replaceable(path)
    text = json.dumps(facts)
    header = {"format": FORMAT, "version": str(VERSION), "facts": text, "checksum": _checksum(text, arrays)}
    try:
        with replacing(path.resolve()) as scratch, scratch.open("wb") as file:
            file.write(to_bytes(arrays, header))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise BookError(f"{path}: cannot be written: {error.strerror}") from None


def read_model(path: Path) -> tuple[dict[str, Any], Arrays]:
    try:
        if not path.is_file():
            cause = "not a file" if path.exists() else "no such file; make one with `lipfold speech train`"
            raise BookError(f"{path}: {cause}")
        with path.open("rb") as raw:
            if raw.read(6) == b"SQLite":
                raise BookError(f"{path}: not a speech model but a database, perhaps a phrasebook")
        with safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            if header.get("format") != FORMAT:
                raise BookError(f"{path}: not a speech model")
            if (version := int(header["version"])) > VERSION:
                raise BookError(
                    f"{path}: a speech model of version {version}, from a newer lipfold; "
                    f"this one opens up to version {VERSION}, so upgrade it"
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["checksum"] != _checksum(header["facts"], arrays):
            raise BookError(f"{path}: the speech model is damaged: its checksum is wrong")
        return json.loads(header["facts"]), arrays
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise BookError(f"{path}: not a speech model, or it is damaged or cut off") from None
    except OSError as error:
        raise BookError(f"{path}: {error.strerror or error}") from None


def check_replaceable(path: Path) -> None:
    """Only a sound speech model is ever written over."""
    check_writable(path)
    if path.exists() and not (path.is_file() and path.stat().st_size == 0):
        try:
            read_model(path)
        except BookError as error:
            raise BookError(f"{error}. It is left as it is: name another file") from None


def _checksum(text: str, arrays: Arrays) -> str:
    checksum = zlib.crc32(text.encode())
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype.name} {list(array.shape)}".encode(), checksum)
        checksum = zlib.crc32(array.tobytes(), checksum)
    return f"{checksum:08x}"
