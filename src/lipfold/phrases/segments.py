"""Where phrases start and end among the sightings of a stream or a long take."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from lipfold.core.arrays import Array
from lipfold.features.activity import (
    LONGEST_PAUSE,
    LipActivity,
    burst_span,
    find_bursts,
    moving_above,
    moving_seconds,
)
from lipfold.tracking.take import Sighting, Take

SHORTEST_PHRASE = 0.22  # Seconds of movement. A twitch or a cut in the video has less.
LONGEST_PHRASE = 15.0  # Seconds. Movement that goes on for longer is not a phrase.
MOST_SIGHTINGS = 4000  # Bounds memory whatever the timestamps say.
LEAD_IN = 0.5  # Seconds of rest kept before a phrase.
CLEAR_PEAK = 1.8  # A phrase peaks at this many times the least that counts as movement.
STRONGEST_TREMOR = 1.0  # Activity that never pauses is the person's rest, if it is under this.
TREMOR_MARGIN = 1.5
SAME_PERSON = 0.93  # The correlation of nose and cheeks from one frame to the next.
BEAT = 0.25  # Seconds. The person's habits are remembered as one peak a beat.


class Segment(NamedTuple):
    start: float
    end: float
    take: Take  # With some rest on either side.


class Segmenter:
    """Follows one stream's sightings, keeping only those of the phrase under way."""

    def __init__(self) -> None:
        self.level = 0.0  # The last activity, where 1 is the least that counts as movement.
        self.speaking = False
        self._measure: LipActivity | None = None
        self._likeness: Array | None = None
        self._habits = _Habits()
        self._sightings: list[Sighting] = []
        self._times: list[float] = []
        self._activity: list[float] = []
        self._skipping = False

    def push(self, sighting: Sighting | None) -> list[Segment]:
        """The phrases that this sighting, or the lack of a face, shows to be over."""
        if sighting is None:
            return self.flush()
        segments = self.flush() if self._is_someone_else(sighting) else []
        self._measure = self._measure or LipActivity(has_face=len(sighting.points) > 0)
        activity = self._measure.push(sighting.time, sighting.picture, sighting.seen)
        self._sightings.append(sighting)
        self._times.append(sighting.time)
        self._activity.append(activity)
        self._habits.push(sighting.time, activity)
        self.level = activity / self._habits.moving_above
        return segments + self._finished(sighting.time)

    def flush(self) -> list[Segment]:
        """End the phrase under way, and start afresh with whoever is seen next."""
        segments = self._finished(math.inf) if self._sightings else []
        self._forget(len(self._sightings))
        self._measure, self._habits, self.level = None, _Habits(), 0.0
        return segments

    def skip(self) -> None:
        """Take the movement under way for no phrase, up to its next pause."""
        self._skipping, self.speaking = True, False

    def _finished(self, now: float) -> list[Segment]:
        times, activity = np.array(self._times), np.array(self._activity)
        segments, start, stop = [], now, 0
        self.speaking = False
        for burst in find_bursts(times, activity, self._habits.moving_above):
            first, last = times[burst[0]], times[burst[-1]]
            is_phrase = (
                not self._skipping
                and moving_seconds(times, burst) >= SHORTEST_PHRASE
                and activity[burst].max() >= CLEAR_PEAK * self._habits.moving_above
            )
            if now - last <= LONGEST_PAUSE:
                self._skipping |= last - first > LONGEST_PHRASE or len(times) >= MOST_SIGHTINGS
                self.speaking = bool(is_phrase) and not self._skipping
                start = now if self._skipping else first
                break
            if is_phrase:
                since, until = np.searchsorted(times, (first - LEAD_IN, last + LONGEST_PAUSE))
                take = Take.of(self._sightings[max(since, stop) : until])
                segments.append(Segment(*burst_span(times, activity, burst), take))
            stop, self._skipping = burst[-1] + 1, False
        else:
            self._skipping = False
        self._forget(max(stop, int(np.searchsorted(times, start - LEAD_IN)), len(times) - MOST_SIGHTINGS))
        return segments

    def _forget(self, count: int) -> None:
        del self._sightings[:count], self._times[:count], self._activity[:count]

    def _is_someone_else(self, sighting: Sighting) -> bool:
        if not len(sighting.points):  # Pictures as given have only their size to tell them apart.
            return bool(self._sightings) and self._sightings[-1].picture.shape != sighting.picture.shape
        if not sighting.seen:
            return False
        before, self._likeness = self._likeness, _likeness(sighting.picture)
        return before is not None and float(before @ self._likeness) < SAME_PERSON


class _Habits:
    """What counts as movement for this person, from how their lips have moved of late."""

    def __init__(self) -> None:
        self.moving_above = moving_above(0.0)
        self._peaks: deque[float] = deque(maxlen=round(LONGEST_PHRASE / BEAT))
        self._beat_start, self._peak = math.inf, 0.0

    def push(self, time: float, activity: float) -> None:
        self._beat_start = min(self._beat_start, time)
        if time - self._beat_start >= BEAT:
            self._peaks.append(self._peak)
            self._beat_start, self._peak = time, 0.0
            peaks = sorted(self._peaks)
            # A jolt can fill two beats, so the third highest stands for speech.
            self.moving_above = moving_above(peaks[-3] if len(peaks) >= 3 else 0.0)
            if len(peaks) == self._peaks.maxlen and peaks[0] < STRONGEST_TREMOR:
                self.moving_above = max(self.moving_above, TREMOR_MARGIN * peaks[0])
        self._peak = max(self._peak, activity)


def split_take(take: Take) -> list[Take]:
    """The phrases of a long take, as a stream would cut them."""
    segmenter = Segmenter()
    depths = [None] * len(take) if take.depth is None else take.depth
    sightings = map(
        Sighting, take.times.tolist(), take.pictures, take.transforms, take.points, take.seen, depths
    )
    return [segment.take for sighting in (*sightings, None) for segment in segmenter.push(sighting)]


def _likeness(picture: Array) -> Array:
    """The nose and cheeks as a unit vector that neither speech nor the light's strength changes."""
    cells = cv2.resize(picture[:56], (16, 7), interpolation=cv2.INTER_AREA)
    values = np.concatenate([cells[:3], cells[3:, :4], cells[3:, 12:]], axis=None, dtype=np.float32)
    values -= values.mean()
    return values / (np.linalg.norm(values) + 1e-6)
