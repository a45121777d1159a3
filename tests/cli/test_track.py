import csv
import io
from pathlib import Path

import numpy as np
import pytest

from lipfold import InputError, Phrasebook
from lipfold.cli import track
from lipfold.demo.talker import Talker
from lipfold.media.clip import Clip, Frame
from lipfold.media.frames import read_frames
from lipfold.media.video import write_video
from lipfold.tracking.points import points_file, read_points
from lipfold.tracking.take import Sighting
from lipfold.tracking.track import new_tracker
from lipfold.tracking.video import listed_take


def outer_lip_error(path):
    drawn = Talker().say("water", seed=1).lips
    return np.linalg.norm(read_points(path)[1][:, :20] - drawn[:, :20], axis=-1).mean()


@pytest.fixture
def video(talker_video):
    return talker_video("water", 1)


def test_points_and_overlay_lie_on_the_lips(lipfold_command, video, tmp_path):
    result = lipfold_command("track", video, "-o", tmp_path / "p.csv", "--overlay", tmp_path / "o.mp4")
    assert (result.returncode, result.stdout) == (0, "")
    assert outer_lip_error(tmp_path / "p.csv") < 4
    times, points = read_points(tmp_path / "p.csv")
    drawn = list(read_frames(Clip(tmp_path / "o.mp4")))
    np.testing.assert_allclose([frame.time for frame in drawn], times, atol=1e-3)
    x, y = np.rint(points[10, :20]).astype(int).T
    red, green, _ = drawn[10].image[y, x].mean(axis=0)
    assert green > red


def test_without_outputs_the_points_are_printed(video, capsys):
    track.command(video)
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [row["seen"] for row in rows] == ["1"] * len(Talker().say("water", seed=1))


@pytest.mark.parametrize("name", ["snake", "aam"])
def test_a_tracker_learns_from_the_video_itself(video, tmp_path, name):
    track.command(video, tracker=name, output=tmp_path / "p.csv")
    assert outer_lip_error(tmp_path / "p.csv") < 4


def test_a_tracker_learns_a_points_files_own_contours(video, tmp_path):
    mesh = new_tracker("landmarks")
    with points_file(tmp_path / "given.csv") as record:
        for index, frame in enumerate(read_frames(Clip(video))):
            sighting = mesh.push(frame)
            lowered = sighting.points + [0, 4] * (np.arange(59) < 40)[:, None]
            record(frame.time, None if index % 2 else sighting._replace(points=lowered))
    track.command(video, tracker="aam", points=tmp_path / "given.csv", output=tmp_path / "p.csv")
    given, found = read_points(tmp_path / "given.csv")[1], read_points(tmp_path / "p.csv")[1]
    assert np.abs(found[::2] - given).mean() < 0.7


def test_a_book_learns_a_points_files_own_contours(video, tmp_path):
    track.command(video, output=tmp_path / "mesh.csv")
    with points_file(tmp_path / "given.csv") as record:
        for time, points in zip(*read_points(tmp_path / "mesh.csv"), strict=True):
            points[:40, 1] += 3
            record(time, Sighting(time, None, np.eye(2, 3), points, True))
    book = Phrasebook(tmp_path / "me.lipfold")
    book.teach(listed_take(video, tmp_path / "given.csv"), "water", tracker="aam")
    track.command(video, book=tmp_path / "me.lipfold", output=tmp_path / "p.csv")
    given, found = read_points(tmp_path / "given.csv")[1], read_points(tmp_path / "p.csv")[1]
    assert np.abs(found - given)[:, :40, 1].mean() < 1


def test_points_of_another_video_are_refused(video, tmp_path):
    with points_file(tmp_path / "late.csv") as record:
        record(99.0, new_tracker("landmarks").push(next(read_frames(Clip(video)))))
    with pytest.raises(InputError, match=r"late\.csv: none of its times"):
        listed_take(video, tmp_path / "late.csv")
    with pytest.raises(InputError, match=r"late\.csv: none of its times"):
        track.command(video, tracker="snake", points=tmp_path / "late.csv")


def test_a_book_keeps_its_tracker_and_lends_it(phrase_folders, held_out, video, tmp_path):
    Phrasebook(tmp_path / "me.lipfold").teach(phrase_folders, tracker="snake")
    book = Phrasebook(tmp_path / "me.lipfold")
    assert [book.read(path).candidates[0].label for path in held_out.values()] == list(held_out)
    for name in (None, "aam"):
        track.command(video, tracker=name, book=tmp_path / "me.lipfold", output=tmp_path / "p.csv")
        assert outer_lip_error(tmp_path / "p.csv") < 4


def test_no_face_is_an_error_and_leaves_no_files(tmp_path):
    write_video(tmp_path / "wall.mp4", [Frame(i / 25, np.full((90, 120, 3), 99, np.uint8)) for i in range(5)])
    with pytest.raises(InputError, match=r"wall\.mp4: no face"):
        track.command(tmp_path / "wall.mp4", output=tmp_path / "p.csv", overlay=tmp_path / "o.mp4")
    assert [path.name for path in tmp_path.iterdir()] == ["wall.mp4"]


def test_the_video_is_never_overwritten(video):
    with pytest.raises(InputError, match="also uses that file"):
        track.command(video, overlay=video.parent / ".." / video.parent.name / video.name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tracker": "none"}, "landmarks, snake, aam"),
        ({"points": Path("p.csv")}, "only snake and aam"),
        ({"output": Path("o.mp4")}, "must end in .csv"),
    ],
)
def test_options_that_cannot_work_are_refused(video, options, message):
    with pytest.raises(InputError, match=message):
        track.command(video, **options)
