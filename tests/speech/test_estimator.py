import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from lipfold import InputError
from lipfold.speech import HybridRecogniser
from lipfold.speech.learning import backward
from lipfold.speech.network import Network, forward, log_softmax

SOUNDS = dict(zip("abcde", np.random.default_rng(0).normal(0, 2, (5, 6)), strict=True))
WORDS = ["abc", "dea", "ceb", "bd"]


def utter(text, rng):
    """Noisy frames that hold each letter's point for a while, and each word's span."""
    frames, spans = [np.zeros(6)] * rng.integers(6, 12), []
    for word in text.split():
        start = len(frames)
        frames += [SOUNDS[letter] for letter in word for _ in range(rng.integers(4, 8))]
        spans.append((word, start, len(frames)))
    frames += [np.zeros(6)] * 8
    return np.array(frames) + rng.normal(0, 0.5, (len(frames), 6)), spans


def examples(count, seed):
    rng = np.random.default_rng(seed)
    texts = [" ".join(rng.choice(WORDS, rng.integers(1, 4))) for _ in range(count)]
    sequences, spans = zip(*(utter(text, rng) for text in texts), strict=True)
    return list(sequences), texts, list(spans)


def recogniser(**options):
    return HybridRecogniser(hidden=(32,), window=5, epochs=6, random_state=0, **options)


@pytest.fixture(scope="module")
def fitted():
    return recogniser().fit(*examples(60, 1)[:2])


def test_transcripts_alone_teach_the_words_and_their_times(fitted):
    X, y, spans = examples(30, 2)
    assert fitted.score(X, y) > 0.95
    found, true = ([span[1:] for clip in clips for span in clip] for clips in (fitted.align(X, y), spans))
    assert np.abs(np.subtract(found, true)).mean() < 1.5


def test_shuffled_transcripts_teach_nothing():
    X, y, _ = examples(60, 1)
    assert recogniser().fit(X, y[::-1]).score(*examples(30, 2)[:2]) < 0.7


def test_given_spans_and_a_grammar_are_used():
    fitted = recogniser(grammar="public <s> = abc (dea | bd);").fit(*examples(60, 1))
    rng = np.random.default_rng(3)
    assert fitted.predict([utter(text, rng)[0] for text in ("abc bd", "abc dea ceb")]) == [
        "abc bd",
        "abc dea",
    ]


def test_phones_let_it_recognise_a_word_that_it_never_heard():
    lexicon = {word: " ".join(word) for word in [*WORDS, "edc"]}
    fitted = recogniser(lexicon=lexicon, grammar=f"public <s> = ({' | '.join(lexicon)})+;")
    fitted.fit(*examples(60, 1)[:2])
    assert fitted.predict([utter("abc edc", np.random.default_rng(3))[0]]) == ["abc edc"]


def test_missing_frames_and_a_single_frame_are_taken(fitted):
    sequence = utter("abc dea", np.random.default_rng(3))[0]
    sequence[::5] = np.nan
    assert fitted.predict([sequence, sequence[1:2], sequence[:1]]) == ["abc dea", "", ""]


def test_it_follows_scikit_learns_conventions(fitted):
    X, y, _ = examples(60, 1)
    with pytest.raises(NotFittedError):
        clone(fitted).predict(X)
    assert clone(fitted).fit(X, y).decode(X) == fitted.decode(X)
    assert cross_val_score(recogniser(), X, y, cv=2).min() > 0.8


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({}, [], [], "no sequences"),
        ({}, [np.ones((9, 2)), np.ones((9, 3))], ["a", "b"], r"X\[1\] has the shape"),
        ({}, [np.full((9, 2), np.inf)], ["a"], "infinity"),
        ({}, [np.ones((9, 2))], ["a", "b"], "2 transcripts"),
        ({}, [np.ones((9, 2))], [" "], r"y\[0\]"),
        ({"window": 0}, [np.ones((9, 2))], ["a"], "window"),
        ({"grammar": "public <s> = a | z;"}, [np.ones((9, 2))], ["a"], "words 'z'"),
        ({"lexicon": {"a": "A"}}, [np.ones((9, 2))], ["a b"], "lacks 'b'"),
    ],
)
def test_bad_input_is_named(options, X, y, message):
    with pytest.raises(InputError, match=message):
        HybridRecogniser(**options).fit(X, y)


def test_features_that_never_change_still_fit():
    assert len(recogniser().fit([np.ones((9, 2))] * 2, ["a", "b"]).predict([np.ones((9, 2))])) == 1


def test_gradients_agree_with_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in [(4, 5), (6, 4), (5, 3)]]
    inputs, truth = rng.normal(size=(7, 3)), np.eye(3)[rng.integers(3, size=7)]
    masks = [2.0 * rng.integers(2, size=(7, width)) for width in (5, 4)]

    def loss(layer, index, step):
        layer[index] += step
        value = -(truth * log_softmax(forward(layers, inputs, masks)[-1])).sum()
        layer[index] -= step
        return value

    *activations, logits = forward(layers, inputs, masks)
    gradients = list(map(np.zeros_like, layers))
    backward(layers, activations, masks, np.exp(log_softmax(logits)) - truth, gradients)
    for layer, gradient in zip(layers, gradients, strict=True):
        slopes = [(loss(layer, i, 1e-6) - loss(layer, i, -1e-6)) / 2e-6 for i in np.ndindex(layer.shape)]
        assert gradient.ravel() == pytest.approx(slopes, abs=1e-5)


def test_likelihoods_are_posteriors_over_priors():
    only_a_bias = np.log([[1.0, 1.0], [0.6, 0.4]])
    network = Network(np.array([0]), np.zeros(1), np.ones(1), [only_a_bias], np.log([0.8, 0.2]))
    likelihoods = np.exp(network.log_likelihoods(np.array([[5.0], [np.nan]])))
    assert likelihoods == pytest.approx(np.array([[0.75, 2], [1, 1]]))
