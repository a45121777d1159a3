from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from lipfold import ClipError, InputError
from lipfold.media import decoding
from lipfold.media.clip import Clip, Frame
from lipfold.media.frames import read_frames
from lipfold.media.video import write_video

KINDS = {
    "plain.mp4": {},
    "faststart.mp4": {"muxing": {"movflags": "faststart"}},
    "fragments.mp4": {"muxing": {"movflags": "frag_keyframe+empty_moov"}},
    "hevc.mov": {"codec": "libx265", "pixels": "yuv420p10le"},
    "plain.mkv": {},
    "browser.webm": {"codec": "libvpx", "muxing": {"live": "1"}},
    "mjpeg.avi": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "h264.avi": {},
    "late.ts": {"muxing": {"output_ts_offset": "600"}},
    "camcorder.m2ts": {},
    "old.mpg": {"codec": "mpeg1video"},
    "dvd.vob": {"codec": "mpeg2video", "options": {"bf": "2", "g": "40"}},
    "flash.flv": {},
    "windows.wmv": {"codec": "wmv2"},
    "free.ogv": {"codec": "libvpx"},
    "raw.h264": {},
}


def read(path, **cut):
    return list(read_frames(Clip(path, **cut)))


def difference(a, b):
    return np.abs(a.astype(int) - b).mean()


@pytest.fixture(scope="module", params=KINDS)
def recording(request, encode, drifting, tmp_path_factory):
    path = tmp_path_factory.mktemp("kinds") / request.param
    return encode(path, drifting(150), **{"options": {"g": "40"}} | KINDS[request.param])


def test_every_frame_comes_in_order_at_its_time(recording, drifting):
    frames = read(recording)
    np.testing.assert_allclose([frame.time for frame in frames], np.arange(150) / 25, atol=1e-6)
    assert max(map(difference, (frame.image for frame in frames), drifting(150))) < 8


@pytest.mark.parametrize(("start", "end"), [(0.4, 0.8), (1.61, 2.0), (3.1, 3.5), (3.2, 4.0), (5.9, None)])
def test_a_cut_is_exactly_those_frames_of_the_whole(recording, start, end):
    expected = [frame for frame in read(recording) if start <= round(frame.time, 3) < (end or 99)]
    cut = read(recording, start=start, end=end)
    assert [frame.time for frame in cut] == pytest.approx([frame.time for frame in expected])
    assert all(np.array_equal(a.image, b.image) for a, b in zip(cut, expected, strict=True))


@pytest.mark.parametrize("share", [0.003, 0.37, 0.61, 0.83])
def test_a_cut_off_file_is_refused(recording, share, tmp_path):
    if recording.suffix == ".h264":
        pytest.skip("a bare stream states no lengths")
    data = recording.read_bytes()
    short = tmp_path / recording.name
    short.write_bytes(data[: int(len(data) * share) | 1])
    with pytest.raises(ClipError, match=f"{recording.name}: .*cut off"):
        read(short)


def test_a_download_that_stopped_in_a_full_size_file_is_refused(encode, drifting, tmp_path):
    for name in ("faststart.mp4", "plain.mkv", "mjpeg.avi", "late.ts", "browser.webm"):
        path = encode(tmp_path / name, drifting(100), **KINDS[name])
        data = path.read_bytes()
        path.write_bytes(data[: len(data) * 2 // 3].ljust(len(data), b"\0"))
        with pytest.raises(ClipError, match=f"{name}: .*cut off"):
            read(path)


def test_damage_anywhere_gives_frames_or_a_clip_error(recording, tmp_path):
    rng = np.random.default_rng(0)
    for attempt in range(8):
        data = np.frombuffer(recording.read_bytes(), np.uint8).copy()
        data[rng.integers(0, 900 if attempt % 2 else len(data), 12)] = rng.integers(0, 256, 12)
        (path := tmp_path / recording.name).write_bytes(data)
        try:
            assert np.all(np.diff([frame.time for frame in read(path, start=attempt % 3 * 2)]) > 0)
        except ClipError as error:
            assert recording.name in str(error)


def test_a_late_cut_does_not_decode_the_beginning(encode, drifting, tmp_path, monkeypatch):
    path = encode(tmp_path / "long.mp4", drifting(50) * 20, options={"g": "25"})
    stamp, decoded = decoding._stamp, []
    monkeypatch.setattr(decoding, "_stamp", lambda *frame: decoded.append(1) or stamp(*frame))
    assert len(read(path, start=35.2, end=36)) == 20
    assert len(decoded) < 50


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("a.mp4", {}), ("a.ts", {}), ("a.webm", {"codec": "libvpx", "muxing": {"live": "1"}})],
)
def test_too_long_a_phrase_is_refused_before_it_is_decoded(encode, drifting, tmp_path, name, encoding):
    path = encode(tmp_path / name, drifting(50) * 6, times=np.arange(300) / 2, **encoding)
    for cut in ({}, {"start": 10}, {"end": 130}):
        with pytest.raises(ClipError, match=f"{name}: longer than the limit of 120 seconds"):
            next(read_frames(Clip(path, **cut), one_phrase=True))
    for cut in ({"start": 40}, {"start": 40, "end": 900}, {"end": 100}):
        assert next(read_frames(Clip(path, **cut), one_phrase=True)).time == cut.get("start", 0)


def test_a_cut_outside_the_file_is_an_error(encode, drifting, tmp_path):
    with pytest.raises(ClipError, match=r"a\.mp4: no frames between 9 s and its end"):
        read(encode(tmp_path / "a.mp4", drifting(5)), start=9)


def test_uneven_times_are_kept_and_a_manifests_fps_does_not_override_them(encode, drifting, tmp_path):
    times = [0, 0.033, 0.1, 0.117, 0.4, 0.45]
    path = encode(tmp_path / "a.mkv", drifting(6), times=times)
    assert [frame.time for frame in read(path, fps=10)] == pytest.approx(times)


def test_fps_times_a_stream_without_timestamps(encode, drifting, tmp_path):
    assert [frame.time for frame in read(encode(tmp_path / "a.h264", drifting(3)), fps=10)] == [0, 0.1, 0.2]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_the_display_matrix_is_applied(encode, drifting, tmp_path, degrees, mirrored):
    stored = drifting(2)
    path = encode(
        tmp_path / "a.mov", stored, prepare=lambda s: s.set_display_rotation(degrees, hflip=mirrored)
    )
    shown = np.rot90(stored[1], degrees // 90)
    assert difference(read(path)[1].image, shown[:, ::-1] if mirrored else shown) < 5


def test_wide_pixels_become_square_before_the_turn(encode, drifting, tmp_path):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        stream.set_display_rotation(90)

    (frame,) = read(encode(tmp_path / "a.mp4", drifting(1), prepare=prepare))
    assert difference(frame.image, np.rot90(cv2.resize(drifting(1)[0], (96, 48)))) < 5


def test_a_change_of_resolution_and_a_clock_reset_leave_one_size_and_rising_times(encode, drifting, tmp_path):
    pictures = drifting(30)
    parts = [
        encode(tmp_path / "part.ts", [cv2.resize(picture, size) for picture in pictures]).read_bytes()
        for size in ((64, 48), (128, 96), (48, 48))
    ]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(parts))
    frames = read(path)
    np.testing.assert_allclose([frame.time for frame in frames], np.arange(90) / 25, atol=1e-6)
    assert difference(frames[40].image, pictures[10]) < 5
    assert difference(frames[70].image[:, 8:56], cv2.resize(pictures[10], (48, 48))) < 5
    assert not frames[70].image[:, :8].any()
    late = read(path, start=2.8, end=3)
    assert [frame.time for frame in late] == pytest.approx([frame.time for frame in frames[70:75]])


@pytest.mark.parametrize("transfer", ["hlg", "pq"])
def test_hdr_comes_out_as_the_ordinary_picture(encode, drifting, as_hlg, tmp_path, transfer):
    (picture,) = drifting(1)
    picture = picture // 2 + 50
    signal = as_hlg(picture)
    if transfer == "pq":
        light = (
            0.0203
            * (picture / 255) ** 2.4
            @ [[0.627, 0.069, 0.016], [0.329, 0.92, 0.088], [0.043, 0.011, 0.896]]
        ) ** 0.1593018
        signal = np.rint(255 * ((0.8359375 + 18.8515625 * light) / (1 + 18.6875 * light)) ** 78.84375).astype(
            np.uint8
        )

    def prepare(stream):
        stream.codec_context.color_trc = 18 if transfer == "hlg" else 16
        stream.codec_context.color_primaries = 9

    path = encode(tmp_path / "a.mov", [signal], pixels="yuv444p10le", options={"qp": "0"}, prepare=prepare)
    assert difference(read(path)[0].image, picture) < 3 < difference(signal, picture) / 2


def test_interlaced_fields_are_blended(encode, tmp_path):
    combed = np.zeros((48, 64, 3), np.uint8)
    combed[::2] = 200
    path = encode(tmp_path / "a.mp4", [combed], options={"x264-params": "tff=1"})
    assert difference(read(path)[0].image, 100) < 3


def test_a_cover_picture_is_not_video(tmp_path):
    with av.open(str(tmp_path / "song.mp3"), "w") as container:
        sound, cover = container.add_stream("mp3", 16000), container.add_stream("mjpeg")
        encoder = cover.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = 16, 16, "yuvj420p"
        container.mux(cover.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))))
        samples = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.int16), layout="mono")
        samples.sample_rate = 16000
        container.mux(sound.encode(samples) + sound.encode())
    with pytest.raises(ClipError, match="no video stream, only sound"):
        read(tmp_path / "song.mp3")


def test_clips_can_be_read_at_once_and_frames_kept(recording):
    alone = read(recording)
    with ThreadPoolExecutor(3) as pool:
        for frames in pool.map(read, [recording] * 3):
            assert all(np.array_equal(a.image, b.image) for a, b in zip(frames, alone, strict=True))


@pytest.mark.parametrize("suffix", [".mp4", ".MOV", ".mkv", ".webm"])
def test_written_video_keeps_times_and_pictures(drifting, tmp_path, suffix):
    times, pictures = [3, 3.04, 3.05, 3.2, 3.24], [picture[:47, :63] for picture in drifting(5)]
    write_video(path := tmp_path / f"a %d #1{suffix}", map(Frame, times, pictures))
    frames = read(path)
    assert [frame.time + 3 for frame in frames] == pytest.approx(times)
    assert difference(frames[3].image[:47, :63], pictures[3]) < 5


def test_a_failed_write_leaves_the_old_file(drifting, tmp_path):
    def failing():
        yield from map(Frame, (0, 1, 2), drifting(3))
        raise ClipError("stopped")

    (path := tmp_path / "a.mp4").write_bytes(b"old")
    with pytest.raises(ClipError, match="stopped"):
        write_video(path, failing())
    with pytest.raises(InputError, match="no frames"):
        write_video(path, [])
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
