"""A drawn talker that the real face detector and mesh accept, for the demo and the tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from lipfold.core.arrays import Array
from lipfold.demo.face import lip_contours, portrait
from lipfold.demo.visemes import CHEWING, Gesture, Shape, articulate, spell
from lipfold.media.clip import Frame

FACE_CENTRE = np.array([0.0, 0.2])
EYE_DISTANCES_IN_FRAME = 3.2
BLINK_SECONDS = 0.12


class Chew(NamedTuple):
    seconds: float


Script: TypeAlias = Sequence[str | float | Chew]
"""Phrases to say, seconds to rest, and chewing, in order."""


class Said(NamedTuple):
    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Talker:
    """A person at a camera. A take's seed varies tempo, vigour, pose, light and noise around these."""

    identity: int = 0  # There are six faces.
    size: tuple[int, int] = (320, 240)  # Width and height.
    fps: float = 25.0
    roll: float = 0.0  # Degrees, anticlockwise.
    zoom: float = 1.0
    offset: tuple[float, float] = (0.0, 0.0)  # Of the face from the frame's centre, in frame sizes.
    tempo: float = 1.0
    vigour: float = 1.0  # How far the lips move.
    sway: float = 1.0  # How far the head moves.
    light: float = 1.0
    noise: float = 2.0  # The camera's, in grey levels.

    def say(self, text: str, *, seed: int = 0, rest: float = 0.4) -> "Performance":
        """One take of a phrase, with `rest` seconds before and after it."""
        return self.perform([rest, text, rest], seed=seed)

    def rest(self, seconds: float, *, seed: int = 0) -> "Performance":
        return self.perform([seconds], seed=seed)

    def chew(self, seconds: float, *, seed: int = 0) -> "Performance":
        return self.perform([0.4, Chew(seconds), 0.4], seed=seed)

    def perform(self, script: Script, *, seed: int = 0) -> "Performance":
        return Performance(self, script, seed)


class Performance:
    """A script acted out: an iterable of timed frames, drawn on demand, with the truth about them."""

    def __init__(self, talker: Talker, script: Script, seed: int) -> None:
        self.talker = talker
        self.phrases: list[Said] = []
        self.words: list[Said] = []
        self.gestures: list[Gesture] = []
        self.seconds = 0.0
        # The words are part of the seed, or take 1 of every phrase would share its pose and light.
        text = "".join(item for item in script if isinstance(item, str))
        self._seed = [seed, talker.identity, *text.encode()]
        random = np.random.default_rng(self._seed)
        for item in script:
            self._act(item, random)
        self.times = np.arange(max(round(self.seconds * talker.fps), 1)) / talker.fps
        self.shapes = articulate(self.gestures, self.times) * talker.vigour * random.uniform(0.88, 1.05)
        self._portrait = portrait(talker.identity, talker.zoom * min(talker.size) / EYE_DISTANCES_IN_FRAME)
        self._poses = self._move_head(random)
        self._brightness, self._side_light = random.uniform(0.88, 1.04), random.uniform(-0.1, 0.1)
        blinks = np.cumsum(random.uniform(1.5, 5.0, int(self.seconds) + 2)) - 1.2
        self._blinking = blinks[np.searchsorted(blinks, self.times)] - self.times < BLINK_SECONDS

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Frame]:
        width, height = self.talker.size
        random = np.random.default_rng(self._seed)
        # Each frame's noise is a window on one pool, which is far cheaper than drawing it afresh.
        pool = random.standard_normal(2 * width * height * 3, dtype=np.float32) * self.talker.noise
        pool = pool.round().astype(np.int8)
        gain = self._brightness * (1 + self._side_light * np.linspace(-1, 1, width))
        light = np.tile((200 * gain).astype(np.uint8)[:, None], (height, 1, 3))
        for time, shape, pose, blinking in zip(
            self.times, self.shapes, self._poses, self._blinking, strict=True
        ):
            canvas = self._portrait.draw(Shape(*shape), blinking=blinking)
            image = cv2.warpAffine(canvas, pose, (width, height), borderMode=cv2.BORDER_REPLICATE)
            image = cv2.multiply(image, light, scale=self.talker.light / 200)
            noise = pool[random.integers(image.size) :][: image.size].reshape(image.shape)
            yield Frame(float(time), cv2.add(image, noise, dtype=cv2.CV_8U))

    @cached_property
    def lips(self) -> Array:
        """(frames, 40, 2): the true outer and inner contours in each frame, ordered as a tracker's are."""
        contours = np.array([np.vstack(lip_contours(self._portrait.look, Shape(*s))) for s in self.shapes])
        return self._portrait.to_pixels(contours) @ self._poses[:, :, :2].mT + self._poses[:, None, :, 2]

    def _act(self, item: str | float | Chew, random: np.random.Generator) -> None:
        start = self.seconds
        if isinstance(item, Chew):
            while self.seconds < start + item.seconds:
                for viseme in CHEWING:
                    self._add(Gesture(self.seconds, self.seconds + viseme.seconds, "", viseme), random)
        elif isinstance(item, str):
            pace = random.uniform(0.85, 1.15) / self.talker.tempo
            for word in item.split():
                word_start = self.seconds
                for spelling, viseme in spell(word):
                    self._add(
                        Gesture(self.seconds, self.seconds + pace * viseme.seconds, spelling, viseme), random
                    )
                self.words.append(Said(word_start, self.seconds, word))
            self.phrases.append(Said(start, self.seconds, item))
        else:
            self.seconds += item

    def _add(self, gesture: Gesture, random: np.random.Generator) -> None:
        self.seconds += (gesture.end - gesture.start) * random.uniform(0.85, 1.15)
        self.gestures.append(gesture._replace(end=self.seconds))

    def _move_head(self, random: np.random.Generator) -> Array:
        """(frames, 2, 3), from the portrait's pixels to the frame's."""
        hertz, phases = random.uniform(0.08, 0.5, (4, 3, 1)), random.uniform(0, 2 * np.pi, (4, 3, 1))
        drift = self.talker.sway * np.sin(2 * np.pi * hertz * self.times + phases).mean(axis=1)
        x, y, roll, scale = random.uniform(-1, 1, (4, 1)) + 0.6 * drift
        turn = (1 + 0.04 * scale) * np.exp(-1j * np.radians(self.talker.roll + 4 * roll))
        linear = np.stack([turn.real, -turn.imag, turn.imag, turn.real], axis=1).reshape(-1, 2, 2)
        place = np.multiply(self.talker.size, np.add(self.talker.offset, 0.5))
        centre = place + self._portrait.unit * np.column_stack([0.1 * x, 0.06 * y])
        return np.dstack([linear, centre - linear @ self._portrait.to_pixels(FACE_CENTRE)])
