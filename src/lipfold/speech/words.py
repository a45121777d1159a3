"""Words in transcripts and in messages."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from lipfold.media.text import tidy

NAMES_SHOWN = 20
PUNCTUATION = '.,;:!?¿¡…"“”„«»()。、，！？'


def split_words(text: str) -> list[str]:
    """Whatever stands between spaces, with accents composed."""
    return tidy(text).split()


def respelled(transcripts: Sequence[Sequence[str]], known: Collection[str] = ()) -> list[list[str]]:
    """One spelling for words that differ only in case or in the punctuation around them.

    It is the one among the `known` words, or else the commonest. Punctuation on its own is left out.
    """
    counts = Counter(word.strip(PUNCTUATION) for words in transcripts for word in words)
    rising = [*sorted(counts, key=lambda word: (counts[word], word)), *sorted(known)]
    spellings = {_bare(word): word for word in rising}
    exact = set(known)
    return [
        [word if word in exact else spellings[_bare(word)] for word in words if word in exact or _bare(word)]
        for words in transcripts
    ]


def _bare(word: str) -> str:
    return word.strip(PUNCTUATION).lower()


def listed(names: Iterable[str]) -> str:
    """Names for a message."""
    ordered = sorted(set(names))
    rest = f" and {len(ordered) - NAMES_SHOWN} more" if len(ordered) > NAMES_SHOWN else ""
    return ", ".join(map(repr, ordered[:NAMES_SHOWN])) + rest
