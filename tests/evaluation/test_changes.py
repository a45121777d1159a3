import numpy as np
import pytest

from lipfold.evaluation.changes import CHANGES, changed_frames
from lipfold.media.clip import Clip
from lipfold.media.frames import read_frames
from lipfold.tracking.landmarks import LandmarkTracker
from lipfold.tracking.pose import Pose
from lipfold.tracking.take import OUTER_LIPS
from lipfold.tracking.track import track_clip, track_frames


@pytest.fixture(scope="module")
def clip(talker_video):
    return Clip(talker_video("water", 1), start=0.2, end=1.0)


@pytest.fixture(scope="module")
def take(clip):
    return track_clip(clip)


def images(frames):
    return np.array([frame.image for frame in frames], float)


@pytest.mark.parametrize("tracker", ["landmarks", "none"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_alters_the_frames_and_repeats_with_its_seed(clip, change, tracker):
    clip = Clip(clip.path, start=0.4, end=0.7)
    take = track_clip(clip, tracker)
    first, again = (images(changed_frames(clip, take, change, seed=1)) for _ in range(2))
    assert np.array_equal(first, again)
    assert np.abs(first - images(read_frames(clip))).max() > 30


def test_dim_is_dark_with_seeded_noise(clip, take):
    one, other = (images(changed_frames(clip, take, "dim", seed=seed)) for seed in (0, 1))
    assert one.mean() / images(read_frames(clip)).mean() == pytest.approx(0.34, abs=0.03)
    assert (one - other).std() == pytest.approx(5 * 2**0.5, rel=0.1)


def test_the_tube_lies_on_the_upper_lip(clip, take):
    lips = Pose.of(take.transforms[0]).inverse().move(take.points[0, OUTER_LIPS])
    altered = images(changed_frames(clip, take, "tube"))[0] - images(read_frames(clip))[0]
    rows = np.flatnonzero(np.abs(altered[:, round(lips[:, 0].mean())]).max(axis=1) > 15)
    assert rows.min() < lips[:, 1].min() < rows.max() + 1 < lips[:, 1].max()


def test_weak_lips_move_about_a_third_less(clip, take):
    def movement(frames):
        points = track_frames(frames, LandmarkTracker(key_interval=0), name="").points
        return np.ptp(points[:, OUTER_LIPS, 1], axis=1).std()

    assert 0.5 < movement(changed_frames(clip, take, "weak")) / movement(read_frames(clip)) < 0.85
