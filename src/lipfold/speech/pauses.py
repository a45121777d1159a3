"""Cutting a long recording at its pauses, as it is read."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from lipfold.core.arrays import Array
from lipfold.features.activity import lip_activity, moving_above
from lipfold.media.clip import Clip
from lipfold.media.sound import RATE, Sound, read_sound
from lipfold.speech.recording import Recording, nothing_found, tracked_blocks
from lipfold.speech.settings import SpeechSettings
from lipfold.tracking.take import Sighting, Take
from lipfold.tracking.track import take_of

STEP = 0.04  # Seconds between measures of activity.
REST = 0.75  # Seconds of a pause that stay with the speech on either side.
QUIET = 0.6  # Seconds over which activity is averaged to find the stillest moment.
BLOCK = 30.0  # Seconds of sound that are cut at once, where no frames set the pace.
LEAST_RISE, MOST_RISE = 4.0, 12.0  # Decibels over the background at which sound counts as activity.


def read_passages(
    clip: Clip, streams: str, settings: SpeechSettings, longest: float
) -> Iterator[tuple[list[Recording], bool]]:
    """Pieces of speech, none over `longest` seconds, a block at a time; and whether the clip was cut.

    Long pauses are left out. Only a block of the video is ever in memory.
    """
    sound = None if streams == "video" else read_sound(clip)
    blocks = tracked_blocks(clip, settings) if streams != "audio" else iter(())
    sightings: list[Sighting] = []
    start, found = clip.start or 0.0, sound is not None
    opening = start
    for block, now, last in _until_the_end(blocks, sound):
        sightings += block
        found = found or bool(block)
        take = take_of(sightings) if sightings else None
        end = max(now + STEP, sound.end if sound else 0) if last else now
        if end - start <= (longest if last else 2 * longest):
            if last and (piece := _piece(take, sound, start, end, settings)):
                yield [piece], start > opening
            continue
        runs = cut_at_pauses(activity(take, sound, start, end), round(longest / STEP))
        edges = [[start + STEP * step for step in run] for run in runs]
        start = end - REST
        if not last and edges and edges[-1][-1] > start:  # Its speech may go on in the next block.
            edges[-1].pop()
            start = edges[-1][-1]
        pieces = (_piece(take, sound, *span, settings) for run in edges for span in pairwise(run))
        yield [piece for piece in pieces if piece], True
        sightings = [sighting for sighting in sightings if sighting.time >= start]
    if not found:
        raise nothing_found(clip, streams)


def activity(take: Take | None, sound: Sound | None, start: float, end: float) -> Array:
    """(streams, steps) from `start` to `end`: over 1 where the lips move or the sound stands out."""
    times = np.arange(start + STEP / 2, end, STEP)
    rows = [np.zeros(len(times))]
    if take is not None:
        moving = lip_activity(take)
        rows.append(np.interp(times, take.times, moving / moving_above(moving.max()), left=0, right=0))
    if part := sound and sound.cut(start, end):
        # The difference of neighbouring samples passes speech and stops rumble.
        size = round(STEP * RATE)
        frames = np.resize(np.diff(part.samples, prepend=0), (max(1, len(part.samples) // size), size))
        power = (frames**2).mean(axis=1)
        decibels = 10 * np.log10(power + 1e-6 * power.max() + 1e-30)
        rise = decibels - np.percentile(decibels, 10)
        levels = rise.clip(0) / np.clip(rise.max() / 3, LEAST_RISE, MOST_RISE)
        rows.append(
            np.interp(times, part.start + STEP * (np.arange(len(levels)) + 0.5), levels, left=0, right=0)
        )
    return np.array(rows)


def cut_at_pauses(activity: Array, longest: int) -> list[list[int]]:
    """For each run of speech in (streams, steps), the edges of its pieces, none over `longest` steps."""
    near = _averaged(activity.max(axis=0) > 1, 2 * REST) > 1e-6
    runs = np.flatnonzero(np.diff(near, prepend=False, append=False)).reshape(-1, 2)
    busy = _averaged(activity.clip(max=2).sum(axis=0), QUIET)
    margin = min(round(2 * REST / STEP), longest // 3)

    def edges(first: int, last: int) -> list[int]:
        if last - first <= longest:
            return [first]
        middle = first + margin + int(np.argmin(busy[first + margin : last - margin]))
        return edges(first, middle) + edges(middle, last)

    return [[*edges(first, last), last] for first, last in runs.tolist()]


def _averaged(values: Array, seconds: float) -> Array:
    reach = round(seconds / STEP / 2)
    return np.convolve(values, np.full(2 * reach + 1, 1 / (2 * reach + 1)))[reach:-reach]


def _until_the_end(
    blocks: Iterator[tuple[list[Sighting], float]], sound: Sound | None
) -> Iterator[tuple[list[Sighting], float, bool]]:
    """The video's blocks, then empty ones for as long as the sound goes on. The last is marked."""
    now = sound.start if sound else 0.0
    held = next(blocks, ([], now))
    for block in blocks:
        yield *held, False
        held = block
    while sound and held[1] + BLOCK < sound.end:
        yield *held, False
        held = [], held[1] + BLOCK
    yield *held, True


def _piece(
    take: Take | None, sound: Sound | None, start: float, end: float, settings: SpeechSettings
) -> Recording | None:
    seen = take and take[slice(*np.searchsorted(take.times, (start - 1e-6, end - 1e-6)))]
    heard = sound and sound.cut(start, end)
    return Recording.of(seen or None, heard, settings) if seen or heard else None
