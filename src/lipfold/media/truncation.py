"""Whether a file stops short of what its container promises.

FFmpeg reads such a file to where it stops and says nothing. Containers are runs of parts that each state
their length, so stepping from part to part finds the cut without decoding anything.
"""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple

_HEAD = 300  # Enough for the longest header, which is Ogg's.
_MP4_BOXES = (b"ftyp", b"mdat", b"moov", b"moof", b"free", b"wide", b"skip", b"sidx", b"uuid")
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


class Part(NamedTuple):
    length: int  # 0 for bytes that are not understood, and for a part that runs to the end of the file.
    inside: int = 0  # Where the parts within it begin, if the walk is to go through them.


def _mp4(head: bytes) -> Part:
    size = int.from_bytes(head[:4]) if head[4:8] in _MP4_BOXES else 0
    return Part(int.from_bytes(head[8:16]) if size == 1 else size)


def _riff(head: bytes) -> Part:
    size = int.from_bytes(head[4:8], "little")
    if size in (0, 0xFFFFFFFF) or head[:4] not in (b"RIFF", b"LIST", b"JUNK", b"idx1"):
        return Part(0)
    return Part(8 + size, 12) if head[8:11] == b"AVI" else Part(8 + size)


def _matroska(head: bytes) -> Part:
    name_length = 9 - head[0].bit_length()
    size_length = 9 - head[name_length].bit_length()
    if name_length > 4 or size_length > 8:
        return Part(0)
    header, unknown = name_length + size_length, (1 << 7 * size_length) - 1
    size = int.from_bytes(head[name_length:header]) & unknown
    if size == unknown:  # A browser writes as it records.
        return Part(0, header)
    return Part(header + size, header if head.startswith(_MATROSKA_SEGMENT) else 0)


def _program_stream(head: bytes) -> Part:
    if not head.startswith(b"\0\0\1") or head[3] < 0xBA:
        return Part(0)
    if head[3] == 0xBA:
        return Part(14 + (head[13] & 7) if head[4] & 0x40 else 12)
    return Part(6 + int.from_bytes(head[4:6]))


def _flash(head: bytes) -> Part:
    if head.startswith(b"FLV"):
        return Part(13)
    return Part(15 + int.from_bytes(head[1:4]) if head[0] in (8, 9, 18) else 0)


def _ogg(head: bytes) -> Part:
    return Part(27 + head[26] + sum(head[27 : 27 + head[26]]) if head.startswith(b"OggS") else 0)


def _windows_media(head: bytes) -> Part:
    return Part(int.from_bytes(head[16:24], "little") if head[1:4] == b"\x26\xb2\x75" else 0)


_CONTAINERS = (  # Where a container's signature is, what it is, and how to read a part's header.
    (4, b"ftyp", _mp4),
    (4, b"moov", _mp4),
    (0, b"RIFF", _riff),
    (0, b"\x1a\x45\xdf\xa3", _matroska),
    (0, b"\0\0\1\xba", _program_stream),
    (0, b"FLV", _flash),
    (0, b"OggS", _ogg),
    (0, b"\x30\x26\xb2\x75", _windows_media),
)


def is_cut_off(path: Path) -> bool:
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(1000)
        for offset, signature, read_part in _CONTAINERS:
            if head.startswith(signature, offset):
                return _stops_short(file, size, read_part)
        if head.startswith(b"GIF8"):
            file.seek(max(size - 64, 0))
            return not file.read().rstrip(b"\0").endswith(b"\0;")
        for sync, packet in ((0, 188), (4, 192)):  # A transport stream's parts have one length.
            if head[sync::packet].startswith(b"GGGGG"):
                file.seek(size - packet + sync)
                return size % packet != 0 or file.read(1) != b"G"
    return False


def _stops_short(file: BinaryIO, size: int, read_part: Callable[[bytes], Part]) -> bool:
    position = filled_until = 0
    while position < size:
        file.seek(position)
        head = file.read(_HEAD)
        if position < filled_until and not any(head):  # Room was set aside, and never written.
            return True
        length, inside = read_part(head.ljust(_HEAD, b"\xff"))
        if position + length > size:
            return True
        if inside:
            filled_until = position + length if length else size
        elif not length:
            break
        position += inside or length
    return False
