import csv
import json
import runpy

import numpy as np
import pytest
from typer.testing import CliRunner

from lipfold.cli.main import build_program
from lipfold.demo.files import CONVERSATION
from lipfold.media.clip import Clip, Frame
from lipfold.media.frames import read_frames
from lipfold.media.video import write_video


@pytest.fixture
def folder(demo_run):
    return demo_run[0]


def watch(*arguments):
    return CliRunner().invoke(build_program(), ["watch", *map(str, arguments)])


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_videos_phrases_come_in_order(folder):
    events = records(watch(folder / "demo.lipfold", folder / "conversation.mp4", "--json"))
    assert tuple(event["label"] for event in events) == CONVERSATION
    assert set(events[0]) == {"path", "label", "confidence", "candidates", "start", "end"}


def test_a_phrase_at_the_very_end_is_read(folder):
    assert watch(folder / "demo.lipfold", folder / "new.mp4").stdout.endswith("  water, please\n")


def test_a_camera_is_watched_until_ctrl_c(folder, monkeypatch):
    def camera_frames(index):
        assert index == 2
        yield from read_frames(Clip(folder / "conversation.mp4"))
        raise KeyboardInterrupt

    monkeypatch.setattr("lipfold.media.camera.camera_frames", camera_frames)
    result = watch(folder / "demo.lipfold", "--camera", 2, "--json")
    assert result.exit_code == 0
    assert tuple(event["label"] for event in records(result)) == CONVERSATION


def test_a_resting_face_gives_no_line(folder, talker_video):
    result = watch(folder / "demo.lipfold", talker_video(None))
    assert (result.exit_code, result.stdout) == (0, "")
    assert "no phrase" in result.stderr


@pytest.mark.parametrize(("name", "cause"), [("wall.mp4", "no face"), ("empty.mp4", "empty")])
def test_an_unusable_video_is_named_with_the_cause(folder, tmp_path, name, cause):
    write_video(tmp_path / "wall.mp4", (Frame(n / 25, np.zeros((48, 64, 3), np.uint8)) for n in range(5)))
    (tmp_path / "empty.mp4").touch()
    result = watch(folder / "demo.lipfold", tmp_path / name, "--json")
    [record] = records(result)
    assert result.exit_code == 1
    assert cause in record["error"].removeprefix(str(tmp_path / name))


def test_a_video_and_a_camera_together_are_refused(folder):
    assert "not both" in str(watch(folder / "demo.lipfold", folder / "new.mp4", "--camera", 0).exception)


def test_the_kiosk_example_answers_each_phrase(folder, pytestconfig, capsys):
    kiosk = runpy.run_path(str(pytestconfig.rootpath / "examples/kiosk.py"))
    kiosk["run"](str(folder / "demo.lipfold"), str(folder / "conversation.mp4"))
    replies = ["You said: good morning", "Turning the heating up.", "You are welcome."]
    assert capsys.readouterr().out.splitlines() == replies


def test_a_real_conversation(data, lipfold_command, tmp_path):
    book = tmp_path / "grid.lipfold"
    assert lipfold_command("teach", book, data / "awkward/teach.csv").returncode == 0
    events = records(watch(book, data / "awkward/conversation.mp4", "--json"))
    with (data / "awkward/conversation.csv").open(encoding="utf-8") as table:
        for event, row in zip(events, csv.DictReader(table), strict=True):
            assert event["label"] == row["label"]
            assert (event["start"], event["end"]) == pytest.approx(
                (float(row["start"]), float(row["end"])), abs=0.8
            )
