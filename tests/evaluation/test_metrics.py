from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.metrics import top_k_accuracy_score

from lipfold.evaluation import metrics
from lipfold.evaluation.predictions import UNREAD, Prediction
from lipfold.media.clip import Clip
from lipfold.phrases.reading import Candidate, Reading


def prediction(truth, ranking, confidence, **facts):
    candidates = tuple(Candidate(label, -rank) for rank, label in enumerate(ranking))
    reading = Reading(ranking[0] if confidence > 0.5 else None, confidence, candidates) if ranking else UNREAD
    return Prediction(Clip(Path("a"), truth), "fold", reading, **facts)


@given(st.integers(0, 500), st.integers(1, 500))
def test_the_interval_agrees_with_scipy(right, more):
    expected = binomtest(right, right + more).proportion_ci(method="wilson")
    assert metrics.wilson_interval(right, right + more) == pytest.approx(tuple(expected), abs=1e-6)


def test_accuracy_and_calibration_agree_with_scikit_learn():
    rng, labels = np.random.default_rng(0), np.array(list("abcde"))
    truths, confidences = rng.integers(0, 5, 300), rng.random(300)
    scores = rng.random((300, 5)) + confidences[:, None] * np.eye(5)[truths]
    rankings = labels[np.argsort(-scores)].tolist()
    predictions = list(map(prediction, labels[truths], rankings, confidences))
    found = metrics.figures(predictions)
    assert [found["accuracy"], found["top3"]] == [top_k_accuracy_score(truths, scores, k=k) for k in (1, 3)]
    right, claimed = calibration_curve(scores.argmax(axis=1) == truths, confidences, n_bins=10)
    bins = metrics.calibration(predictions)
    np.testing.assert_allclose([(row.right, row.confidence) for row in bins], np.c_[right, claimed])
    gap = np.average(np.abs(right - claimed), weights=np.histogram(confidences, 10, (0, 1))[0])
    assert metrics.calibration_error(bins) == pytest.approx(gap)


def test_a_worked_example_with_an_unread_clip_and_untaught_phrases():
    predictions = [
        prediction("a", "ab", 0.9),
        prediction("a", "ab", 0.4),
        prediction("a", "ba", 0.9),
        prediction("a", "", 0, error="no face"),
        prediction("z", "ab", 0.6, untaught=True),
    ]
    found = metrics.figures(predictions)
    names = ("accuracy", "answered_right", "answered_wrong", "unanswered", "untaught_answered")
    assert [found[name] for name in names] == [0.5, 0.25, 0.25, 0.5, 1.0]
    np.testing.assert_allclose(metrics.trade_off(predictions), [(1, 0.6, 0.4, 0.2), (0, 0.2, 0.4, 0.4)])


def test_speakers_who_differ_widen_the_interval():
    low, high = metrics.speaker_interval([{"right": right, "clips": 100} for right in (20, 40, 60, 80)])
    assert low < metrics.wilson_interval(200, 400)[0] - 0.1 and high > 0.65
