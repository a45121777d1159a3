import csv
from itertools import cycle

import cv2
import numpy as np
import pytest

from lipfold import ClipError, InputError
from lipfold.cli import interpolate, track
from lipfold.media.clip import Clip
from lipfold.media.frames import read_frames
from lipfold.tracking.points import read_points


def test_the_mouth_video_has_the_new_rate_and_the_same_length(lipfold_command, talker_video, tmp_path):
    video, out, picture = talker_video("thank you", 1), tmp_path / "mouth.mp4", tmp_path / "both.png"
    result = lipfold_command("interpolate", video, "--fps", 100, "-o", out, "--picture", picture)
    assert result.returncode == 0, result.stderr
    times = [frame.time for frame in read_frames(Clip(out))]
    np.testing.assert_allclose(times, np.arange(4 * len(list(read_frames(Clip(video))))) / 100, atol=1e-4)
    linear, manifold = (half[26:].astype(int) for half in np.split(cv2.imread(str(picture)), 2))
    first, _, middle, _, last = (part[:, 4:-4].max() for part in np.split(abs(linear - manifold), 5, axis=1))
    assert first == last == 0 < middle


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fps": 0}, "between 1 and"),
        ({"fps": float("nan")}, "between 1 and"),
        ({"mode": "cubic"}, "manifold, linear"),
    ],
)
def test_bad_options_are_refused(talker_video, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        interpolate.command(talker_video("water", 1), **{"fps": 50, "output": tmp_path / "o.mp4"} | options)


def test_awkward_files_are_tracked_and_interpolated_or_refused(data, tmp_path):
    with (data / "awkward" / "cases.csv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file))
    for case, tracker in zip(cases, cycle(("landmarks", "snake", "aam"))):
        video = data / "awkward" / case["path"]
        if case["expect"] == "error":
            with pytest.raises(ClipError, match=video.name):
                interpolate.command(video, 30, tmp_path / "o.mp4")
            with pytest.raises(ClipError, match=video.name):
                track.command(video, tracker=tracker, output=tmp_path / "p.csv")
            continue
        interpolate.command(video, 30, tmp_path / "o.mp4")
        track.command(video, tracker=tracker, output=tmp_path / "p.csv")
        lit = [frame.time for frame in read_frames(Clip(tmp_path / "o.mp4")) if frame.image.mean() > 10]
        seen = read_points(tmp_path / "p.csv")[0]
        assert np.ptp(seen) > 2.8, video.name  # Each shows its face for 3 seconds or more.
        np.testing.assert_allclose([lit[0], lit[-1]], seen[[0, -1]], atol=0.1, err_msg=video.name)
