import cv2
import numpy as np
import pytest

from lipfold import ClipError
from lipfold.demo.talker import Talker
from lipfold.media.clip import Clip, Frame
from lipfold.tracking.flow import follow_points, follow_region
from lipfold.tracking.pose import Pose
from lipfold.tracking.take import EYE_DISTANCE, OUTER_LIPS
from lipfold.tracking.track import new_tracker, track_clip, track_frames


def tracked(frames):
    return track_frames(iter(frames), new_tracker("landmarks"), name="the talker")


def lip_errors(take, true_lips):
    """Of the mouth's centre in each frame, in eye distances."""
    true = np.array([Pose.of(m).move(lips) for m, lips in zip(take.transforms, true_lips, strict=True)])
    return (
        np.linalg.norm((take.points[:, OUTER_LIPS] - true[:, OUTER_LIPS]).mean(axis=1), axis=1) / EYE_DISTANCE
    )


@pytest.mark.parametrize("roll", [0, 45, 90, 135, 180, -100])
def test_a_face_is_found_at_any_roll(roll):
    performance = Talker(roll=roll, size=(280, 280)).say("no", rest=0.1)
    assert lip_errors(tracked(performance), performance.lips).max() < 0.08


def test_a_far_face_is_found():
    performance = Talker(size=(1280, 720), zoom=0.17, offset=(0.2, -0.1), fps=10).say("no", rest=0.1)
    assert lip_errors(tracked(performance), performance.lips).max() < 0.1


def test_the_larger_of_two_faces_is_followed():
    near, far = Talker(size=(240, 240)).say("water"), Talker(1, size=(240, 240), zoom=0.6).rest(3.0)
    frames = [Frame(a.time, np.hstack([b.image, a.image])) for a, b in zip(near, far, strict=False)]
    assert lip_errors(tracked(frames), near.lips + (240, 0)).max() < 0.08  # noqa: RUF005


def test_head_movement_does_not_shake_the_picture():
    performance = Talker(sway=4).rest(2.0)
    centres = performance.lips.mean(axis=1)
    take = tracked(performance)
    in_picture = np.array([Pose.of(m).move(c) for m, c in zip(take.transforms, centres, strict=True)])
    assert np.ptp(centres, axis=0).max() > 5
    steps = np.abs(np.diff(in_picture, axis=0))
    assert np.median(steps) < 0.1 and steps.max() < 1.2  # The largest is a blink's.
    assert in_picture.std(axis=0).max() < 0.5


@pytest.mark.parametrize("hidden, bridged", [(5, 5), (20, 12)])
def test_a_gap_is_bridged_for_half_a_second(hidden, bridged):
    frames = list(Talker().rest(2.0))
    frames[10 : 10 + hidden] = [Frame(frame.time, 0 * frame.image) for frame in frames[10 : 10 + hidden]]
    take = tracked(frames)
    assert (~take.seen).sum() == bridged and take.seen.sum() == len(frames) - hidden


def test_a_clip_without_a_face_is_named():
    noise = np.random.default_rng(0).integers(0, 255, (5, 120, 160, 3), np.uint8)
    with pytest.raises(ClipError, match="the talker: no face"):
        tracked(Frame(i / 25, image) for i, image in enumerate(noise))


def test_a_mouth_clip_is_copied_from_a_reused_buffer():
    def frames():
        image = np.zeros((30, 40, 3), np.uint8)
        for level in range(3):
            image[:] = level
            yield Frame(level / 25, image)

    assert track_frames(frames(), new_tracker("none"), name="").pictures[:, 0, 0, 0].tolist() == [0, 1, 2]


def test_flow_recovers_a_known_movement():
    before = cv2.GaussianBlur(np.random.default_rng(0).random((44, 60), np.float32), (0, 0), 2)
    before = cv2.normalize(before, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    pose = Pose.taking(30 + 22j, 32.3 + 20.6j, 1.02 + 0.03j)
    after = cv2.warpAffine(before, pose.matrix, (60, 44), borderMode=cv2.BORDER_REFLECT)
    turn, shift, match = follow_region(before, after // 2, 9, 26)
    assert match > 0.98 and abs(turn - pose.turn) < 0.005
    assert abs(Pose(turn, shift).at(30 + 22j) - pose.at(30 + 22j)) < 0.1
    nudged = cv2.warpAffine(before, Pose(1, 0.8 - 0.6j).matrix, (60, 44))
    moves = follow_points(before, nudged, np.mgrid[15:45:5, 12:32:5].reshape(2, -1).T.astype(np.float32, "C"))
    assert np.allclose(np.median(moves, axis=0), (0.8, -0.6), atol=0.15)


def test_real_depth_is_brought_into_register(data):
    take = track_clip(Clip(data / "miracl_rgbd" / "uncropped_hello"))
    depth = np.where(take.depth[0] > 0, take.depth[0], take.depth.max()).astype(np.float32)
    nearest = cv2.minMaxLoc(cv2.GaussianBlur(depth, (0, 0), 3)[:40])[2]
    nose_tip = take.points[0, -2]
    assert np.linalg.norm(nearest - nose_tip) < 0.15 * EYE_DISTANCE
