"""Makes the files that later releases must open: `python make.py book|export`.

Run it when a format gets a new version. Never replace the file of a version that has been released.
"""

import io
import shutil
import sys
import tempfile
import wave
from pathlib import Path

from lipfold import Phrasebook
from lipfold.demo.talker import Talker
from lipfold.phrases.database import BOOK, READ_ONLY_EXPORT, Database
from lipfold.phrases.model import FIT_VERSION

HERE = Path(__file__).parent
BOOK_FILE = HERE / f"book-{BOOK[1]}.lipfold"


def make_book():
    book, talker = Phrasebook(BOOK_FILE), Talker(fps=15, noise=0)
    for label, text in {"water": "water", "merci, ça va": "thank you"}.items():
        for seed in (1, 2):
            book.teach(talker.say(text, seed=seed, rest=0.2), label, speaker="synthetic")
    book.teach(talker.chew(0.8), ignore=True)
    [off] = book.teach(talker.say("no", rest=0.2), "no").added
    book.switch([off.id], active=False)
    book.set_strictness(0.4)
    book.set_wake_phrase("water")
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))
    book.set_voice("water", sound.getvalue())
    with Database(BOOK_FILE).writing() as store:
        store.clear_caches()
    Database(BOOK_FILE).shrink()


def make_export():
    with tempfile.TemporaryDirectory() as folder:
        book = Phrasebook(shutil.copy(BOOK_FILE, folder))
        book.export_read_only(HERE / f"export-{READ_ONLY_EXPORT[1]}-fit-{FIT_VERSION}.lipfold")


if __name__ == "__main__":
    {"book": make_book, "export": make_export}[sys.argv[1]]()
