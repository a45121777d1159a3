"""Files of every released format version must go on opening. See released/make.py."""

import shutil
from pathlib import Path

import pytest

from lipfold import Phrasebook
from lipfold.phrases.database import BOOK, READ_ONLY_EXPORT
from lipfold.phrases.model import FIT_VERSION

RELEASED = Path(__file__).with_name("released")
MERCI = "merci, ça va"


def test_the_current_versions_have_their_files():
    assert (RELEASED / f"book-{BOOK[1]}.lipfold").is_file()
    assert (RELEASED / f"export-{READ_ONLY_EXPORT[1]}-fit-{FIT_VERSION}.lipfold").is_file()


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.lipfold")), ids=lambda path: path.name)
def test_a_released_file_reads(path, tmp_path, talker_take):
    book = Phrasebook(shutil.copy(path, tmp_path))
    for text, label in {"water": "water", "thank you": MERCI}.items():
        assert book.read(talker_take(text, 6)).candidates[0].label == label
    assert (book.settings.strictness, book.settings.wake) == (0.4, "water")


def test_a_version_1_book_keeps_everything_and_can_be_taught(tmp_path, talker_take):
    book = Phrasebook(shutil.copy(RELEASED / "book-1.lipfold", tmp_path))
    assert [(take.label, take.speaker, take.active) for take in book.takes()] == [
        *[("water", "synthetic", True)] * 2,
        *[(MERCI, "synthetic", True)] * 2,
        (None, None, True),
        ("no", None, False),
    ]
    assert book.take(book.takes()[0].id).pictures.shape[1:] == (104, 128, 3)
    assert book.voice("water").startswith(b"RIFF")
    book.teach(talker_take("I am cold", 1), "I am cold")
    assert book.read(talker_take("I am cold", 1)).candidates[0].label == "I am cold"
