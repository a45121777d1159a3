"""The one measure of how much the lips move, and the part of a take in which they do."""

from collections import deque

import cv2
import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.kernel import kernel
from lipfold.tracking.pose import grey
from lipfold.tracking.take import MOUTH_CENTRE, Take

WINDOW_WIDTH, WINDOW_HEIGHT = 80, 64
_LEFT, _TOP = int(MOUTH_CENTRE[0]) - WINDOW_WIDTH // 2, int(MOUTH_CENTRE[1]) - 28
MOUTH_WINDOW = np.s_[_TOP : _TOP + WINDOW_HEIGHT, _LEFT : _LEFT + WINDOW_WIDTH]
CELL = 4  # Pixels. Two halvings of the window average most of the camera's noise away.

LAG = 0.08  # Seconds between the two pictures compared, whatever the frame rate.
SHORTEST_LAG = 0.06
LIGHT_TERMS, HEAD_TERMS = 4, 6
FAINTEST_EDGE = 0.01  # Of the mean grey level, from cell to cell. A blank picture has no edge to move.
NOISE_MARGIN = 1.15  # Times the grain's squared median. Noise alone seldom passes this.
SHIFT_ERROR = 0.1  # The share of a head movement's energy that a linear model may miss.

STILL = 0.22  # Activity under this is always rest.
MOVING = 0.55  # Activity over this is always movement.
SHARE_OF_PEAK = 0.25  # Between the two, the line is drawn at this share of the person's peak.
LONGEST_PAUSE = 0.49  # Seconds of stillness that one phrase may hold.
SHORTEST_REST = 0.19  # Seconds. Less stillness at a clip's edge may be a held sound, and is kept.
SHORTEST_MOVEMENT = 0.11  # Seconds. Less is a fluke of noise, or a cut.
TWITCH_SECONDS, TWITCH_GAP = 0.17, 0.35  # A twitch's greatest length, and least distance from speech.
STRAY_SHARE = 0.15  # A burst with less than this share of the largest one's movement is not speech.


class LipActivity:
    """Measures each picture of one face against an earlier one.

    Activity is roughly how many pixels the mouth's edges moved in `LAG` seconds: 1 to 3 in speech.
    """

    def __init__(self, *, has_face: bool = True) -> None:
        self._has_face = has_face
        self._recent: deque[tuple[float, Array]] = deque()

    def push(self, time: float, picture: Array, seen: bool = True) -> float:
        if not seen:
            return 0.0
        if self._has_face:
            window = picture[MOUTH_WINDOW]
        else:
            window = cv2.resize(picture, (WINDOW_WIDTH, WINDOW_HEIGHT), interpolation=cv2.INTER_AREA)
        cells = cv2.pyrDown(cv2.pyrDown(grey(window).astype(np.float32)))
        recent = self._recent
        recent.append((time, cells))
        while len(recent) > 2 and recent[0][0] + recent[1][0] <= 2 * (time - LAG):
            recent.popleft()
        then, earlier = recent[0]
        return CELL * _deformation(earlier, cells) * LAG / max(time - then, SHORTEST_LAG)


def lip_activity(take: Take) -> Array:
    """(frames,): what a `LipActivity` gives for the take's pictures in turn."""
    measure = LipActivity(has_face=take.has_face)
    return np.array(list(map(measure.push, take.times.tolist(), take.pictures, take.seen)))


def speech_span(take: Take) -> tuple[float, float] | None:
    """The first and last second of the take's speech, or None if the mouth never moved."""
    times, activity = take.times, lip_activity(take)
    least = min(SHORTEST_MOVEMENT, np.ptp(times) / 4)
    bursts = [burst for burst in find_bursts(times, activity) if moving_seconds(times, burst) >= least]
    if not bursts:
        return None
    stray = STRAY_SHARE * max(activity[burst].sum() for burst in bursts)
    speech = [burst for burst in bursts if activity[burst].sum() >= stray]
    start, end = burst_span(times, activity, np.concatenate(speech))
    first, last = float(times[0]), float(times[-1])
    return start if start - first >= SHORTEST_REST else first, end if last - end >= SHORTEST_REST else last


def moving_above(peak: float) -> float:
    """The activity that counts as movement, for a person whose speech peaks at `peak`."""
    return min(max(SHARE_OF_PEAK * peak, STILL), MOVING)


def find_bursts(times: Array, activity: Array, still: float = 0.0) -> list[Array]:
    """The indices of the frames in which the lips move, in groups with no long pause inside."""
    moving = np.flatnonzero(activity > max(still, moving_above(activity.max())))
    return _split_at_pauses(times, moving, LONGEST_PAUSE) if len(moving) else []


def burst_span(times: Array, activity: Array, burst: Array) -> tuple[float, float]:
    """When a burst starts and ends, leaving out twitches that stand apart at its edges."""
    parts = _split_at_pauses(times, burst, TWITCH_GAP)
    slight = min(STRAY_SHARE * activity[burst].sum(), max(activity[part].sum() for part in parts))
    parts = [
        part
        for part in parts
        if moving_seconds(times, part) > TWITCH_SECONDS or activity[part].sum() >= slight
    ]
    # Each frame's activity tells of the `LAG` before it.
    return float(max(times[parts[0][0]] - LAG, times[0])), float(times[parts[-1][-1]])


def moving_seconds(times: Array, burst: Array) -> float:
    """How long the lips move in a burst, its pauses aside."""
    return float(_durations(times, burst).sum())


def _split_at_pauses(times: Array, moving: Array, seconds: float) -> list[Array]:
    stillness = np.diff(times[moving]) - _durations(times, moving[1:])
    return np.split(moving, np.flatnonzero(stillness > seconds) + 1)


def _durations(times: Array, frames: Array) -> Array:
    return np.minimum(times[frames] - times[np.maximum(frames - 1, 0)], 2 * LAG)


@kernel
def _deformation(before: Array, after: Array) -> float:
    """The change between two grids that light, head movement and noise do not explain, in cells moved."""
    height, width = after.shape
    gain_before, gain_after = 1 / (before.mean() + 1), 1 / (after.mean() + 1)
    both, change = np.empty((height, width)), np.empty((height, width))
    for i in range(height):
        for j in range(width):
            both[i, j] = (after[i, j] * gain_after + before[i, j] * gain_before) / 2
            change[i, j] = after[i, j] * gain_after - before[i, j] * gain_before

    # A column for each cell of an oval, weighted toward its middle: what light would do there, what the
    # head would, and the change itself.
    rows = np.zeros((LIGHT_TERMS + HEAD_TERMS + 1, height * width), np.float32)
    grain = np.zeros(height * width, np.float32)
    n, edges = 0, 0.0
    for i in range(1, height - 1):
        for j in range(1, width - 1):
            x, y = (2 * j + 1 - width) / (width - 2), (2 * i + 1 - height) / (height - 2)
            if x * x + y * y > 1.15:
                continue
            weight, level = np.exp(-x * x - y * y), both[i, j]
            across, down = (both[i, j + 1] - both[i, j - 1]) / 2, (both[i + 1, j] - both[i - 1, j]) / 2
            light = (1.0, level, level * x, level * y)
            head = (across, down, across * y, down * x, across * x * x, down * x * x)
            for k, value in enumerate((*light, *head, change[i, j])):
                rows[k, n] = weight * value
            grain[n] = abs(change[i, j] - change[i, j - 1] - change[i - 1, j] + change[i - 1, j - 1])
            edges += weight * weight * (across * across + down * down + FAINTEST_EDGE**2)
            n += 1

    shifted = 0.0
    for k in range(len(rows) - 1):  # Gram-Schmidt, which leaves the unexplained change in the last row.
        length = _dot(rows[k], rows[k]) + 1e-12
        for later in range(k + 1, len(rows)):
            share = np.float32(_dot(rows[later], rows[k]) / length)
            for cell in range(n):
                rows[later, cell] -= share * rows[k, cell]
        if k >= LIGHT_TERMS:
            shifted += float(share * share) * length
    noise = NOISE_MARGIN * n * _median(grain[:n]) ** 2
    return np.sqrt(max(_dot(rows[-1], rows[-1]) - noise - SHIFT_ERROR * shifted, 0.0) / edges)


@kernel
def _dot(first: Array, second: Array) -> float:
    total = np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return float(total)


@kernel
def _median(values: Array) -> float:
    """By bisection, which compiles and runs faster than a sort."""
    low, high = 0.0, 2 * values.mean()
    for _ in range(10):
        middle, under = (low + high) / 2, 0
        for i in range(len(values)):
            under += values[i] < middle
        low, high = (middle, high) if 2 * under < len(values) else (low, middle)
    return high
