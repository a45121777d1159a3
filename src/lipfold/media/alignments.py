"""GRID's `.align` files: a start, an end and a word on each line."""

from pathlib import Path
from typing import NamedTuple

from lipfold.core.errors import InputError
from lipfold.media.files import read_text
from lipfold.media.text import tidy

TICKS = 25_000  # A second.
MAX_BYTES = 1_000_000
PAUSES = ("sil", "sp")


class TimedWord(NamedTuple):
    word: str
    start: float  # Seconds.
    end: float


def read_alignment(path: Path) -> list[TimedWord]:
    """The spoken words, without the pauses."""
    words = []
    for number, line in enumerate(read_text(path, max_bytes=MAX_BYTES).splitlines(), 1):
        match tidy(line).split():
            case []:
                pass
            case [start, end, word] if (
                (start + end).isdecimal() and len(line) < 200 and int(start) <= int(end)
            ):
                words.append(TimedWord(word, int(start) / TICKS, int(end) / TICKS))
            case _:
                raise InputError(f"{path}, line {number}: expected a start, a later end and a word")
    return [word for word in words if word.word not in PAUSES]
