import numpy as np
import pytest

from lipfold.demo.talker import Chew, Talker
from lipfold.demo.visemes import Shape


def images(performance):
    return np.array([frame.image for frame in performance])


def test_a_seed_fixes_a_take_and_another_varies_it():
    talker = Talker(size=(96, 72))
    first, again, other = (talker.say("water", seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(images(first), images(again))
    assert first.seconds != other.seconds
    assert np.abs(first.lips[0] - other.lips[0]).max() > 0.2


def test_lips_close_for_p_open_for_a_and_rest_around_the_phrase():
    performance = Talker(fps=100).say("papa")
    opening = Shape(*performance.shapes.T).opening
    _, a, p, _ = (opening[round(50 * (gesture.start + gesture.end))] for gesture in performance.gestures)
    assert p < 0.15 < 0.7 < a
    assert max(opening[0], opening[-1]) < 0.01


def test_a_script_is_acted_in_order_at_the_size_and_rate_asked_for():
    performance = Talker(size=(90, 120), fps=12).perform([0.5, "yes please", 1.0, Chew(1.0), "你好"])
    first, second = performance.phrases
    assert (first.start, first.text, second.text) == (0.5, "yes please", "你好")
    assert first.end + 2.0 <= second.start < second.end
    assert [word.text for word in performance.words] == ["yes", "please", "你好"]
    assert images(performance).shape == (round(12 * performance.seconds), 120, 90, 3)


@pytest.mark.parametrize("roll", [0, 90, 200])
def test_the_true_contour_surrounds_the_drawn_mouth(roll):
    performance = Talker(roll=roll, noise=0).say("a", rest=0.1)
    widest = performance.shapes[:, 0].argmax()
    x, y = performance.lips[widest, 20:].mean(axis=0).round().astype(int)
    assert images(performance)[widest, y, x].max() < 90
    assert images(performance)[0, y, x].max() > 120
