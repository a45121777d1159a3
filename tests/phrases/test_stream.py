import gc
import json
import tracemalloc

import numpy as np
import pytest

from lipfold import ClipError
from lipfold.demo.talker import Talker
from lipfold.features.activity import speech_span
from lipfold.media.clip import Frame
from lipfold.phrases.reading import Candidate, Reading
from lipfold.phrases.segments import LONGEST_PHRASE, split_take
from lipfold.phrases.stream import Stream
from lipfold.tracking.landmarks import LandmarkTracker
from lipfold.tracking.track import AsGiven, track_frames

READING = Reading("water", 0.9, (Candidate("water", 1.0),))


def new_stream(tracker=LandmarkTracker):
    return Stream(tracker, lambda take: READING)


def push_all(stream, frames):
    return [event for frame in frames for event in stream.push(frame.image, frame.time)]


def timed(images, fps=25):
    return [Frame(number / fps, image) for number, image in enumerate(images)]


def images(performance):
    return [frame.image for frame in performance]


def spans(items):
    return np.array([(item.start, item.end) for item in items])


@pytest.fixture(scope="module")
def mouths(talker_take):
    """Pictures cut to the mouth, for long streams that need no tracking: one phrase, and a second of rest."""
    pictures = talker_take("thank you").pictures[:, 12:76, 24:104]
    return list(pictures), [pictures[-1]] * 25


@pytest.mark.parametrize(
    "options",
    [{}, {"fps": 10}, {"fps": 60}, {"identity": 1, "light": 0.4, "noise": 4}, {"sway": 4}, {"vigour": 0.5}],
    ids=str,
)
def test_each_phrase_is_found_once_and_promptly(options):
    performance = Talker(**options).perform([0.6, "yes", 0.9, "call the nurse", 1.2, "no", 0.9])
    stream, events = new_stream(), []
    for frame in performance:
        for event in stream.push(frame.image, frame.time):
            assert frame.time - event.end < 0.55
            events.append(event)
    assert spans(events) == pytest.approx(spans(performance.phrases), abs=0.22)
    assert stream.flush() == []


@pytest.mark.parametrize("fps", [10, 15, 30])
@pytest.mark.parametrize(("pause", "count"), [(0.4, 1), (0.7, 2)])
def test_lips_may_freeze_briefly_inside_a_phrase(fps, pause, count):
    frames = images(Talker(fps=fps).say("open the window", rest=0.8))
    middle = len(frames) // 2
    frames[middle:middle] = [frames[middle]] * round(pause * fps)
    assert len(push_all(new_stream(), timed(frames, fps))) == count


def test_a_resting_face_that_sways_and_blinks_gives_nothing():
    stream = new_stream()
    for frame in Talker(sway=3, noise=4).rest(40):
        assert stream.push_frame(frame) == []
        assert stream.sighting is not None
        assert not stream.speaking


def test_a_phrase_is_trimmed_alike_from_a_stream_and_from_a_file():
    frames = list(Talker().perform([1.5, "water", 1.5, "thank you", 1.5]))
    whole = track_frames(frames, LandmarkTracker(), name="test")
    events, parts = push_all(new_stream(), frames), split_take(whole)
    halves = whole[: len(whole) // 2], whole[len(whole) // 2 :]
    for event, part, half in zip(events, parts, halves, strict=True):
        assert np.array_equal(event.take.pictures, part.pictures)
        assert speech_span(event.take) == speech_span(half) == (event.start, event.end)
        assert min(event.start - part.times[0], part.times[-1] - event.end) > 0.3


def test_splitting_a_resting_take_gives_nothing(talker_take):
    assert split_take(talker_take(None)) == []


def test_another_person_starts_afresh():
    first, second = (images(Talker(identity).say("good morning", rest=0.12)) for identity in (0, 3))
    stream = new_stream()
    before, after = push_all(stream, timed(first + second)) + stream.flush()
    assert before.take.times[-1] < len(first) / 25 <= after.take.times[0]


def test_losing_the_face_ends_the_phrase():
    frames = images(Talker().say("water", rest=0.2))
    stream = new_stream()
    [event] = push_all(stream, timed(frames + [np.zeros_like(frames[0])] * 25))
    assert event.end < len(frames) / 25
    assert stream.sighting is None


def test_a_cut_in_the_video_is_no_phrase(mouths):
    phrase, rest = mouths
    assert push_all(new_stream(AsGiven), timed(rest + [phrase[14]] * 25 + rest)) == []


def test_pictures_of_a_new_size_start_afresh(mouths):
    phrase, rest = mouths
    frames = timed(phrase[:-8] + [picture[4:] for picture in phrase[4:] + rest])
    assert [event.take.pictures.shape[1] for event in push_all(new_stream(AsGiven), frames)] == [64, 60]


def test_endless_movement_is_no_phrase_and_the_next_phrase_is_heard(mouths):
    phrase, rest = mouths
    babble = (phrase[10:26] + phrase[26:10:-1]) * round(LONGEST_PHRASE)
    [event] = push_all(new_stream(AsGiven), timed(babble + rest + phrase + rest))
    assert event.start > len(babble + rest) / 25


def test_a_phrase_is_heard_over_lips_that_always_tremble():
    performance = Talker(size=(160, 120), zoom=2, offset=(0, -0.35), sway=0).perform([19.0, "water", 1.0])
    performance.shapes[:, 0] += 0.12 + 0.06 * np.sin(2 * np.pi * 4 * performance.times)
    assert spans(push_all(new_stream(AsGiven), performance)) == pytest.approx(
        spans(performance.phrases), abs=0.25
    )


def test_flush_reads_the_phrase_under_way_and_lets_time_start_again(mouths):
    stream = new_stream(AsGiven)
    for _ in range(2):
        assert push_all(stream, timed(mouths[0][:24])) == []
        assert stream.speaking
        assert len(stream.flush()) == 1
        assert not stream.speaking


@pytest.mark.parametrize("hands_free", [True, False])
def test_a_switch_holds_one_phrase_across_long_pauses(mouths, hands_free):
    phrase, rest = mouths
    frames, release = timed(phrase + rest + phrase + rest), len(phrase + rest) + 22
    stream = new_stream(AsGiven)
    stream.hands_free = hands_free
    stream.begin()
    assert push_all(stream, frames[:release]) == []
    [event] = stream.end()
    assert len(event.take) == release
    assert push_all(stream, frames[release:]) == stream.end() == []


def test_without_hands_free_only_the_switch_counts_and_it_has_a_limit(mouths):
    phrase, rest = mouths
    frames = timed(phrase + rest * 20)
    stream = new_stream(AsGiven)
    stream.hands_free = False
    assert push_all(stream, frames) + stream.flush() == []
    stream.begin()
    [event] = push_all(stream, frames)
    assert np.ptp(event.take.times) == pytest.approx(LONGEST_PHRASE, abs=0.05)


def test_memory_does_not_grow(mouths):
    cycle, stream, used = mouths[0] + mouths[1], new_stream(AsGiven), []
    tracemalloc.start()
    try:
        for number in range(60 * len(cycle)):
            stream.push(cycle[number % len(cycle)].copy(), number / 25)
            if number % (20 * len(cycle)) == 20 * len(cycle) - 1:
                gc.collect()
                used.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert used[-1] - used[0] < 30_000


def test_an_event_as_json(mouths):
    [event] = push_all(new_stream(AsGiven), timed(mouths[0] + mouths[1]))
    assert json.loads(json.dumps(event.to_json())) == {
        "label": "water",
        "confidence": 0.9,
        "candidates": [{"label": "water", "score": 1.0}],
        "start": pytest.approx(event.start),
        "end": pytest.approx(event.end),
    }


def test_a_bad_frame_is_refused_and_the_stream_goes_on(mouths):
    frames, stream = timed(mouths[0] + mouths[1]), new_stream(AsGiven)
    push_all(stream, frames[:15])
    with pytest.raises(ClipError, match="must rise"):
        stream.push(frames[15].image, 0.0)
    with pytest.raises(ClipError, match="uint8"):
        stream.push(frames[15].image / 255, frames[15].time)
    assert len(push_all(stream, frames[15:])) == 1
