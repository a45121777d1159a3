"""Copies of a book in a folder beside it."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from lipfold.core.errors import BookError
from lipfold.phrases.database import Database
from lipfold.phrases.store import Store

NAME_FORMAT = "%Y%m%d-%H%M%S-%f.lipfold"
NEWEST_KEPT = 3
DAYS_KEPT = 7  # Days on which the book changed, however long ago.


class Backup(NamedTuple):
    name: str
    date: str  # ISO 8601, UTC.
    n_phrases: int
    n_takes: int


class Backups:
    """A backup is a phrasebook like any other, without the caches."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.folder = database.backups_folder

    def list(self) -> list[Backup]:
        """Those that can be opened, newest first."""
        backups = []
        for path, time in self._files().items():
            try:
                with Database(path).reading() as store:
                    backups.append(
                        Backup(path.name, time.isoformat(), len(store.phrases()), len(store.entries()))
                    )
            except BookError:
                continue
        return backups

    def make(self) -> None:
        """Back the book up, unless it is empty or a backup already matches it, and drop old backups."""
        self._copy()
        files = self._files()
        newest_of_day = {time.date(): path for path, time in reversed(files.items())}
        kept = {*[*files][:NEWEST_KEPT], *[*newest_of_day.values()][-DAYS_KEPT:]}
        for path in files.keys() - kept:
            path.unlink(missing_ok=True)

    def restore(self, name: str) -> None:
        """Put a backup in the book's place. The book is backed up first, so this can be undone."""
        path = next((path for path in self._files() if path.name == name), None)
        if path is None:
            raise BookError(f"{self.folder}: there is no backup {name!r}")
        self._copy()
        Database(path).copy_to(self._database)

    def erase(self, erase_from: Callable[[Store], None]) -> None:
        """Apply a removal to every backup. Call it while writing to the book, so that none is being made."""
        self._unfinished().unlink(missing_ok=True)
        for path in self._files():
            try:
                with Database(path).writing() as store:
                    erase_from(store)
                    store.mark_changed()
            except BookError as error:
                raise BookError(
                    f"nothing was removed, as it could not be erased from a backup: {error}"
                ) from None

    def _copy(self) -> None:
        with self._database.reading() as store:
            if not (store.phrases() or store.entries()) or store.revision() == self._newest_revision():
                return
        # The book's write lock keeps a removal from passing this backup by.
        with self._database.writing():
            self.folder.mkdir(mode=0o700, exist_ok=True)
            copy = Database(self._unfinished())
            copy.path.unlink(missing_ok=True)
            copy.path.touch(mode=0o600)
            try:
                self._database.copy_to(copy)
                with copy.writing() as store:
                    store.clear_caches()
                copy.shrink()
                copy.path.replace(self.folder / datetime.now(UTC).strftime(NAME_FORMAT))
            finally:
                copy.path.unlink(missing_ok=True)

    def _newest_revision(self) -> str | None:
        for backup in self.list():
            with Database(self.folder / backup.name).reading() as store:
                return store.revision()
        return None

    def _unfinished(self) -> Path:
        return self.folder / "unfinished"

    def _files(self) -> dict[Path, datetime]:
        """Newest first. Files that people put in the folder are left alone."""
        files = {}
        for path in sorted(self.folder.glob("*.lipfold"), reverse=True):
            try:
                files[path] = datetime.strptime(path.name, NAME_FORMAT).replace(tzinfo=UTC)
            except ValueError:
                continue
        return files
