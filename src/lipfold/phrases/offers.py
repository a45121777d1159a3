"""From something to teach to a take that is ready to be stored."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lipfold.core.errors import ClipError, InputError
from lipfold.media.clip import Clip
from lipfold.media.digest import clip_digest
from lipfold.media.text import clean_label, tidy
from lipfold.phrases.fitting import NewTake
from lipfold.phrases.segments import split_take
from lipfold.phrases.store import Entry
from lipfold.tracking.take import Take
from lipfold.tracking.track import track_clip


class Offer(NamedTuple):
    """Something to teach, which is tracked only if the book does not have it."""

    id: str
    label: str | None
    speaker: str | None
    name: str  # Stands for it in errors.
    source: str  # Stands for it in the book.
    track: Callable[[], Take]


class Labelling(NamedTuple):
    """What the teacher says of all the clips, which overrides what their source says."""

    label: str | None
    ignore: bool
    speaker: str | None

    @classmethod
    def of(cls, label: str | None, ignore: bool, speaker: str | None) -> "Labelling":
        if ignore and label is not None:
            raise InputError("give a label or ignore the takes, not both")
        return cls(None if label is None else clean_label(label), ignore, speaker)

    def apply(self, clip: Clip) -> Clip:
        label = self.label or clip.label
        if not label and not self.ignore:
            raise ClipError(
                f"{clip.path}: which phrase is this? Give a label, or name a folder of phrase folders"
            )
        speaker = valid_text(tidy(self.speaker or clip.speaker or "")) or None
        return replace(clip, label=clean_label(label) if label and not self.ignore else None, speaker=speaker)


def keeping_tracker(tracker: str) -> str:
    """A learned tracker goes over landmark takes, so that it never learns from its own output."""
    return "none" if tracker == "none" else "landmarks"


def check_kind(take: Take, tracker: str, name: str) -> Take:
    if take.has_face == (tracker == "none"):
        clip, book = ("a face", "mouth clips") if take.has_face else ("a mouth clip (tracker none)", "faces")
        raise ClipError(f"{name}: {clip} cannot be mixed with the {book} of this book")
    return take


def offer_clip(clip: Clip, labelling: Labelling, tracker: str) -> Offer:
    id, clip = clip_digest(clip), labelling.apply(clip)
    span = "" if clip.start is None else f" at {clip.start:g} s"
    source = valid_text(f"{clip.path.absolute().parent.name}/{clip.path.name}{span}")
    track = partial(track_clip, clip, keeping_tracker(tracker))
    return Offer(id, clip.label, clip.speaker, f"{clip.path}{span}", source, track)


def offer_with_points(
    clips: Sequence[Clip], points: Path, labelling: Labelling, held: Sequence[Entry]
) -> Offer:
    """One whole clip, whose contours come from a points file in the frames that it lists."""
    from lipfold.tracking.video import listed_take

    if len(clips) != 1 or clips[0].start or clips[0].end:
        raise InputError(f"{points}: a points file belongs to one whole clip, so teach that clip alone")
    offer = offer_clip(clips[0], labelling, "landmarks")
    if any(entry.id == offer.id for entry in held):
        raise ClipError(
            f"{offer.name}: already in the book with other points; remove take {offer.id[:8]} first"
        )
    return offer._replace(track=partial(listed_take, clips[0].path, points))


def split_offer(offer: Offer) -> list[Offer]:
    parts = []
    for take in split_take(offer.track()):
        start, end = take.times[[0, -1]]
        parts.append(
            offer._replace(
                id=hashlib.sha256(f"{offer.id} {start:.3f} {end:.3f}".encode()).hexdigest(),
                name=f"{offer.name} at {start:.1f} s",
                source=f"{offer.source} at {start:.1f} s",
                track=partial(take.__getitem__, slice(None)),
            )
        )
    if not parts:
        raise ClipError(f"{offer.name}: the lips never moved")
    return parts


def sift(offers: Sequence[Offer], entries: Sequence[Entry]) -> tuple[list[Offer], list[ClipError]]:
    """The offers that are new, once each, and an error for each that would give a take a second label."""
    stored = {entry.id: entry.label for entry in entries}
    labels: dict[str, set[str | None]] = {id: {label} for id, label in stored.items()}
    for offer in offers:
        if offer.id not in stored:
            labels.setdefault(offer.id, set()).add(offer.label)
    fresh: dict[str, Offer] = {}
    errors = []
    for offer in offers:
        if others := labels[offer.id] - {offer.label}:
            other = min("a take to ignore" if label is None else repr(label) for label in others)
            how = "is already in the book" if offer.id in stored else "is also given"
            errors.append(ClipError(f"{offer.name}: the same take {how} as {other}; a take has one label"))
        elif offer.id not in stored:
            fresh.setdefault(offer.id, offer)
    return list(fresh.values()), errors


def prepare(offer: Offer, tracker: str) -> list[NewTake]:
    take = check_kind(offer.track(), tracker, offer.name)
    date = datetime.now(UTC).isoformat(timespec="seconds")
    seconds = float(take.times[-1] - take.times[0])
    new = NewTake.of(Entry(offer.id, offer.label, offer.speaker, date, offer.source, seconds), take)
    if offer.label is not None and not new.mouth.moved:
        raise ClipError(f"{offer.name}: the lips never moved")
    return [new]


def valid_text(name: str) -> str:
    # File names and command lines can hold bytes that are not text.
    return name.encode(errors="replace").decode()
