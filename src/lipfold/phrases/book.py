"""The phrasebook: teach it takes, and it reads clips."""

import os
import threading
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from lipfold.core.errors import ClipError, InputError
from lipfold.core.parallel import Progress, or_clip_error, parallel_map
from lipfold.media.clip import Clip
from lipfold.media.files import check_writable
from lipfold.phrases.coaching import BookAdvice, book_advice
from lipfold.phrases.editing import BookContents, check_strictness
from lipfold.phrases.export import export_read_only, export_takes
from lipfold.phrases.fitting import Fitted, load_fitted
from lipfold.phrases.footage import GIVEN, Footage, Times, clips_of, identified_take, timed_frames
from lipfold.phrases.offers import (
    Labelling,
    Offer,
    check_kind,
    keeping_tracker,
    offer_clip,
    offer_with_points,
)
from lipfold.phrases.packing import unpack_take
from lipfold.phrases.reading import Reading
from lipfold.phrases.rehearsal import rehearse
from lipfold.phrases.stream import Stream
from lipfold.phrases.teaching import Lesson, revised, teach
from lipfold.tracking.take import Take
from lipfold.tracking.track import new_tracker, track_clip, track_frames


class Phrasebook(BookContents):
    """One file of taught phrases. It is created by the first change, and never needs closing.

    Any number of threads and processes may share a book. Each change is one transaction, and each reading
    uses the takes that the book held when it began.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path)
        self._fitting = threading.Lock()
        self._fitted: Fitted | None = None
        self._fitted_revision: str | None = None

    def teach(
        self,
        footage: Footage,
        label: str | None = None,
        *,
        ignore: bool = False,
        speaker: str | None = None,
        times: Times = None,
        fps: float | None = None,
        split: bool = False,
        reader: str | None = None,
        tracker: str | None = None,
        refit: bool = False,
        progress: Progress | None = None,
    ) -> Lesson:
        """Add a clip, a folder of phrase folders, a manifest, or frames in memory; see `teach_clips`.

        Frames are uint8 RGB (height, width, 3), with `times` in seconds or at `fps`. Raises `ClipError` for
        unusable clips, after storing the others.
        """
        clips = clips_of(footage, times, fps)
        if clips is None:
            given = Labelling.of(label, ignore, speaker).apply(Clip(Path(GIVEN)))
            changes = self._changes([], reader, tracker, None)
            id, take = identified_take(footage, times, fps, keeping_tracker(str(changes["tracker"])))
            offer = Offer(id, given.label, given.speaker, GIVEN, "camera", lambda: take)
            lesson = self._teach([offer], changes, split, refit, progress)
        else:
            lesson = self.teach_clips(
                clips, label, ignore=ignore, speaker=speaker, split=split, reader=reader, tracker=tracker,
                refit=refit, progress=progress,
            )  # fmt: skip
        if lesson.errors:
            raise ClipError("\n".join(map(str, lesson.errors)))
        return lesson

    def teach_clips(
        self,
        clips: Sequence[Clip],
        label: str | None = None,
        *,
        ignore: bool = False,
        speaker: str | None = None,
        split: bool = False,
        reader: str | None = None,
        tracker: str | None = None,
        strictness: float | None = None,
        points: Path | None = None,
        refit: bool = False,
        progress: Progress | None = None,
    ) -> Lesson:
        """Add clips in one transaction. The lesson lists the unusable ones, which do not stop the rest.

        `label` and `speaker` override the clips' own. With `ignore`, the clips show what must not be
        answered. With `split`, each repeats its phrase several times. `points` is a file of corrected
        contours for a single clip. The model is fitted when it is next needed, or with `refit` before
        anything is stored.
        """
        labelling = Labelling.of(label, ignore, speaker)
        changes = self._changes(clips, reader, tracker, strictness)
        if points:
            listed = offer_with_points(clips, points, labelling, self.takes())
            return self._teach([listed], changes, split, refit, progress)
        offer = or_clip_error(partial(offer_clip, labelling=labelling, tracker=str(changes["tracker"])))
        return self._teach([*map(offer, clips)], changes, split, refit, progress)

    def read(
        self,
        footage: Footage,
        *,
        times: Times = None,
        fps: float | None = None,
        strictness: float | None = None,
    ) -> Reading:
        """Read one clip, or frames in memory. `strictness`, from 0 to 1, overrides the book's."""
        fitted, strictness = self._prepare(strictness)
        clips = clips_of(footage, times, fps)
        if clips is not None:
            if len(clips) != 1:
                raise InputError(f"{footage}: holds {len(clips)} clips; `read_clips` reads several")
            return _read_clip(fitted, strictness, clips[0])
        if isinstance(footage, Take):
            return fitted.read_kept(check_kind(footage, fitted.tracker, GIVEN), strictness)
        tracker = new_tracker(fitted.tracker, fitted.learned)
        return fitted.read_tracked(
            track_frames(timed_frames(footage, times, fps), tracker, name=GIVEN), strictness
        )

    def read_clips(
        self, clips: Sequence[Clip], *, strictness: float | None = None, progress: Progress | None = None
    ) -> Iterator[Reading | ClipError]:
        """Each clip's reading or error, in order, on all cores."""
        read = or_clip_error(partial(_read_clip, *self._prepare(strictness, progress)))
        return parallel_map(read, clips, progress=progress, doing="Reading")

    def stream(self, *, strictness: float | None = None) -> Stream:
        """Finds and reads phrases in frames pushed one at a time, with the book as it is now."""
        fitted, strictness = self._prepare(strictness)
        tracker = partial(new_tracker, fitted.tracker, fitted.learned)
        return Stream(tracker, partial(fitted.read_tracked, strictness=strictness))

    def take(self, take_id: str) -> Take:
        """A stored take, with its pictures."""
        with self._database.reading() as store:
            [entry] = store.find_entries([take_id])
            recording = store.recording(entry.id)
        return unpack_take(recording)

    def advice(self) -> BookAdvice:
        """Each phrase's strength, and what would make the book read better."""
        return book_advice(self.fitted())

    def fitted(self, progress: Progress | None = None) -> Fitted:
        """The model of the takes that the book holds now, fitted first if they have changed."""
        with self._fitting:
            revision = self.revision
            if self._fitted is None or revision != self._fitted_revision:
                self._fitted = load_fitted(self._database, self._fitted, progress)
                self._fitted_revision = revision
            return self._fitted

    def warm_up(self) -> None:
        """Load the model and everything that reading needs, so that the first real reading is quick."""
        rehearse(self.fitted())

    def export_takes(self, folder: str | os.PathLike[str], *, progress: Progress | None = None) -> None:
        """Write each take as a video, in phrase folders, with a manifest and the voice recordings."""
        self.check_exists()
        export_takes(self._database, Path(folder), progress)

    def export_read_only(self, path: str | os.PathLike[str], *, progress: Progress | None = None) -> None:
        """Write a book that reads as this one does, but holds no pictures and cannot be taught."""
        export_read_only(self.fitted(progress), self.settings, Path(path))

    def _prepare(self, strictness: float | None, progress: Progress | None = None) -> tuple[Fitted, float]:
        check_strictness(strictness)
        return self.fitted(progress), self.settings.strictness if strictness is None else strictness

    def _changes(
        self, clips: Sequence[Clip], reader: str | None, tracker: str | None, strictness: float | None
    ) -> dict[str, object]:
        check_strictness(strictness)
        check_writable(self.path)
        if tracker is None and clips and all(clip.path.suffix.lower() == ".mat" for clip in clips):
            tracker = "none"
        with self._database.reading() as store:
            store.check_writable()
            tracker = revised(store, reader=reader, tracker=tracker).tracker
        return {"reader": reader, "tracker": tracker, "strictness": strictness}

    def _teach(
        self,
        offers: Sequence[Offer | ClipError],
        changes: dict[str, object],
        split: bool,
        refit: bool,
        progress: Progress | None,
    ) -> Lesson:
        lesson, fitted = teach(self._database, offers, changes, split=split, refit=refit, progress=progress)
        if fitted:
            with self._fitting:
                self._fitted, self._fitted_revision = fitted, None
        return lesson


def warm_up() -> None:
    """Compile and load what teaching and reading need, before there is a book."""
    rehearse(None)


def _read_clip(fitted: Fitted, strictness: float, clip: Clip) -> Reading:
    take = track_clip(clip, fitted.tracker, fitted.learned)
    return fitted.read_tracked(check_kind(take, fitted.tracker, str(clip.path)), strictness)
