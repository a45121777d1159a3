"""Which phrases look alike or need another take, and which takes look mislabelled."""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.phrases.aligned import Study
from lipfold.phrases.certainty import nearness

USUAL_DISTANCE = 0.77  # Between two phrases; a book with few has too few pairs to tell its own.
ALIKE = 0.72  # Of the usual distance.

# A take's doubt is its distance from the rest of its phrase, over that from the nearest other phrase.
CLEAR, LOST = 0.72, 1.05
SUSPECT, SUSPECT_OVER_MEDIAN = 0.97, 1.38
ENOUGH_TAKES = 3
WEAK, TOLD_APART = 0.6, 0.95  # Strengths.


class Advice(NamedTuple):
    strengths: dict[str, float]  # From 0 to 1.
    lookalikes: list[tuple[str, str]]
    weak: list[str]  # Phrases that need another take.
    suspects: list[tuple[int, str]]  # An example's number, and the phrase that it looks more like.


def advise(study: Study, phrases: list[str]) -> Advice:
    """Labels past the last of `phrases` belong to takes that are to be ignored."""
    rivals, doubts = _doubts(study, len(phrases))
    judged = ~np.isnan(doubts)
    limit = max(SUSPECT, SUSPECT_OVER_MEDIAN * np.median(doubts[judged])) if judged.any() else np.inf
    suspect = (doubts > limit) & (rivals != study.labels)
    for take in np.flatnonzero(suspect):  # One wrong take casts doubt on the others of its phrase too.
        suspect[take] = doubts[take] == doubts[study.labels == study.labels[take]].max()
    safety = np.interp(np.nan_to_num(doubts), (CLEAR, LOST), (1, 0))
    strengths = {}
    for label, phrase in enumerate(phrases):
        own = safety[study.labels == label]
        strengths[phrase] = round(float(own.mean()) * min((len(own) + 1) / (ENOUGH_TAKES + 1), 1), 2)
    close = [
        (phrases[first], phrases[second]) for first, second in _lookalikes(study, len(phrases), ~suspect)
    ]
    return Advice(
        strengths,
        [pair for pair in close if min(map(strengths.__getitem__, pair)) < TOLD_APART],
        [phrase for phrase, strength in strengths.items() if strength < WEAK],
        [(int(take), phrases[rivals[take]]) for take in np.flatnonzero(suspect)],
    )


def _doubts(study: Study, n_phrases: int) -> tuple[Array, Array]:
    """Each take's nearest other phrase, and its doubt: NaN for a phrase's only take."""
    members = study.labels[study.templates, None] == np.arange(n_phrases)
    others = np.arange(len(study.labels))[:, None] != study.templates
    counts = others.astype(float) @ members
    means = (study.fair_distances * others) @ members / np.where(counts, counts, np.nan)
    own = study.labels[:, None] == np.arange(n_phrases)
    to_own = np.where(own.any(axis=1), np.where(own, means, 0).sum(axis=1), np.nan)
    to_rivals = np.where(own, USUAL_DISTANCE, means)
    return to_rivals.argmin(axis=1), to_own / (to_rivals.min(axis=1) + 1e-6)


def _lookalikes(study: Study, n_phrases: int, trusted: Array) -> list[tuple[int, int]]:
    """Closest first."""
    members = [study.labels == label for label in range(n_phrases)]
    members = [takes & trusted if (takes & trusted)[study.templates].any() else takes for takes in members]
    to_phrases = np.column_stack(
        [nearness(study.fair_distances[:, takes[study.templates]]) for takes in members]
    )
    table = np.array([to_phrases[takes].mean(axis=0) for takes in members])
    firsts, seconds = np.triu_indices(n_phrases, 1)
    gaps = (table + table.T)[firsts, seconds] / 2
    usual = np.median(gaps) if n_phrases > 3 else USUAL_DISTANCE
    return [(firsts[pair], seconds[pair]) for pair in np.argsort(gaps) if gaps[pair] < ALIKE * usual]
