"""Whether a file stops short of what its container promises.

FFmpeg reads such a file to where it stops and says nothing. Containers are runs of parts that each state
their length, so stepping from part to part finds the cut without decoding anything.
"""

from collections.abc import Callable
from pathlib import Path

_HEAD = 300  # Enough for the longest header, which is Ogg's.

# From a part's first bytes to the distance to the next part; 0 where the walk cannot go on.
Step = Callable[[bytes], int]


def _mp4(head: bytes) -> int:
    size = int.from_bytes(head[:4])
    known = head[4:8] in (b"ftyp", b"mdat", b"moov", b"moof", b"free", b"wide", b"skip", b"sidx", b"uuid")
    return 0 if not known else int.from_bytes(head[8:16]) if size == 1 else size


def _riff(head: bytes) -> int:
    size = int.from_bytes(head[4:8], "little")
    streamed = size in (0, 0xFFFFFFFF)
    return 8 + size if head.startswith(b"RIFF") and not streamed else 0


def _matroska(head: bytes) -> int:
    name_length = 9 - head[0].bit_length()
    size_length = 9 - head[name_length].bit_length()
    if name_length > 4 or size_length > 8:
        return 0
    unknown = (1 << 7 * size_length) - 1
    size = int.from_bytes(head[name_length : name_length + size_length]) & unknown
    if size == unknown:  # A browser writes as it records: step inside.
        return name_length + size_length
    return name_length + size_length + size


def _program_stream(head: bytes) -> int:
    if not head.startswith(b"\0\0\1") or head[3] < 0xBA:
        return 0
    if head[3] == 0xBA:
        return 14 + (head[13] & 7) if head[4] & 0x40 else 12
    return 6 + int.from_bytes(head[4:6])


def _flash(head: bytes) -> int:
    return 13 if head.startswith(b"FLV") else 15 + int.from_bytes(head[1:4]) if head[0] in (8, 9, 18) else 0


def _ogg(head: bytes) -> int:
    return 27 + head[26] + sum(head[27 : 27 + head[26]]) if head.startswith(b"OggS") else 0


def _windows_media(head: bytes) -> int:
    return int.from_bytes(head[16:24], "little") if head[1:4] == b"\x26\xb2\x75" else 0


def _step_for(head: bytes) -> Step | None:
    steps: tuple[tuple[int, bytes, Step], ...] = (
        (4, b"ftyp", _mp4),
        (4, b"moov", _mp4),
        (0, b"RIFF", _riff),
        (0, b"\x1a\x45\xdf\xa3", _matroska),
        (0, b"\0\0\1\xba", _program_stream),
        (0, b"FLV", _flash),
        (0, b"OggS", _ogg),
        (0, b"\x30\x26\xb2\x75", _windows_media),
    )
    return next((step for offset, magic, step in steps if head.startswith(magic, offset)), None)


def is_cut_off(path: Path) -> bool:
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(2 * _HEAD)
        for sync, packet in ((0, 188), (4, 192)):  # Transport streams have parts of one length.
            if head[sync::packet][:3] == b"GGG":
                return size % packet != 0
        step = _step_for(head)
        position = 0
        while step and position < size:
            file.seek(position)
            distance = step(file.read(_HEAD).ljust(_HEAD, b"\xff"))
            if not distance:
                break
            position += distance
    return position > size
