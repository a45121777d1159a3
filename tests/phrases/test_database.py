"""No confirmed take is lost, and a file that cannot be used is left alone."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from lipfold import BookError, Phrasebook
from lipfold.phrases import database
from lipfold.phrases.packing import pack_take

pytest_plugins = ["book_fixtures"]

WRITER = """
import dataclasses, os, pathlib, random, signal, sys, time
import cv2, lipfold
from lipfold.phrases.packing import unpack_take

cv2.setNumThreads(0)
path, take = pathlib.Path(sys.argv[1]), unpack_take(pathlib.Path(sys.argv[2]).read_bytes())

def teach(book):
    unique = dataclasses.replace(take, times=take.times * random.SystemRandom().uniform(1, 1.1))
    [entry] = book.teach(unique, "water").added
    os.write(1, f"{entry.id}\\n".encode())
"""
KILLED = """
teach(lipfold.Phrasebook(path))
timer, interrupted = random.Random(0), 0
for _ in range(100):
    if (child := os.fork()) == 0:
        book = lipfold.Phrasebook(path)
        while True:
            teach(book)
    # Half of the kills are aimed at the transaction itself.
    journal, aim = path.with_name(path.name + "-journal"), timer.random() < 0.5
    time.sleep(timer.uniform(0, 0.04))
    while aim and not journal.exists():
        time.sleep(0.0002)
    os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    interrupted += journal.exists()
    lipfold.Phrasebook(path).takes()
assert interrupted >= 10, interrupted
"""


@pytest.fixture
def writer(tmp_path, talker_take):
    ready = tmp_path / "take"
    ready.write_bytes(pack_take(talker_take("water", 1)[10:22]))

    def start(path, program):
        return subprocess.Popen([sys.executable, "-c", WRITER + program, path, ready], stdout=subprocess.PIPE)

    return start


def confirmed(*writers):
    ids = [id for writer in writers for id in writer.communicate(timeout=300)[0].decode().split()]
    assert all(writer.returncode == 0 for writer in writers)
    return set(ids)


def check_holds(path, ids):
    book = Phrasebook(path)
    assert ids <= {take.id for take in book.takes()}
    assert all(len(book.take(take.id)) == 12 for take in book.takes())
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork, to start 100 writers cheaply")
def test_killed_at_100_random_moments(tmp_path, writer):
    path = tmp_path / "me.lipfold"
    check_holds(path, confirmed(writer(path, KILLED)))


def test_two_programs_write_a_new_book_at_once(tmp_path, writer):
    path = tmp_path / "me.lipfold"
    program = """
(path.parent / f"ready {os.getpid()}").touch()
while len([*path.parent.glob("ready *")]) < 2:
    time.sleep(0.001)
for _ in range(15):
    teach(lipfold.Phrasebook(path))
"""
    ids = confirmed(writer(path, program), writer(path, program))
    assert len(ids) == 30
    check_holds(path, ids)


def test_a_full_disk_changes_nothing(book, talker_take, monkeypatch):
    before = book.path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(database, "PRAGMAS", (*database.PRAGMAS, "max_page_count = 1"))
        with pytest.raises(BookError, match="disk is full"):
            book.teach(talker_take("water", 6), "water")
    assert book.path.read_bytes() == before
    assert book.teach(talker_take("water", 6), "water").added


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def overwrite(path, start, content):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(content)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda path: path.write_text("path,label\n" * 100), "not a lipfold phrasebook"),
        (lambda path: path.write_text("x"), "not a lipfold phrasebook"),
        (lambda path: run_sql(path, "PRAGMA application_id = 0"), "not a lipfold phrasebook"),
        (lambda path: run_sql(path, "PRAGMA user_version = 2"), "newer lipfold"),
        (lambda path: run_sql(path, "DROP TABLE takes"), "damaged"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "damaged"),
        (lambda path: os.truncate(path, path.stat().st_size - 100), "damaged"),
        (lambda path: overwrite(path, 300_000, bytes(100_000)), "damaged"),
    ],
)
def test_a_damaged_foreign_or_newer_file_is_left_untouched(book, talker_take, harm, cause):
    harm(book.path)
    before = book.path.read_bytes()
    with pytest.raises(BookError, match=rf"me\.lipfold: .*{cause}"):
        Phrasebook(book.path).teach(talker_take("water", 6), "water")
    assert book.path.read_bytes() == before and list(book.path.parent.iterdir()) == [book.path]


def test_a_damaged_book_names_the_backup_that_can_take_its_place(book):
    takes = book.takes()
    book.backups.make()
    overwrite(book.path, 0, bytes(100))
    [backup] = book.backups.folder.iterdir()
    with pytest.raises(BookError, match=f"put a copy of the backup .*{backup.name} in its place"):
        Phrasebook(book.path)
    assert Phrasebook(shutil.copy(backup, book.path)).takes() == takes


def test_a_damaged_take_is_named_and_the_rest_can_be_saved(book, tmp_path, talker_take):
    bad = book.takes()[0].id
    run_sql(book.path, f"UPDATE recordings SET data = zeroblob(length(data)) WHERE take = '{bad}'")
    run_sql(book.path, "DELETE FROM caches")
    with pytest.raises(BookError, match=f"take {bad[:8]} is damaged"):
        book.fitted()
    with pytest.raises(BookError, match="the other 5 takes were exported"):
        book.export_takes(tmp_path / "rescued")
    book.remove(take_ids=[bad])
    assert book.read(talker_take("water", 6)).candidates[0].label == "water"


def test_nothing_but_a_change_creates_a_book(tmp_path, talker_take):
    book = Phrasebook(tmp_path / "me.lipfold")
    for use in (lambda: book.read(talker_take("water", 6)), lambda: book.remove("water"), book.stream):
        with pytest.raises(BookError, match="no such phrasebook"):
            use()
    assert book.labels == [] and not list(tmp_path.iterdir())
