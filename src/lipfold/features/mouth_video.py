"""The mouth's video at a new frame rate."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError
from lipfold.core.warping import interpolate
from lipfold.features.eigenlips import LipSpace
from lipfold.manifold.interpolation import retime
from lipfold.media.clip import Frame
from lipfold.tracking.take import Sighting

WIDTH, HEIGHT = 96, 72
LEFT, TOP = 16, 10  # Of the mouth within a tracker's picture.
WINDOW = 600  # Frames that one manifold is learned from. No more than these are in memory.
BATCH = 64  # New frames that are made at once.


class Stretch(NamedTuple):
    """Consecutive mouths and their space of lips, if they have one."""

    times: Array  # (frames,)
    mouths: Array  # (frames, HEIGHT, WIDTH, 3) uint8
    seen: Array  # (frames,)
    space: LipSpace | None

    def at(self, new_times: Array, method: str) -> Array:
        """The mouths at `new_times`, by "linear" or one of the manifold's methods."""
        mouths = interpolate(self.times, self.mouths, new_times)
        if self.space and method != "linear":
            mouths += (self.bends(new_times, method) @ self.space.pca.axes.T).reshape(mouths.shape)
        return np.rint(mouths.clip(0, 255)).astype(np.uint8)

    def bends(self, new_times: Array, method: str) -> Array:
        """How far the manifold's path lies from the straight one, (new frames, components)."""
        assert self.space
        first, last = np.searchsorted(self.times, new_times[[0, -1]])
        near = slice(max(first - 1, 0), last + 1)
        times, scores = self.times[near], self.space.pca.project(_rows(self.mouths[near]))
        curved = retime(times, scores, new_times, manifold=self.space.manifold, method=method)
        between_seen = np.interp(new_times, self.times, self.seen) == 1
        return (curved - retime(times, scores, new_times)) * between_seen[:, None]


def stretches(tracked: Iterable[tuple[Frame, Sighting | None]], *, learn: bool = True) -> Iterator[Stretch]:
    """The video in windows that overlap, each with its own manifold. A frame without a face is black."""
    rows = ((frame.time, _mouth(sighting), bool(sighting and sighting.seen)) for frame, sighting in tracked)
    window: list[tuple[float, Array, bool]] = []
    while more := list(islice(rows, WINDOW - bool(window))):
        window = (window + more)[-WINDOW:]
        times, mouths, seen = map(np.array, zip(*window, strict=True))
        space = None
        if learn and seen.any():
            with suppress(InputError):  # A mouth that never changes has no manifold, and needs none.
                space = LipSpace.fit(_rows(mouths[seen]))
        yield Stretch(times, mouths, seen, space)


def at_rate(windows: Iterable[Stretch], fps: float, *, method: str = "snake") -> Iterator[Frame]:
    """Evenly spaced frames over the whole duration of the video."""
    made, start, stretch = 0, 0.0, None

    def until(count: int, stretch: Stretch) -> Iterator[Frame]:
        for first in range(made, count, BATCH):
            times = start + np.arange(first, min(first + BATCH, count)) / fps
            yield from map(Frame, times.tolist(), stretch.at(times, method))

    for stretch in windows:
        start = start if made else stretch.times[0]
        count = int((stretch.times[-1] - start) * fps) + 1
        yield from until(count, stretch)
        made = count
    if stretch and len(stretch.times) > 1:  # The last frame lasts as long as the others.
        end = stretch.times[-1] + np.median(np.diff(stretch.times))
        yield from until(round((end - start) * fps), stretch)


def side_by_side(stretch: Stretch, *, method: str = "snake") -> Array:
    """An RGB picture of the two frames between which the ways differ most: linear above, manifold below."""
    first = 0
    if stretch.space:
        midway = (stretch.times[:-1] + stretch.times[1:]) / 2
        first = int(np.linalg.norm(stretch.bends(midway, method), axis=1).argmax())
    ends = stretch.times[first : first + 2]
    rows = []
    for title, way in (("linear", "linear"), ("manifold", method)):
        row = np.hstack(list(stretch.at(np.linspace(ends[0], ends[-1], 5), way)))
        row = cv2.resize(row, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        caption = np.full((26, row.shape[1], 3), 255, np.uint8)
        text = f"{title}, from {ends[0]:.2f} s to {ends[-1]:.2f} s"
        cv2.putText(caption, text, (6, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
        rows += [caption, row]
    return np.vstack(rows)


def _mouth(sighting: Sighting | None) -> Array:
    if not sighting:
        return np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    if not len(sighting.points):
        return cv2.resize(sighting.picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    return sighting.picture[TOP : TOP + HEIGHT, LEFT : LEFT + WIDTH]


def _rows(mouths: Array) -> Array:
    return mouths.reshape(len(mouths), -1).astype(np.float32)
