"""Everything that an evaluation's figures depend on, besides its clips."""

from dataclasses import dataclass, field
from typing import Any

from lipfold.core.errors import InputError, check_choice
from lipfold.phrases.editing import check_strictness
from lipfold.phrases.reader import READERS
from lipfold.tracking.track import TRACKERS

PROTOCOLS = ("takes", "seen", "unseen", "untaught", "untaught-unseen", "changed", "folds")


@dataclass(frozen=True)
class Settings:
    protocol: str = "takes"
    takes: int | None = None  # Teach takes 1 to this. None: 3, or all under `unseen`, `seen` and `folds`.
    read_from: int | None = None  # Read this take and later ones. None: 6, if that leaves some to read.
    reader: str = "aligned"
    tracker: str = "landmarks"
    strictness: float = 0.5
    seed: int = 0
    shuffle_labels: bool = False  # The control, which must score at chance.
    options: dict[str, Any] = field(default_factory=dict)  # The reader's and the features' settings.

    def __post_init__(self) -> None:
        check_choice("protocol", self.protocol, PROTOCOLS)
        check_choice("reader", self.reader, READERS)
        check_choice("tracker", self.tracker, TRACKERS)
        if self.takes is not None and self.takes < 1:
            raise InputError(f"at least one take must be taught, not {self.takes}")
        check_strictness(self.strictness)
        if not 0 <= self.seed < 2**32:
            raise InputError(f"the seed runs from 0 to {2**32 - 1}, not {self.seed}")
        for name in self.options.keys() & {"reader", "tracker", "seed", "strictness", "takes", "examples"}:
            raise InputError(f"{name} is not a setting of the reader or the features")
