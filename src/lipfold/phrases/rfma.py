"""Random forest manifold alignment (RFMA), repaired. docs/rfma.md lists each departure from the paper."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lipfold.core.arrays import Array, Arrays, nest, unnest
from lipfold.core.settings import changed
from lipfold.forest.alignment import closest
from lipfold.phrases.aligned import AlignedReader
from lipfold.phrases.regression import Regression
from lipfold.phrases.rfma_patterns import PatternMaker
from lipfold.phrases.rfma_settings import RfmaSettings

GAP_SCALE = 4.0  # Brings L-infinity gaps near 1 for unrelated takes, as the regression expects.


@dataclass(frozen=True, eq=False)
class RfmaReader:
    maker: PatternMaker
    matcher: AlignedReader  # Of patterns: it learns their mutual space, and compares them there.
    warped: bool

    @classmethod
    def fit(cls, sequences: Sequence[Array], labels: Array, *, seed: int = 0, **settings: Any) -> Self:
        """`settings` are those of `RfmaSettings`."""
        chosen = changed(RfmaSettings(), settings)
        maker = PatternMaker.fit(sequences, chosen, seed=seed)
        patterns = list(map(maker.pattern, sequences))
        matcher = AlignedReader.fit(patterns, labels, seed=seed)
        if chosen.distance == "closest":
            table = np.array([_closest_distances(matcher, pattern) for pattern in patterns])
            matcher = replace(matcher, regression=Regression.fit(table, labels))
        return cls(maker, matcher, chosen.distance == "warped")

    def scores(self, sequence: Array) -> Array:
        pattern = self.maker.pattern(sequence)
        if self.warped:
            return self.matcher.scores(pattern)
        return self.matcher.regression.scores(_closest_distances(self.matcher, pattern))

    def to_arrays(self) -> Arrays:
        parts = nest("maker", self.maker.to_arrays()) | nest("matcher", self.matcher.to_arrays())
        return parts | {"warped": np.array(self.warped)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        maker = PatternMaker.from_arrays(unnest("maker", arrays))
        return cls(maker, AlignedReader.from_arrays(unnest("matcher", arrays)), bool(arrays["warped"]))


def _closest_distances(matcher: AlignedReader, pattern: Array) -> Array:
    """Equation 9 in the mutual space, both ways, to each template."""
    (space,) = matcher.senses
    query = space.embed(pattern)
    references = space.frames.reshape(-1, *query.shape)
    return GAP_SCALE * (closest(references, query)[0] + closest(query, references)[0]).mean(axis=1) / 2
