import numpy as np
import pytest

from lipfold import InputError
from lipfold.core.arrays import from_bytes, to_bytes
from lipfold.demo.talker import Talker
from lipfold.features.mouth import steady_mouth
from lipfold.media.clip import Frame
from lipfold.tracking.contours import examples, with_mirror_images
from lipfold.tracking.follower import Follower
from lipfold.tracking.landmarks import LandmarkTracker
from lipfold.tracking.points import frame_points
from lipfold.tracking.pose import Pose, cut
from lipfold.tracking.take import OUTER_LIPS, Take
from lipfold.tracking.track import (
    LEARNED_TRACKERS,
    AsGiven,
    learn_tracker,
    new_tracker,
    retrack,
    track_frames,
)


class CountingGuide(LandmarkTracker):
    def __init__(self):
        super().__init__()
        self.times = []

    def push(self, frame):
        self.times.append(frame.time)
        return super().push(frame)


@pytest.fixture(scope="module", params=LEARNED_TRACKERS)
def model(request, talker_take, phrases):
    learned = learn_tracker(request.param, [talker_take(phrase, 1) for phrase in phrases])
    return request.param, from_bytes(to_bytes(learned))


def follow(model, frames):
    guide = CountingGuide()
    tracker = new_tracker(*model, guide=guide)
    return [tracker.push(frame) for frame in frames], guide.times


def lip_error(sightings, lips):
    """Mean distance from the drawn outer lips, in mouth widths."""
    found = np.array([frame_points(sighting) for sighting in sightings])
    width = np.linalg.norm(lips[:, 10] - lips[:, 0], axis=-1).mean()
    return np.linalg.norm(found[:, OUTER_LIPS] - lips[:, OUTER_LIPS], axis=-1).mean() / width


@pytest.mark.parametrize("view", [{}, {"roll": 20, "zoom": 0.8, "sway": 2}, {"light": 0.5}])
def test_it_follows_a_new_phrase_alone_as_closely_as_the_mesh(model, view):
    performance = Talker(**view).say("open the window", seed=5)
    frames = list(performance)
    sightings, guided = follow(model, frames)
    mesh = LandmarkTracker(key_interval=0)
    assert guided == [0]
    assert lip_error(sightings, performance.lips) < lip_error(map(mesh.push, frames), performance.lips) + 0.02
    found, drawn = (
        np.linalg.norm(lips[:, 15] - lips[:, 5], axis=1)
        for lips in (np.array([frame_points(sighting) for sighting in sightings]), performance.lips)
    )
    assert np.corrcoef(found, drawn)[0, 1] > 0.8


def test_the_picture_follows_a_zoom_but_not_a_pucker(model):
    frames = list(Talker(sway=0).say("you two move soon", seed=5))
    zooms = np.linspace(1, 1.3, len(frames))
    for index, (frame, zoom) in enumerate(zip(frames, zooms, strict=True)):
        zoomed = cut(frame.image, Pose.taking(160 + 140j, 160 + 140j, zoom), frame.image.shape[1::-1])
        frames[index] = frame._replace(image=zoomed)
    tracker = new_tracker(*model)
    sizes = zooms * [Pose.of(tracker.push(frame).transform).scale for frame in frames]
    assert tracker.stand_ins == 0
    assert np.abs(np.log(sizes / sizes[0])).max() < 0.08


def test_it_notices_a_jump_and_recovers_in_that_frame(model):
    performance = Talker().say("thank you", seed=5)
    frames = [f._replace(image=np.roll(f.image, 60 * (i >= 20), axis=1)) for i, f in enumerate(performance)]
    sightings, guided = follow(model, frames)
    assert guided == [0, frames[20].time]
    assert lip_error(sightings[20:], performance.lips[20:] + np.array([60, 0])) < 0.1


@pytest.mark.parametrize("noise", [0, 255])
def test_a_short_gap_is_bridged_and_a_long_one_is_not(model, noise):
    frames = list(Talker().rest(2.0, seed=5))
    rng = np.random.default_rng(0)
    for index in range(10, 30):
        frames[index] = Frame(frames[index].time, rng.integers(0, noise + 1, frames[0].image.shape, np.uint8))
    states = [sighting and sighting.seen for sighting in follow(model, frames)[0]]
    assert states[:35] == [True] * 10 + [False] * 12 + [None] * 8 + [True] * 5


def test_the_guide_checks_a_long_run_now_and_then(model):
    assert follow(model, Talker().rest(4.5, seed=5))[1] == [0, 4]


@pytest.mark.parametrize("fault", ["no match", "drift"])
def test_the_guide_stands_in_for_a_failing_model_until_the_next_check(fault):
    def fit(picture, points):
        if now < 1:
            return (points, 0.0) if fault == "no match" else (points[55] + 1.05 * (points - points[55]), 1.0)
        return points, 1.0

    follower, sizes = Follower(fit, None, least_match=0.5), []
    for frame in Talker().rest(4.6, seed=5):
        now = frame.time
        sizes.append(Pose.of(follower.push(frame).transform).scale)
    assert follower.stand_ins == pytest.approx(100, abs=1)
    assert np.ptp(np.log(sizes[10:])) < 0.05


def test_a_stored_take_gives_the_same_mouth_as_its_video(model, talker_take):
    stored = talker_take("water", 2)
    again = retrack(stored, *model)
    live = track_frames(Talker().say("water", seed=2), new_tracker(*model), name="live")
    assert not np.allclose(again.points, stored.points, atol=0.1)
    for first, second in zip(again.transforms, live.transforms, strict=True):
        assert abs(Pose.of(first).inverse().at(64 + 41j) - Pose.of(second).inverse().at(64 + 41j)) < 1.5
    mouths = [steady_mouth(take, trim=False).images.astype(float) for take in (again, live, stored)]
    assert np.abs(mouths[0] - mouths[1]).mean() < 3
    assert np.abs(mouths[0] - mouths[2]).mean() < 5


def test_depth_stays_in_register_with_the_picture(model, talker_take):
    stored = talker_take("water", 2)
    stored = type(stored)(**vars(stored) | {"depth": stored.pictures[..., 1].astype(np.uint16)})
    again = retrack(stored, *model)
    assert np.median(np.abs(again.depth.astype(int) - again.pictures[..., 1])) <= 1


def test_mirrored_points_are_those_that_the_mesh_finds_in_a_mirror():
    frame = next(iter(Talker(roll=10).say("water", seed=1)))
    seen, in_mirror = (
        Take.of([LandmarkTracker().push(frame._replace(image=image))])
        for image in (frame.image, frame.image[:, ::-1].copy())
    )
    mirrored = with_mirror_images(*examples([seen]))[1][1]
    assert np.abs(mirrored - examples([in_mirror])[1][0]).max() < 5


@pytest.mark.parametrize("name", LEARNED_TRACKERS)
def test_one_frame_is_enough_to_learn_from(name, talker_take):
    take = talker_take(None, 1)
    again = retrack(take, name, learn_tracker(name, [take[:1]]))
    found, given = (
        np.array(
            [
                Pose.of(matrix).inverse().move(points)
                for matrix, points in zip(t.transforms, t.points, strict=True)
            ]
        )
        for t in (again, take)
    )
    assert 0 < np.abs(found - given)[:, OUTER_LIPS].mean() < 1


@pytest.mark.parametrize("name", LEARNED_TRACKERS)
def test_mouth_clips_cannot_teach_a_tracker(name):
    take = track_frames([Frame(0.0, np.zeros((60, 80, 3), np.uint8))], AsGiven(), name="mouth")
    with pytest.raises(InputError, match="show a face"):
        learn_tracker(name, [take])
