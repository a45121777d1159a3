from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipfold.demo.talker import Talker
from lipfold.features.activity import STILL, find_bursts, lip_activity, speech_span
from lipfold.media.clip import Clip, Frame
from lipfold.media.manifest import read_manifest
from lipfold.tracking.track import new_tracker, track_clip, track_frames


def tracked(frames, tracker="landmarks"):
    return track_frames(frames, new_tracker(tracker), name="test")


def as_given(pictures):
    return tracked((Frame(number / 25, picture) for number, picture in enumerate(pictures)), "none")


def test_activity_follows_the_true_speed_of_the_lips(talker_take):
    opening = Talker().say("water, please").shapes[:, 0]
    speed = np.abs(opening[2:] - opening[:-2])
    assert np.corrcoef(lip_activity(talker_take("water, please"))[2:], speed)[0, 1] > 0.65


def test_activity_looks_only_backwards(talker_take):
    take = talker_take("water")
    assert np.array_equal(lip_activity(take[:18]), lip_activity(take)[:18])


@pytest.mark.parametrize(
    "options",
    [{}, {"fps": 10}, {"fps": 60}, {"identity": 5, "light": 0.4, "noise": 4}, {"sway": 4}, {"vigour": 0.5}],
    ids=str,
)
def test_the_span_is_the_phrase(options):
    performance = Talker(**options).say("thank you", rest=0.8)
    assert speech_span(tracked(performance)) == pytest.approx(performance.phrases[0][:2], abs=0.22)


@pytest.mark.parametrize("options", [{"sway": 4}, {"noise": 12}, {"light": 0.3, "noise": 6}], ids=str)
def test_a_resting_face_has_no_span(talker_take, options):
    assert speech_span(talker_take(None, **options)) is None


def test_flickering_light_and_a_jolting_crop_are_not_movement(talker_take):
    take, random = talker_take(None), np.random.default_rng(0)
    pictures = []
    for picture in take.pictures:
        jolt = np.column_stack([np.eye(2), random.uniform(-0.7, 0.7, 2)])
        light = random.uniform(0.6, 0.9) + random.uniform(-0.1, 0.1) * np.linspace(-1, 1, 128)[:, None]
        pictures.append(cv2.warpAffine(picture, jolt, (128, 104), borderMode=cv2.BORDER_REPLICATE) * light)
    assert speech_span(replace(take, pictures=np.array(pictures, np.uint8))) is None


def test_a_clip_that_is_all_speech_is_kept_whole(talker_take):
    take = talker_take("water")[11:20]
    assert speech_span(take) == pytest.approx((take.times[0], take.times[-1]), abs=0.05)


def test_a_long_pause_inside_a_clip_loses_neither_half():
    performance = Talker().perform([0.5, "help me", 1.2, "up please", 0.5])
    first, second = performance.phrases
    assert speech_span(tracked(performance)) == pytest.approx((first.start, second.end), abs=0.22)


def test_clips_cut_to_the_mouth_work_too(talker_take):
    speaking, resting = (talker_take(text).pictures[:, 14:74, 20:108] for text in ("water", None))
    assert speech_span(as_given(speaking)) == pytest.approx(speech_span(talker_take("water")), abs=0.09)
    assert speech_span(as_given(resting)) is None


@pytest.mark.parametrize("shape", [(1, 60, 80), (9, 60, 80), (9, 1, 1)])
@pytest.mark.parametrize("level", [0, 255])
def test_blank_and_tiny_clips_never_moved(shape, level):
    take = as_given(np.full((*shape, 3), level, np.uint8))
    assert not lip_activity(take).any()
    assert speech_span(take) is None


@given(st.lists(st.sampled_from([0.0, 0.0, 0.0, 0.1, 2.0]), min_size=1, max_size=80))
def test_bursts_hold_each_moving_frame_once_and_part_only_at_long_pauses(values):
    activity = np.array(values)
    bursts = find_bursts(np.arange(len(values)) / 10, activity)
    marks = "".join("x" if value > STILL else "." for value in values)
    assert [len(burst) for burst in bursts] == [run.count("x") for run in marks.split(".....") if "x" in run]
    assert [frame for burst in bursts for frame in burst] == np.flatnonzero(activity > STILL).tolist()


def test_real_stillness_and_real_pauses(data):
    assert speech_span(track_clip(Clip(data / "awkward/still_face.mp4"))) is None
    padded, clean = (
        track_clip(Clip(data / name)) for name in ("awkward/long_pauses.mp4", "grid/s1/lbaq6p.mp4")
    )
    assert np.ptp(speech_span(padded)) == pytest.approx(np.ptp(speech_span(clean)), abs=0.15)


@pytest.mark.parametrize(
    ("manifest", "tracker"), [("grid/digits.csv", "landmarks"), ("miracl_mouths/clips.csv", "none")]
)
def test_tight_corpus_clips_keep_their_speech(data, manifest, tracker):
    takes = [track_clip(clip, tracker) for clip in read_manifest(data / manifest)[:400:20]]
    assert np.mean([np.ptp(speech_span(take)) / np.ptp(take.times) for take in takes]) > 0.93
