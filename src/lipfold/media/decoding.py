"""A video file's frames and their times."""

import math
from collections.abc import Iterator
from itertools import chain, dropwhile
from pathlib import Path
from typing import TypeAlias

from av import InvalidDataError, Packet, VideoFrame, VideoStream
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition
from cv2 import getNumberOfCPUs

from lipfold.core.errors import ClipError
from lipfold.media.clip import Clip, Frame
from lipfold.media.length import LONGEST_CLIP, check_length
from lipfold.media.pictures import Developer, check_frame_size
from lipfold.media.video import SIZE_LIMIT, open_media

SEEK_FROM = 2.0  # Seconds. An earlier start is reached as fast by decoding.
THREADS_FROM = 500_000  # Pixels. On smaller frames threads cost more than they save.
JITTER = 0.5  # Seconds. A longer step back is a clock that was reset, not a frame out of order.
MOST_HELD_PACKETS = 1000
INDEXED = ("mov,mp4,m4a,3gp,3g2,mj2", "matroska,webm")

Timed = Iterator[tuple[float, VideoFrame]]
Packets: TypeAlias = "Iterator[Packet[VideoStream]]"


def video_frames(clip: Clip, *, every_frame: bool, one_phrase: bool) -> Iterator[tuple[int, Frame]]:
    """The frames from `start` to `end`. With `every_frame`, their numbers are those in the file."""
    skip_to = 0.0 if every_frame else clip.start or 0.0
    with open_media(clip.path) as container:
        stream = _video_stream(clip.path, container)
        if one_phrase and _may_be_long(clip, container):
            _check_packets(clip)
        developer = Developer(clip.path)
        for number, (time, frame) in enumerate(_timed(clip, container, stream, skip_to)):
            if clip.ends_before(time):
                return
            if not clip.starts_after(time):
                aspect = stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio
                yield number, Frame(time, developer.develop(frame, float(aspect or 0)))


def first_frame_stamp(path: Path) -> float | None:
    """The container's time, in seconds, of the frame that counts as time 0. None without timed video."""
    with open_media(path) as container:
        if not films(container):
            return None
        if container.format.name == "avi":  # Its frames' stamps include the decoder's delay.
            return 0.0
    return _first_stamp(path)


def films(container: InputContainer) -> list[VideoStream]:
    """The video streams that are not a sound file's cover picture."""
    return [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]


def _video_stream(path: Path, container: InputContainer) -> VideoStream:
    streams = films(container)
    if not streams:
        raise ClipError(f"{path}: no video stream{', only sound' if container.streams.audio else ''}")
    stream, codec = streams[0], streams[0].codec_context
    if codec is None:
        raise ClipError(f"{path}: no decoder for its kind of video; convert it to H.264")
    check_frame_size(path, codec.width, codec.height)
    codec.options = dict(SIZE_LIMIT)
    codec.thread_type = "AUTO"
    codec.thread_count = 1 if codec.width * codec.height < THREADS_FROM else min(getNumberOfCPUs(), 4)
    return stream


def _may_be_long(clip: Clip, container: InputContainer) -> bool:
    stated = math.inf if container.duration is None else container.duration / 1e6
    return min(stated, clip.end or math.inf) - (clip.start or 0) > LONGEST_CLIP


def _check_packets(clip: Clip) -> None:
    """A header's duration may be missing or wrong. Packets tell the length without being decoded."""
    with open_media(clip.path) as container:
        stream, origin = _video_stream(clip.path, container), None
        for packet in container.demux(stream):
            if packet.pts is not None and not packet.is_discard:
                origin = packet.pts if origin is None else origin
                check_length(clip.path, _seconds(stream, packet.pts - origin) - (clip.start or 0), 0)


def _timed(clip: Clip, container: InputContainer, stream: VideoStream, skip_to: float) -> Timed:
    """Frames with their seconds from the first. Those before `skip_to` may be left out."""
    untimed = Flags.no_timestamps in Flags(container.format.flags)
    origin = _first_stamp(clip.path) if skip_to > SEEK_FROM and not untimed else None
    if origin is not None:
        packets = _packets_from(container, stream, origin + skip_to)
        return _steadily(stream, _decode(stream, packets, origin + skip_to), origin)

    wanted_from = -math.inf if untimed else skip_to + _seconds(stream, stream.start_time)
    frames = _decode(stream, container.demux(stream), wanted_from)
    first = next(frames, None)
    if first is None:
        raise ClipError(f"{clip.path}: none of its video can be decoded; it is damaged or cut off")
    frames, origin = chain([first], frames), _stamp(stream, first)
    if origin is not None and not untimed:
        return _steadily(stream, frames, origin)
    fps = clip.fps or stream.codec_context.framerate
    if not fps:
        raise ClipError(f"{clip.path}: the video has no timestamps; give its `fps` in a manifest")
    return ((number / float(fps), frame) for number, frame in enumerate(frames))


def _first_stamp(path: Path) -> float | None:
    with open_media(path) as container:
        stream = _video_stream(path, container)
        first = next(_decode(stream, container.demux(stream), -math.inf), None)
        return None if first is None else _stamp(stream, first)


def _decode(stream: VideoStream, packets: Packets, wanted_from: float) -> Iterator[VideoFrame]:
    """From the first key frame on. Before `wanted_from`, H.264 skips frames that no other depends on."""
    codec = stream.codec_context
    hurrying = codec.name == "h264" and stream.container.format.name in INDEXED
    for packet in dropwhile(lambda packet: packet.size and not packet.is_keyframe, packets):
        if hurrying:
            hurrying = packet.pts is not None and _seconds(stream, packet.pts) < wanted_from - 0.01
            codec.skip_frame = "NONREF" if hurrying else "DEFAULT"
        if packet.is_corrupt and not stream.container.format.name.startswith("mpeg"):  # Read short.
            raise InvalidDataError(0, "a frame is incomplete")
        yield from packet.decode()


def _packets_from(container: InputContainer, stream: VideoStream, stamp: float) -> Packets:
    """From a key frame shortly before `stamp`.

    Without an index, seeking lands at wrong times, so earlier packets are passed over without being decoded.
    """
    until = stamp - JITTER
    if container.format.name in INDEXED:
        container.seek(int(until / _seconds(stream, 1)), stream=stream)
        return container.demux(stream)
    held: list[Packet[VideoStream]] = []
    packets, last = container.demux(stream), -math.inf
    for packet in packets:
        now = last if packet.dts is None else _seconds(stream, packet.dts)
        if not last - JITTER <= now <= until or len(held) > MOST_HELD_PACKETS:
            return chain(held, [packet], packets)
        if packet.is_keyframe:
            held.clear()
        held.append(packet)
        last = now
    return iter(held)


def _steadily(stream: VideoStream, frames: Iterator[VideoFrame], origin: float) -> Timed:
    """Times that always rise, whatever the file's clock does."""
    last, step = -1e-6, 0.04
    for number, frame in enumerate(frames):
        stamp = _stamp(stream, frame)
        if stamp is not None and stamp - origin < last - JITTER:
            origin = stamp - last - step
        time = last + step if stamp is None else round(stamp - origin, 9)
        if time > last:
            last, step = time, time - last if number else step
            yield time, frame


def _stamp(stream: VideoStream, frame: VideoFrame) -> float | None:
    ticks = frame.dts if stream.container.format.name == "avi" else frame.pts  # AVI stores no pts.
    return None if ticks is None else _seconds(stream, ticks)


def _seconds(stream: VideoStream, ticks: int | None) -> float:
    base = stream.time_base
    return ticks * base.numerator / base.denominator if ticks and base else 0.0
