"""The default reader: time warping in a learned space, then a regression on the distances to all takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.settings import changed
from lipfold.core.warping import Sequences, resample
from lipfold.phrases.regression import Regression
from lipfold.phrases.space import (
    SpaceSettings,
    Variant,
    distances,
    embedded,
    learn_mixing,
    normalised,
    principal_axes,
)

FEWEST_FRAMES, MOST_FRAMES = 24, 120  # All takes are stretched to one length, so that tempo does not count.
MOST_TEMPLATES = 1000  # Further takes are learned from, but a clip is not compared with them.
UNPROVEN_WEIGHT = 0.3  # Of a further sense, while no phrase has two takes to judge it by.
PLAIN_SHARE = 0.65  # Of a fair distance: what is measured in a space that knows no labels.
MOST_FLATTERED = 300  # Takes. With more, the learned space no longer fits their labels by chance.


class Sense(NamedTuple):
    """Channels that get a space of their own, such as those of colour or of depth."""

    channels: Array  # Places along a sequence's last axis.
    projection: Array
    frames: Array  # Of the templates, embedded and laid end to end.
    bounds: Array

    def embed(self, sequence: Array) -> Array:
        return embedded(_prepared(sequence, self.channels, self.bounds[1]) @ self.projection)

    def distances(self, sequence: Array) -> Array:
        return distances(self.embed(sequence), Sequences(self.frames, self.bounds))


class Study(NamedTuple):
    """A reader, and how the takes that it learned from lie to each other."""

    reader: "AlignedReader"
    labels: Array  # (takes,)
    templates: Array  # The numbers of the takes that clips are compared with.
    distances: Array  # (takes, templates)
    fair_distances: Array  # The same, less flattered by the space's fit to these very takes.


@dataclass(frozen=True, eq=False)
class AlignedReader:
    senses: tuple[Sense, ...]
    weights: Array  # Of the senses; they sum to 1.
    regression: Regression

    @staticmethod
    def fit(sequences: Sequence[Array], labels: Array, *, seed: int = 0, **settings: Any) -> "AlignedReader":
        """`settings` are those of `SpaceSettings`."""
        return study(sequences, labels, changed(SpaceSettings(), settings), seed=seed).reader

    def distances(self, sequence: Array) -> Array:
        """To each template."""
        return self.weights @ [sense.distances(sequence) for sense in self.senses]

    def scores(self, sequence: Array) -> Array:
        return self.regression.scores(self.distances(sequence))

    def to_arrays(self) -> Arrays:
        arrays = {"weights": self.weights} | nest("regression", self.regression._asdict())
        for number, sense in enumerate(self.senses):
            arrays |= nest(f"sense{number}", sense._asdict())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        weights = arrays["weights"]
        senses = tuple(Sense(**unnest(f"sense{number}", arrays)) for number in range(len(weights)))
        return cls(senses, weights, Regression(**unnest("regression", arrays)))


def study(
    sequences: Sequence[Array],
    labels: Array,
    settings: SpaceSettings,
    *,
    seed: int = 0,
    variants: Sequence[Variant] = (),
    senses: Sequence[str] = (),
) -> Study:
    """`senses` names the sense of each channel; without it they are all one."""
    names = np.array(senses or [""] * sequences[0].shape[-1])
    templates = _templates(labels)
    length = int(np.quantile(list(map(len, sequences)), 0.6).clip(FEWEST_FRAMES, MOST_FRAMES))
    parts, tables, plain_tables = [], [], []
    for channels in (np.flatnonzero(names == name) for name in sorted(set(names))):
        takes = [_prepared(sequence, channels, length) for sequence in sequences]
        copies = [Variant(take, _prepared(sequence, channels, length)) for take, sequence in variants]
        axes = principal_axes(takes + [copy.frames for copy in copies], settings.components)
        scores = [frames @ axes for frames in takes]
        copies = [Variant(take, frames @ axes) for take, frames in copies]
        mixing = learn_mixing(scores, labels, copies, settings, seed)
        kept, table = _compared([frames @ mixing for frames in scores], templates)
        parts.append((channels, axes @ mixing, *kept))
        tables.append(table)
        if len(labels) <= MOST_FLATTERED:
            unwhitening = 1 / np.linalg.norm(axes, axis=0).clip(1e-9)
            table = _compared([frames * unwhitening for frames in scores], templates)[1]
        plain_tables.append(table)
    weights = _weights(plain_tables, labels, templates)
    table, plain_table = np.tensordot(weights, tables, 1), np.tensordot(weights, plain_tables, 1)
    reader = AlignedReader(tuple(Sense(*part) for part in parts), weights, Regression.fit(table, labels))
    return Study(reader, labels, templates, table, table + PLAIN_SHARE * (plain_table - table))


def _prepared(sequence: Array, channels: Array, length: int) -> Array:
    # A take much longer than the rest is averaged down, since single frames of it would fall by chance.
    each = max(round(len(sequence) / length), 1)
    return normalised(resample(sequence[..., channels], length * each).reshape(length, each, -1).mean(axis=1))


def _templates(labels: Array) -> Array:
    """The first take of every phrase, then the second of every phrase, and so on up to the limit."""
    order = np.argsort(labels, kind="stable")
    ranks = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(ranks, kind="stable")[: max(MOST_TEMPLATES, labels.max() + 1)]])


def _compared(scores: Sequence[Array], templates: Array) -> tuple[Sequences, Array]:
    """The embedded templates, and each take's distances to them."""
    points = list(map(embedded, scores))
    kept = Sequences.of([points[take] for take in templates])
    table = np.empty((len(points), len(templates)), np.float32)
    for column, take in enumerate(templates):  # Distances are symmetric, so half of these are enough.
        start = kept.bounds[column]
        row = distances(points[take], Sequences(kept.frames[start:], kept.bounds[column:] - start))
        table[take, column:] = table[templates[column:], column] = row
    for take in np.setdiff1d(np.arange(len(points)), templates):
        table[take] = distances(points[take], kept)
    return kept, table


def _weights(tables: Sequence[Array], labels: Array, templates: Array) -> Array:
    """Each sense counts by how much closer it finds takes of one phrase than takes of two."""
    weights = np.array([1.0, *[UNPROVEN_WEIGHT] * (len(tables) - 1)])
    different = labels[:, None] != labels[templates]
    same = ~different & (np.arange(len(labels))[:, None] != templates)
    if same.any() and different.any():
        gaps = np.array([table[different].mean() - table[same].mean() for table in tables]).clip(0)
        weights = gaps**2 if gaps.any() else weights
    return (weights / weights.sum()).astype(np.float32)
