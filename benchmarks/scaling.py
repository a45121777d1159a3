"""The table of docs/speed.md: each command and API entry on a small input and on ten times as much.

Every cell is a process of its own, on a POSIX system. Arguments choose rows by part of their name.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from itertools import count, islice
from pathlib import Path

from timing import data_folder

DATA, WORK = data_folder(), Path(os.environ.get("SCALING_FOLDER", ""))
GRID, NUMBERS = DATA / "grid", count()


def lipfold(*arguments) -> list:
    return [sys.executable, "-m", "lipfold", *map(str, arguments)]


def fresh(suffix: str = "") -> Path:
    return WORK / f"new-{os.getpid()}-{next(NUMBERS)}{suffix}"


def made_once(name: str, make: Callable[[Path], object]) -> Path:
    if not (WORK / name).exists():
        make(WORK / name)
    return WORK / name


def manifest(name: str, rows: int) -> Path:
    header, *lines = (GRID / f"{name}.csv").read_text().splitlines()
    lines = [line for line in lines if "pbio7a" not in line]  # Its video is ruined at the source.
    text = "\n".join([header, *(f"{GRID}/{line}" for line in lines[:: len(lines) // rows][:rows])])
    return made_once(f"{name}-{rows}.csv", lambda path: path.write_text(text))


def video(seconds: int) -> Path:
    from lipfold.media.clip import Clip
    from lipfold.media.frames import read_frames
    from lipfold.media.video import write_video

    source = Clip(DATA / "awkward" / "conversation.mp4", end=seconds)
    return made_once(f"{seconds}.mp4", lambda path: write_video(path, read_frames(source)))


def book(takes: int = 100) -> Path:
    def teach(path: Path) -> None:
        subprocess.run(lipfold("teach", path, manifest("digits", takes)), capture_output=True)

    return shutil.copy(made_once(f"{takes}.lipfold", teach), fresh(".lipfold"))


def training(path: Path, clips: int) -> list:
    return lipfold("speech", "train", path, manifest("train", clips))


def model() -> Path:
    return made_once(
        "sentences.speech", lambda path: subprocess.run(training(path, 290), capture_output=True)
    )


def corpus(clips: int) -> Path:
    def copy(folder: Path) -> None:
        folder.mkdir()
        for path in islice(sorted((DATA / "avletters" / "Lips").iterdir()), clips):
            shutil.copy(path, folder)

    return made_once(f"letters-{clips}", copy)


# Each row: its small size, the unit, and the command for a size.
COMMANDS = {
    "teach": (20, "takes", lambda n: lipfold("teach", fresh(".lipfold"), manifest("digits", n))),
    "read, many clips": (20, "clips", lambda n: lipfold("read", book(), manifest("commands", n))),
    "read, one clip": (3, "s", lambda n: lipfold("read", book(), video(n))),
    "watch": (3, "s", lambda n: lipfold("watch", book(), video(n))),
    "app, until it gives its link": (20, "takes", lambda n: lipfold("app", book(n), "--no-browser")),
    "book list": (20, "takes", lambda n: lipfold("book", "list", book(n), "--takes")),
    "book rename": (20, "takes", lambda n: lipfold("book", "rename", book(n), "two", "too")),
    "book remove": (20, "takes", lambda n: lipfold("book", "remove", book(n), "two")),
    "book export": (20, "takes", lambda n: lipfold("book", "export", book(n), fresh())),
    "book export --no-pictures": (
        20,
        "takes",
        lambda n: lipfold("book", "export", book(n), fresh(), "--no-pictures"),
    ),
    "corpus": (78, "clips", lambda n: lipfold("corpus", "avletters", corpus(n), "-o", fresh(".csv"))),
    "evaluate, with no cache": (
        70,
        "clips",
        lambda n: lipfold("evaluate", manifest("digits", n), "--read-from", 30, "--no-cache"),
    ),
    "track --overlay": (3, "s", lambda n: lipfold("track", video(n), "--overlay", fresh(".mp4"))),
    "interpolate --fps 100": (
        3,
        "s",
        lambda n: lipfold("interpolate", video(n), "--fps", 100, "-o", fresh(".mp4")),
    ),
    "speech train": (50, "clips", lambda n: training(fresh(".speech"), n)),
    "speech transcribe": (
        3,
        "s",
        lambda n: lipfold("speech", "transcribe", model(), video(n), "--streams", "video"),
    ),
    "speech evaluate": (14, "clips", lambda n: lipfold("speech", "evaluate", model(), manifest("test", n))),
    "demo": (None, "", lambda _: lipfold("demo")),
}


@cache
def calls() -> dict[str, tuple[int, str, Callable[[int], Callable[[], object]]]]:
    """Each row: its small size, the unit, and what prepares the call for a size."""
    import numpy as np

    import lipfold as package
    from lipfold import evaluation, forest, manifold, phrases, speech
    from lipfold.forest.toys import corner
    from lipfold.media.clip import Clip
    from lipfold.media.frames import read_frames
    from lipfold.media.manifest import read_manifest

    def points(n):
        return corner(n)[0]

    def sequences(n):
        rng = np.random.default_rng(0)
        return list(rng.random((n, 30, 40), np.float32)), [f"word{i % 10}" for i in range(n)]

    def fitted(estimator, method, data):
        return getattr(estimator.fit(*data(100)), method)

    def opened():
        return package.Phrasebook(book())

    def streamed(phrasebook, seconds):
        stream = phrasebook.stream()
        return [stream.push(frame.image, frame.time) for frame in read_frames(Clip(video(seconds)))]

    def patches():
        return manifold.PatchManifold(n_patches=16, n_components=2, random_state=0)

    return {
        "Phrasebook.teach": (
            20,
            "takes",
            lambda n: lambda: package.Phrasebook(fresh()).teach(manifest("digits", n), refit=True),
        ),
        "Phrasebook.read": (3, "s", lambda n: partial(opened().read, video(n))),
        "Phrasebook.stream": (3, "s", lambda n: partial(streamed, opened(), n)),
        "SpeechModel.transcribe": (
            3,
            "s",
            lambda n: partial(package.SpeechModel.load(model()).transcribe, video(n), streams="video"),
        ),
        "evaluation.evaluate, cached": (
            70,
            "clips",
            lambda n: partial(
                evaluation.evaluate, read_manifest(manifest("digits", n)), evaluation.Settings(read_from=30)
            ),
        ),
        "SequenceClassifier.fit": (
            100,
            "sequences",
            lambda n: partial(phrases.SequenceClassifier().fit, *sequences(n)),
        ),
        "SequenceClassifier.predict": (
            100,
            "sequences",
            lambda n: partial(fitted(phrases.SequenceClassifier(), "predict", sequences), sequences(n)[0]),
        ),
        "HybridRecogniser.fit": (
            100,
            "sequences",
            lambda n: partial(speech.HybridRecogniser().fit, *sequences(n)),
        ),
        "HybridRecogniser.predict": (
            100,
            "sequences",
            lambda n: partial(fitted(speech.HybridRecogniser(), "predict", sequences), sequences(n)[0]),
        ),
        "DensityForest.fit": (10_000, "points", lambda n: partial(forest.DensityForest().fit, points(n))),
        **{
            f"DensityForest.{method}": (
                10_000,
                "points",
                lambda n, method=method: partial(
                    getattr(forest.DensityForest().fit(points(n)), method), points(n)
                ),
            )
            for method in ("apply", "affinity", "kneighbors")
        },
        "ForestEmbedding.fit_transform": (
            10_000,
            "points",
            lambda n: partial(forest.ForestEmbedding().fit_transform, points(n)),
        ),
        "align_manifolds": (
            200,
            "points",
            lambda n: partial(forest.align_manifolds, points(n), 2 * points(n)),
        ),
        "PatchManifold.fit": (10_000, "points", lambda n: partial(patches().fit, points(n))),
        "PatchManifold.project": (
            100_000,
            "points",
            lambda n: partial(patches().fit(points(1000)).project, points(n)),
        ),
        "estimate_dimension": (10_000, "points", lambda n: partial(manifold.estimate_dimension, points(n))),
    }


def measured(command: list) -> tuple[float, float, str]:
    """A process's seconds, its peak megabytes and what it printed."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True)
        serves = "--no-browser" in command
        printed = process.stdout.readline() if serves else process.stdout.read()
        if serves:
            process.kill()
        _, status, usage = os.wait4(process.pid, 0)
        if status and not (serves and printed):
            errors.seek(0)
            sys.exit(f"{command} failed: {errors.read()}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, printed


def cell(name: str, size: int) -> tuple[float, float]:
    """Inputs are made by a child, since a process starts with its parent's peak memory."""
    inside = [sys.executable, __file__, "--inside", name, str(size)]
    if name in COMMANDS:
        return measured(measured(inside)[2].splitlines())[:2]
    _, megabytes, printed = measured(inside)
    return float(printed), megabytes


def inside(name: str, size: int) -> None:
    """Prints a command's arguments, or the seconds of a call that has run once before."""
    if name in COMMANDS:
        print(*COMMANDS[name][2](size), sep="\n")
        return
    call = calls()[name][2](size)
    call()
    start = time.perf_counter()
    call()
    print(time.perf_counter() - start)


def table(wanted: list[str]) -> None:
    listed = measured([sys.executable, __file__, "--list"])[2].splitlines()
    for name, size, unit in (line.split("|") for line in listed):
        if not wanted or any(part in name for part in wanted):
            sizes = [int(size), 10 * int(size)] if unit else [0]
            cells = [cell(name, n) for n in sizes]
            shown = " | ".join(
                f"{seconds:.{2 if seconds > 0.1 else 3}f} s, {megabytes:.0f} MB"
                for seconds, megabytes in cells
            )
            print(f"| `{name}` | {f'{int(size):,} {unit}' if unit else ''} | {shown} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--inside"]:
        inside(sys.argv[2], int(sys.argv[3]))
    elif sys.argv[1:] == ["--list"]:
        print(*(f"{name}|{size}|{unit}" for name, (size, unit, _) in (COMMANDS | calls()).items()), sep="\n")
    else:
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= {"SCALING_FOLDER": folder, "LIPFOLD_CACHE": folder, "LIPFOLD_HOME": folder}
            table(sys.argv[1:])
