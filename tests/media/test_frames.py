import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from scipy.io import savemat

from lipfold import ClipError, InputError
from lipfold.media.camera import camera_frames
from lipfold.media.clip import Clip
from lipfold.media.digest import clip_digest
from lipfold.media.frames import read_frames
from lipfold.media.given import checked_frame


def read(path, **cut):
    return list(read_frames(Clip(path, **cut)))


def save(path, image):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, image[..., ::-1] if image.ndim == 3 else image)[1])


def depth_map(number):
    return (np.arange(48 * 64).reshape(48, 64) % 7 * (1000 + number)).astype(np.uint16)


@pytest.fixture
def folder(tmp_path, drifting):
    for number, picture in enumerate(drifting(12), 1):
        save(tmp_path / "take %d" / f"color_{number}.png", picture)
        save(tmp_path / "take %d" / f"depth_{number}.png", depth_map(number))
    for junk in (".DS_Store", "._color_3.png", "Thumbs.db", "folder.jpg", "color_3 copy.png"):
        (tmp_path / "take %d" / junk).write_bytes(b"junk")
    return tmp_path / "take %d"


def test_a_folder_gives_its_frames_in_natural_order_with_raw_depth(folder, drifting):
    frames = read(folder)
    assert [frame.time for frame in frames] == [number / 15 for number in range(12)]
    np.testing.assert_array_equal([frame.image for frame in frames], drifting(12))
    np.testing.assert_array_equal([frame.depth for frame in frames], [depth_map(n) for n in range(1, 13)])
    assert frames[0].depth.dtype == np.uint16


def test_a_folder_is_cut_at_its_own_rate(folder):
    frames = read(folder, fps=10, start=0.3, end=0.6)
    assert [(frame.time, frame.depth[0, 1]) for frame in frames] == [(0.3, 1004), (0.4, 1005), (0.5, 1006)]


def test_a_video_takes_its_depth_from_a_folder(folder, encode, drifting, tmp_path):
    frames = read(encode(tmp_path / "a.mp4", drifting(12)), depth=folder, start=0.4)
    assert [frame.depth[0, 1] for frame in frames] == [1011, 1012]
    for count in (11, 13):
        with pytest.raises(ClipError, match="12 depth frames"):
            read(encode(tmp_path / "a.mp4", drifting(count)), depth=folder)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "depth_5.png").unlink(), "12 colour frames, but 11 depth"),
        (lambda folder: save(folder / "depth_5.png", np.zeros((48, 64), np.uint8)), "depth_5.png: .*16-bit"),
        (lambda folder: (folder / "color_5.png").write_bytes(b""), "color_5.png: the file is empty"),
        (lambda folder: (folder / "color_5.png").write_bytes(b"text" * 99), "color_5.png: .*damaged"),
        (lambda folder: (folder / "color_5.jpg").write_bytes(b"twin"), "several formats"),
    ],
)
def test_a_spoilt_folder_names_the_cause(folder, spoil, cause):
    spoil(folder)
    with pytest.raises(ClipError, match=cause):
        read(folder)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp", ".ppm"])
def test_each_picture_format_is_read_whole_or_refused(tmp_path, drifting, suffix):
    save(path := tmp_path / f"1{suffix}", drifting(1)[0])
    assert np.abs(read(tmp_path)[0].image.astype(int) - drifting(1)[0]).mean() < 4
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(ClipError, match="cut off"):
        read(tmp_path)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_agrees_with_opencv(tmp_path, drifting, orientation):
    jpeg = cv2.imencode(".jpg", drifting(1)[0])[1].tobytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, orientation, 0, 0)
    data = jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]
    (tmp_path / "IMG_1.JPG").write_bytes(data)
    expected = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    assert np.abs(read(tmp_path)[0].image.astype(int) - expected).mean() < 4


def test_a_mat_file_is_read_in_column_order_at_25_fps(tmp_path):
    mouths = np.random.default_rng(0).integers(0, 256, (5, 6, 8), np.uint8)
    columns = np.array([mouth.T.ravel() for mouth in mouths]).T
    savemat(path := tmp_path / "a.mat", {"vid": columns.astype(float), "siz": [6, 8, 5]})
    frames = read(path, start=0.04)
    assert [frame.time for frame in frames] == [0.04, 0.08, 0.12, 0.16]
    np.testing.assert_array_equal([frame.image[..., 1] for frame in frames], mouths[1:])
    path.write_bytes(path.read_bytes()[:400])
    with pytest.raises(ClipError, match=r"a\.mat: .*cut off"):
        read(path)
    savemat(path, {"other": columns})
    with pytest.raises(ClipError, match="holds no `vid`"):
        read(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", None, "no such file"),
        ("a.mp4", b"", "the file is empty"),
        ("a.mp4", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "a Git LFS pointer"),
        ("a.mp4", b"<html>Sign in</html>" * 9, "not a video"),
        ("a.jpg", b"picture", "one picture is not a clip"),
    ],
)
def test_what_is_not_a_clip_names_itself_and_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ClipError, match=f"{name}: {cause}"):
        read(tmp_path / name)


def test_huge_frames_are_refused_in_little_memory_and_video_needs_no_scipy(tmp_path, encode, drifting):
    pytest.importorskip("resource")

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 16000, 16000, 8, 2, 0, 0, 0))
    png = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(48001 * 50))) + chunk(b"IEND")
    (tmp_path / "frames").mkdir()
    (tmp_path / "frames" / "1.png").write_bytes(png)
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1\nFRAME\n" + bytes(999))
    encode(tmp_path / "small.mp4", drifting(2))
    script = """
import resource, sys, psutil
from lipfold import ClipError
from lipfold.media.frames import read_frames
from lipfold.media.sources import find_clips
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 200_000_000,) * 2)
for clip in find_clips(["frames", "huge.y4m", "small.mp4"]):
    try:
        print(len(list(read_frames(clip))))
    except ClipError as error:
        print(error)
print("scipy" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    picture, video, *rest = result.stdout.splitlines()
    assert "over the limit" in picture and "over the limit" in video
    assert rest == ["2", "False"]


def test_a_digest_follows_content_and_cut_but_not_the_name(folder, tmp_path):
    before = clip_digest(Clip(folder))
    moved = folder.rename(tmp_path / "moved")
    assert clip_digest(Clip(moved, "a label", start=0.0)) == before != clip_digest(Clip(moved, end=0.5))
    save(moved / "depth_2.png", depth_map(99))
    assert clip_digest(Clip(moved)) != before


def test_the_digest_that_books_store_never_changes(tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"abc")
    assert (
        clip_digest(Clip(tmp_path / "a.mp4", start=1.5))
        == "0d71b14765c0ff3e3739f9ae9e97b1ffca0f117ca339b03068766d6e718ce20e"
    )


def test_given_arrays_become_rgb_or_are_refused():
    assert checked_frame(np.ones((4, 5), np.uint8), 1).image.shape == (4, 5, 3)
    assert checked_frame(np.ones((4, 5, 4), np.uint8), 1).image.shape == (4, 5, 3)
    good = np.ones((4, 5, 3), np.uint8)
    for image, time, cause in [
        (good / 2, 2, "uint8"),
        (good, np.nan, "finite"),
        (good, 1, "must rise"),
        (np.broadcast_to(np.uint8(0), (9000, 9000, 3)), 2, "over the limit"),
    ]:
        with pytest.raises(ClipError, match=cause):
            checked_frame(image, time, after=1)


def test_a_camera_gives_timed_rgb_until_it_stops_and_is_released(monkeypatch):
    pictures, released = [np.full((2, 2, 3), (1, 2, 3), np.uint8)] * 2, []

    class Camera:
        def __init__(self, index):
            self.isOpened, self.set = lambda: index == 0, lambda *_: True
            self.release = lambda: released.append(index)

        def read(self):
            return (True, pictures.pop()) if pictures else (False, None)

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    frames = camera_frames(0)
    first, second = next(frames), next(frames)
    assert first.time == 0 < second.time and first.image[0, 0].tolist() == [3, 2, 1]
    with pytest.raises(InputError, match="camera 0: it stopped"):
        next(frames)
    with pytest.raises(InputError, match="camera 7: cannot be opened"):
        next(camera_frames(7))
    assert released == [0, 7]
