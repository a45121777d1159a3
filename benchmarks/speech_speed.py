"""The sentence recogniser's cost on GRID, against one pass of the face mesh and against `lipfold read`.

python benchmarks/speech_speed.py [MODEL]      It trains the model, unless that is there.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import best_seconds, data_folder

from lipfold import Phrasebook, SpeechModel
from lipfold.media.clip import Clip
from lipfold.media.frames import read_frames
from lipfold.media.manifest import read_manifest
from lipfold.tracking.detector import NEAR
from lipfold.tracking.finder import find_face
from lipfold.tracking.mesh import fit_mesh, mesh_view

GRID = data_folder() / "grid"


def run(*arguments):
    """A command's seconds of CPU time and its peak megabytes."""
    process = subprocess.Popen([sys.executable, "-m", "lipfold", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"lipfold {arguments[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def mesh_pass(clips):
    for clip in clips:
        mesh = None
        for frame in read_frames(clip):
            if mesh:
                mesh = fit_mesh(frame.image, mesh_view(mesh.face))
            else:
                mesh = find_face(frame.image, [(NEAR, 1 + 0j)], 0)


def training(path):
    seconds, megabytes = run("speech", "train", path, GRID / "train.csv", "--grammar", GRID / "grid.jsgf")
    tenth = read_manifest(GRID / "train.csv")[::10]
    mesh = 10 * best_seconds(lambda: mesh_pass(tenth), repeats=1, clock=time.process_time)[0]
    print(f"training: {seconds:.0f} s, {megabytes:.0f} MB; {seconds / mesh:.2f} x the mesh's {mesh:.0f} s")
    print(f"the model: {path.stat().st_size / 1e6:.1f} MB")


def transcribing(path, folder):
    book, model = Phrasebook(folder / "sentences.lipfold"), SpeechModel.load(path)
    book.teach_clips(read_manifest(GRID / "train.csv")[::30], refit=True)
    clips = [clip.path for clip in read_manifest(GRID / "test.csv")[:20]]
    rivals = [lambda use=use: list(map(use, clips)) for use in (model.transcribe, book.read)]
    ours, read = (seconds / len(clips) for seconds in best_seconds(*rivals, clock=time.process_time))
    print(f"a clip, from Python: {1000 * ours:.0f} ms; {ours / read:.2f} x read")

    pairs = [
        (run("speech", "transcribe", path, clips[0]), run("read", book.path, clips[0])) for _ in range(5)
    ]
    (ours, _), (read, _) = map(min, zip(*pairs, strict=True))
    print(f"a whole process: {ours:.2f} s; {ours / read:.2f} x read")

    conversation = GRID.with_name("awkward") / "conversation.mp4"
    for end in (3.2, 32):
        [ours] = best_seconds(
            lambda end=end: model.transcribe(Clip(conversation, end=end)), clock=time.process_time
        )
        print(f"{end} seconds of conversation: {1000 * ours:.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        model_path = Path(sys.argv[1]) if sys.argv[1:] else Path(scratch, "grid.speech")
        if not model_path.exists():
            training(model_path)
        transcribing(model_path, Path(scratch))
