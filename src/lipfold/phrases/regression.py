"""From a clip's distances to all templates, a score for each phrase (ridge regression).

Unlike the nearest template, this discounts what a phrase shares with its lookalikes.
"""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array

SHARPNESS, RIDGE = 3.0, 0.05


class Regression(NamedTuple):
    weights: Array  # (templates, phrases)
    offsets: Array  # (phrases,)

    @classmethod
    def fit(cls, distances: Array, labels: Array) -> "Regression":
        """`distances` is (takes, templates). Each take's own phrase should score 1, and the others 0."""
        likeness, targets = _likeness(distances), np.eye(labels.max() + 1)[labels]
        centre = likeness.mean(axis=0)
        likeness -= centre
        weights = np.linalg.solve(likeness.T @ likeness + RIDGE * np.eye(len(centre)), likeness.T @ targets)
        return cls(weights, targets.mean(axis=0) - centre @ weights)

    def scores(self, distances: Array) -> Array:
        """Along the last axis they sum to 1."""
        return _likeness(distances) @ self.weights + self.offsets


def _likeness(distances: Array) -> Array:
    # Centred, since a clip from another day is further from every take.
    likeness = np.exp(-SHARPNESS * distances.astype(np.float64))
    return likeness - likeness.mean(axis=-1, keepdims=True)
