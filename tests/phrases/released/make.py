"""Makes the files that later releases must open: `python make.py book|exports`.

Run it when a format gets a new version. Never replace the files of a version that has been released.
"""

import io
import json
import shutil
import sqlite3
import sys
import tempfile
import wave
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from lipfold import Phrasebook
from lipfold.demo.talker import Talker
from lipfold.features.mouth import steady_mouth
from lipfold.phrases.database import BOOK, READ_ONLY_EXPORT, Database
from lipfold.phrases.export import export_read_only
from lipfold.phrases.model import Example, PhraseModel
from lipfold.phrases.reader import READERS

HERE = Path(__file__).parent
BOOK_FILE = HERE / f"book-{BOOK[1]}.lipfold"


def make_book():
    book, talker = Phrasebook(BOOK_FILE), Talker(fps=10, noise=0, sway=0)
    for label, text in {"water": "water", "merci, ça va": "thank you"}.items():
        book.teach(talker.say(text, seed=1, rest=0.1), label, speaker="synthetic")
    book.teach(talker.rest(0.3), ignore=True)
    slope = np.indices((240, 320), np.uint16)[0] // 20 + 600
    [off] = book.teach(
        [f._replace(depth=slope) for f in talker.say("water", seed=2, rest=0.1)], "water"
    ).added
    book.switch([off.id], active=False)
    book.set_strictness(0.4)
    book.set_wake_phrase("water")
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(160))
    book.set_voice("water", sound.getvalue())
    with Database(BOOK_FILE).writing() as store:
        store.clear_caches()
    compact(BOOK_FILE)


def make_exports():
    """One for each reader, with its reading of the take that is switched off."""
    with tempfile.TemporaryDirectory() as folder:
        book = Phrasebook(shutil.copy(BOOK_FILE, folder))
        usual, probe = book.fitted(), book.take(book.takes()[-1].id)
        examples = [Example(steady_mouth(book.take(entry.id)), entry.label) for entry in usual.entries]
        for reader in READERS:
            # The default's export covers the features, so one narrow channel can keep the others small.
            small = {"channels": "shape"} | ({"n_trees": 2} if "rfma" in reader else {})
            model = usual.model if reader == "aligned" else PhraseModel.fit(examples, reader=reader, **small)
            path = HERE / f"export-{READ_ONLY_EXPORT[1]}-{reader}.lipfold"
            export_read_only(replace(usual, model=model), replace(book.settings, reader=reader), path)
            compact(path)
            path.with_suffix(".json").write_text(json.dumps(Phrasebook(path).read(probe).to_json()) + "\n")


def compact(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA page_size = 1024; VACUUM")


if __name__ == "__main__":
    {"book": make_book, "exports": make_exports}[sys.argv[1]]()
