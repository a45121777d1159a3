"""Two ways out of a book: its takes as ordinary files, and its model without any picture."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2

from lipfold.core.errors import BookError, InputError
from lipfold.core.parallel import Progress, parallel_map
from lipfold.media.files import replacing
from lipfold.media.manifest import write_table
from lipfold.media.text import safe_file_name
from lipfold.media.video import write_video
from lipfold.phrases.database import READ_ONLY_EXPORT, Database
from lipfold.phrases.fitting import Fitted, exported_caches
from lipfold.phrases.packing import unpack_take
from lipfold.phrases.store import Entry, Settings

COLUMNS = ("path", "label", "speaker", "depth", "date", "source", "active")


def export_takes(database: Database, folder: Path, progress: Progress | None = None) -> None:
    """Videos in phrase folders, with manifests and voices. A damaged take is reported after the rest."""
    with database.reading() as store:
        if store.read_only:
            raise BookError(f"{database.path}: a read-only export has no takes")
        entries = store.entries()
        voices = {phrase.label: store.voice(phrase.label) for phrase in store.phrases()}
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: already exists; name a new or empty folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    names = _distinct_names([*voices])
    write = partial(_write_take, database, folder, names)
    results = list(parallel_map(write, entries, progress=progress, doing="Exporting"))
    rows = [row for row in results if not isinstance(row, BookError)]
    write_table(folder / "takes.csv", COLUMNS, [row for row in rows if row[1] is not None])
    if ignored := [row for row in rows if row[1] is None]:
        write_table(folder / "ignored.csv", COLUMNS, ignored)
    for label, voice in voices.items():
        if voice:
            (folder / "voices").mkdir(exist_ok=True)
            (folder / "voices" / f"{names[label]}.wav").write_bytes(voice)
    if len(rows) < len(results):
        errors = [str(error) for error in results if isinstance(error, BookError)]
        raise BookError("\n".join([*errors, f"the other {len(rows)} takes were exported"]))


def _distinct_names(labels: list[str]) -> dict[str, str]:
    """`Yes` and `yes` must not share a folder where the file system ignores case."""
    names: dict[str, str] = {}
    for label in labels:
        name = safe_file_name(label)
        while name.casefold() in map(str.casefold, names.values()):
            name += "_"
        names[label] = name
    return names


def _write_take(
    database: Database, folder: Path, names: dict[str, str], entry: Entry
) -> tuple[object, ...] | BookError:
    try:
        with database.reading() as store:
            take = unpack_take(store.recording(entry.id))
    except BookError as error:
        return error
    home = "ignored" if entry.label is None else f"takes/{names[entry.label]}"
    video, depth = f"{home}/{entry.id[:16]}.mp4", None
    (folder / home).mkdir(parents=True, exist_ok=True)
    write_video(folder / video, take.frames(), crf=12)
    if take.depth is not None:
        depth = f"depth/{entry.id[:16]}"
        (folder / depth).mkdir(parents=True)
        for number, frame in enumerate(take.depth, 1):
            (folder / depth / f"depth_{number:03}.png").write_bytes(cv2.imencode(".png", frame)[1].tobytes())
    return video, entry.label, entry.speaker, depth, entry.date, entry.source, int(entry.active)


def export_read_only(fitted: Fitted, settings: Settings, path: Path) -> None:
    """The phrases and the fitted arrays, and nothing else: no takes, voices, speakers or source names."""
    if fitted.tracker == "aam":
        raise BookError(
            "the tracker aam holds a likeness of the face, so it cannot be exported without pictures; "
            "first run `lipfold teach BOOK --tracker landmarks`"
        )
    if path.is_file() and path.stat().st_size and not _is_export(path):
        raise InputError(f"{path}: already exists, and is not an earlier export; name another file")
    with replacing(path) as scratch, Database(scratch, READ_ONLY_EXPORT).writing() as store:
        for label in fitted.model.labels:
            store.add_phrase(label)
        store.set_settings(
            replace(settings, wake=settings.wake if settings.wake in fitted.model.labels else None)
        )
        store.set_caches(exported_caches(fitted))
        store.mark_changed()


def _is_export(path: Path) -> bool:
    try:
        with Database(path).reading() as store:
            return store.read_only
    except BookError:
        return False
