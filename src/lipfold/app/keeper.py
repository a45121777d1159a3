"""Keeps the app's model fitted and its book backed up, in the background."""

import threading
import time
from dataclasses import asdict
from typing import Any

from lipfold.core.errors import LipfoldError
from lipfold.phrases.book import Phrasebook
from lipfold.phrases.coaching import book_advice
from lipfold.phrases.fitting import Fitted
from lipfold.phrases.offers import valid_text
from lipfold.phrases.reading import Reading
from lipfold.phrases.rehearsal import rehearse
from lipfold.tracking.take import Take

LOOK_INTERVAL = 1.0  # Seconds between looks for another program's changes.
QUIET_BEFORE_BACKUP = 60.0  # Seconds.


class Keeper:
    """Reading goes on with the last model while the next is being fitted."""

    def __init__(self, book: Phrasebook) -> None:
        self.book = book
        self.settings = book.settings
        self.version = 0  # Rises whenever `state` may have changed.
        self._fitted: Fitted | None = None
        self._revision: str | None = None  # The one that `_fitted` belongs to.
        self._problems: dict[str, str] = {}
        self._backup_due: float | None = None
        self._stirred = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._refit()
        rehearse(self._fitted)
        self._backup_due = 0
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._stirred.set()
        self._thread.join()
        if self._backup_due is not None or self.book.revision != self._revision:
            self._back_up()

    def notice_change(self) -> None:
        self.settings = self.book.settings
        self.version += 1
        self._stirred.set()

    def read(self, take: Take) -> Reading:
        fitted = self._fitted
        return fitted.read_kept(take, self.settings.strictness) if fitted else Reading(None, 0.0, ())

    def state(self) -> dict[str, Any]:
        """All that the page shows of the book."""
        revision, fitted = self._revision, self._fitted
        advice = book_advice(fitted) if fitted else None
        return {
            "path": valid_text(str(self.book.path.absolute())),
            "read_only": self.book.read_only,
            "settings": asdict(self.book.settings),
            "phrases": [asdict(phrase) for phrase in self.book.phrases()],
            "takes": [asdict(entry) for entry in self.book.takes()],
            "readable": list(fitted.model.labels) if fitted else [],
            "strengths": advice.strengths if advice else {},
            "weak": advice.weak if advice else [],
            "lookalikes": advice.lookalikes if advice else [],
            "suspects": {entry.id: likelier for entry, likelier in advice.suspects} if advice else {},
            "fitting": revision != self.book.revision,
            "problems": list(self._problems.copy().values()),
        }

    def _run(self) -> None:
        while not self._stopping:
            self._refit()
            if self._backup_due is not None and time.monotonic() >= self._backup_due:
                self._back_up()
            self._stirred.wait(LOOK_INTERVAL)
            self._stirred.clear()

    def _refit(self) -> None:
        revision = None
        try:
            revision = self.book.revision
            if revision == self._revision:
                return
            self.settings = self.book.settings
            self.version += 1
            taught = self.book.read_only or any(take.active and take.label for take in self.book.takes())
            self._fitted = self.book.fitted() if taught else None
            self._backup_due = time.monotonic() + QUIET_BEFORE_BACKUP
            self._problems.pop("fit", None)
        except Exception as error:  # Whatever a fit runs into, reading and backups must go on.
            self._problems["fit"] = f"The latest takes are not in use: {str(error) or type(error).__name__}"
        self._revision = revision
        self.version += 1

    def _back_up(self) -> None:
        self._backup_due = None
        try:
            if not self.book.read_only:
                self.book.backups.make()
            self._problems.pop("backup", None)
        except (LipfoldError, OSError) as error:
            self._problems["backup"] = f"No backup could be made: {error}"
        self.version += 1
