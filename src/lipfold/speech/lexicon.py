"""How words break into units: phones, or one unit a word."""

import re
from collections.abc import Collection, Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

from lipfold.core.errors import InputError
from lipfold.media.files import read_text
from lipfold.speech.words import listed, split_words

MAX_BYTES = 50_000_000

Lexicon: TypeAlias = dict[str, list[tuple[str, ...]]]
"""Each word's pronunciations, the usual one first."""


def whole_words(words: Iterable[str]) -> Lexicon:
    return {word: [(word,)] for word in words}


def read_lexicon(path: Path, words: Collection[str]) -> Lexicon:
    """The entries for `words` in a file of lines like `tomato(2) T AH M AA T OW`.

    A word that is not there as typed is looked up whatever its case. One that is missing is an error.
    """
    wanted = {word.casefold() for word in words}
    exact: Lexicon = {}
    folded: Lexicon = {}
    for number, line in enumerate(read_text(path, max_bytes=MAX_BYTES).splitlines(), 1):
        fields = split_words(line.partition(" # ")[0])
        if not fields or fields[0].startswith((";;;", "#")):
            continue
        if len(fields) == 1:
            raise InputError(f"{path}: line {number}: {fields[0]!r} has no phones after it")
        word = re.sub(r"\(\d+\)$", "", fields[0]) if fields[0].endswith(")") else fields[0]
        if word.casefold() in wanted:
            exact.setdefault(word, []).append(tuple(fields[1:]))
            folded.setdefault(word.casefold(), []).append(tuple(fields[1:]))
    if missing := [word for word in words if word.casefold() not in folded]:
        raise InputError(f"{path}: the lexicon lacks {listed(missing)}")
    return {word: list(dict.fromkeys(exact.get(word) or folded[word.casefold()])) for word in words}


def english_lexicon() -> Path:
    """The CMU pronouncing dictionary, as PocketSphinx ships it."""
    package = find_spec("pocketsphinx")
    if package is None or package.origin is None:
        raise InputError("phones need a lexicon: name one, or install lipfold[phones] for an English one")
    return Path(package.origin).parent / "model" / "en-us" / "cmudict-en-us.dict"
