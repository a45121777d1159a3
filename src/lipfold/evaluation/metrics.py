"""Figures from predictions. Shares run from 0 to 1."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from lipfold.core.arrays import Array
from lipfold.evaluation.predictions import Evaluation, Prediction
from lipfold.media.text import natural_key

Z_95 = 1.959964
CALIBRATION_BINS = 10


class Bin(NamedTuple):
    low: float
    high: float
    clips: int
    confidence: float
    right: float


def summarise(evaluation: Evaluation) -> dict[str, Any]:
    """The figures of the unaltered clips, with those of each change, speaker and fold beside them."""
    clean = unchanged(evaluation.predictions)
    whole = figures(clean)
    speakers = _figures_by(clean, lambda prediction: prediction.clip.speaker)
    changes = _figures_by(evaluation.predictions, lambda prediction: prediction.change)
    bins = calibration(clean)
    return whole | {
        "speaker_interval": speaker_interval(list(speakers.values())),
        "chance": _share(1 / len(p.reading.candidates) for p in clean if p.best and not p.untaught),
        "calibration_error": calibration_error(bins),
        "calibration": [row._asdict() for row in bins],
        "changes": {name: f | {"lost": whole["accuracy"] - f["accuracy"]} for name, f in changes.items()},
        "speakers": speakers,
        "folds": _figures_by(clean, lambda prediction: prediction.fold),
        "unusable": len(evaluation.unusable),
        "settings": evaluation.provenance(),
    }


def unchanged(predictions: Sequence[Prediction]) -> list[Prediction]:
    return [prediction for prediction in predictions if prediction.change is None]


def figures(predictions: Sequence[Prediction]) -> dict[str, Any]:
    """Accuracy is that of the best candidate, over clips of taught phrases, "not sure" aside."""
    taught = [prediction for prediction in predictions if not prediction.untaught]
    untaught = [prediction for prediction in predictions if prediction.untaught]
    right = sum(prediction.within(1) for prediction in taught)
    return {
        "accuracy": right / len(taught) if taught else None,
        "interval": wilson_interval(right, len(taught)),
        "top3": _share(prediction.within(3) for prediction in taught),
        "clips": len(taught),
        "right": right,
        "answered_right": _share(p.reading.label == p.clip.label for p in taught),
        "answered_wrong": _share(p.reading.label not in (None, p.clip.label) for p in taught),
        "unanswered": _share(p.reading.label is None for p in taught),
        "untaught_clips": len(untaught),
        "untaught_answered": _share(p.reading.label is not None for p in untaught),
    }


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    """The 95% score interval of a share of independent trials."""
    centre = (right + Z_95**2 / 2) / (total + Z_95**2)
    half = Z_95 * math.sqrt(right * (total - right) / max(total, 1) + Z_95**2 / 4) / (total + Z_95**2)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def speaker_interval(speakers: Sequence[dict[str, Any]]) -> tuple[float, float] | None:
    """The 95% bootstrap interval over whole speakers, whose clips are not independent of each other."""
    counts = np.array([(speaker["right"], speaker["clips"]) for speaker in speakers if speaker["clips"]])
    if len(counts) < 3:
        return None
    right, clips = np.random.default_rng(0).choice(counts, (4000, len(counts))).sum(axis=1).T
    low, high = np.quantile(right / clips, (0.025, 0.975))
    return float(low), float(high)


def calibration(predictions: Sequence[Prediction]) -> list[Bin]:
    """How often the first candidate is right at each confidence. An untaught phrase is never right."""
    confidences, right = _ranked(predictions)
    places = np.minimum(confidences * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return [
        Bin(
            place / CALIBRATION_BINS,
            (place + 1) / CALIBRATION_BINS,
            int(np.sum(places == place)),
            float(confidences[places == place].mean()),
            float(right[places == place].mean()),
        )
        for place in np.unique(places).tolist()
    ]


def calibration_error(bins: Sequence[Bin]) -> float | None:
    """The expected calibration error: the mean gap between confidence and being right."""
    total = sum(row.clips for row in bins)
    return sum(row.clips * abs(row.confidence - row.right) for row in bins) / total if total else None


def trade_off(predictions: Sequence[Prediction]) -> tuple[Array, Array]:
    """The shares of clips left unanswered and answered wrongly, as the confidence asked for falls."""
    confidences, right = _ranked(predictions)
    order = np.argsort(-confidences)
    last_of_ties = np.flatnonzero(np.diff(confidences[order], append=-1))
    answered, wrong = np.r_[0, last_of_ties + 1], np.r_[0, np.cumsum(~right[order])[last_of_ties]]
    return 1 - answered / len(predictions), wrong / len(predictions)


def confusions(predictions: Sequence[Prediction]) -> Counter[tuple[str, str | None]]:
    """Counts of (what was said, the first candidate) over taught phrases."""
    return Counter((p.clip.label or "", p.best) for p in predictions if not p.untaught)


def _ranked(predictions: Sequence[Prediction]) -> tuple[Array, Array]:
    ranked = [prediction for prediction in predictions if prediction.best is not None]
    return np.array([p.reading.confidence for p in ranked]), np.array([p.within(1) for p in ranked], bool)


def _figures_by(
    predictions: Sequence[Prediction], name_of: Callable[[Prediction], str | None]
) -> dict[str, dict[str, Any]]:
    groups = defaultdict(list)
    for prediction in predictions:
        if name := name_of(prediction):
            groups[name].append(prediction)
    return {name: figures(groups[name]) for name in sorted(groups, key=natural_key)}


def _share(values: Iterable[float]) -> float | None:
    listed = list(values)
    return sum(listed) / len(listed) if listed else None
