"""The snake and the appearance model, through the commands that teach and read."""

import json

import numpy as np
import pytest

from lipfold import Phrasebook
from lipfold.cli import read, teach, watch
from lipfold.demo.talker import Talker
from lipfold.evaluation.cache import TakeCache
from lipfold.evaluation.running import evaluate
from lipfold.evaluation.settings import Settings
from lipfold.media.clip import Clip
from lipfold.media.video import write_video
from lipfold.tracking import aam, snake
from lipfold.tracking.track import track_clip

TRACKERS = {"snake": snake, "aam": aam}


def spy(monkeypatch, owner, name):
    """The first argument of each call."""
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda first, *rest: calls.append(first) or real(first, *rest))
    return calls


def best_labels(capsys):
    return [json.loads(line)["candidates"][0]["label"] for line in capsys.readouterr().out.splitlines()]


@pytest.fixture(scope="module", params=TRACKERS)
def book(request, phrase_folders, tmp_path_factory):
    path = tmp_path_factory.mktemp("learned") / f"{request.param}.lipfold"
    teach.command(path, [phrase_folders], tracker=request.param)
    return path


def test_read_uses_the_tracker_that_the_book_keeps(book, held_out, monkeypatch, capsys):
    lessons, runs = (spy(monkeypatch, TRACKERS[book.stem], name) for name in ("learn", "tracker"))
    read.command(book, list(held_out.values()), json=True)
    assert best_labels(capsys) == list(held_out)
    assert (len(lessons), len(runs)) == (0, len(held_out))


def test_watch_finds_each_phrase_with_it(book, phrases, tmp_path, monkeypatch, capsys):
    runs = spy(monkeypatch, TRACKERS[book.stem], "tracker")
    write_video(tmp_path / "talk.mp4", Talker().perform([1.0, phrases[0], 1.5, phrases[1], 1.0], seed=7))
    watch.command(book, tmp_path / "talk.mp4", json=True)
    assert best_labels(capsys) == list(phrases[:2])
    assert runs


@pytest.mark.parametrize("book", ["snake"], indirect=True)
def test_an_export_without_pictures_keeps_it(book, held_out, tmp_path):
    Phrasebook(book).export_read_only(tmp_path / "shipped.lipfold")
    readings = [Phrasebook(path).read(held_out["water"]) for path in (book, tmp_path / "shipped.lipfold")]
    assert readings[0] == readings[1]


@pytest.mark.parametrize("name", TRACKERS)
def test_an_evaluation_teaches_it_only_the_taught_clips(name, phrases, talker_video, monkeypatch):
    clips = [Clip(talker_video(text, take), text, take=take) for text in phrases[:2] for take in (1, 2, 6)]
    lessons = spy(monkeypatch, TRACKERS[name], "learn")
    evaluation = evaluate(clips, Settings(protocol="takes", takes=1, tracker=name), cache=TakeCache(None))
    [takes] = lessons
    for take, clip in zip(takes, clips[::3], strict=True):
        np.testing.assert_array_equal(take.pictures, track_clip(clip).pictures)
    assert [found.reading.candidates[0].label for found in evaluation.predictions] == list(phrases[:2])
