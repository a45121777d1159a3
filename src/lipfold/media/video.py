"""Opening and writing media files. Every use of FFmpeg on a user's path starts here."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from lipfold.core.errors import ClipError, InputError
from lipfold.media.clip import Frame
from lipfold.media.files import check_file, clip_errors, replacing
from lipfold.media.pictures import MAX_FRAME_PIXELS
from lipfold.media.truncation import is_cut_off

# Only formats that hold their own data. Playlists and scripts name other files and hosts.
RECORDINGS = (
    "mov,matroska,avi,mpeg,mpegts,flv,ogg,asf,mxf,dv,nut,ivf,gif,yuv4mpegpipe,h264,hevc,m4v,mpegvideo,"
    "wav,w64,flac,mp3,aac,aiff,caf,au,nistsphere"
)
STILLS = "image2,jpeg_pipe,png_pipe,bmp_pipe,tiff_pipe,webp_pipe,pgm_pipe,ppm_pipe"
SIZE_LIMIT = {"max_pixels": str(MAX_FRAME_PIXELS)}

# With its macroblock tree, x264 gives other bytes for the same frames from run to run.
_X264 = ("libx264", {"preset": "veryfast", "mbtree": "0"})
_ENCODERS = {
    ".mp4": _X264,
    ".mov": _X264,
    ".mkv": _X264,
    ".webm": ("libvpx-vp9", {"cpu-used": "5", "b": "0"}),
}
_TICKS = 90_000  # A second.


@contextmanager
def open_media(path: Path, *, formats: str = RECORDINGS) -> Iterator[InputContainer]:
    """Open a whole local file and nothing else. FFmpeg's errors inside the block become `ClipError`."""
    check_file(path)
    with clip_errors(path):
        if is_cut_off(path):
            raise ClipError(f"{path}: the file is cut off; its recording, copy or download did not finish")
    options = {"protocol_whitelist": "file", "format_whitelist": formats}
    address, demuxer = f"file:{path.absolute()}", None
    if formats == STILLS:
        options["codec_whitelist"] = "none"  # Probing would decode it twice.
        if "%" in address:  # FFmpeg would take the name for a pattern of other files.
            demuxer, options["pattern_type"] = "image2", "none"
    try:
        container = av.open(address, "r", demuxer, options=SIZE_LIMIT, container_options=options)
    except av.FFmpegError:
        kind = "picture" if formats == STILLS else "video or sound file"
        raise ClipError(f"{path}: not a {kind}, or it is damaged or cut off") from None
    try:
        with container:
            yield container
    except av.FFmpegError as error:
        cause = f"damaged or cut off: {error.strerror}"
        if error.errno == errno.EINVAL:  # All that a decoder says of a frame over SIZE_LIMIT.
            cause = (
                f"its frames are over the limit of {MAX_FRAME_PIXELS:,} pixels, or it is damaged or cut off"
            )
        raise ClipError(f"{path}: {cause}") from None


def write_video(path: Path, frames: Iterable[Frame], *, crf: int = 18) -> None:
    """Write frames at their own times, counted from the first. A lower `crf` keeps more detail."""
    if path.suffix.lower() not in _ENCODERS:
        raise InputError(f"{path}: a video's name must end in one of {', '.join(_ENCODERS)}")
    codec, options = _ENCODERS[path.suffix.lower()]
    rest = iter(frames)
    first = list(islice(rest, 2))
    if not first:
        raise InputError(f"{path}: there are no frames to write")
    step = round((first[-1].time - first[0].time) * _TICKS) or _TICKS // 25
    with replacing(path) as scratch, av.open(f"file:{scratch.absolute()}", "w") as container:
        stream = cast(
            av.VideoStream, container.add_stream(codec, Fraction(_TICKS, step), options | {"crf": str(crf)})
        )
        height, width = first[0].image.shape[:2]
        encoder = stream.codec_context
        encoder.height, encoder.width = height + height % 2, width + width % 2  # Players need even sizes.
        encoder.time_base = stream.time_base = Fraction(1, _TICKS)
        reformatter = VideoReformatter()
        for frame in chain(first, rest):
            image = frame.image
            if height % 2 or width % 2:
                image = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
            picture = reformatter.reformat(av.VideoFrame.from_ndarray(image), format="yuv420p", threads=1)
            picture.pts, picture.time_base = round((frame.time - first[0].time) * _TICKS), stream.time_base
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
