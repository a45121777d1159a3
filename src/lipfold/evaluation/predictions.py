"""What an evaluation gives: one prediction for each clip that it read."""

import json
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lipfold.evaluation.settings import Settings
from lipfold.media.clip import Clip
from lipfold.media.manifest import write_table
from lipfold.phrases.reading import Reading

UNREAD = Reading(None, 0.0, ())
COLUMNS = (
    "path", "truth", "label", "confidence", "speaker", "take", "start", "end", "fold", "untaught", "change",
    "error",
)  # fmt: skip


@dataclass(frozen=True)
class Prediction:
    clip: Clip
    fold: str
    reading: Reading
    untaught: bool = False  # Whether the protocol kept its phrase from the book on purpose.
    change: str | None = None
    error: str | None = None  # A clip that could not be read counts as wrong.

    @property
    def best(self) -> str | None:
        """The first candidate, "not sure" aside."""
        return self.reading.candidates[0].label if self.reading.candidates else None

    def within(self, ranks: int) -> bool:
        return any(candidate.label == self.clip.label for candidate in self.reading.candidates[:ranks])

    def to_json(self) -> dict[str, Any]:
        clip = self.clip
        facts = {"speaker": clip.speaker, "take": clip.take, "start": clip.start, "end": clip.end}
        record = {"path": str(clip.path), "truth": clip.label, **facts, "fold": self.fold}
        record |= {"untaught": self.untaught, "change": self.change}
        return record | ({"error": self.error} if self.error else self.reading.to_json())


@dataclass(frozen=True)
class Evaluation:
    settings: Settings
    predictions: list[Prediction]  # In the order of the clips.
    unusable: list[tuple[Clip, str]]  # Each with its error, whether it was to be taught or read.

    def provenance(self) -> dict[str, Any]:
        return asdict(self.settings) | {"lipfold": version("lipfold")}

    def records(self) -> list[dict[str, Any]]:
        """The predictions as JSON objects, after the errors of clips that were only to be taught."""
        read = {prediction.clip for prediction in self.predictions}
        errors = [
            {"path": str(clip.path), "error": error} for clip, error in self.unusable if clip not in read
        ]
        return errors + [prediction.to_json() for prediction in self.predictions]

    def write_predictions(self, path: Path) -> None:
        """A CSV file with a row for each prediction. Every row has the settings, so runs can be stacked."""
        settings = self.provenance() | {"options": json.dumps(self.settings.options)}
        rows = []
        for prediction in self.predictions:
            record = prediction.to_json()
            ranked = [candidate.label for candidate in prediction.reading.candidates] + [""] * 3
            rows.append([*map(record.get, COLUMNS), *ranked[:3], *settings.values()])
        write_table(path, [*COLUMNS, "first", "second", "third", *settings], rows)
