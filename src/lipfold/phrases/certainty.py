"""The chance that a reading is right, measured against what the book makes of phrases that it lacks.

Each phrase is in turn taken out of the book and read as if it had never been taught. That needs one take.
"""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.phrases.aligned import Study
from lipfold.phrases.regression import Regression

TAUGHT_ODDS = 19.0  # One clip in twenty is taken to be an untaught phrase.
USUAL_ODDS = 19.0  # A confidence of 0.95 is answered at the usual strictness,
STRICTNESS_POWER = 2.0  # and the odds that are needed grow with this power of the strictness's odds.
MOST_TRIALS, MOST_TRIAL_TAKES = 20, 400
SOFT_MINIMUM = 12.0

# A book of one phrase has no other to take out, and its score is always 1.
LONE_DISTANCE, LONE_LEAD = 0.78, 0.35


class Certainty(NamedTuple):
    labels: Array  # Of the templates.
    untaught_lead: Array  # The best score's usual lead over the mean score, for an untaught phrase.
    untaught_distance: Array  # An untaught phrase's usual distance from the phrase that it is taken for.

    @classmethod
    def fit(cls, study: Study, speakers: Array) -> "Certainty":
        """With several `speakers`, each trial also leaves out the speaker whose takes it reads."""
        n_labels, rng = study.labels.max() + 1, np.random.default_rng(0)
        trials = [
            _trial(study, label, speakers, rng)
            for label in rng.permutation(n_labels)[:MOST_TRIALS]
            if n_labels > 1
        ]
        lead, distance = np.concatenate(trials).mean(axis=0) if trials else (0.0, LONE_DISTANCE)
        # Phrases that are all one on the lips must not make every distance look large.
        return cls(study.labels[study.templates], np.array(lead), np.array(max(distance, 0.1)))

    def chances(self, scores: Array, distances: Array) -> Array:
        """For each phrase, that it was the one said. What they leave of 1 is for an untaught phrase.

        The constants were chosen on the development corpora, for books of 1 to 26 phrases and 1 to 45 takes.
        """
        n_labels, best = len(scores), scores.argmax()
        lead = (scores[best] - 1 / n_labels) / (self.untaught_lead + 0.15) if n_labels > 1 else LONE_LEAD
        distance = nearness(distances[self.labels == best]) / self.untaught_distance
        # A space that has learned from pairs sets its own phrases further apart than it will new ones.
        flattery = (1 - n_labels / len(self.labels)) / (1 + n_labels / 13)
        evidence = 7.8 + 3.9 * lead - 11 * distance - 4 * flattery
        temperature = (self.untaught_lead + 0.13 / np.sqrt(n_labels)) / 5.1
        shares = np.exp((scores - scores[best]) / temperature)
        return shares / shares.sum() / (1 + np.exp(-evidence) / TAUGHT_ODDS)


def is_sure(confidence: float, strictness: float) -> bool:
    """Strictness 0 answers every clip in which the lips move, and 1 none."""
    allowed = confidence * (1 - strictness) ** STRICTNESS_POWER
    return strictness < 1 and allowed >= USUAL_ODDS * (1 - confidence) * strictness**STRICTNESS_POWER


def nearness(distances: Array) -> Array:
    """A distance to a phrase, from those to its takes along the last axis: between the least and the mean."""
    return -np.log(np.exp(-SOFT_MINIMUM * distances).mean(axis=-1)) / SOFT_MINIMUM


def _trial(study: Study, label: int, speakers: Array, rng: np.random.Generator) -> Array:
    """(takes, 2): the lead and the distance that the phrase's takes get from the rest of the book."""
    read, kept = study.labels == label, study.labels != label
    own = speakers == rng.choice(speakers[read])
    if len(set(study.labels[study.templates][(kept & ~own)[study.templates]])) == study.labels.max():
        read, kept = read & own, kept & ~own
    columns = np.flatnonzero(kept[study.templates])
    columns = rng.permutation(columns)[:MOST_TRIAL_TAKES] if len(columns) > MOST_TRIAL_TAKES else columns
    rows = study.templates[columns]
    labels = np.unique(study.labels[rows], return_inverse=True)[1]
    distances = study.distances[read][:, columns]
    scores = Regression.fit(study.distances[np.ix_(rows, columns)], labels).scores(distances)
    gaps = [nearness(row[labels == best]) for row, best in zip(distances, scores.argmax(axis=1), strict=True)]
    return np.column_stack([scores.max(axis=1) - scores.mean(axis=1), gaps])
