"""Adding takes to a book: all of the work first, then one transaction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from lipfold.core.errors import BookError, ClipError, check_choice
from lipfold.core.parallel import Progress, or_clip_error, parallel_map
from lipfold.phrases.database import Database
from lipfold.phrases.fitting import Fitted, Materials, NewTake, Recipe, keep_caches
from lipfold.phrases.offers import Offer, prepare, sift, split_offer
from lipfold.phrases.reader import READERS
from lipfold.phrases.store import Entry, Settings, Store
from lipfold.tracking.track import TRACKERS

Item = TypeVar("Item")


@dataclass(frozen=True)
class Lesson:
    """What teaching did: the takes that were new, how many the book already had, and the unusable clips."""

    added: tuple[Entry, ...]
    known: int
    errors: tuple[ClipError, ...]


def revised(store: Store, **changes: object) -> Settings:
    """The book's settings with those of the `changes` that are not None."""
    old = store.settings()
    new = replace(old, **{name: value for name, value in changes.items() if value is not None})  # type: ignore[arg-type]
    check_choice("reader", new.reader, READERS)
    check_choice("tracker", new.tracker, TRACKERS)
    if (old.tracker == "none") != (new.tracker == "none") and store.entries():
        held = "clips cut to the mouth (tracker none)" if old.tracker == "none" else "whole faces"
        raise BookError(f"{store.path}: holds {held}; faces and mouth clips cannot be mixed in one book")
    return new


def teach(
    database: Database,
    offered: Sequence[Offer | ClipError],
    changes: dict[str, object],
    *,
    split: bool,
    refit: bool,
    progress: Progress | None,
) -> tuple[Lesson, Fitted | None]:
    """Store the usable offers and the `changes` to the settings; with `refit`, the new model as well."""
    with database.reading() as store:
        store.check_writable()
        settings, unchanged, entries = revised(store, **changes), store.settings(), store.entries()
    errors = [error for error in offered if isinstance(error, ClipError)]
    offers = [offer for offer in offered if isinstance(offer, Offer)]
    if split:
        offers = _gather(
            parallel_map(or_clip_error(split_offer), offers, progress=progress, doing="Splitting"), errors
        )
    fresh, refused = sift(offers, entries)
    known = len(offers) - len(fresh) - len(refused)
    errors += refused
    ready_one = or_clip_error(partial(prepare, tracker=settings.tracker))
    takes = _gather(parallel_map(ready_one, fresh, progress=progress, doing="Tracking"), errors)
    if not takes and (settings == unchanged or (errors and not known)):
        return Lesson((), known, tuple(errors)), None

    fit = None
    if refit and (materials := _materials(database, settings, takes)):
        fit = materials.fit(progress)
    with database.writing() as store:
        # Another program may have written meanwhile.
        store.set_settings(revised(store, **changes | {"tracker": settings.tracker}))
        ready = {take.entry.id: take for take in takes}
        new, refused = sift([offer for offer in fresh if offer.id in ready], store.entries())
        for take in (ready[offer.id] for offer in new):
            store.add_take(take.entry, take.recording)
            store.set_caches([take.mouth_cache()])
        store.mark_changed()
        if fit:
            keep_caches(store, *fit)
    known += len(takes) - len(new) - len(refused)
    return Lesson(tuple(ready[offer.id].entry for offer in new), known, (*errors, *refused)), fit and fit[0]


def _gather(results: Iterable[list[Item] | ClipError], errors: list[ClipError]) -> list[Item]:
    items: list[Item] = []
    for result in results:
        if isinstance(result, ClipError):
            errors.append(result)
        else:
            items += result
    return items


def _materials(database: Database, settings: Settings, takes: Sequence[NewTake]) -> Materials | None:
    with database.reading() as store:
        entries = {entry.id: entry for entry in [*(take.entry for take in takes), *store.entries()]}
        recipe = Recipe.of(settings, list(entries.values()))
        return Materials(store, recipe, takes) if recipe.has_phrases else None
