"""Text to mouth shapes over time. Spelling stands in for sound, so any language gives some movement."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array


class Shape(NamedTuple):
    """A mouth's pose. `width` runs from -1 to 1, the rest from 0 to 1."""

    opening: float = 0.0
    width: float = 0.0
    rounding: float = 0.0
    teeth: float = 0.0
    tongue: float = 0.0
    jaw: float = 0.0


class Viseme(NamedTuple):
    shape: Shape
    seconds: float
    dominance: float  # How firmly it holds its shape against its neighbours.


class Gesture(NamedTuple):
    """A viseme at its place in time."""

    start: float
    end: float
    spelling: str
    viseme: Viseme


VISEMES = {
    spelling: viseme
    for spellings, viseme in {
        "a": Viseme(Shape(1.0, 0.2, 0.0, 0.5, 0.2, 1.0), 0.15, 1.5),
        "e": Viseme(Shape(0.55, 0.7, 0.0, 0.8, 0.1, 0.5), 0.12, 1.2),
        "i y ee ea": Viseme(Shape(0.35, 1.0, 0.0, 1.0, 0.0, 0.25), 0.13, 1.3),
        "o": Viseme(Shape(0.75, -0.6, 0.8, 0.1, 0.0, 0.7), 0.15, 1.5),
        "u oo ou w": Viseme(Shape(0.3, -1.0, 1.0, 0.0, 0.0, 0.25), 0.13, 2.0),
        "b m p": Viseme(Shape(0.0, 0.1, 0.0, 0.0, 0.0, 0.05), 0.09, 6.0),
        "f v ph": Viseme(Shape(0.13, 0.3, 0.0, 1.0, 0.0, 0.05), 0.10, 4.0),
        "th": Viseme(Shape(0.4, 0.2, 0.0, 0.7, 1.0, 0.3), 0.10, 2.5),
        "l": Viseme(Shape(0.5, 0.1, 0.0, 0.5, 0.9, 0.45), 0.08, 1.2),
        "d n t": Viseme(Shape(0.3, 0.3, 0.0, 0.9, 0.4, 0.2), 0.07, 0.9),
        "s x z": Viseme(Shape(0.25, 0.6, 0.0, 1.0, 0.0, 0.05), 0.10, 1.5),
        "ch j sh": Viseme(Shape(0.4, -0.5, 0.7, 1.0, 0.0, 0.15), 0.11, 2.0),
        "r": Viseme(Shape(0.3, -0.5, 0.5, 0.4, 0.0, 0.25), 0.08, 1.0),
        "c g h k q": Viseme(Shape(0.5, 0.1, 0.0, 0.4, 0.0, 0.45), 0.07, 0.5),
    }.items()
    for spelling in spellings.split()
}
CHEWING = (
    Viseme(Shape(0.04, -0.4, 0.3, 0.0, 0.0, 0.8), 0.34, 2.0),
    Viseme(Shape(0.0, 0.2, 0.0, 0.0, 0.0, 0.0), 0.34, 2.0),
)
SPELLING = re.compile("|".join(sorted(VISEMES, key=len, reverse=True)) + r"|\S")
REST_DOMINANCE = 0.12


def spell(word: str) -> list[tuple[str, Viseme]]:
    """A word's visemes. A letter of another script borrows one by its code point."""
    known = list(VISEMES.values())
    return [
        (spelling, VISEMES.get(spelling) or known[7 * ord(spelling) % len(known)])
        for spelling in SPELLING.findall(word.lower())
        if spelling.isalnum()
    ]


def articulate(gestures: Sequence[Gesture], times: Array) -> Array:
    """(times, 6) shapes: each viseme pulls on its neighbours, and the mouth closes between phrases."""
    pull = np.zeros((len(times), len(Shape._fields)))
    weight = np.full(len(times), REST_DOMINANCE)
    for start, end, _, viseme in gestures:
        near = slice(*np.searchsorted(times, (start - 0.5, end + 0.5)))
        distance = (times[near] - (start + end) / 2) / (0.55 * (end - start) + 0.01)
        influence = viseme.dominance * np.exp(-(distance**2))
        pull[near] += np.outer(influence, viseme.shape)
        weight[near] += influence
    return pull / weight[:, None]
