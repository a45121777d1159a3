"""Which phrases look alike or need another take, and which takes look mislabelled."""

from typing import NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.phrases.aligned import Study
from lipfold.phrases.certainty import nearness

USUAL_DISTANCE = 0.77  # Between two phrases; a book with few has too few pairs to tell its own.
ALIKE = 0.7  # Of the usual distance.
SUSPECT = 1.1  # How much further a take must lie from its own phrase than from another.
CLEAR = 0.7  # A take this much nearer to its own phrase than to any other is as safe as can be told.
ENOUGH_TAKES = 3
WEAK = 0.6


class Advice(NamedTuple):
    strengths: dict[str, float]  # From 0 to 1.
    lookalikes: list[tuple[str, str]]
    weak: list[str]  # Phrases that need another take.
    suspects: list[tuple[int, str]]  # An example's number, and the phrase that it looks more like.


def advise(study: Study, phrases: list[str]) -> Advice:
    """Labels past the last of `phrases` belong to takes that are to be ignored."""
    numbers = range(len(phrases))
    template_labels = study.labels[study.templates]
    others = study.plain_distances.copy()
    others[study.templates, np.arange(len(study.templates))] = np.inf
    nearest = np.column_stack([others[:, template_labels == label].min(axis=1) for label in numbers])

    strengths, suspects = {}, []
    for label, phrase in enumerate(phrases):
        takes = np.flatnonzero(study.labels == label)
        rivals = np.where(np.arange(len(phrases)) == label, USUAL_DISTANCE, nearest[takes])
        ratios = nearest[takes, label] / (rivals.min(axis=1) + 1e-6) if len(takes) > 1 else np.array([CLEAR])
        safety = np.mean(np.interp(ratios, (CLEAR, SUSPECT), (1, 0)))
        strengths[phrase] = round(float(safety) * min((len(takes) + 1) / (ENOUGH_TAKES + 1), 1), 2)
        suspects += [
            (int(take), phrases[rival])
            for take, ratio, rival in zip(takes, ratios, rivals.argmin(axis=1), strict=True)
            if ratio > SUSPECT and rival != label
        ]
    weak = [phrase for phrase, strength in strengths.items() if strength < WEAK]
    trusted = ~np.isin(np.arange(len(study.labels)), [take for take, _ in suspects])
    alike = [(phrases[first], phrases[second]) for first, second in _lookalikes(study, len(phrases), trusted)]
    return Advice(strengths, alike, weak, suspects)


def _lookalikes(study: Study, n_phrases: int, trusted: Array) -> list[tuple[int, int]]:
    """Closest first."""
    members = [study.labels == label for label in range(n_phrases)]
    members = [takes & trusted if (takes & trusted)[study.templates].any() else takes for takes in members]
    to_phrases = np.column_stack(
        [nearness(study.plain_distances[:, takes[study.templates]]) for takes in members]
    )
    table = np.array([to_phrases[takes].mean(axis=0) for takes in members])
    firsts, seconds = np.triu_indices(n_phrases, 1)
    gaps = (table + table.T)[firsts, seconds] / 2
    usual = np.median(gaps) if n_phrases > 3 else USUAL_DISTANCE
    return [(firsts[pair], seconds[pair]) for pair in np.argsort(gaps) if gaps[pair] < ALIKE * usual]
