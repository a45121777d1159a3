import numpy as np
import pytest

from lipfold import InputError
from lipfold.demo.talker import Talker
from lipfold.media.clip import Frame
from lipfold.tracking import video
from lipfold.tracking.landmarks import LandmarkTracker
from lipfold.tracking.points import ListedPoints, frame_points, points_file, read_points
from lipfold.tracking.track import AsGiven


@pytest.fixture(scope="module")
def tracked():
    tracker = LandmarkTracker()
    return [(frame, tracker.push(frame)) for frame in list(Talker(roll=10).say("water", seed=1))[:4]]


@pytest.fixture
def path(tmp_path, tracked):
    """Two frames seen, one bridged and one without a face."""
    sightings = [tracked[0][1], tracked[1][1], tracked[2][1]._replace(seen=False), None]
    with points_file(tmp_path / "points.csv") as record:
        for (frame, _), sighting in zip(tracked, sightings, strict=True):
            record(frame.time, sighting)
    return tmp_path / "points.csv"


def test_a_file_gives_back_the_points_that_were_seen(path, tracked):
    listed = ListedPoints(*read_points(path))
    for frame, sighting in tracked[:2]:
        np.testing.assert_allclose(frame_points(listed.push(frame)), frame_points(sighting), atol=0.01)
    assert [listed.push(frame) for frame, _ in tracked[2:]] == [None, None]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + ",,\r\n\r\n",
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").upper(),
    ],
)
def test_a_spreadsheets_copy_reads_the_same(path, resave):
    expected = read_points(path)
    path.write_bytes(resave(path.read_text()).encode())
    np.testing.assert_equal(read_points(path), expected)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "", "no column `time`"),
        (lambda text: text.replace("jaw3_y", "chin"), "line 1: no column `jaw3_y`"),
        (lambda text: text.replace("0.0400", "soon"), "line 3: `time` is 'soon'"),
        (lambda text: text.replace("0.0400", "nan"), "line 3: `time` is 'nan'"),
        (lambda text: text.replace("0.0400", "0,0400"), "line 3: more cells"),
        (lambda text: text.splitlines()[0], "no row holds"),
        (lambda text: text.splitlines()[0] + "\n0,1" + ",5" * 118, "line 2: the two eye corners"),
    ],
)
def test_a_bad_file_names_its_line_and_cause(path, spoil, message):
    path.write_text(spoil(path.read_text()))
    with pytest.raises(InputError, match=rf"points\.csv.*{message}"):
        read_points(path)


def test_a_sample_of_a_long_video_is_small_and_even(monkeypatch):
    monkeypatch.setattr(video, "MOST_SAMPLES", 20)
    frames = (Frame(float(index), np.zeros((4, 4, 3), np.uint8)) for index in range(1000))
    times = video.sample_take(frames, AsGiven()).times
    assert 10 <= len(times) < 20
    assert np.diff([0, *times, 1000]).max() <= 64
