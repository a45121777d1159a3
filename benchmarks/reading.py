"""All of `read` against decoding plus the face mesh on every frame, and patch features against scikit-image.

Everything runs on one core, and is timed in CPU seconds.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import tempfile
import time
import warnings
from pathlib import Path

import av
import cv2
import numpy as np
from skimage.feature import hog, local_binary_pattern
from timing import best_seconds, data_folder

from lipfold import Phrasebook
from lipfold.demo.talker import Talker
from lipfold.features.mouth import steady_mouth
from lipfold.features.patches import hog_patches, lbp_patches
from lipfold.features.trajectories import GRID
from lipfold.media.clip import Clip
from lipfold.media.frames import read_frames
from lipfold.media.manifest import read_manifest
from lipfold.media.video import write_video
from lipfold.tracking.detector import searches
from lipfold.tracking.finder import find_face
from lipfold.tracking.mesh import fit_mesh, mesh_view
from lipfold.tracking.track import track_clip


def decode_and_mesh(path: Path, view) -> int:
    """The baseline. It is even told where the face is."""
    with av.open(path) as video:
        video.streams.video[0].codec_context.thread_count = 1
        return len([fit_mesh(frame.to_ndarray(format="rgb24"), view) for frame in video.decode(video=0)])


def against_the_mesh(name: str, book: Phrasebook, paths: list[Path]) -> None:
    views = [mesh_view(find_face([*read_frames(Clip(path))][-1].image, searches(1)).face) for path in paths]
    n_frames = sum(map(decode_and_mesh, paths, views))
    ours, baseline = best_seconds(
        lambda: [*map(book.read, paths)],
        lambda: [*map(decode_and_mesh, paths, views)],
        clock=time.process_time,
    )
    each = f"{1000 * ours / n_frames:.2f} ms a frame against {1000 * baseline / n_frames:.2f}"
    print(f"read, {name}: {each}: {ours / baseline:.2f} of the baseline")


def against_scikit_image(path: Path) -> None:
    images = steady_mouth(track_clip(Clip(path)), trim=False).images
    corners = np.tile(GRID.astype(np.int64) - 4, (len(images), 1, 1))
    cells = np.arange(len(GRID)).reshape(8, 10).repeat(8, axis=0).repeat(8, axis=1)

    def ours() -> None:
        floats = images.astype(np.float32)
        hog_patches(floats, corners, 8, 9), lbp_patches(floats, corners, 8)

    def theirs() -> None:  # Whole pictures at once, which is its fastest way.
        for image in images:
            hog(image, 9, (8, 8), (1, 1))
            np.bincount((10 * cells + local_binary_pattern(image, 8, 1, "uniform").astype(int)).ravel())

    mine, peer = best_seconds(ours, theirs, repeats=7, clock=time.process_time)
    print(
        f"HOG and LBP of 80 patches: {1e6 * mine / len(images):.0f} us a frame, {peer / mine:.0f} x as fast"
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore")
    commands = sorted(read_manifest(data_folder() / "grid" / "commands.csv"), key=lambda clip: clip.take)
    with tempfile.TemporaryDirectory() as scratch:
        book, large = Phrasebook(Path(scratch, "book.lipfold")), Path(scratch, "large.mp4")
        book.teach_clips(commands[:100], refit=True)
        against_the_mesh("GRID sentences", book, [clip.path for clip in commands[-20:]])
        against_the_mesh("other speakers", book, sorted((data_folder() / "grid_others").glob("*.mpg")))
        write_video(large, Talker(size=(1280, 720), fps=30).say("please open the window"))
        against_the_mesh("720p", book, [large])
    against_scikit_image(commands[0].path)
