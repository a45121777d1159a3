"""Which clips are taught and which are read."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError
from lipfold.evaluation.settings import Settings
from lipfold.media.clip import Clip
from lipfold.media.corpora import counted_takes
from lipfold.media.text import natural_key

USUAL_TAKES = 3
USUAL_READ_FROM = 6  # So that 1 to 5 takes are all scored on the same clips.
SEEN_FOLDS = 3
BY_TAKE = ("takes", "changed", "untaught", "untaught-unseen")

Masks = Iterator[tuple[str, Array, Array]]


class Fold(NamedTuple):
    name: str
    taught: list[int]  # Places in the list of clips.
    read: list[int]


def numbered(clips: Sequence[Clip]) -> list[Clip]:
    """Takes counted from 1: as given, or in the order of each speaker's clips of each phrase."""
    _require(clips, "label")
    if any(clip.speaker for clip in clips):
        _require(clips, "speaker")
        _check_spellings(clips)
    if any(clip.take is not None for clip in clips):
        _require(clips, "take")
        shift = int(any(clip.take == 0 for clip in clips))
        return [replace(clip, take=(clip.take or 0) + shift) for clip in clips]
    return counted_takes(clips)


def resolved(settings: Settings, clips: Sequence[Clip]) -> Settings:
    """The settings with their defaults for these numbered clips spelled out."""
    if settings.protocol not in BY_TAKE:
        if settings.read_from is not None:
            raise InputError(
                f"the protocol {settings.protocol} reads every take, so has no first one to read"
            )
        return settings
    takes = settings.takes or USUAL_TAKES
    enough = takes < USUAL_READ_FROM <= max(clip.take or 0 for clip in clips)
    read_from = settings.read_from or (USUAL_READ_FROM if enough else takes + 1)
    if read_from <= takes and settings.protocol != "untaught-unseen":
        raise InputError(f"takes 1 to {takes} are taught, so reading cannot start at take {read_from}")
    return replace(settings, takes=takes, read_from=read_from)


def make_folds(clips: Sequence[Clip], settings: Settings) -> list[Fold]:
    """The folds of numbered clips under resolved settings. One with nothing to read is left out."""
    takes = np.array([clip.take for clip in clips])
    teachable, readable = takes <= (settings.takes or takes.max()), takes >= (settings.read_from or 0)
    folds = [
        Fold(name, np.flatnonzero(taught & teachable).tolist(), np.flatnonzero(read & readable).tolist())
        for name, taught, read in _masks(clips, settings.protocol)
    ]
    folds = [fold for fold in folds if fold.read]
    if not folds:
        cause = (
            f"no clip is take {settings.read_from} or later; teach fewer takes" if not readable.any() else ""
        )
        raise InputError(f"nothing to read: {cause or 'every clip is in the fold `train`'}")
    recordings = [(clip.path.resolve(), clip.start or 0, clip.end) for clip in clips]
    for fold in folds:
        if len({clips[index].label for index in fold.taught}) < 2:
            raise InputError(f"the fold {fold.name!r} has fewer than two phrases to teach")
        taught = {recordings[index] for index in fold.taught}
        for index in fold.read:
            if recordings[index] in taught:
                raise InputError(f"{clips[index].path} is listed twice, and would be both taught and scored")
    return folds


def _masks(clips: Sequence[Clip], protocol: str) -> Masks:
    if protocol == "folds":
        yield from _own_folds(clips)
    elif protocol == "seen":
        thirds = [f"fold {((clip.take or 1) - 1) % SEEN_FOLDS + 1}" for clip in clips]
        yield from ((name, ~held, held) for name, held in _groups(thirds))
    else:
        speakers = _groups([clip.speaker or "all" for clip in clips])
        unseen = protocol.endswith("unseen")
        if unseen and len(speakers) < 2:
            raise InputError(f"the protocol {protocol} needs a `speaker` column with two speakers or more")
        halves = _halves(clips) if protocol.startswith("untaught") else [("", np.ones(len(clips), bool))]
        for speaker, own in speakers:
            for suffix, half in halves:
                yield speaker + suffix, (~own if unseen else own) & half, own


def _own_folds(clips: Sequence[Clip]) -> Masks:
    """Each fold is read in turn with the others taught. Clips in `train`, or in no fold, are only taught."""
    if not any(clip.fold for clip in clips):
        raise InputError("the protocol folds needs a `fold` column")
    for name, held in _groups([clip.fold or "train" for clip in clips]):
        if name.casefold() != "train":
            yield name, ~held, held


def _halves(clips: Sequence[Clip]) -> list[tuple[str, Array]]:
    ranks = np.unique([clip.label or "" for clip in clips], return_inverse=True)[1]
    return [(f", half {half + 1}", ranks % 2 == half) for half in (0, 1)]


def _groups(names: list[str]) -> list[tuple[str, Array]]:
    column = np.array(names)
    return [(name, column == name) for name in sorted(sorted(set(names)), key=natural_key)]


def _check_spellings(clips: Sequence[Clip]) -> None:
    """One speaker under two spellings would be taught in the fold that is to find them unseen."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(clip.speaker or "" for clip in clips):
        first = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if first != name:
            raise InputError(
                f"are the speakers {first!r} and {name!r} one person? Spell them alike, or apart"
            )


def _require(clips: Sequence[Clip], column: str) -> None:
    for clip in clips:
        if getattr(clip, column) is None:
            raise InputError(f"{clip.path} has no `{column}`; to be evaluated, every clip needs one")
