"""A stretch of a clip with both of its streams."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import ClipError
from lipfold.features.activity import speech_span
from lipfold.features.face import HEIGHT, WIDTH, steady_face
from lipfold.features.mouth import steady_mouth
from lipfold.features.plp import is_steady
from lipfold.media.clip import Clip
from lipfold.media.frames import read_frames
from lipfold.media.length import check_length
from lipfold.media.sound import RATE, Sound, is_sound_only, read_sound
from lipfold.speech.settings import SpeechSettings
from lipfold.tracking.take import Sighting, Take
from lipfold.tracking.track import new_tracker, take_of

LIPS_RATE = 25  # Frames a second.
LONGEST_GAP = 0.3  # Seconds without a face that are filled in rather than left to the sound.
FRAMES_A_BLOCK = 750


@dataclass(frozen=True, eq=False)
class Lips:
    times: Array  # (frames,) seconds, evenly spaced
    images: Array  # (frames, height, width) uint8 grey
    seen: Array  # (frames,) bool
    moved: bool = True

    @classmethod
    def of(cls, take: Take, settings: SpeechSettings) -> "Lips":
        take = take if take.seen.all() or not take.seen.any() else take[take.seen]
        if settings.lips == "eigenlips":
            mouth = steady_mouth(take, trim=False)
            times, images = mouth.times, mouth.images
        else:
            times = take.times[0] + np.arange(round(np.ptp(take.times) * LIPS_RATE) + 1) / LIPS_RATE
            images = steady_face(take, times)
        nearest = take.times[np.rint(np.interp(times, take.times, np.arange(len(take)))).astype(int)]
        return cls(times, images, np.abs(nearest - times) <= LONGEST_GAP / 2, speech_span(take) is not None)


@dataclass(frozen=True, eq=False)
class Recording:
    """Times are seconds from the file's first frame. At least one stream is there."""

    lips: Lips | None
    sound: Sound | None

    @classmethod
    def of(cls, take: Take | None, sound: Sound | None, settings: SpeechSettings) -> "Recording":
        return cls(None if take is None else Lips.of(take, settings), sound)

    @property
    def voiced(self) -> bool:
        return self.sound is not None and not is_steady(self.sound.samples)

    @property
    def span(self) -> tuple[float, float]:
        spans = [(self.sound.start, self.sound.end)] if self.sound else []
        if self.lips:
            spans.append((float(self.lips.times[0]), float(self.lips.times[-1]) + 1 / LIPS_RATE))
        return min(start for start, _ in spans), max(end for _, end in spans)

    def clock(self, rate: int) -> Array:
        """The middle of each of its frames."""
        start, end = self.span
        return start + (np.arange(max(1, round((end - start) * rate))) + 0.5) / rate


def trial_recording() -> Recording:
    """Two grey frames and a swelling tone, to try a model on."""
    lips = Lips(np.arange(2) / LIPS_RATE, np.zeros((2, HEIGHT, WIDTH), np.uint8), np.ones(2, bool))
    return Recording(
        lips, Sound(np.sin(np.arange(RATE // 4), dtype=np.float32) * np.geomspace(1e-3, 1, RATE // 4))
    )


def read_recording(clip: Clip, settings: SpeechSettings) -> Recording:
    """One sentence, whole, with whichever streams it has."""
    sightings: list[Sighting] = []
    start = clip.start or 0.0
    for block, now in tracked_blocks(clip, settings, one_phrase=True):
        sightings += block
        check_length(clip.path, now - start, len(sightings))
    if sound := read_sound(clip):
        check_length(clip.path, sound.end - start, 0)
    if not sightings and not sound:
        raise nothing_found(clip, "both")
    return Recording.of(take_of(sightings) if sightings else None, sound, settings)


def tracked_blocks(
    clip: Clip, settings: SpeechSettings, *, one_phrase: bool = False
) -> Iterator[tuple[list[Sighting], float]]:
    """The sightings in each run of frames, and the time reached. A sound file has no runs."""
    if is_sound_only(clip):
        return
    if is_mouth_array(clip) and settings.tracker != "none":
        raise ClipError(f"{clip.path}: a mouth alone cannot be mixed with whole faces in one model")
    tracker = new_tracker(settings.tracker)
    block: list[Sighting] = []
    time = 0.0
    for count, frame in enumerate(read_frames(clip, one_phrase=one_phrase)):
        if count and count % FRAMES_A_BLOCK == 0:
            yield block, time
            block = []
        time = frame.time
        if sighting := tracker.push(frame):
            block.append(sighting)
    yield block, time


def is_mouth_array(clip: Clip) -> bool:
    return clip.path.suffix.lower() == ".mat"


def nothing_found(clip: Clip, streams: str) -> ClipError:
    if streams == "audio":
        return ClipError(f"{clip.path}: no sound")
    mute = ", and no sound" if streams == "both" else ""
    if is_sound_only(clip):
        return ClipError(f"{clip.path}: no video stream{mute}")
    return ClipError(f"{clip.path}: no face found{mute} (clips cut to the mouth need the tracker `none`)")
