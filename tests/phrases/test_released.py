"""Files of every released format version must go on opening. See docs/formats.md and released/make.py."""

import json
import shutil
from pathlib import Path

import pytest

from lipfold import Phrasebook
from lipfold.phrases import fitting
from lipfold.phrases.database import BOOK, READ_ONLY_EXPORT
from lipfold.phrases.reader import READERS

RELEASED = Path(__file__).with_name("released")
MERCI = "merci, ça va"


@pytest.fixture
def first_book(tmp_path):
    return Phrasebook(shutil.copy(RELEASED / "book-1.lipfold", tmp_path))


def test_the_current_versions_have_their_files():
    assert (RELEASED / f"book-{BOOK[1]}.lipfold").is_file()
    for reader in READERS:
        assert (RELEASED / f"export-{READ_ONLY_EXPORT[1]}-{reader}.lipfold").is_file()


@pytest.mark.parametrize(
    "path", [*RELEASED.glob("book-*"), *RELEASED.glob("*-aligned.lipfold")], ids=lambda path: path.name
)
def test_a_released_file_reads_new_takes(path, tmp_path, talker_take):
    book = Phrasebook(shutil.copy(path, tmp_path))
    for text, label in {"water": "water", "thank you": MERCI}.items():
        assert book.read(talker_take(text, 6)).candidates[0].label == label
    assert (book.settings.strictness, book.settings.wake) == (0.4, "water")


@pytest.mark.parametrize("path", sorted(RELEASED.glob("export-*.lipfold")), ids=lambda path: path.name)
def test_an_export_scores_as_it_did_whatever_the_fit_has_become(path, first_book, monkeypatch):
    monkeypatch.setattr(fitting, "FIT_VERSION", -1)
    then = json.loads(path.with_suffix(".json").read_text())
    now = Phrasebook(path).read(first_book.take(first_book.takes()[-1].id))
    scores = {candidate["label"]: candidate["score"] for candidate in then["candidates"]}
    slack = 0.02 * max(map(abs, scores.values()))  # For other CPUs and JPEG decoders.
    assert {c.label: c.score for c in now.candidates} == pytest.approx(scores, abs=slack)
    if "printed" not in path.name:  # Its two scores are all but tied.
        assert (now.label, now.confidence) == (then["label"], pytest.approx(then["confidence"], abs=0.02))


def test_a_version_1_book_keeps_everything_and_can_be_taught(first_book, talker_take):
    book, takes = first_book, first_book.takes()
    assert [(take.label, take.speaker, take.active) for take in takes] == [
        ("water", "synthetic", True),
        (MERCI, "synthetic", True),
        (None, None, True),
        ("water", None, False),
    ]
    last = book.take(takes[-1].id)
    assert (last.pictures.shape[1:], last.depth.shape[1:]) == ((104, 128, 3), (104, 128))
    assert book.voice("water").startswith(b"RIFF")
    book.teach(talker_take("I am cold", 1), "I am cold")
    assert book.read(talker_take("I am cold", 2)).candidates[0].label == "I am cold"
