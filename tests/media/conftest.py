from fractions import Fraction

import av
import numpy as np
import pytest


@pytest.fixture(scope="session")
def encode():
    """Writes pictures with PyAV alone, in the ways that cameras do and `write_video` does not."""

    def write(
        path,
        images,
        *,
        times=None,
        codec="libx264",
        pixels="yuv420p",
        muxer=None,
        muxing=None,
        options=None,
        prepare=lambda stream: None,
    ):
        tick = Fraction(1, 25) if times is None else Fraction(1, 1000)
        ticks = range(len(images)) if times is None else [round(1000 * time) for time in times]
        quick = {
            "libx264": {"preset": "veryfast", "mbtree": "0"},
            "libx265": {"x265-params": "log-level=none"},
        }
        with av.open(str(path), "w", format=muxer, container_options=muxing or {}) as container:
            stream = container.add_stream(codec, 25, quick.get(codec, {"b": "2M"}) | (options or {}))
            encoder = stream.codec_context
            encoder.height, encoder.width = images[0].shape[:2]
            encoder.pix_fmt, encoder.time_base, encoder.thread_count = pixels, tick, 1
            prepare(stream)
            for image, pts in zip(images, ticks, strict=True):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image))
                frame.pts, frame.time_base = pts, tick
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path

    return write


@pytest.fixture(scope="session")
def drifting():
    """`drifting(n)` is n smooth 64x48 pictures, no two alike."""
    y, x = np.indices((48, 64))

    def pictures(count):
        waves = [np.dstack([x / 7 + n / 2, y / 5 - n / 3, (x + y) / 9 + n / 7]) for n in range(count)]
        return [(128 + 60 * np.sin(wave)).astype(np.uint8) for wave in waves]

    return pictures


@pytest.fixture(scope="session")
def as_hlg():
    """Ordinary RGB as a phone's HDR signal (BT.2100 HLG), with white at 75%."""
    to_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])

    def convert(image):
        scene = ((image / 255) ** 2.4 @ to_2020.T * 0.203) ** (1 / 1.2)
        high = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        return np.rint(255 * np.where(scene <= 1 / 12, np.sqrt(3 * scene), high)).astype(np.uint8)

    return convert
