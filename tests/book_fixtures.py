"""A small taught book."""

import io
import random
import shutil
import wave

import pytest

from lipfold import Phrasebook


@pytest.fixture(scope="session")
def taught_file(tmp_path_factory, talker_take):
    book = Phrasebook(tmp_path_factory.mktemp("taught") / "taught.lipfold")
    for phrase in ("water", "thank you"):
        for seed in (1, 2, 3):
            book.teach(talker_take(phrase, seed), phrase)
    book.fitted()
    return book.path


@pytest.fixture
def book(taught_file, tmp_path):
    """Three takes each of `water` and `thank you`, fitted, in a file of the test's own."""
    return Phrasebook(shutil.copy(taught_file, tmp_path / "me.lipfold"))


@pytest.fixture
def wav():
    """`wav(seed)` is a short voice recording."""

    def make(seed=0):
        sound = io.BytesIO()
        with wave.open(sound, "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(random.Random(seed).randbytes(800))
        return sound.getvalue()

    return make
