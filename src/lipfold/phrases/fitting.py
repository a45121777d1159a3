"""From a book's takes to its fitted model, redoing only what the caches cannot supply."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from lipfold.core.arrays import Arrays, from_bytes, to_bytes
from lipfold.core.errors import BookError
from lipfold.core.parallel import Progress, parallel_map
from lipfold.features.mouth import Mouth, steady_mouth
from lipfold.phrases.database import Database
from lipfold.phrases.model import FIT_VERSION, Example, PhraseModel
from lipfold.phrases.packing import pack_take, unpack_take
from lipfold.phrases.reading import Reading
from lipfold.phrases.store import MODEL, TRACKER, Cache, Entry, Settings, Store
from lipfold.tracking.take import Take
from lipfold.tracking.track import LEARNED_TRACKERS, learn_tracker, retrack

Loaded = TypeVar("Loaded")


class NewTake(NamedTuple):
    """A take that is ready to be stored."""

    entry: Entry
    recording: bytes
    mouth: Mouth

    @classmethod
    def of(cls, entry: Entry, take: Take) -> "NewTake":
        # From the compressed pictures, so that a rebuilt cache gives the same answers.
        recording = pack_take(take)
        return cls(entry, recording, steady_mouth(unpack_take(recording)))

    def mouth_cache(self) -> Cache:
        return Cache(self.entry.id, _LANDMARKS_KEY, to_bytes(self.mouth.to_arrays()))


@dataclass(frozen=True, eq=False)
class Fitted:
    """A book's model as it was at one moment. It never changes, so threads can share it."""

    key: str
    model: PhraseModel
    tracker: str
    learned: Arrays
    entries: tuple[Entry, ...]  # The model's examples, in its order.

    def read_tracked(self, take: Take, strictness: float) -> Reading:
        """Read a take from the book's own tracker."""
        return self.model.read(steady_mouth(take), strictness=strictness)

    def read_kept(self, take: Take, strictness: float) -> Reading:
        """Read a take of the kind that books keep: a learned tracker has yet to go over it."""
        return self.read_tracked(_retracked(take, self.tracker, self.learned), strictness)


class Recipe(NamedTuple):
    """Everything that a fitted model depends on."""

    reader: str
    tracker: str
    entries: tuple[Entry, ...]

    @classmethod
    def of(cls, settings: Settings, entries: Sequence[Entry]) -> "Recipe":
        active = sorted((entry for entry in entries if entry.active), key=lambda entry: entry.id)
        return cls(settings.reader, settings.tracker, tuple(active))

    @property
    def has_phrases(self) -> bool:
        return any(entry.label is not None for entry in self.entries)

    @property
    def tracker_key(self) -> str:
        if self.tracker not in LEARNED_TRACKERS:
            return _LANDMARKS_KEY
        return _key(self.tracker, [entry.id for entry in self.entries])

    @property
    def model_key(self) -> str:
        return _key(self.reader, self.tracker, [(e.id, e.label, e.speaker) for e in self.entries])


def load_fitted(database: Database, known: Fitted | None = None, progress: Progress | None = None) -> Fitted:
    """The model of the book as it is now: `known` if that still fits, else cached, else fitted afresh."""
    with database.reading() as store:
        if store.read_only:
            return _exported(store)
        recipe = Recipe.of(store.settings(), store.entries())
        if not recipe.has_phrases:
            cause = "no phrase has a take yet" if database.path.exists() else "no such phrasebook"
            raise BookError(f"{database.path}: {cause}")
        if known and known.key == recipe.model_key:
            return known
        if fitted := _cached(store, recipe, recipe.tracker_key, recipe.model_key):
            return fitted
        materials = Materials(store, recipe)
    fitted, caches = materials.fit(progress)
    # A book that is write-protected or busy can still be read.
    with suppress(BookError), database.writing(patience=1.0) as store:
        keep_caches(store, fitted, caches)
    return fitted


def keep_caches(store: Store, fitted: Fitted, caches: Sequence[Cache]) -> None:
    """Unless the book has changed since they were computed: they could hold a removed take."""
    if Recipe.of(store.settings(), store.entries()).model_key == fitted.key:
        store.set_caches(caches)


class Materials:
    """What a fit needs from the book, copied out so that no lock is held while it runs."""

    def __init__(self, store: Store, recipe: Recipe, new: Sequence[NewTake] = ()) -> None:
        self.recipe = recipe
        key = recipe.tracker_key
        self.learned = _load(store, TRACKER, key, dict) if recipe.tracker in LEARNED_TRACKERS else {}
        self.mouths = {take.entry.id: take.mouth for take in new if key == _LANDMARKS_KEY}
        self.recordings = {take.entry.id: take.recording for take in new}
        for id in (entry.id for entry in recipe.entries if entry.id not in self.recordings):
            mouth = None if self.learned is None else _load(store, id, key, Mouth.from_arrays)
            if mouth is None:
                self.recordings[id] = store.recording(id)
            else:
                self.mouths[id] = mouth

    def fit(self, progress: Progress | None = None) -> tuple[Fitted, list[Cache]]:
        """The model, and the caches that the book lacks."""
        recipe, key = self.recipe, self.recipe.tracker_key
        missing = [entry.id for entry in recipe.entries if entry.id not in self.mouths]
        caches = []
        if self.learned is None:
            takes = [unpack_take(self.recordings[id]) for id in missing]
            self.learned = learn_tracker(recipe.tracker, takes)
            caches.append(Cache(TRACKER, key, to_bytes(self.learned)))

        def steady(id: str) -> Mouth:
            return steady_mouth(
                _retracked(unpack_take(self.recordings[id]), recipe.tracker, self.learned or {})
            )

        mouths = parallel_map(steady, missing, progress=progress, doing="Steadying takes")
        for id, mouth in zip(missing, mouths, strict=True):
            self.mouths[id] = mouth
            caches.append(Cache(id, key, to_bytes(mouth.to_arrays())))
        examples = [Example(self.mouths[entry.id], entry.label, entry.speaker) for entry in recipe.entries]
        model = PhraseModel.fit(examples, reader=recipe.reader)
        caches.append(Cache(MODEL, recipe.model_key, to_bytes(model.to_arrays())))
        return Fitted(recipe.model_key, model, recipe.tracker, self.learned, recipe.entries), caches


def exported_caches(fitted: Fitted) -> list[Cache]:
    """With no takes to refit from, they never go stale: the file's own version says how to read them."""
    parts = {MODEL: fitted.model.to_arrays(), TRACKER: fitted.learned}
    return [Cache(name, _EXPORTED, to_bytes(arrays)) for name, arrays in parts.items() if arrays]


def _exported(store: Store) -> Fitted:
    fitted = _cached(store, Recipe.of(store.settings(), ()), _EXPORTED, _EXPORTED)
    if fitted is None:
        raise BookError(
            f"{store.path}: the export is damaged, or needs a newer lipfold; export it again, or upgrade"
        )
    return fitted


def _cached(store: Store, recipe: Recipe, tracker_key: str, model_key: str) -> Fitted | None:
    learned = _load(store, TRACKER, tracker_key, dict) if recipe.tracker in LEARNED_TRACKERS else {}
    model = _load(store, MODEL, model_key, PhraseModel.from_arrays)
    if learned is None or model is None:
        return None
    return Fitted(model_key, model, recipe.tracker, learned, recipe.entries)


def _load(store: Store, name: str, key: str, build: Callable[[Arrays], Loaded]) -> Loaded | None:
    data = store.cache(name, key)
    try:
        return None if data is None else build(from_bytes(data))
    except (KeyError, TypeError, ValueError):  # Other arrays than this release expects.
        return None


def _retracked(take: Take, tracker: str, learned: Arrays) -> Take:
    return retrack(take, tracker, learned) if tracker in LEARNED_TRACKERS else take


def _key(*parts: object) -> str:
    return hashlib.sha256(json.dumps([FIT_VERSION, *parts]).encode()).hexdigest()


_LANDMARKS_KEY = _key()
_EXPORTED = "exported"
