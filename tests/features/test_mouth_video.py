import numpy as np
import pytest

from lipfold.features import mouth_video
from lipfold.features.mouth_video import HEIGHT, WIDTH, at_rate, stretches
from lipfold.media.clip import Frame
from lipfold.tracking.track import AsGiven


def tracked(images, fps=25):
    frames = [
        Frame(index / fps, np.dstack([image] * 3).astype(np.uint8)) for index, image in enumerate(images)
    ]
    return [(frame, AsGiven().push(frame)) for frame in frames]


def sliding_lip(times):
    rows = np.arange(HEIGHT)[:, None] + np.zeros(WIDTH)
    return np.array([30 + 200 * np.exp(-((rows - 36 - 14 * np.sin(11 * time)) ** 2) / 30) for time in times])


def greys(frames):
    return np.array([frame.image[..., 0] for frame in frames], float)


def test_the_manifold_slides_what_linear_interpolation_fades():
    video, truth = tracked(sliding_lip(np.arange(150) / 25)), sliding_lip(np.arange(299) / 50)
    linear, curved = (greys(at_rate(stretches(video), 50, method=way))[:299] for way in ("linear", "snake"))
    np.testing.assert_allclose(curved[::2], greys(frame for frame, _ in video), atol=1)
    assert np.mean((curved - truth) ** 2) < np.mean((linear - truth) ** 2) / 2


@pytest.mark.parametrize("fps", [1, 10, 25, 60])
@pytest.mark.parametrize("window", [7, 50, 600])
def test_windows_join_without_a_seam_and_keep_the_duration(monkeypatch, fps, window):
    monkeypatch.setattr(mouth_video, "WINDOW", window)
    video = tracked([np.full((HEIGHT, WIDTH), 5 * index) for index in range(50)])
    frames = list(at_rate(stretches(video, learn=False), fps, method="linear"))
    np.testing.assert_allclose([frame.time for frame in frames], np.arange(2 * fps) / fps)
    np.testing.assert_allclose(
        greys(frames)[:, 0, 0], np.minimum(125 * np.arange(2 * fps) / fps, 245), atol=0.6
    )


@pytest.mark.parametrize("n_frames", [1, 2, 30])
def test_a_still_mouth_stays_as_it_is(n_frames):
    video = tracked(sliding_lip(np.zeros(n_frames)))
    assert (greys(at_rate(stretches(video), 100)) == video[0][0].image[..., 0]).all()


def test_frames_without_a_face_are_black():
    video = tracked(sliding_lip(np.arange(40) / 25))
    video[:10] = [(frame, None) for frame, _ in video[:10]]
    brightest = greys(at_rate(stretches(video), 50)).max(axis=(1, 2))
    assert not brightest[:19].any()
    assert brightest[20:].min() > 100
