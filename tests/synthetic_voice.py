"""A voice for the synthetic talker, and files that hold both."""

import zlib
from fractions import Fraction

import av
import numpy as np

RATE = 16_000


def voice(performance, *, rate=RATE, seed=0):
    """A buzz with two resonances that each spelling picks: b and m look the same, but sound different."""
    rng = np.random.default_rng(seed)
    samples = rng.normal(0, 3e-4, round(performance.seconds * rate))
    harmonics = rng.uniform(110, 130) * np.arange(1, 32)
    for start, end, spelling, _ in performance.gestures:
        resonances = np.random.default_rng(zlib.crc32(spelling.encode())).uniform((250, 1100), (1000, 3500))
        strengths = np.exp(-(((harmonics[:, None] - resonances) / 130) ** 2)).sum(axis=1)
        places = np.arange(round(start * rate), min(round(end * rate), len(samples)))
        buzz = np.sin(2 * np.pi * np.outer(places / rate, harmonics)) @ strengths
        samples[places] += 0.08 * buzz * np.hanning(len(places)) ** 0.3
    return samples.astype(np.float32)


def film(path, frames=(), samples=None, *, rate=RATE, video_start=0.0, sound_start=0.0, codec="aac", crf=20):
    """Either stream may be left out. `samples` is one sound, or a list of (seconds, sound)."""
    frames, tick = list(frames), Fraction(1, 1000)
    with av.open(str(path), "w") as container:
        if frames:
            video = container.add_stream(
                "libx264", 25, {"preset": "veryfast", "mbtree": "0", "crf": str(crf)}
            )
            encoder = video.codec_context
            encoder.height, encoder.width = frames[0].image.shape[:2]
            encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", tick, 1
        packets = []
        if samples is not None:
            audio = container.add_stream(codec, rate, layout="mono")
            for start, part in samples if isinstance(samples, list) else [(sound_start, samples)]:
                for first in range(0, len(part), 1024):
                    block = av.AudioFrame.from_ndarray(part[None, first : first + 1024], "flt", "mono")
                    block.sample_rate, block.time_base = rate, Fraction(1, rate)
                    block.pts = round(start * rate) + first
                    packets += audio.encode(block)
            packets += audio.encode()
        for frame in frames:
            picture = av.VideoFrame.from_ndarray(frame.image)
            picture.pts, picture.time_base = round(1000 * (video_start + frame.time)), tick
            packets += video.encode(picture)
        packets += video.encode() if frames else []
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path
