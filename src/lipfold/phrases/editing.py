"""The part of a phrasebook that needs no model: looking at what it holds, and changing that."""

import io
import os
import wave
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lipfold.core.errors import BookError, InputError
from lipfold.media.text import clean_label
from lipfold.phrases.backups import Backups
from lipfold.phrases.database import Database
from lipfold.phrases.store import Entry, Phrase, Settings, Store

LONGEST_VOICE = 60  # Seconds.


@dataclass(frozen=True)
class Removed:
    """What a removal took out. It lives in memory only, for `put_back`."""

    takes: tuple[tuple[Entry, bytes | None], ...]
    voices: dict[str, bytes | None]  # One for each phrase.
    settings: Settings


class BookContents:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._database = Database(self.path)
        self.backups = Backups(self._database)
        with self._database.reading() as store:
            self.read_only = store.read_only

    @property
    def settings(self) -> Settings:
        with self._database.reading() as store:
            return store.settings()

    @property
    def revision(self) -> str:
        """Differs after every change, by any program."""
        with self._database.reading() as store:
            return store.revision()

    @property
    def labels(self) -> list[str]:
        return [phrase.label for phrase in self.phrases()]

    def phrases(self) -> list[Phrase]:
        with self._database.reading() as store:
            return store.phrases()

    def takes(self) -> list[Entry]:
        with self._database.reading() as store:
            return store.entries()

    def check_exists(self) -> None:
        if not self.path.exists():
            raise BookError(f"{self.path}: no such phrasebook; `lipfold teach` makes one")

    def add_phrase(self, label: str) -> str:
        """Add a phrase that has no takes yet. Returns the label as it is stored."""
        label = clean_label(label)
        with self._changing(create=True) as store:
            store.add_phrase(label)
        return label

    def rename(self, old: str, new: str, *, merge: bool = False) -> None:
        """With `merge`, `new` may be another phrase, which then gains the takes."""
        old, new = clean_label(old), clean_label(new)
        with self._changing() as store:
            store.check_phrase(old)
            if new == old or all(phrase.label != new for phrase in store.phrases()):
                store.rename_phrase(old, new)
            elif merge:
                store.merge_phrase(old, new)
            else:
                raise BookError(f"{self.path}: there is already a phrase {new!r}; they can be merged")

    def relabel(self, take_ids: Iterable[str], label: str | None) -> None:
        """Move takes to another phrase, or with None to the takes to ignore."""
        self._update(take_ids, label=None if label is None else clean_label(label))

    def switch(self, take_ids: Iterable[str], *, active: bool) -> None:
        """A take that is switched off stays in the book but plays no part in reading."""
        self._update(take_ids, active=active)

    def remove(self, *labels: str, take_ids: Iterable[str] = (), keep_backups: bool = False) -> Removed:
        """Erase phrases with their takes and voices, and single takes, from the book and its backups."""
        labels = tuple(map(clean_label, labels))
        with self._changing() as store:
            for label in labels:
                store.check_phrase(label)
            chosen = {entry.id for entry in store.find_entries(take_ids)}
            entries = [entry for entry in store.entries() if entry.id in chosen or entry.label in labels]
            removed = Removed(
                tuple((entry, store.intact_recording(entry.id)) for entry in entries),
                {label: store.voice(label) for label in labels},
                store.settings(),
            )
            if not keep_backups:
                self.backups.erase(partial(_erase_copies, removed))
            _erase(removed, store)
        return removed

    def erase_from_backups(self, removed: Removed) -> None:
        """Finish a removal that kept the backups."""
        with self._database.writing():
            self.backups.erase(partial(_erase_copies, removed))

    def put_back(self, removed: Removed) -> None:
        """Undo a removal."""
        with self._changing() as store:
            settings, present = store.settings(), {entry.id for entry in store.entries()}
            if (settings.tracker == "none") != (removed.settings.tracker == "none"):
                raise BookError(f"{self.path}: faces and mouth clips cannot be mixed in one book")
            for label, voice in removed.voices.items():
                store.add_phrase(label)
                store.set_voice(label, store.voice(label) or voice)
            if settings.wake is None and removed.settings.wake in removed.voices:
                store.set_settings(replace(settings, wake=removed.settings.wake))
            for entry, recording in removed.takes:
                if recording and entry.id not in present:
                    store.add_take(entry, recording)

    def set_strictness(self, strictness: float) -> None:
        """From 0, which always answers, to 1, which answers only when very sure."""
        check_strictness(strictness)
        with self._changing(create=True) as store:
            store.set_settings(replace(store.settings(), strictness=strictness))

    def set_wake_phrase(self, label: str | None) -> None:
        label = None if label is None else clean_label(label)
        with self._changing() as store:
            if label is not None:
                store.check_phrase(label)
            store.set_settings(replace(store.settings(), wake=label))

    def voice(self, label: str) -> bytes | None:
        """The phrase in the person's own voice, as a WAV file."""
        with self._database.reading() as store:
            return store.voice(clean_label(label))

    def set_voice(self, label: str, wav: bytes | None) -> None:
        """With None, the recording is erased from the book and its backups."""
        label = clean_label(label)
        if wav is not None:
            _check_voice(wav)
        with self._changing() as store:
            store.check_phrase(label)
            if wav is None:
                self.backups.erase(partial(_erase_voices, [store.voice(label)]))
            store.set_voice(label, wav)

    def _update(self, take_ids: Iterable[str], **changes: object) -> None:
        with self._changing() as store:
            for entry in store.find_entries(take_ids):
                store.update_take(replace(entry, **changes))  # type: ignore[arg-type]

    @contextmanager
    def _changing(self, *, create: bool = False) -> Iterator[Store]:
        if not create:
            self.check_exists()
        with self._database.writing() as store:
            yield store
            store.mark_changed()


def check_strictness(strictness: float | None) -> None:
    if strictness is not None and not 0 <= strictness <= 1:
        raise InputError(f"strictness must be from 0 to 1, not {strictness}")


def _erase(removed: Removed, store: Store) -> None:
    ids = {entry.id for entry, _ in removed.takes}
    for entry in store.entries():
        if entry.id in ids or entry.label in removed.voices:
            store.remove_take(entry.id)
    for label in removed.voices:
        store.remove_phrase(label)


def _erase_copies(removed: Removed, backup: Store) -> None:
    _erase(removed, backup)
    _erase_voices(list(removed.voices.values()), backup)  # It may know the phrase by an older name.


def _erase_voices(voices: Sequence[bytes | None], store: Store) -> None:
    for phrase in store.phrases():
        if phrase.has_voice and store.voice(phrase.label) in voices:
            store.set_voice(phrase.label, None)


def _check_voice(wav: bytes) -> None:
    try:
        with wave.open(io.BytesIO(wav)) as sound:
            usable = 0 < sound.getnframes() <= LONGEST_VOICE * sound.getframerate()
    except (wave.Error, EOFError, RuntimeError):
        usable = False
    if not usable:
        raise InputError(f"a voice recording must be a WAV file of at most {LONGEST_VOICE} seconds")
