"""Files as cameras deliver them, through the tracker and the phrasebook with default settings."""

import csv
from fractions import Fraction

import cv2
import numpy as np
import pytest

from lipfold import ClipError, Phrasebook
from lipfold.demo.talker import Talker
from lipfold.media.clip import Clip
from lipfold.media.sources import find_clips


def outcomes(book, clips):
    readings = book.read_clips(clips)
    return {
        c.path.name: "error" if isinstance(r, ClipError) else r.label
        for c, r in zip(clips, readings, strict=True)
    }


@pytest.fixture(scope="module")
def real_cases(data):
    with (data / "awkward" / "cases.csv").open(encoding="utf-8") as file:
        return {
            row["path"]: "error" if row["expect"] == "error" else row["label"] or None
            for row in csv.DictReader(file)
        }


def test_every_real_case_gives_what_it_says(data, real_cases, tmp_path):
    book = Phrasebook(tmp_path / "book.lipfold")
    book.teach(data / "awkward" / "teach.csv")
    assert outcomes(book, find_clips([data / "awkward" / "cases.csv"])) == real_cases


def test_real_cases_teach_a_book_that_reads_the_clean_clips(data, tmp_path):
    cases = [clip for clip in find_clips([data / "awkward" / "cases.csv"]) if clip.label]
    clean = find_clips([data / "awkward" / "teach.csv"])
    book = Phrasebook(tmp_path / "book.lipfold")
    assert not book.teach_clips(cases).errors
    assert outcomes(book, clean) == {clip.path.name: clip.label for clip in clean}


def turned(degrees, mirrored=False):
    """Stored sideways or mirrored, with the display matrix that undoes it."""
    return {
        "alter": lambda image, _: np.rot90(image[:, ::-1] if mirrored else image, -degrees // 90),
        "prepare": lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    }


def tagged(**tags):
    return lambda stream: [setattr(stream.codec_context, *tag) for tag in tags.items()]


def with_bystander(image, _):
    other = next(iter(Talker(identity=3).rest(0.1))).image
    return np.hstack([np.pad(cv2.resize(other, (160, 120)), ((60, 60), (0, 0), (0, 0))), image])


CASES = {
    "portrait.mp4": turned(90),
    "upside down.mov": turned(180),
    "front camera.mov": turned(270, mirrored=True),
    "lying down.mp4": {"alter": lambda image, _: np.rot90(image)},
    "head down.mp4": {"alter": lambda image, _: np.rot90(image, 2)},
    "tilted.mp4": {"talker": {"roll": -50}},
    "mirror.mp4": {"alter": lambda image, _: image[:, ::-1]},
    "12 fps.mp4": {"talker": {"fps": 12}},
    "29.97 fps.mp4": {"talker": {"fps": 30000 / 1001}},
    "90 fps.mp4": {"talker": {"fps": 90}},
    "uneven.mkv": {"talker": {"fps": 30}, "keep": lambda number: number % 7 not in (2, 5)},
    "browser.webm": {"codec": "libvpx", "muxing": {"live": "1"}},
    "late.ts": {"muxing": {"output_ts_offset": "600"}},
    "grey.avi": {"alter": lambda image, _: image[..., [1, 1, 1]], "codec": "mjpeg", "pixels": "yuvj420p"},
    "hdr.mov": {"hdr": True, "codec": "libx265", "pixels": "yuv420p10le", "prepare": tagged(color_trc=18)},
    "wide pixels.mkv": {
        "alter": lambda image, _: cv2.resize(image, (240, 240)),
        "prepare": tagged(sample_aspect_ratio=Fraction(4, 3)),
    },
    "odd size.mkv": {"alter": lambda image, _: image[:237, :315], "pixels": "yuv444p"},
    "small face.mp4": {"alter": lambda image, _: np.pad(image[::2, ::2], ((300, 120), (560, 240), (0, 0)))},
    "dim.mp4": {"talker": {"light": 0.4, "noise": 4}},
    "slow.mp4": {"talker": {"tempo": 0.7}},
    "long pauses.mp4": {"rest": 2.0},
    "black start.mp4": {"rest": 0.9, "alter": lambda image, number: image * (number > 12)},
    "dropout.mp4": {"alter": lambda image, number: image * (number not in (18, 19))},
    "bystander.mp4": {"alter": with_bystander},
    "resized.ts": {"resize_at": 17},
    "Grüße 你好 #1.MP4": {"muxer": "mp4"},
}


@pytest.fixture(scope="module")
def made_cases(encode, as_hlg, phrases, tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")

    def make(name, phrase, *, talker=(), rest=0.4, keep=None, alter=None, hdr=False, resize_at=0, **encoding):
        said = enumerate(Talker(**dict(talker)).say(phrase, seed=1, rest=rest))
        times, images = zip(
            *((f.time, alter(f.image, n) if alter else f.image) for n, f in said if not keep or keep(n)),
            strict=True,
        )
        images = list(map(as_hlg, images)) if hdr else images
        if resize_at:
            parts = images[:resize_at], [cv2.resize(image, (480, 360)) for image in images[resize_at:]]
            (folder / name).write_bytes(
                b"".join([encode(folder / name, part).read_bytes() for part in parts])
            )
        else:
            encode(folder / name, images, times=times, **encoding)
        return Clip(folder / name, phrase)

    return [make(name, phrases[n % len(phrases)], **case) for n, (name, case) in enumerate(CASES.items())]


def test_every_made_case_is_read(made_cases, phrase_folders, talker_video, encode, drifting, tmp_path):
    book = Phrasebook(tmp_path / "book.lipfold")
    book.teach(phrase_folders)
    (tmp_path / "cut.mp4").write_bytes(made_cases[0].path.read_bytes()[:-99])
    others = {
        talker_video(None): None,
        encode(tmp_path / "no face.mp4", drifting(9)): "error",
        tmp_path / "cut.mp4": "error",
    }
    expected = {clip.path.name: clip.label for clip in made_cases} | {p.name: o for p, o in others.items()}
    assert outcomes(book, [*map(Clip, others), *made_cases]) == expected


def test_made_cases_teach_a_book_that_reads_clean_clips(made_cases, held_out, tmp_path):
    book = Phrasebook(tmp_path / "book.lipfold")
    assert not book.teach_clips(made_cases).errors
    assert [book.read(video).label for video in held_out.values()] == list(held_out)


@pytest.mark.parametrize(
    "arguments",
    [("track", "-o", "out.csv"), ("interpolate", "--fps", "30", "-o", "out.mp4")],
    ids=lambda a: a[0],
)
def test_other_commands_take_the_same_files(made_cases, lipfold_command, tmp_path, arguments):
    command, *options = arguments
    portrait = made_cases[0].path
    (tmp_path / "cut.mp4").write_bytes(portrait.read_bytes()[:-99])
    refused = lipfold_command(command, "cut.mp4", *options, cwd=tmp_path)
    assert refused.returncode == 1 and "cut.mp4: the file is cut off" in refused.stderr
    assert not (tmp_path / options[-1]).exists()
    assert lipfold_command(command, portrait, *options, cwd=tmp_path).returncode == 0
    assert (tmp_path / options[-1]).stat().st_size > 1000
