import numpy as np
import pytest
from synthetic_voice import film

from lipfold import ClipError
from lipfold.media.clip import Clip, Frame
from lipfold.media.noise import add_noise
from lipfold.media.sound import RATE, is_sound_only, read_sound


def beep(at, seconds, rate):
    times = np.arange(round(seconds * rate)) / rate
    return (np.sin(2 * np.pi * 900 * times) * (0.002 + 0.5 * np.exp(-(((times - at) / 0.02) ** 2)))).astype(
        "f4"
    )


def beep_time(sound):
    return sound.start + np.average(np.arange(len(sound.samples)), weights=sound.samples**4) / RATE


@pytest.fixture(scope="module")
def frames(drifting):
    return [Frame(number / 25, image) for number, image in enumerate(drifting(50))]


@pytest.mark.parametrize(
    ("name", "codec", "rate", "video_start", "sound_start"),
    [
        ("plain.mp4", "aac", 44_100, 0, 0),
        ("late.mp4", "aac", 48_000, 0, 0.6),
        ("late.mkv", "pcm_s16le", 8000, 0, 0.6),
        ("early.mkv", "libopus", 48_000, 0.5, 0),
        ("broadcast.ts", "mp2", 32_000, 100, 100.3),
    ],
)
def test_sound_is_on_the_frames_clock(tmp_path, frames, name, codec, rate, video_start, sound_start):
    samples = beep(1 + video_start - sound_start, 1.8, rate)
    path = film(
        tmp_path / name,
        frames,
        samples,
        rate=rate,
        codec=codec,
        video_start=video_start,
        sound_start=sound_start,
    )
    assert beep_time(read_sound(Clip(path))) == pytest.approx(1, abs=0.01)
    part = read_sound(Clip(path, start=0.8, end=1.2))
    assert (part.start, beep_time(part), part.end) == pytest.approx((0.8, 1, 1.2), abs=0.01)


def test_a_gap_stays_a_gap(tmp_path, frames):
    parts = [(0, beep(9, 0.5, RATE)), (1.2, beep(0.3, 0.6, RATE))]
    sound = read_sound(Clip(film(tmp_path / "gap.mkv", frames, parts, codec="pcm_s16le")))
    assert beep_time(sound) == pytest.approx(1.5, abs=0.005)
    assert sound.cut(0.55, 1.15) is None


def test_no_track_and_a_mute_track_are_no_sound(tmp_path, frames):
    assert read_sound(Clip(film(tmp_path / "none.mp4", frames))) is None
    assert read_sound(Clip(film(tmp_path / "mute.mp4", frames, np.zeros(RATE, "f4")))) is None
    assert not is_sound_only(Clip(tmp_path / "mute.mp4"))


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s24le"), ("a.flac", "flac"), ("a.mp3", "mp3"), ("a.m4a", "aac")]
)
def test_sound_files(tmp_path, name, codec):
    clip = Clip(film(tmp_path / name, samples=beep(0.5, 1, 44_100), rate=44_100, codec=codec))
    assert is_sound_only(clip)
    assert beep_time(read_sound(clip)) == pytest.approx(0.5, abs=0.005)


def test_a_file_that_is_no_sound_is_named(tmp_path):
    (tmp_path / "text.wav").write_text("not a sound")
    with pytest.raises(ClipError, match=r"text\.wav: not a video or sound file"):
        read_sound(Clip(tmp_path / "text.wav"))


@pytest.mark.parametrize(("snr", "length"), [(10, 300), (-10, 90_000)])
def test_noise_is_mixed_at_the_power_ratio_over_the_whole_clip(snr, length):
    rng, speech = np.random.default_rng(0), beep(0.5, 1, RATE)
    noise = add_noise(speech, rng.normal(0, 7, length).astype("f4"), snr, rng) - speech
    assert 10 * np.log10((speech @ speech) / (noise @ noise)) == pytest.approx(snr, abs=0.01)
