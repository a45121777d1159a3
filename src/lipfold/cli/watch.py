"""`lipfold watch`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from lipfold.cli import options
from lipfold.cli.console import print_json, say, working
from lipfold.cli.read import in_words
from lipfold.cli.results import print_error
from lipfold.core.errors import ClipError, InputError
from lipfold.core.parallel import Progress

if TYPE_CHECKING:
    from lipfold.phrases.stream import Event, Stream


def command(
    book: options.Book,
    video: Annotated[
        Path | None, Argument(metavar="VIDEO", help="A video of any length.", show_default=False)
    ] = None,
    camera: Annotated[
        int | None, Option(metavar="N", min=0, help="The camera's number. Without a video, camera 0.")
    ] = None,
    json: options.Json = False,
    strictness: options.Strictness = None,
) -> None:
    """Print each phrase of a long video or a live camera as it ends.

    \b
    Examples:
      lipfold watch me.lipfold
      lipfold watch me.lipfold --camera 1
      lipfold watch me.lipfold afternoon.mp4 --json
    """
    from lipfold.phrases.book import Phrasebook

    if video is not None and camera is not None:
        raise InputError("give a video or --camera, not both")
    phrasebook = Phrasebook(book)
    phrasebook.check_exists()
    source = f"camera {camera or 0}" if video is None else str(video)
    try:
        with working() as progress:
            phrasebook.fitted(progress)
            stream = phrasebook.stream(strictness=strictness)
            if video is None:
                phrasebook.warm_up()
            events = _video_events(stream, video, progress) if video else _camera_events(stream, camera or 0)
            for event in events:
                if json:
                    print_json({"path": source} | event.to_json())
                else:
                    print(f"{_clock(event.start)} to {_clock(event.end)}  {in_words(event)}", flush=True)
    except ClipError as error:
        print_error(source, error, json=json)
        raise Exit(1) from None


def _video_events(stream: "Stream", video: Path, progress: Progress) -> Iterator["Event"]:
    from lipfold.tracking.video import reported_frames

    saw_face, count = False, 0
    for frame in reported_frames(video, progress, "Watching"):
        events = stream.push_frame(frame)
        saw_face, count = saw_face or stream.sighting is not None, count + len(events)
        yield from events
    yield from (events := stream.flush())
    if not saw_face:
        raise ClipError(f"{video}: no face found")
    if not count and not events:
        say(f"{video}: no phrase found")


def _camera_events(stream: "Stream", index: int) -> Iterator["Event"]:
    from lipfold.media.camera import camera_frames

    had_face = None
    with suppress(KeyboardInterrupt):
        for frame in camera_frames(index):
            yield from stream.push_frame(frame)
            if (has_face := stream.sighting is not None) != had_face:
                say("Watching. Ctrl+C stops." if has_face else "No face in view.")
                had_face = has_face


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
