"""What reading a clip gives."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Candidate:
    label: str
    score: float


@dataclass(frozen=True)
class Reading:
    """`label` is None for "not sure". `confidence` is the chance that the first candidate is right.

    `candidates` has every phrase, best first, and is empty only when the mouth never moved.
    """

    label: str | None
    confidence: float
    candidates: tuple[Candidate, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
