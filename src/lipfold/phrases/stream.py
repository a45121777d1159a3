"""Reading phrases from frames as they arrive."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from lipfold.features.activity import speech_span
from lipfold.media.clip import Frame
from lipfold.media.given import checked_frame
from lipfold.phrases.reading import Reading
from lipfold.phrases.segments import LONGEST_PHRASE, MOST_SIGHTINGS, Segment, Segmenter
from lipfold.tracking.take import Sighting, Take, Tracker


@dataclass(frozen=True)
class Event(Reading):
    """A phrase's reading, the seconds between which the lips moved, and its take, which can be taught."""

    start: float
    end: float
    take: Take = field(repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        reading = Reading(self.label, self.confidence, self.candidates)
        return reading.to_json() | {"start": round(self.start, 3), "end": round(self.end, 3)}


class Stream:
    """Finds and reads the phrases of one camera or video, in constant memory. Use it from one thread."""

    def __init__(self, new_tracker: Callable[[], Tracker], read: Callable[[Take], Reading]) -> None:
        self.hands_free = True  # Without it, only what lies between `begin` and `end` is read.
        self._new_tracker, self._read = new_tracker, read
        self.reset()

    def reset(self) -> None:
        """Drop the phrase under way and forget the person. Times may start again from anywhere."""
        self.sighting: Sighting | None = None  # Of the last frame; None when it had no face.
        self._tracker, self._segmenter = self._new_tracker(), Segmenter()
        self._time: float | None = None
        self._held: list[Sighting] | None = None

    @property
    def speaking(self) -> bool:
        """Whether a phrase is under way."""
        return self._held is not None or (self.hands_free and self._segmenter.speaking)

    @property
    def activity(self) -> float:
        """How much the lips are moving, where 1 is the least that counts."""
        return self._segmenter.level

    def push(self, frame: ArrayLike, time: float, depth: ArrayLike | None = None) -> list[Event]:
        """The phrases that are over with this uint8 RGB frame: mostly none. Times are seconds, and rise."""
        return self.push_frame(checked_frame(frame, time, depth, after=self._time))

    def push_frame(self, frame: Frame) -> list[Event]:
        """`push`, for frames that lipfold itself has decoded and checked."""
        self._time, self.sighting = frame.time, self._tracker.push(frame)
        segments = self._segmenter.push(self.sighting)
        if (held := self._held) is None:
            return self._events(segments) if self.hands_free else []
        if self.sighting:
            if held and held[-1].picture.shape != self.sighting.picture.shape:
                held.clear()
            held.append(self.sighting)
        is_full = held and (frame.time - held[0].time >= LONGEST_PHRASE or len(held) >= MOST_SIGHTINGS)
        return self.end() if is_full else []

    def begin(self) -> None:
        """Start a phrase by hand, as a key or a switch would. No pause ends it, only `end` or the limit."""
        self._held = self._held or []

    def end(self) -> list[Event]:
        """Read what was seen since `begin`. Gives no event if there was no face."""
        held, self._held = self._held, None
        if not held:
            return []
        self._segmenter.skip()
        take = Take.of(held)
        start, end = speech_span(take) or (held[0].time, held[-1].time)
        return self._events([Segment(start, end, take)])

    def flush(self) -> list[Event]:
        """Read the phrase that is under way when the frames run out, and `reset`."""
        events = self.end() + self._events(self._segmenter.flush() if self.hands_free else [])
        self.reset()
        return events

    def _events(self, segments: list[Segment]) -> list[Event]:
        return [Event(**vars(self._read(segment.take)), **segment._asdict()) for segment in segments]
