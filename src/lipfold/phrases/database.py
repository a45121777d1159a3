"""A phrasebook's SQLite file: its schema, its transactions, and what can be wrong with it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from lipfold.core.errors import BookError
from lipfold.phrases.store import Store

# The header's application id and the newest version that this release knows, for each kind of file.
BOOK = (int.from_bytes(b"LIPF"), 1)
READ_ONLY_EXPORT = (int.from_bytes(b"LIPX"), 1)

PATIENCE = 60.0  # Seconds to wait for another program's transaction.

SCHEMA = (
    "CREATE TABLE phrases (label TEXT PRIMARY KEY NOT NULL, voice BLOB)",
    """CREATE TABLE settings (
        reader TEXT NOT NULL, tracker TEXT NOT NULL, strictness REAL NOT NULL,
        wake TEXT REFERENCES phrases ON UPDATE CASCADE ON DELETE SET NULL, revision TEXT NOT NULL)""",
    """CREATE TABLE takes (
        id TEXT PRIMARY KEY NOT NULL, label TEXT REFERENCES phrases ON UPDATE CASCADE, speaker TEXT,
        date TEXT NOT NULL, source TEXT NOT NULL, seconds REAL NOT NULL, active INTEGER NOT NULL)""",
    """CREATE TABLE recordings (
        take TEXT PRIMARY KEY NOT NULL REFERENCES takes ON DELETE CASCADE,
        checksum INTEGER NOT NULL, data BLOB NOT NULL)""",
    """CREATE TABLE caches (
        name TEXT PRIMARY KEY NOT NULL, key TEXT NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL)""",
    "INSERT INTO settings VALUES ('aligned', 'landmarks', 0.5, NULL, '')",
)

PRAGMAS = (
    "page_size = 16384",
    "foreign_keys = ON",
    "trusted_schema = OFF",
    "secure_delete = ON",  # The default depends on the build.
    "temp_store = MEMORY",  # No picture reaches a temporary file.
    "synchronous = EXTRA",
    "fullfsync = ON",
)

DAMAGED = "the phrasebook is damaged; it was left untouched"
FOREIGN = "not a lipfold phrasebook; it was left untouched"
CAUSES = {
    sqlite3.SQLITE_NOTADB: FOREIGN,
    sqlite3.SQLITE_FULL: "the disk is full; the phrasebook is as it was",
    sqlite3.SQLITE_IOERR: "the disk is full or failing; the phrasebook is as it was",
    sqlite3.SQLITE_READONLY: "the phrasebook or its folder is write-protected",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: check the permissions of the file and its folder",
    sqlite3.SQLITE_BUSY: "another program is keeping the phrasebook locked",
    sqlite3.SQLITE_TOOBIG: "a take or model is over the limit of 1 GB",
}


class Database:
    """Each transaction has a connection of its own, so threads and processes can share a file."""

    def __init__(self, path: Path, kind: tuple[int, int] = BOOK) -> None:
        self.path = path
        self.backups_folder = Path(f"{path.resolve()}.backups")
        self._file = path.absolute()
        self._kind = kind
        self._sound = False

    @contextmanager
    def reading(self) -> Iterator[Store]:
        """One consistent view. A book that was never written reads as an empty one."""
        if self._file.exists():
            with self._connection() as connection:
                connection.execute("BEGIN")
                if kind := self._kind_of(connection):
                    yield Store(connection, self.path, read_only=kind == READ_ONLY_EXPORT)
                    return
        with closing(sqlite3.connect(":memory:")) as connection:
            self._create(connection)
            yield Store(connection, self.path)

    @contextmanager
    def writing(self, *, patience: float = PATIENCE) -> Iterator[Store]:
        """All of the changes or none of them, on the disk by the time the block ends."""
        try:
            with suppress(FileExistsError):
                self._file.touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise BookError(f"{self.path}: cannot be created: {error.strerror}") from None
        with self._connection(patience) as connection:
            connection.execute("BEGIN IMMEDIATE")
            kind = self._kind_of(connection)
            if kind is None:
                if self._kind == BOOK:  # An export is made to be handed on.
                    with suppress(OSError):  # A memory stick may have no permissions to set.
                        self._file.chmod(0o600)
                self._create(connection)
            store = Store(connection, self.path, read_only=kind == READ_ONLY_EXPORT)
            store.check_writable()
            if not self._sound:
                self._check_pages(connection)
            yield store
            connection.execute("COMMIT")

    def copy_to(self, target: "Database") -> None:
        """Replace the target's content in one transaction, through SQLite's backup API."""
        with self._connection() as source:
            source.execute("BEGIN")
            if self._kind_of(source) != BOOK:
                raise BookError(f"{self.path}: {FOREIGN}")
            self._check_pages(source)
            with target._connection() as copy:
                source.backup(copy)

    def shrink(self) -> None:
        with self._connection() as connection:
            connection.execute("VACUUM")

    @contextmanager
    def _connection(self, patience: float = PATIENCE) -> Iterator[sqlite3.Connection]:
        if not self._file.is_file():
            cause = "a folder, not a phrasebook" if self._file.is_dir() else "no such phrasebook"
            raise BookError(f"{self.path}: {cause}")
        try:
            with closing(sqlite3.connect(self._file, timeout=patience, isolation_level=None)) as connection:
                for pragma in PRAGMAS:
                    connection.execute(f"PRAGMA {pragma}")
                yield connection
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            raise self._error(CAUSES.get(primary_code, DAMAGED)) from error

    def _error(self, cause: str) -> BookError:
        backups = sorted(self.backups_folder.glob("[0-9]*.lipfold")) if cause in (DAMAGED, FOREIGN) else []
        if backups:
            cause += f". To go on, rename it and put a copy of the backup {backups[-1]} in its place"
        return BookError(f"{self.path}: {cause}")

    def _kind_of(self, connection: sqlite3.Connection) -> tuple[int, int] | None:
        """None for an empty file, which is what a first `teach` leaves if it is killed."""
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        for kind in (BOOK, READ_ONLY_EXPORT):
            if application == kind[0]:
                if version > kind[1]:
                    raise BookError(f"{self.path}: made by a newer lipfold; upgrade lipfold to open it")
                return kind
        if self._file.stat().st_size:
            raise self._error(FOREIGN)
        return None

    def _create(self, connection: sqlite3.Connection) -> None:
        application, version = self._kind
        for statement in (f"PRAGMA application_id = {application}", f"PRAGMA user_version = {version}"):
            connection.execute(statement)
        for statement in SCHEMA:
            connection.execute(statement)

    def _check_pages(self, connection: sqlite3.Connection) -> None:
        # Writing to a damaged file could destroy what can still be rescued from it.
        if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise self._error(DAMAGED)
        self._sound = True
