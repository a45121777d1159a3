"""How well phrases are found in a stream: in conversations, and not in resting faces. About two minutes."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from timing import data_folder

from lipfold.demo.talker import Talker
from lipfold.evaluation.cache import cached_takes
from lipfold.features.activity import speech_span
from lipfold.media.clip import Clip, Frame
from lipfold.media.frames import read_frames
from lipfold.media.manifest import read_manifest
from lipfold.phrases.reading import Reading
from lipfold.phrases.stream import Stream
from lipfold.tracking.detector import NEAR
from lipfold.tracking.finder import find_face
from lipfold.tracking.landmarks import LandmarkTracker
from lipfold.tracking.take import Take

SLOT = 4.0  # Seconds for each sentence of a joined conversation.
TOLERANCE = 0.8
CONDITIONS = {
    "as recorded": {},
    "noise 8": {"noise": 8},
    "0.3 of the light, noise 3": {"light": 0.3, "noise": 3},
    "0.3 of the light, noise 8": {"light": 0.3, "noise": 8},
    "10 fps": {"fps": 10},
    "15 fps": {"fps": 15},
    "60 fps": {"fps": 60},
}


def spans(frames: Iterable[Frame]) -> list[tuple[float, float]]:
    stream = Stream(LandmarkTracker, lambda take: Reading(None, 0.0, ()))
    found = [(event.start, event.end) for frame in frames for event in stream.push_frame(frame)]
    return found + [(event.start, event.end) for event in stream.flush()]


def filmed(frames: Iterable[Frame], light: float = 1.0, noise: float = 1.0) -> Iterator[Frame]:
    random = np.random.default_rng(0)
    pool = (noise * random.standard_normal(2**21)).round().astype(np.int8)
    for time, image, _ in frames:
        grain = pool[random.integers(pool.size - image.size) :][: image.size].reshape(image.shape)
        yield Frame(time, cv2.add(cv2.convertScaleAbs(image, alpha=light), grain, dtype=cv2.CV_8U))


def joined(paths: Sequence[Path], fps: float = 25, **camera: float) -> Iterator[Frame]:
    """Each 25 fps clip, then its last frame held, then a cut to the next."""
    for number, path in enumerate(paths):
        images = [frame.image for frame in read_frames(Clip(path))]
        times = np.arange(SLOT * fps) / fps
        frames = (Frame(number * SLOT + t, images[min(round(25 * t), len(images) - 1)]) for t in times)
        yield from filmed(frames, **camera)


def spoken(path: Path) -> tuple[float, float]:
    words = [
        line.split() for line in path.with_suffix(".align").read_text().splitlines() if "sil" not in line
    ]
    return int(words[0][0]) / 25000, int(words[-1][1]) / 25000


def score(name: str, found: list[tuple[float, float]], truth: np.ndarray, *, timed: bool = True) -> None:
    hits = [[span for span in found if span[0] < end and span[1] > start] for start, end in truth]
    errors = np.array([hit[0] - true for hit, true in zip(hits, truth, strict=True) if len(hit) == 1])
    missed, split = sum(not hit for hit in hits), sum(len(hit) > 1 for hit in hits)
    extra = len(set(found).difference(*hits))
    line = f"{name:<38} {len(errors)} of {len(truth)} whole, {split} split, {missed} missed, {extra} extra"
    if timed:
        worst = np.abs(errors).max(axis=1)
        line += f"; {np.sum(worst <= TOLERANCE)} within {TOLERANCE} s, worst {worst.max():.2f} s"
    print(line, flush=True)


def restless(image: np.ndarray, seconds: float, seed: int) -> Iterator[Frame]:
    """A still face that shifts, and turns by up to 6 degrees about each axis, in a light that wavers."""
    mesh = find_face(image, [(NEAR, 1 + 0j)], 0)
    relief, weight = np.zeros((2, *image.shape[:2]), np.float32)
    columns, rows = mesh.points.round().astype(int).clip(0, np.subtract(image.shape[1::-1], 1)).T
    relief[rows, columns] = (mesh.depths.max() - mesh.depths) * mesh.face.size * 1.5 / 192
    weight[rows, columns] = 1
    relief, weight = (cv2.GaussianBlur(layer, (0, 0), mesh.face.size / 30) for layer in (relief, weight))
    relief /= weight + 1e-4
    y, x = np.indices(relief.shape, np.float32)
    random = np.random.default_rng(seed)
    hertz, phases = random.uniform(0.1, 0.6, (6, 3)), random.uniform(0, 2 * np.pi, (6, 3))
    for time in np.arange(25 * seconds) / 25:
        waves = np.sin(2 * np.pi * hertz * time + phases).mean(axis=1)
        yaw, pitch, roll, right, down, glow = (waves * (0.1, 0.1, 0.1, 6, 6, 0.15)).tolist()
        from_x = x + roll * (y - mesh.face.centre.imag) + yaw * relief + right
        from_y = y - roll * (x - mesh.face.centre.real) + pitch * relief + down
        moved = cv2.remap(image, from_x, from_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        yield Frame(time, cv2.convertScaleAbs(moved, alpha=0.85 + glow))


def conversations(data: Path) -> None:
    truth = np.loadtxt(data / "awkward/conversation.csv", delimiter=",", skiprows=1, usecols=(0, 1))
    score("conversation.mp4", spans(read_frames(Clip(data / "awkward/conversation.mp4"))), truth)
    paths = [clip.path for clip in read_manifest(data / "grid/test.csv")[::5]]
    truth = np.array([np.add(spoken(path), number * SLOT) for number, path in enumerate(paths)])
    for name, condition in CONDITIONS.items():
        score(f"GRID joined, {name}", spans(joined(paths, **condition)), truth)
    others = sorted((data / "grid_others").glob("*.mpg"))
    whole_clips = SLOT * np.arange(len(others))[:, None] + (0, 3)
    score("nine other speakers in turn", spans(joined(others)), whole_clips, timed=False)


def rests(data: Path) -> None:
    found = sum(len(spans(Talker(identity, sway=2).rest(100))) for identity in range(6))
    print(f"ten minutes of the talker at rest      {found} phrases", flush=True)
    paths = [*sorted((data / "grid_others").glob("*.mpg")), data / "awkward/still_face.mp4"]
    stills = [list(read_frames(Clip(path)))[-1].image for path in paths]
    found = sum(len(spans(filmed(restless(still, 60, seed), noise=3))) for seed, still in enumerate(stills))
    print(f"ten minutes of ten real still faces    {found} phrases")


def tight_clips(data: Path) -> None:
    corpora = {
        "grid/digits.csv": "landmarks",
        "miracl_mouths/clips.csv": "none",
        "avletters/clips.csv": "none",
    }
    for manifest, tracker in corpora.items():
        takes = cached_takes(read_manifest(data / manifest), tracker)
        found = [(speech_span(take), take.times) for take in takes if isinstance(take, Take)]
        kept = [np.ptp(span) / np.ptp(times) for span, times in found if span]
        print(
            f"{manifest:<38} speech in {len(kept)} of {len(found)} clips; {np.mean(kept):.1%} of a clip kept"
        )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for part in (conversations, rests, tight_clips):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part(data_folder())
