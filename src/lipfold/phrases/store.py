"""What a phrasebook holds, and the queries on it within one transaction."""

import secrets
import sqlite3
import zlib
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import NamedTuple

from lipfold.core.errors import BookError

# Names of the caches that come from all takes together. A take's own cache is named by its id.
MODEL, TRACKER = "model", "tracker"


@dataclass(frozen=True)
class Settings:
    reader: str
    tracker: str
    strictness: float
    wake: str | None  # The phrase that makes the app start listening.


@dataclass(frozen=True)
class Phrase:
    label: str
    has_voice: bool


@dataclass(frozen=True)
class Entry:
    """What the book says of a take, without its pictures."""

    id: str
    label: str | None  # None for a take to ignore.
    speaker: str | None
    date: str  # When it was taught: ISO 8601, UTC.
    source: str
    seconds: float
    active: bool = True


class Cache(NamedTuple):
    name: str
    key: str  # Stands for everything that the data was computed from.
    data: bytes


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path, *, read_only: bool = False) -> None:
        self._execute = connection.execute
        self.path = path
        self.read_only = read_only

    def check_writable(self) -> None:
        if self.read_only:
            raise BookError(f"{self.path}: a read-only export cannot be changed; use the book it came from")

    def revision(self) -> str:
        """Differs after every change, caches aside."""
        return self._only_settings("revision")[0]

    def mark_changed(self) -> None:
        self._execute("UPDATE settings SET revision = ?", (secrets.token_hex(8),))

    def settings(self) -> Settings:
        return Settings(*self._only_settings("reader, tracker, strictness, wake"))

    def _only_settings(self, columns: str) -> sqlite3.Row:
        row = self._execute(f"SELECT {columns} FROM settings").fetchone()
        if row is None:
            raise sqlite3.DatabaseError("no settings")
        return row

    def set_settings(self, settings: Settings) -> None:
        self._execute(
            "UPDATE settings SET reader = ?, tracker = ?, strictness = ?, wake = ?", astuple(settings)
        )

    def phrases(self) -> list[Phrase]:
        """In the order in which they were added."""
        rows = self._execute("SELECT label, typeof(voice) = 'blob' FROM phrases ORDER BY rowid")
        return [Phrase(label, bool(has_voice)) for label, has_voice in rows]

    def check_phrase(self, label: str) -> None:
        if not self._execute("SELECT 1 FROM phrases WHERE label = ?", (label,)).fetchone():
            raise BookError(f"{self.path}: there is no phrase {label!r}")

    def add_phrase(self, label: str | None) -> None:
        if label is not None:
            self._execute("INSERT OR IGNORE INTO phrases (label) VALUES (?)", (label,))

    def rename_phrase(self, old: str, new: str) -> None:
        self._execute("UPDATE phrases SET label = ? WHERE label = ?", (new, old))

    def merge_phrase(self, old: str, new: str) -> None:
        self._execute("UPDATE takes SET label = ? WHERE label = ?", (new, old))
        self._execute("UPDATE settings SET wake = ? WHERE wake = ?", (new, old))
        self.set_voice(new, self.voice(new) or self.voice(old))
        self.remove_phrase(old)

    def remove_phrase(self, label: str) -> None:
        """Only once it has no takes."""
        self._execute("DELETE FROM phrases WHERE label = ?", (label,))

    def voice(self, label: str) -> bytes | None:
        row = self._execute("SELECT voice FROM phrases WHERE label = ?", (label,)).fetchone()
        return row and row[0]

    def set_voice(self, label: str, voice: bytes | None) -> None:
        self._execute("UPDATE phrases SET voice = ? WHERE label = ?", (voice, label))

    def entries(self) -> list[Entry]:
        """In the order in which they were taught."""
        rows = self._execute(
            "SELECT id, label, speaker, date, source, seconds, active FROM takes ORDER BY rowid"
        )
        return [Entry(*row[:6], active=bool(row[6])) for row in rows]  # type: ignore[misc]

    def find_entries(self, ids: Iterable[str]) -> list[Entry]:
        """The takes with these ids, each of which may be cut short while it names only one."""
        entries = {entry.id: entry for entry in self.entries()}

        def find(start: str) -> Entry:
            matches = (
                [start] if start in entries else [id for id in entries if start and id.startswith(start)]
            )
            if len(matches) != 1:
                raise BookError(f"{self.path}: {len(matches) or 'no'} takes have the id {start!r}")
            return entries[matches[0]]

        return list(dict.fromkeys(map(find, ids)))

    def add_take(self, entry: Entry, recording: bytes) -> None:
        self.add_phrase(entry.label)
        self._execute("INSERT INTO takes VALUES (?, ?, ?, ?, ?, ?, ?)", astuple(entry))
        self._execute("INSERT INTO recordings VALUES (?, ?, ?)", (entry.id, zlib.crc32(recording), recording))

    def update_take(self, entry: Entry) -> None:
        self.add_phrase(entry.label)
        self._execute(
            "UPDATE takes SET label = ?, active = ? WHERE id = ?", (entry.label, entry.active, entry.id)
        )

    def remove_take(self, id: str) -> None:
        """With everything that was computed from its pictures."""
        if self._execute("DELETE FROM takes WHERE id = ?", (id,)).rowcount:
            self._execute("DELETE FROM caches WHERE name IN (?, ?, ?)", (id, MODEL, TRACKER))

    def intact_recording(self, id: str) -> bytes | None:
        return _intact(
            self._execute("SELECT checksum, data FROM recordings WHERE take = ?", (id,)).fetchone()
        )

    def recording(self, id: str) -> bytes:
        data = self.intact_recording(id)
        if data is None:
            raise BookError(f"{self.path}: take {id[:8]} is damaged; remove it, or restore a backup")
        return data

    def cache(self, name: str, key: str) -> bytes | None:
        """None if it is missing, stale or damaged."""
        query = "SELECT checksum, data FROM caches WHERE name = ? AND key = ?"
        return _intact(self._execute(query, (name, key)).fetchone())

    def set_caches(self, caches: Iterable[Cache]) -> None:
        for name, key, data in caches:
            self._execute("REPLACE INTO caches VALUES (?, ?, ?, ?)", (name, key, zlib.crc32(data), data))

    def clear_caches(self) -> None:
        self._execute("DELETE FROM caches")


def _intact(row: tuple[int, object] | None) -> bytes | None:
    # SQLite checks its own structure, but not what a blob holds.
    checksum, data = row or (0, None)
    return data if isinstance(data, bytes) and zlib.crc32(data) == checksum else None
