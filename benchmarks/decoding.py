"""Decoding to RGB: `read_frames` against a plain PyAV loop and OpenCV. Needs LIPFOLD_DATA."""

import time
from functools import partial

import av
import cv2
from timing import best_seconds, data_folder

from lipfold.media.clip import Clip
from lipfold.media.frames import read_frames
from lipfold.media.sources import find_clips


def with_lipfold(clips):
    for clip in clips:
        for _ in read_frames(clip):
            pass


def with_pyav(clips):
    for clip in clips:
        with av.open(str(clip.path)) as container:
            stream = container.streams.video[0]
            container.seek(int((clip.start or 0) / stream.time_base), stream=stream)
            for frame in container.decode(stream):
                if clip.ends_before(frame.time):
                    break
                if not clip.starts_after(frame.time):
                    frame.to_ndarray(format="rgb24")


def with_opencv(clips):
    for clip in clips:
        capture = cv2.VideoCapture(str(clip.path))
        if clip.start:
            capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * clip.start)
        while capture.grab() and not clip.ends_before(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000):
            cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)


def main():
    data = data_folder()
    cv2.setNumThreads(1)
    cases = {
        "3 s at 360x288": find_clips([data / "grid/test.csv"])[:10],
        "a word cut from it": find_clips([data / "grid/digits.csv"])[:10],
        "a mouth at 96x60": find_clips([data / "miracl_mouths/clips.csv"])[:100],
        "3 s at 1920x1080": [Clip(data / "awkward/small_face_hd.mp4")],
        "1 s from the end of 32 s": [Clip(data / "awkward/conversation.mp4", start=30, end=31)] * 5,
    }
    print("| Clip | CPU ms a clip | Of PyAV's time | Of OpenCV's time |\n|---|---|---|---|")
    for name, clips in cases.items():
        rivals = (partial(rival, clips) for rival in (with_lipfold, with_pyav, with_opencv))
        ours, pyav, opencv = best_seconds(*rivals, clock=time.process_time)
        print(f"| {name} | {1000 * ours / len(clips):.1f} | {ours / pyav:.2f} | {ours / opencv:.2f} |")


if __name__ == "__main__":
    main()
