import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from lipfold import BookError
from lipfold.core.arrays import to_bytes
from lipfold.speech import SpeechModel
from lipfold.speech.storage import VERSION, read_model, write_model

RELEASED = Path(__file__).with_name("released")


def test_the_current_version_has_its_file():
    assert (RELEASED / f"model-{VERSION}.speech").is_file()


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.speech")), ids=lambda path: path.name)
@pytest.mark.parametrize("streams", ["audio", "video", "both"])
def test_a_released_model_transcribes(path, streams):
    assert SpeechModel.load(path).transcribe(RELEASED / "clip.mp4", streams=streams).text == "wash café"


def test_saving_changes_nothing(model, model_file, corpus):
    loaded, clip = SpeechModel.load(model_file), corpus / "wash mat 3.mp4"
    assert loaded.settings == model.settings
    assert loaded.transcribe(clip) == model.transcribe(clip)


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("create table takes (id)")
        return connection.serialize()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[: len(data) // 2], "damaged or cut off"),
        (lambda data: data[:-900] + bytes([data[-900] ^ 1]) + data[-899:], "checksum is wrong"),
        (lambda data: data.replace(b'"version":"1"', b'"version":"2"'), "version 2, from a newer lipfold"),
        (lambda _: b"path,label\n", "not a speech model"),
        (lambda _: to_bytes({"weights": np.ones(3)}), "not a speech model"),
        (lambda _: database(), "perhaps a phrasebook"),
    ],
    ids=["cut off", "one bit", "newer", "text", "foreign", "database"],
)
def test_a_bad_file_is_named_and_left_untouched(model, model_file, tmp_path, spoil, message):
    path, spoilt = tmp_path / "bad.speech", spoil(model_file.read_bytes())
    path.write_bytes(spoilt)
    for use in (SpeechModel.load, model.save):
        with pytest.raises(BookError, match=rf"bad\.speech: .*{message}"):
            use(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [spoilt]


def test_no_changed_byte_of_the_header_goes_unnoticed(model_file, tmp_path):
    data, rng, path = model_file.read_bytes(), np.random.default_rng(0), tmp_path / "bad.speech"
    header = data[: 8 + int.from_bytes(data[:8], "little")].rstrip()
    for place in rng.integers(len(header), size=100):
        path.write_bytes(data[:place] + bytes([data[place] ^ 1 << rng.integers(8)]) + data[place + 1 :])
        with pytest.raises(BookError):
            SpeechModel.load(path)


@pytest.mark.parametrize(
    "name", ["recogniser.stay", "recogniser.audio.layer0", "recogniser.video.mean", "lips.levels0"]
)
def test_parts_that_do_not_fit_together_are_refused(model_file, tmp_path, name):
    facts, arrays = read_model(model_file)
    for number, wrong in enumerate(
        [arrays | {name: arrays[name][1:]}, {k: v for k, v in arrays.items() if k != name}]
    ):
        write_model(tmp_path / f"{number}.speech", facts, wrong)
        with pytest.raises(BookError, match="damaged"):
            SpeechModel.load(tmp_path / f"{number}.speech")


def test_a_full_disk_keeps_the_older_model(model, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    older = (RELEASED / "model-1.speech").read_bytes()
    (tmp_path / "me.speech").write_bytes(older)
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(BookError, match="No space left"):
        model.save(tmp_path / "me.speech")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [older]
