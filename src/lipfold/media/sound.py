"""A file's sound, on the same clock as its frames."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from av import AudioFrame, AudioResampler, AudioStream, InvalidDataError
from av.container import InputContainer

from lipfold.core.arrays import Array
from lipfold.core.errors import ClipError
from lipfold.media.clip import Clip
from lipfold.media.decoding import JITTER, films, first_frame_stamp
from lipfold.media.stills import PICTURE_SUFFIXES
from lipfold.media.video import open_media

RATE = 16_000  # Samples a second.
LONGEST_SOUND = 2 * 3600  # Seconds.
SLIP = 0.025  # Seconds by which timestamps may stray from the count of samples before they overrule it.
LEAD_IN = 0.5  # Seconds that a decoder gets to settle before the part that is wanted.


class Sound(NamedTuple):
    samples: Array  # float32, mono, at RATE; exactly zero where the recording has a gap
    start: float = 0.0  # Seconds from the file's first frame, or from its first sample if it has no frames.

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / RATE

    def cut(self, start: float, end: float) -> "Sound | None":
        """The part between two times; None if there is nothing to hear in it."""
        first, last = (
            round(np.clip((time - self.start) * RATE, 0, len(self.samples))) for time in (start, end)
        )
        samples = self.samples[first:last]
        return Sound(samples, self.start + first / RATE) if samples.any() else None


def read_sound(clip: Clip) -> Sound | None:
    """The clip's sound from `start` to `end`. None if it has no sound track, or a mute one."""
    if _is_pictures(clip):
        return None
    with open_media(clip.path) as container:
        if not container.streams.audio:
            return None
        stream = next((stream for stream in container.streams.audio if stream.codec_context), None)
        if stream is None:
            raise ClipError(f"{clip.path}: no decoder for its kind of sound; convert it to AAC or WAV")
        runs = _runs(clip, container, stream)
    return (
        _joined([run.finish() for run in runs]).cut(clip.start or 0.0, clip.end or np.inf) if runs else None
    )


def is_sound_only(clip: Clip) -> bool:
    if _is_pictures(clip):
        return False
    with open_media(clip.path) as container:
        return not films(container)


def _is_pictures(clip: Clip) -> bool:
    return clip.path.is_dir() or clip.path.suffix.lower() in (".mat", *PICTURE_SUFFIXES)


@dataclass
class _Run:
    """Sound in one format, without a gap."""

    start: float
    end: float
    form: tuple[object, ...]
    resampler: AudioResampler = field(default_factory=lambda: AudioResampler("flt", "mono", RATE, RATE))
    parts: list[Array] = field(default_factory=list)

    def add(self, frame: AudioFrame | None) -> None:
        if frame is not None:
            self.end += frame.samples / frame.sample_rate
            frame.pts = None
        self.parts += [part.to_ndarray()[0] for part in self.resampler.resample(frame)]

    def finish(self) -> Sound:
        self.add(None)
        return Sound(np.concatenate([np.zeros(0, np.float32), *self.parts]), self.start)


def _runs(clip: Clip, container: InputContainer, stream: AudioStream) -> list[_Run]:
    origin = first_frame_stamp(clip.path)
    if origin is None:
        origin = float((stream.start_time or 0) * (stream.time_base or 0))
    runs: list[_Run] = []
    for frame in _decode(container, stream, origin + (clip.start or 0) - LEAD_IN):
        expected = runs[-1].end if runs else 0.0
        time = expected if frame.time is None else frame.time - origin
        if runs and time < expected - JITTER:  # The file's clock was reset.
            origin, time = origin + time - expected, expected
        if clip.ends_before(time):
            break
        if time - (clip.start or 0) > LONGEST_SOUND:
            raise ClipError(
                f"{clip.path}: its sound is longer than the limit of {LONGEST_SOUND // 3600} hours; "
                "give a start and an end in a manifest"
            )
        form = frame.format.name, frame.layout.name, frame.sample_rate
        if not runs or abs(time - expected) > SLIP or form != runs[-1].form:
            runs.append(_Run(time, time, form))
        runs[-1].add(frame)
    return runs


def _decode(container: InputContainer, stream: AudioStream, wanted_from: float) -> Iterator[AudioFrame]:
    for packet in container.demux(stream):
        if packet.pts is None or (packet.pts + (packet.duration or 0)) * packet.time_base >= wanted_from:
            with suppress(InvalidDataError):  # A broadcast may start in mid-packet. It leaves a gap.
                yield from packet.decode()


def _joined(sounds: list[Sound]) -> Sound:
    start = min(sound.start for sound in sounds)
    samples = np.zeros(round((max(sound.end for sound in sounds) - start) * RATE) + 1, np.float32)
    for sound in sounds:
        samples[round((sound.start - start) * RATE) :][: len(sound.samples)] = sound.samples
    return Sound(np.nan_to_num(samples[:-1], copy=False, posinf=0, neginf=0), start)
