"""Words in transcripts and in messages."""

from collections.abc import Iterable

from lipfold.media.text import tidy

NAMES_SHOWN = 20


def split_words(text: str) -> list[str]:
    """Whatever stands between spaces, with accents composed."""
    return tidy(text).split()


def listed(names: Iterable[str]) -> str:
    """Names for a message."""
    ordered = sorted(set(names))
    rest = f" and {len(ordered) - NAMES_SHOWN} more" if len(ordered) > NAMES_SHOWN else ""
    return ", ".join(map(repr, ordered[:NAMES_SHOWN])) + rest
