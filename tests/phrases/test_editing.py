"""Renaming, removing, backups and exports."""

import csv
import os
import sqlite3
import stat
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from lipfold import BookError, InputError, Phrasebook
from lipfold.core.arrays import from_bytes
from lipfold.features.mouth import steady_mouth
from lipfold.media.frames import read_frames
from lipfold.media.sources import find_clips
from lipfold.phrases.backups import NAME_FORMAT

pytest_plugins = ["book_fixtures"]


def traces(book, take_id):
    """Runs of bytes from the take's stored pictures and from its cached mouth."""
    with closing(sqlite3.connect(book.path)) as connection:
        [(data,)] = connection.execute("SELECT data FROM recordings WHERE take = ?", [take_id])
    arrays, mouths = from_bytes(data), steady_mouth(book.take(take_id)).images
    jpegs = [arrays["pictures"][end - 300 : end - 260].tobytes() for end in arrays["pictures_ends"]]
    return jpegs + [image[30].tobytes() for image in mouths]


def found(runs, folder):
    content = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    return sum(run in content for run in runs)


def test_renaming_carries_takes_voice_and_wake_phrase(book, talker_take, wav):
    book.set_voice("water", wav())
    book.set_wake_phrase("water")
    book.rename("water", "cafe\u0301")
    assert book.read(talker_take("water", 6)).label == book.settings.wake == "caf\u00e9"
    with pytest.raises(BookError, match="already a phrase"):
        book.rename("café", "thank you")
    with pytest.raises(BookError, match="no phrase 'water'"):
        book.rename("water", "tea")
    book.rename("café", "thank you", merge=True)
    assert [take.label for take in book.takes()] == book.labels * 6
    assert (book.voice("thank you"), book.settings.wake) == (wav(), "thank you")


def test_a_take_switched_off_counts_as_removed(book, talker_take):
    take, ids = talker_take("water", 6), [book.takes()[0].id[:8]]
    whole = book.read(take)
    book.switch(ids, active=False)
    without = book.read(take)
    book.switch(ids, active=True)
    assert book.read(take) == whole != without
    book.remove(take_ids=ids)
    assert book.read(take) == without


def test_a_removed_take_is_gone_from_the_book_and_its_backups(book, tmp_path):
    id = book.takes()[1].id
    runs = traces(book, id)
    book.backups.make()
    assert found(runs, tmp_path) > 0.9 * len(runs) and found(runs, book.backups.folder) > 10
    book.remove(take_ids=[id])
    assert found(runs, tmp_path) == 0
    assert [backup.n_takes for backup in book.backups.list()] == [5]


def test_a_removed_phrase_is_erased_under_its_old_name_too_and_can_be_put_back(book, tmp_path, wav):
    book.set_voice("water", wav())
    book.backups.make()
    book.rename("water", "tea")
    book.set_wake_phrase("tea")
    takes, runs = book.takes(), [wav()[100:140], *traces(book, book.takes()[0].id)]
    removed = book.remove("tea")
    assert book.labels == ["thank you"] and book.settings.wake is None and found(runs, tmp_path) == 0
    book.put_back(removed)
    assert set(book.takes()) == set(takes) and (book.voice("tea"), book.settings.wake) == (wav(), "tea")


def test_restoring_can_itself_be_undone(book, talker_take):
    before = book.read(talker_take("water", 6))
    book.backups.make()
    book.backups.make()
    [whole] = book.backups.list()
    book.remove("water", keep_backups=True)
    book.add_phrase("tea")
    book.backups.restore(whole.name)
    assert book.read(talker_take("water", 6)) == before
    book.backups.restore(book.backups.list()[0].name)
    assert book.labels == ["thank you", "tea"]
    with pytest.raises(BookError, match="no backup"):
        book.backups.restore("../me.lipfold")


def test_old_backups_are_thinned_to_one_a_day(tmp_path):
    book = Phrasebook(tmp_path / "me.lipfold")
    book.add_phrase("tea")
    book.backups.folder.mkdir()
    start = datetime(2020, 1, 1, 6, tzinfo=UTC)
    names = [(start + timedelta(hours=12 * step)).strftime(NAME_FORMAT) for step in range(20)]
    for name in [*names, "mine.lipfold"]:
        (book.backups.folder / name).touch()
    book.backups.make()
    left = sorted(path.name for path in book.backups.folder.iterdir())
    assert left[:-2] == [names[i] for i in (9, 11, 13, 15, 17, 18, 19)] and left[-1] == "mine.lipfold"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_everything_is_private_to_its_owner(tmp_path, talker_take):
    book = Phrasebook(tmp_path / "me.lipfold")
    book.teach(talker_take("water", 1), "water")
    book.backups.make()
    book.export_takes(tmp_path / "takes")
    for path in [*tmp_path.iterdir(), *book.backups.folder.iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_only_a_short_wav_is_a_voice(book):
    with pytest.raises(InputError, match="WAV"):
        book.set_voice("water", b"<script>")


def test_exported_phrases_stay_text(book, tmp_path, wav):
    labels = ["../x", "=1+1", "CON", "Yes", "yes", "takes.csv"]
    for take, label in zip(book.takes(), labels, strict=True):
        book.relabel([take.id], label)
        book.set_voice(label, wav(len(label)))
    folder = tmp_path / "out" / "takes"
    book.export_takes(folder)
    assert list(folder.parent.iterdir()) == [folder]
    assert len({path.name.lower() for path in (folder / "voices").iterdir()}) == 6
    assert "'=1+1" in [
        row["label"] for row in csv.DictReader((folder / "takes.csv").read_text().splitlines())
    ]
    clips = find_clips([folder / "takes.csv"])
    assert [clip.label for clip in clips] == labels
    pictures = np.array([frame.image for frame in read_frames(clips[0])], int)
    assert np.abs(pictures - book.take(book.takes()[0].id).pictures).mean() < 4
    with pytest.raises(InputError, match="already exists"):
        book.export_takes(folder)


def test_a_read_only_export_reads_the_same_and_holds_nothing_personal(book, tmp_path, talker_take, wav):
    book.teach(talker_take("water", 4), "water", speaker="a private name")
    book.set_voice("water", wav())
    runs = [b"a private name", b"JFIF", wav()[100:140], *traces(book, book.takes()[0].id)]
    folder = tmp_path / "installed"
    folder.mkdir()
    book.export_read_only(folder / "kiosk.lipfold")
    assert found(runs, folder) == 0
    [path] = folder.iterdir()
    content = path.read_bytes()
    shipped = Phrasebook(path)
    for change in (lambda: shipped.teach(talker_take("water", 6), "water"), lambda: shipped.remove("water")):
        with pytest.raises(BookError, match="read-only export"):
            change()
    path.chmod(0o400)
    folder.chmod(0o500)
    assert shipped.read(talker_take("water", 6)) == book.read(talker_take("water", 6))
    assert list(folder.iterdir()) == [path] and path.read_bytes() == content
    with pytest.raises(InputError, match="already exists"):
        book.export_read_only(book.path)
