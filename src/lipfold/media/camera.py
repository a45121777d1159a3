"""A live camera as timed frames."""

import time
from collections.abc import Iterator

import cv2

from lipfold.core.errors import InputError
from lipfold.media.clip import Frame


def camera_frames(index: int) -> Iterator[Frame]:
    """Frames without end, timed by their arrival. Closing the iterator releases the camera."""
    log = cv2.utils.logging
    level = log.getLogLevel()
    log.setLogLevel(log.LOG_LEVEL_SILENT)  # OpenCV would report each driver that it tries.
    camera = cv2.VideoCapture(index)
    log.setLogLevel(level)
    try:
        if not camera.isOpened():
            raise InputError(
                f"camera {index}: cannot be opened; check that it is plugged in, allowed, and not in use"
            )
        camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # A frame that waited in a queue would get a late time.
        origin = None
        while True:
            delivered, image = camera.read()
            now = time.perf_counter()
            if not delivered:
                raise InputError(f"camera {index}: it stopped sending pictures")
            origin = now if origin is None else origin
            yield Frame(now - origin, cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
    finally:
        camera.release()
