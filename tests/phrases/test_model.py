from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

from lipfold import InputError
from lipfold.core.arrays import from_bytes, to_bytes
from lipfold.core.warping import resample
from lipfold.demo.talker import Talker
from lipfold.features.mouth import steady_mouth
from lipfold.phrases import SequenceClassifier, aligned, regression
from lipfold.phrases.certainty import is_sure
from lipfold.phrases.model import Example, PhraseModel
from lipfold.tracking.track import new_tracker, track_frames


def gestures(n_labels, n_takes, seed=0, noise=0.3):
    """Smooth curves, each at another tempo, offset and noise. Every seed gives the same curves."""
    curves, rng = np.random.default_rng(0).normal(size=(n_labels, 6, 12)), np.random.default_rng(seed + 1)
    takes = [resample(curve, rng.integers(15, 30)) for curve in curves for _ in range(n_takes)]
    noisy = [take + rng.normal(size=12) + noise * rng.normal(size=take.shape) for take in takes]
    return noisy, np.repeat([f"p{label}" for label in range(n_labels)], n_takes).tolist()


@pytest.fixture(scope="module")
def mouth(talker_take):
    return lambda text, seed: steady_mouth(talker_take(text, seed))


@pytest.fixture(scope="module")
def examples(mouth, phrases):
    return [Example(mouth(phrase, seed), phrase) for phrase in phrases for seed in (1, 2, 3)]


@pytest.fixture(scope="module")
def model(examples):
    return PhraseModel.fit(examples)


def chewing(seed):
    return steady_mouth(track_frames(iter(Talker().chew(1.5, seed=seed)), new_tracker("landmarks"), name=""))


@pytest.mark.parametrize("takes", [slice(None), slice(None, None, 3)], ids=["three takes", "one take"])
def test_taught_phrases_are_answered_and_nothing_else(examples, mouth, phrases, takes):
    model = PhraseModel.fit(examples[takes])
    assert [model.read(mouth(phrase, 6)).label for phrase in phrases] == list(phrases)
    for other in (mouth("good morning", 6), mouth("open the window", 6), chewing(0)):
        reading = model.read(other)
        assert reading.label is None and len(reading.candidates) == len(phrases)
    assert model.read(mouth("", 1)).candidates == ()


def test_a_book_of_one_phrase_still_tells_it_from_others(examples, mouth):
    model = PhraseModel.fit(examples[:3])
    assert [model.read(mouth(text, 6)).label for text in ("water", "thank you")] == ["water", None]


def test_strictness_runs_from_always_to_never(model, mouth):
    assert model.read(mouth("good morning", 6), strictness=0).label is not None
    assert model.read(mouth("water", 6), strictness=1).label is None
    assert is_sure(0.951, 0.5) and not is_sure(0.949, 0.5) and not is_sure(1.0, 1)


def test_a_take_to_ignore_silences_its_like_at_any_strictness(examples, mouth, phrases):
    ignored = [Example(mouth("help me", 1), None), Example(mouth("", 1), None)]
    model = PhraseModel.fit(ignored + examples)
    reading = model.read(mouth("help me", 6), strictness=0)
    assert reading.label is None and {candidate.label for candidate in reading.candidates} == set(phrases)
    assert model.read(mouth("help me up", 6)).label == "help me up"


def test_advice_names_lookalikes_lone_takes_and_a_mislabelled_one(examples, model, mouth):
    assert model.advice[1:] == ([], [], [])
    twins = [Example(mouth(text, seed), text) for text in ("my pen", "by men") for seed in (1, 2)]
    advice = PhraseModel.fit([*examples, *twins, Example(mouth("good morning", 6), "good morning")]).advice
    assert advice.lookalikes == [("by men", "my pen")]
    assert "good morning" in advice.weak and "water" not in advice.weak
    wrong = [Example(mouth("", 1), None), *examples, Example(mouth("water", 6), "thank you")]
    assert PhraseModel.fit(wrong).advice.suspects == [(len(wrong) - 1, "water")]


def test_depth_that_is_noise_gets_no_weight_and_may_be_missing(examples, model, mouth, phrases):
    rng = np.random.default_rng(0)

    def deep(mouth):
        return replace(mouth, depth=rng.normal(size=mouth.images.shape).astype(np.float32))

    with_depth = PhraseModel.fit([Example(deep(each), label) for each, label, _ in examples])
    assert with_depth.views[0].judge.weights[1] < 0.02
    for phrase in phrases:
        plain = mouth(phrase, 6)
        assert with_depth.read(deep(plain)).label == phrase
        assert with_depth.read(plain) == model.read(plain) == model.read(deep(plain))


def test_a_stored_model_reads_the_same(model, mouth):
    loaded = PhraseModel.from_arrays(from_bytes(to_bytes(model.to_arrays())))
    assert loaded.read(mouth("water", 6)) == model.read(mouth("water", 6)) and loaded.advice == model.advice


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(1, 9), st.sampled_from(["a", "b", "c", None])), max_size=6), st.booleans()
)
def test_degenerate_books_give_finite_readings(takes, constant):
    rng = np.random.default_rng(0)
    examples = [
        Example(rng.random((frames, 3)) * (not constant), label) for frames, label in [(4, "a"), *takes]
    ]
    model = PhraseModel.fit(examples)
    for frames in (1, 5, 400):
        reading = model.read(rng.random((frames, 3)))
        assert 0 <= reading.confidence <= 1 and np.isfinite([c.score for c in reading.candidates]).all()
    assert all(0 <= strength <= 1 for strength in model.advice.strengths.values())


def test_a_long_phrase_among_short_ones_is_read(mouth):
    long = "I would like to speak to my family about what the doctor said"
    model = PhraseModel.fit([Example(mouth(text, 0), text) for text in ("yes", "no", "pain", "stop", long)])
    assert [model.read(mouth(long, seed)).label for seed in (6, 7)] == [long] * 2


def test_takes_past_the_limit_are_learned_from_but_not_kept(monkeypatch):
    monkeypatch.setattr(aligned, "MOST_TEMPLATES", 10)
    model = PhraseModel.fit([Example(*pair) for pair in zip(*gestures(5, 8), strict=True)])
    assert np.bincount(model.views[0].certainty.labels).tolist() == [2] * 5
    new, labels = gestures(5, 2, seed=1)
    assert [model.read(sequence).label for sequence in new] == labels


def test_the_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    taught, new, labels = rng.random((12, 8)), rng.random((3, 8)), np.arange(12) % 4
    likeness = [np.exp(-regression.SHARPNESS * table) for table in (taught, new)]
    first, second = (table - table.mean(axis=1, keepdims=True) for table in likeness)
    expected = Ridge(regression.RIDGE).fit(first, np.eye(4)[labels]).predict(second)
    assert np.allclose(regression.Regression.fit(taught, labels).scores(new), expected)


def test_the_estimator_cross_validates_and_shuffled_labels_fail():
    sequences, labels = gestures(6, 6)
    assert cross_val_score(SequenceClassifier(), sequences, labels, cv=2).mean() > 0.95
    shuffled = np.random.default_rng(0).permutation(labels)
    assert cross_val_score(SequenceClassifier(), sequences, shuffled, cv=2).mean() < 0.4


@pytest.mark.parametrize("reader", ["aligned", "rfma", "rfma-printed", "hmm"])
def test_every_reader_is_an_estimator(reader):
    sequences, labels = gestures(3, 2, noise=0.05)
    classifier = SequenceClassifier(reader).fit(sequences, labels)
    assert classifier.decision_function(sequences).shape == (6, 3)
    assert reader == "rfma-printed" or classifier.score(sequences, labels) == 1
    with pytest.raises(InputError, match=r"X\[0\] has"):
        classifier.predict([np.ones((5, 4))])
    with pytest.raises(ValueError, match="NaN"):
        classifier.predict([np.full((5, 12), np.nan)])
    with pytest.raises(InputError, match="unknown setting 'nonsense'"):
        SequenceClassifier(reader, settings={"nonsense": 1}).fit(sequences, labels)
