"""The phrasebook on takes cut from GRID, tracking and storage included.

python benchmarks/phrasebook.py           100 takes
python benchmarks/phrasebook.py --large   3,000 takes
"""

import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil
from timing import best_seconds, data_folder

from lipfold import Phrasebook
from lipfold.media.manifest import read_manifest

BARE_PROCESS = """
import av, cv2, numba, numpy

@numba.njit(cache=True)
def total(values):
    return values.sum()

total(numpy.ones(3))
"""


def peak_megabytes(command) -> float:
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        peak = 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.002)
    return peak / 1e6


def whole_process(book: Phrasebook, clip, folder: Path) -> None:
    (folder / "bare.py").write_text(BARE_PROCESS)
    (folder / "one.csv").write_text(f"path,start,end\n{clip.path},{clip.start},{clip.end}\n")
    read = [sys.executable, "-m", "lipfold", "read", book.path, folder / "one.csv"]
    bare = [sys.executable, folder / "bare.py"]
    runs = [lambda c=command: subprocess.run(c, check=True, capture_output=True) for command in (read, bare)]
    ours, least = best_seconds(*runs, repeats=6)
    print(f"a read process: {ours:.2f} s, {ours / least:.2f} x the bare one; {peak_megabytes(read):.0f} MB")


def taught(folder: Path, clips) -> Phrasebook:
    book = Phrasebook(Path(tempfile.mkdtemp(dir=folder), "book.lipfold"))
    book.teach_clips(clips, refit=True)
    return book


def usual(folder: Path, commands) -> None:
    book, held_out = taught(folder, commands[:100]), commands[-40:]
    copies = [Phrasebook(shutil.copy(book.path, folder / f"{number}.lipfold")) for number in range(3)]
    for copy in copies:
        copy.fitted()
    all_seconds, one_seconds = best_seconds(
        lambda: taught(folder, commands[:100]), lambda: copies.pop().teach(commands[100], refit=True)
    )
    print(f"teaching 100 takes: {all_seconds:.2f} s, {book.path.stat().st_size / 1e6:.0f} MB on disk")
    print(f"adding one more: {one_seconds:.2f} s, {one_seconds / all_seconds:.2f} of that")
    in_turn, together = best_seconds(
        lambda: [*map(book.read, held_out)], lambda: [*book.read_clips(held_out)]
    )
    print(f"reading a clip: {1000 * in_turn / len(held_out):.0f} ms")
    print(f"read_clips: {in_turn / together:.1f} x as fast")
    whole_process(book, held_out[0], folder)


def large(folder: Path, commands) -> None:
    shifts = (-0.04, 0, 0.04, 0.08, 0.12)  # GRID has too few sentences, so each is cut several ways.
    many = [replace(clip, start=clip.start - s, end=clip.end + s) for s in shifts for clip in commands[:600]]
    small, held_out = taught(folder, commands[:100]), commands[-40:]
    began = time.process_time()
    book = taught(folder, many)
    size = book.path.stat().st_size / 1e6
    print(
        f"teaching {len(book.takes())} takes: {time.process_time() - began:.0f} CPU s, {size:.0f} MB on disk"
    )
    slow, fast = best_seconds(
        lambda: [*map(book.read, held_out)], lambda: [*map(small.read, held_out)], clock=time.process_time
    )
    print(
        f"reading from them: {1000 * slow / len(held_out):.0f} CPU ms, {slow / fast:.2f} x reading from 100"
    )


if __name__ == "__main__":
    by_take = sorted(read_manifest(data_folder() / "grid" / "commands.csv"), key=lambda clip: clip.take)
    with tempfile.TemporaryDirectory() as scratch:
        (large if "--large" in sys.argv else usual)(Path(scratch), by_take)
