"""The cost, delay and memory of a 640x480 stream at 30 fps, with a book of 100 takes.

python benchmarks/stream_speed.py [MINUTES]
"""

import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil
from threadpoolctl import threadpool_limits
from timing import best_seconds

from lipfold import Phrasebook
from lipfold.demo.talker import Talker
from lipfold.features.activity import lip_activity
from lipfold.tracking.landmarks import LandmarkTracker

FPS = 30
PHRASES = [
    f"{verb} {thing}"
    for verb, thing in product(
        ("open", "close", "move", "fetch"), ("the door", "my bag", "a window", "it", "both")
    )
]


def main(folder: Path, minutes: int) -> None:
    book = Phrasebook(folder / "speed.lipfold")
    for text, seed in product(PHRASES, range(5)):
        book.teach(list(Talker().say(text, seed=seed)), text)
    book.warm_up()
    script = [part for text in PHRASES[::3] for part in (1.0, text, 1.0)]
    performance = Talker(size=(640, 480), fps=FPS).perform(script, seed=9)
    frames = list(performance)

    stream, answers, events = book.stream(), [], []
    for frame in frames:
        start = time.perf_counter()
        for event in stream.push(frame.image, frame.time):
            answers.append(time.perf_counter() - start)
            events.append((event, frame.time + answers[-1]))
    pairs = list(zip(events, performance.phrases, strict=True))
    # The lips have stopped once no point of their true contour moves a tenth of a pixel a frame.
    shape = performance.lips - performance.lips[:, [0, 10]].mean(axis=1, keepdims=True)
    moving = performance.times[1:][np.abs(np.diff(np.linalg.norm(shape, axis=2), axis=0)).max(axis=1) > 0.1]
    delays = [shown - moving[moving < said.end + 0.5].max() for (_, shown), said in pairs]
    print(f"read correctly: {sum(event.label == said.text for (event, _), said in pairs)} of {len(pairs)}")
    print(f"from a phrase's end being detected to its answer: median {1000 * np.median(answers):.1f} ms, "
          f"worst {1000 * max(answers):.1f} ms")  # fmt: skip
    print(
        f"from the lips stopping to the answer: median {np.median(delays):.2f} s, worst {max(delays):.2f} s"
    )

    def whole_stream() -> None:
        stream.reset()
        for frame in frames:
            stream.push(frame.image, frame.time)

    def mesh_alone() -> None:
        tracker = LandmarkTracker(key_interval=0)
        for frame in frames:
            tracker.push(frame)

    take = events[0][0].take
    ours, peer, measure = best_seconds(
        whole_stream, mesh_alone, lambda: lip_activity(take), clock=time.process_time
    )
    print(f"stream: {ours / performance.seconds:.1%} of one core, {1000 * ours / len(frames):.2f} ms a frame")
    print(f"against tracking alone with the mesh on every frame: {ours / peer:.2f}")
    print(f"lip activity: {1e6 * measure / len(take):.0f} microseconds a frame")

    stream.reset()
    used = []
    for minute in range(minutes):
        for number in range(minute * 60 * FPS, (minute + 1) * 60 * FPS):
            stream.push(frames[number % len(frames)].image, number / FPS)
        used.append(psutil.Process().memory_info().rss)
    print(f"memory's growth from minute 1 to minute {minutes}: {(used[-1] - used[0]) / 1e6:.1f} MB")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 60)
