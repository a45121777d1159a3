"""What would make a book read better, in terms of its takes and in plain words."""

from typing import NamedTuple

from lipfold.phrases.fitting import Fitted
from lipfold.phrases.store import Entry

MOST_NAMED = 5


class BookAdvice(NamedTuple):
    strengths: dict[str, float]  # From 0 to 1.
    lookalikes: list[tuple[str, str]]
    weak: list[str]  # Phrases that need another take.
    suspects: list[tuple[Entry, str]]  # Takes that look mislabelled, and the likelier phrase.

    def sentences(self) -> list[str]:
        alike = [
            f'"{first}" and "{second}" look alike on the lips. Reword one, or give both more takes.'
            for first, second in self.lookalikes
        ]
        suspect = [
            f'Take {take.id[:8]} ({take.source}) of "{take.label}" looks more like "{likelier}".'
            for take, likelier in self.suspects
        ]
        weak = [f'"{label}"' for label in self.weak]
        more = [f"Another take would help: {', '.join(_first_few(weak))}."] if weak else []
        return [*_first_few(alike), *_first_few(suspect), *more]


def book_advice(fitted: Fitted) -> BookAdvice:
    advice = fitted.model.advice
    # A read-only export has no takes to point at.
    suspects = [(fitted.entries[index], label) for index, label in advice.suspects if fitted.entries]
    return BookAdvice(advice.strengths, advice.lookalikes, advice.weak, suspects)


def _first_few(items: list[str]) -> list[str]:
    others = len(items) - MOST_NAMED
    return items if others <= 1 else [*items[:MOST_NAMED], f"and {others} more like that"]
