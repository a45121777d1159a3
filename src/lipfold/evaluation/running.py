"""Running a protocol: track each clip once, then teach and read each fold on its own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

import joblib
import numpy as np

from lipfold.core.arrays import Array, Arrays
from lipfold.core.errors import ClipError, InputError
from lipfold.core.parallel import Progress, or_clip_error, parallel_map
from lipfold.evaluation.cache import TakeCache
from lipfold.evaluation.changes import CHANGES, changed_frames
from lipfold.evaluation.predictions import UNREAD, Evaluation, Prediction
from lipfold.evaluation.protocols import Fold, make_folds, numbered, resolved
from lipfold.evaluation.sequences import is_sequence, read_sequence
from lipfold.evaluation.settings import Settings
from lipfold.features.mouth import Mouth, steady_mouth
from lipfold.media.clip import Clip
from lipfold.media.frames import read_frames
from lipfold.phrases.model import Example, PhraseModel
from lipfold.phrases.reading import Reading
from lipfold.tracking.take import Take
from lipfold.tracking.track import LEARNED_TRACKERS, learn_tracker, new_tracker, retrack, track_frames

# A landmark take waits for the tracker that its fold will learn.
Prepared: TypeAlias = Mouth | Array | Take | ClipError
Key: TypeAlias = tuple[int, str | None]  # A clip's place, and its change.


class Item(NamedTuple):
    clip: Clip
    change: str | None
    prepared: Prepared


class Job(NamedTuple):
    """All that one fold needs, so that it can run on another machine."""

    name: str
    taught: list[Item]
    read: list[Item]


def evaluate(
    clips: Sequence[Clip],
    settings: Settings | None = None,
    *,
    cache: TakeCache | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Everything that is fitted, a learned tracker included, sees only its fold's taught clips."""
    if not clips:
        raise InputError("there are no clips to evaluate")
    clips = numbered(clips)
    settings = _for_kind(resolved(settings or Settings(), clips), clips)
    folds = make_folds(clips, settings)
    changes = (None, *CHANGES) if settings.protocol == "changed" else (None,)
    read = [[(index, change) for index in fold.read for change in changes] for fold in folds]
    keys = {key for keys in read for key in keys} | {(index, None) for f in folds for index in f.taught}
    items = _prepare_all(clips, keys, settings, cache or TakeCache.default(), progress)

    jobs = [_job(fold, keys, items) for fold, keys in zip(folds, read, strict=True)]
    run = partial(_run_fold, settings, alone=len(jobs) == 1, progress=progress if len(jobs) == 1 else None)
    outcomes = list(parallel_map(run, jobs, progress=progress, doing="Teaching and reading folds"))
    found: list[tuple[int, Prediction]] = []
    for fold, fold_keys, readings in zip(folds, read, outcomes, strict=True):
        taught = {clips[index].label for index in fold.taught}
        for (index, change), reading in zip(fold_keys, readings, strict=True):
            untaught = settings.protocol.startswith("untaught") and clips[index].label not in taught
            reading, error = (UNREAD, str(reading)) if isinstance(reading, ClipError) else (reading, None)
            found.append((index, Prediction(clips[index], fold.name, reading, untaught, change, error)))
    unusable = [
        (clips[index], str(item.prepared))
        for (index, change), item in items.items()
        if change is None and isinstance(item.prepared, ClipError)
    ]
    return Evaluation(settings, [found for _, found in sorted(found, key=lambda pair: pair[0])], unusable)


def _for_kind(settings: Settings, clips: Sequence[Clip]) -> Settings:
    """Features and `.mat` mouths need no tracker, and cannot be compared with other kinds of clip."""
    sequences = {is_sequence(clip) for clip in clips}
    mouths = {settings.tracker == "none" or clip.path.suffix.lower() == ".mat" for clip in clips}
    if len(sequences) > 1:
        raise InputError("`.npy` features and video cannot be evaluated together")
    if len(mouths) > 1:
        raise InputError("`.mat` mouths and faces cannot be mixed; if all are mouths, use the tracker `none`")
    if True in sequences and settings.protocol == "changed":
        raise InputError("the protocol changed alters video, and these clips are `.npy` features")
    return replace(settings, tracker="none") if True in sequences | mouths else settings


def _prepare_all(
    clips: Sequence[Clip],
    keys: Iterable[Key],
    settings: Settings,
    cache: TakeCache,
    progress: Progress | None,
) -> dict[Key, Item]:
    # Clean takes come first, since changes are placed by them. Workers have other working folders.
    ordered = sorted(keys, key=lambda key: (key[1] or "", key[0]))
    wanted = [(_absolute(clips[index]), change) for index, change in ordered]
    results = parallel_map(
        or_clip_error(partial(_prepare, settings, cache)), wanted, progress=progress, doing="Tracking"
    )
    items = {key: Item(*asked, result) for key, asked, result in zip(ordered, wanted, results, strict=True)}
    shapes = {i.prepared.shape[1:]: i.clip.path for i in items.values() if isinstance(i.prepared, np.ndarray)}
    if len(shapes) > 1:
        examples = ", ".join(f"{shape} in {path}" for shape, path in list(shapes.items())[:2])
        raise InputError(f"every frame must have the same features, but there are {examples}")
    return items


def _absolute(clip: Clip) -> Clip:
    return replace(clip, path=clip.path.absolute(), depth=clip.depth and clip.depth.absolute())


def _prepare(settings: Settings, cache: TakeCache, wanted: tuple[Clip, str | None]) -> Prepared:
    clip, change = wanted
    if is_sequence(clip):
        return read_sequence(clip)
    if settings.tracker in LEARNED_TRACKERS:
        return cache.take(clip)
    if change:
        return steady_mouth(cache.changed_take(clip, settings.tracker, change, settings.seed))
    return steady_mouth(cache.take(clip, settings.tracker))


def _job(fold: Fold, read: list[Key], items: dict[Key, Item]) -> Job:
    taught = [items[index, None] for index in fold.taught]
    usable = [item for item in taught if not isinstance(item.prepared, ClipError)]
    if len({item.clip.label for item in usable}) < 2:
        error = next(item.prepared for item in taught if isinstance(item.prepared, ClipError))
        lost = len(taught) - len(usable)
        raise InputError(
            f"the fold {fold.name!r} cannot be taught: {lost} clips are unusable, such as {error}"
        )
    return Job(fold.name, usable, [items[key] for key in read])


def _run_fold(
    settings: Settings, job: Job, *, alone: bool, progress: Progress | None
) -> list[Reading | ClipError]:
    with joblib.parallel_config(backend="threading"):  # What a fold fits stays on its machine.
        takes = [item.prepared for item in job.taught if isinstance(item.prepared, Take)]
        learned = learn_tracker(settings.tracker, takes)
        labels = [item.clip.label for item in job.taught]
        if settings.shuffle_labels:
            rng = np.random.default_rng([settings.seed, *job.name.encode()])
            labels = [labels[index] for index in rng.permutation(len(labels))]
        examples = [
            Example(_taught_mouth(item, settings, learned), label, item.clip.speaker)
            for item, label in zip(job.taught, labels, strict=True)
        ]
        model = PhraseModel.fit(examples, reader=settings.reader, seed=settings.seed, **settings.options)

        @or_clip_error
        def read(item: Item) -> Reading:
            return model.read(_read_mouth(item, settings, learned), strictness=settings.strictness)

        return list(
            parallel_map(read, job.read, progress=progress, doing="Reading") if alone else map(read, job.read)
        )


def _taught_mouth(item: Item, settings: Settings, learned: Arrays) -> Mouth | Array:
    """As in a book, a learned tracker goes over the stored take."""
    if isinstance(item.prepared, Take):
        return steady_mouth(retrack(item.prepared, settings.tracker, learned))
    return _read_mouth(item, settings, learned)


def _read_mouth(item: Item, settings: Settings, learned: Arrays) -> Mouth | Array:
    clip, change, prepared = item
    if isinstance(prepared, ClipError):
        raise ClipError(str(prepared))
    if not isinstance(prepared, Take):
        return prepared
    frames = changed_frames(clip, prepared, change, seed=settings.seed) if change else read_frames(clip)
    return steady_mouth(track_frames(frames, new_tracker(settings.tracker, learned), name=str(clip.path)))
