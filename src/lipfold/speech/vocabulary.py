"""The words of a model: its transcripts, grammar and lexicon, read and checked before any work is done."""

from collections.abc import Collection, Sequence
from pathlib import Path

from lipfold.core.errors import InputError
from lipfold.media.alignments import TimedWord, read_alignment
from lipfold.media.clip import Clip
from lipfold.media.files import read_text
from lipfold.speech.grammar import Grammar
from lipfold.speech.jsgf import MAX_CHARACTERS
from lipfold.speech.lexicon import Lexicon, english_lexicon, read_lexicon, whole_words
from lipfold.speech.words import listed, respelled, split_words


def read_transcripts(clips: Sequence[Clip], known: Collection[str] = ()) -> list[list[str]]:
    """The words of each clip's label, spelled as the `known` words are."""
    transcripts = respelled([split_words(clip.label or "") for clip in clips], known)
    if [] in transcripts:
        path = clips[transcripts.index([])].path
        raise InputError(f"{path}: no transcript; give it in the `label` column of a manifest")
    return transcripts


def word_times(clip: Clip, words: Sequence[str]) -> list[TimedWord] | None:
    """The transcript's words with their times, if the clip has an `.align` file beside it."""
    path = clip.path.with_suffix(".align") if clip.path.name else None
    if path is None or not path.is_file():
        return None
    middles = (((word.start + word.end) / 2, word) for word in read_alignment(path))
    timed = [word for middle, word in middles if not (clip.starts_after(middle) or clip.ends_before(middle))]
    if len(timed) != len(words):
        raise InputError(
            f"{path}: {len(timed)} words, but the transcript has {len(words)}; "
            "correct one of them, or train with --no-align"
        )
    return [times._replace(word=word) for times, word in zip(timed, words, strict=True)]


def read_grammar(path: Path) -> Grammar:
    text = read_text(path, max_bytes=4 * MAX_CHARACTERS)
    try:
        return Grammar.from_jsgf(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def pronunciations(words: Collection[str], units: str, path: Path | None) -> Lexicon:
    if units == "phones":
        return read_lexicon(path or english_lexicon(), words)
    if path:
        raise InputError(f"{path}: a lexicon is for the units `phones`, not for whole words")
    return whole_words(words)


def check_sayable(words: Sequence[str], lexicon: Lexicon, units: Collection[str]) -> None:
    """Name the words that cannot be made of the `units` that were trained."""
    trained = set(units)
    missing = [word for word in words if not any(trained.issuperset(way) for way in lexicon.get(word, []))]
    phones = {unit for word in missing for way in lexicon.get(word, []) for unit in way if unit not in units}
    if phones - set(missing):
        raise InputError(f"no training clip has the phones {listed(phones)}, needed for {listed(missing)}")
    if missing:
        raise InputError(f"no training clip has the words {listed(missing)}")


def trained_units(transcripts: Sequence[Sequence[str]], lexicon: Lexicon) -> set[str]:
    return {unit for words in transcripts for word in words for unit in lexicon[word][0]}
