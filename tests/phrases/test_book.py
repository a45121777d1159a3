"""Teaching and reading through the Python API."""

import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import savemat

from lipfold import BookError, ClipError, InputError, Phrasebook
from lipfold.demo.talker import Talker
from lipfold.media.clip import Clip
from lipfold.media.frames import read_frames
from lipfold.phrases import fitting, offers
from lipfold.phrases.coaching import BookAdvice
from lipfold.phrases.model import PhraseModel
from lipfold.phrases.packing import pack_take, unpack_take
from lipfold.phrases.store import Store
from lipfold.tracking.points import points_file
from lipfold.tracking.take import OUTER_LIPS
from lipfold.tracking.track import new_tracker

pytest_plugins = ["book_fixtures"]


def forbid(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail(f"{name} was called"))


def run_sql(book, statement):
    with closing(sqlite3.connect(book.path)) as connection, connection:
        connection.execute(statement)


def test_a_packed_take_keeps_all_but_a_little_of_its_pictures(talker_take):
    take = talker_take("water", 1)
    depth = np.random.default_rng(0).integers(0, 65536, take.pictures.shape[:3], np.uint16)
    back = unpack_take(pack_take(replace(take, depth=depth)))
    for name in ("times", "transforms", "points", "seen"):
        np.testing.assert_array_equal(getattr(back, name), getattr(take, name), strict=True)
    np.testing.assert_array_equal(back.depth, depth, strict=True)
    assert np.abs(back.pictures - take.pictures.astype(int)).mean() < 2
    assert len(pack_take(take)) < take.pictures.nbytes / 5


def test_files_arrays_and_frames_read_alike(book, held_out):
    frames = Talker().say("water", seed=6)
    images = np.array([frame.image for frame in frames])
    by_frames = book.read(frames)
    assert by_frames.label == book.read(held_out["water"]).label == "water"
    assert book.read(images, times=frames.times) == book.read(images, fps=25) == by_frames
    for options in ({}, {"times": frames.times[1:]}, {"times": frames.times[::-1]}, {"fps": 0}):
        with pytest.raises(InputError):
            book.read(images, **options)
    assert book.teach(images, "water", fps=25).added
    assert book.teach(images, "water", times=frames.times + 100).known == 1


def test_a_stream_reads_with_the_book(book):
    stream = book.stream()
    frames = Talker().perform([0.8, "thank you", 1.0, "water", 1.0], seed=8)
    events = [event for frame in frames for event in stream.push(frame.image, frame.time)]
    assert [event.label for event in events] == ["thank you", "water"]


def test_answers_do_not_depend_on_order_or_caches(book, tmp_path, talker_take):
    other = Phrasebook(tmp_path / "other.lipfold")
    for seed in (3, 1, 2):
        for phrase in ("thank you", "water"):
            other.teach(talker_take(phrase, seed), phrase, refit=seed == 2)
    take = talker_take("water", 6)
    expected = book.read(take)
    assert other.read(take) == expected
    for harm in ("DELETE FROM caches", "UPDATE caches SET key = 'old'", "UPDATE caches SET data = x'00'"):
        run_sql(book, harm)
        assert Phrasebook(book.path).read(take) == expected


def test_a_rebuilt_cache_is_kept_and_reading_loads_no_pictures(book, talker_take, monkeypatch):
    run_sql(book, "DELETE FROM caches")
    book.fitted()
    before = book.path.read_bytes()
    forbid(monkeypatch, Store, "recording")
    forbid(monkeypatch, PhraseModel, "fit")
    assert Phrasebook(book.path).read(talker_take("water", 6)).label == "water"
    assert book.path.read_bytes() == before


def test_a_refit_steadies_only_the_new_take(book, talker_take, monkeypatch):
    book.teach(talker_take("I am cold", 1), "I am cold")
    forbid(monkeypatch, fitting, "steady_mouth")
    assert "I am cold" in book.fitted().model.labels


def test_the_same_take_twice_adds_nothing(book, talker_video, tmp_path, monkeypatch):
    video = talker_video("water", 6)
    assert len(book.teach(video, "water").added) == len(book.teach(Clip(video, "water", end=1.1)).added) == 1
    forbid(monkeypatch, offers, "track_clip")
    before = book.path.read_bytes()
    assert book.teach(shutil.copy(video, tmp_path / "copy.mp4"), " water ").known == 1
    with pytest.raises(ClipError, match="already in the book as 'water'"):
        book.teach(video, "tea")
    with pytest.raises(ClipError, match="already in the book as 'water'"):
        book.teach(video, ignore=True)
    both = book.teach_clips([Clip(talker_video("water", 2), label) for label in ("tea", "milk")])
    assert len(both.errors) == 2
    assert book.path.read_bytes() == before


def test_still_lips_can_be_ignored_but_are_no_phrase(book, talker_take):
    with pytest.raises(ClipError, match="never moved"):
        book.teach(talker_take(None), "hush")
    book.teach(talker_take(None), ignore=True)
    assert book.labels == book.fitted().model.labels[::-1] == ["water", "thank you"]


def test_a_repeated_phrase_is_split(book):
    frames = Talker().perform([0.6, "help", 1.0, "help", 1.0, "help", 0.6])
    assert len(book.teach(frames, "help", split=True).added) == 3


def test_a_failed_teach_leaves_the_book_as_it_was(book, talker_take, monkeypatch):
    def fail(*_, **__):
        raise MemoryError

    before = book.path.read_bytes()
    with pytest.raises(InputError, match="choose from"):
        book.teach(talker_take("water", 6), "water", reader="magic")
    monkeypatch.setattr(PhraseModel, "fit", fail)
    with pytest.raises(MemoryError):
        book.teach(talker_take("water", 6), "water", refit=True)
    assert book.path.read_bytes() == before


@pytest.mark.parametrize("setting", [{"reader": "hmm"}, {"tracker": "snake"}, {"tracker": "aam"}], ids=str)
def test_naming_another_reader_or_tracker_refits(book, held_out, setting, monkeypatch):
    first = book.read(held_out["water"])
    book.teach_clips([], refit=True, **setting)
    with monkeypatch.context() as patch:
        forbid(patch, Store, "recording")
        second = Phrasebook(book.path).read(held_out["water"])
    assert second != first and second.candidates[0].label == "water"
    assert setting.items() <= vars(book.settings).items()
    book.teach_clips([], reader="aligned", tracker="landmarks")
    assert book.read(held_out["water"]) == first


def test_a_likeness_is_not_exported(book, tmp_path):
    book.teach_clips([], tracker="aam")
    with pytest.raises(BookError, match="likeness"):
        book.export_read_only(tmp_path / "kiosk.lipfold")
    assert list(tmp_path.iterdir()) == [book.path]


def test_a_clip_is_taught_with_corrected_points(book, held_out, tmp_path):
    clip, points = Clip(held_out["water"], "water"), tmp_path / "points.csv"
    first = next(read_frames(clip))
    sighting = new_tracker("landmarks").push(first)
    wider = sighting.points.copy()
    wider[0, 0] -= 8
    with points_file(points) as record:
        record(first.time, sighting._replace(points=wider))
    [entry] = book.teach_clips([clip], points=points).added
    widths = np.ptp(book.take(entry.id).points[:2, OUTER_LIPS, 0], axis=1)
    assert widths[0] - widths[1] == pytest.approx(8, abs=2)
    for clips, cause in (([clip], f"remove take {entry.id[:8]}"), ([clip, clip], "one whole clip")):
        with pytest.raises(InputError, match=cause):
            book.teach_clips(clips, points=points)


def test_mouth_clips_and_faces_do_not_mix(book, tmp_path, talker_take, held_out):
    pictures = talker_take("water", 1).pictures[:, 14:74, 24:104, 1]
    mat = tmp_path / "mouth.mat"
    savemat(mat, {"vid": pictures.T.reshape(4800, -1).astype(float), "siz": [60, 80, len(pictures)]})
    mouths = Phrasebook(tmp_path / "mouths.lipfold")
    mouths.teach(mat, "water")
    assert mouths.settings.tracker == "none"
    for mixing in (
        lambda: book.teach(mat, "water"),
        lambda: book.read(mat),
        lambda: book.teach(held_out["water"], "water", tracker="none"),
        lambda: mouths.teach(held_out["water"], "water", tracker="landmarks"),
        lambda: mouths.teach(talker_take("water", 1), "water"),
    ):
        with pytest.raises((BookError, ClipError), match="cannot be mixed"):
            mixing()


def test_threads_read_while_one_teaches(book, talker_take):
    take, new = talker_take("water", 6), talker_take("I am cold", 1)
    before = book.read(take)
    with ThreadPoolExecutor(3) as pool:
        pool.submit(book.teach, new, "I am cold", refit=True)
        readings = list(pool.map(book.read, [take] * 12))
    after = book.read(take)
    assert after != before and set(readings) <= {before, after}


def test_advice_is_in_plain_words(book):
    take = book.takes()[0]
    text = " ".join(BookAdvice({}, [("pat", "bat")], list("abcdefgh"), [(take, "tea")]).sentences())
    assert '"pat" and "bat" look alike' in text and "3 more" in text and take.id[:8] in text
    assert book.advice().strengths.keys() == {"water", "thank you"}


def test_after_warming_up_no_kernel_is_left_to_load(book, held_out):
    program = """
import sys, lipfold
def loaded():
    modules = [module for name, module in sys.modules.items() if name.startswith("lipfold")]
    return sum(len(getattr(x, "overloads", ())) for module in modules for x in vars(module).values())
book = lipfold.Phrasebook(sys.argv[1])
book.warm_up()
before = loaded()
book.read(sys.argv[2])
assert 0 < before == loaded(), (before, loaded())
"""
    subprocess.run([sys.executable, "-c", program, book.path, held_out["water"]], check=True)
