"""`lipfold track`."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lipfold.cli.console import say, working
from lipfold.cli.outputs import check_outputs
from lipfold.core.errors import ClipError, InputError, check_choice
from lipfold.core.parallel import Progress

if TYPE_CHECKING:
    from lipfold.tracking.take import Tracker


def command(
    video: Annotated[Path, Argument(metavar="VIDEO", help="A video file or a folder of frames.")],
    tracker: Annotated[
        str | None, Option(metavar="NAME", help="landmarks (the default, or the book's), snake or aam.")
    ] = None,
    overlay: Annotated[
        Path | None, Option(metavar="OUT.mp4", help="Write the video with the contours on it.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="POINTS.csv", help="Write each frame's points.")
    ] = None,
    book: Annotated[
        Path | None, Option("--book", metavar="BOOK", help="snake and aam learn from this book's takes.")
    ] = None,
    points: Annotated[
        Path | None,
        Option(metavar="POINTS.csv", help="snake and aam learn from these contours of the video."),
    ] = None,
) -> None:
    """Follow the lips and jaw through a video. With no file to write, print the points as CSV.

    Without --book or --points, snake and aam learn from a sample of the video's own frames.

    \b
    Examples:
      lipfold track new.mp4 --overlay seen.mp4 -o points.csv
      lipfold track new.mp4 --tracker aam --book me.lipfold -o points.csv
      lipfold track new.mp4 --tracker snake --points corrected.csv --overlay seen.mp4
    """
    from lipfold.media.clip import Frame
    from lipfold.media.video import write_video
    from lipfold.tracking import overlay as drawing
    from lipfold.tracking.follower import Follower
    from lipfold.tracking.points import points_file, points_writer
    from lipfold.tracking.video import reported_frames, sightings

    if output and output.suffix.lower() != ".csv":  # A slip for --overlay must not write over a video.
        raise InputError(f"{output}: a points file's name must end in .csv; --overlay writes a video")
    check_outputs([output, overlay], inputs=[video, book, points])
    if video.suffix.lower() == ".mat":
        raise ClipError(f"{video}: already cut to the mouth, so there is no face to track")
    frames: Counter[bool] = Counter()
    table = points_file(output) if output else nullcontext(None if overlay else points_writer(sys.stdout))
    with working() as progress, table as record:
        follower = _tracker(video, tracker, book, points, progress)
        prints_to_terminal = not (output or overlay) and sys.stdout.isatty()  # A bar would cut into the rows.
        source = reported_frames(video, None if prints_to_terminal else progress, "Tracking")

        def tracked() -> Iterator[Frame]:
            for frame, sighting in sightings(source, follower, name=str(video)):
                frames[bool(sighting and sighting.seen)] += 1
                if record:
                    record(frame.time, sighting)
                yield drawing.overlay(frame, sighting) if overlay else frame

        if overlay:
            write_video(overlay, tracked())
        else:
            for _ in tracked():
                pass
    say(f"Saw the lips in {frames[True]} of {frames.total()} frames.")
    if isinstance(follower, Follower) and follower.stand_ins:
        say(f"The learned tracker did not fit {follower.stand_ins} of them, so its guide's points stand in.")


def _tracker(
    video: Path, name: str | None, book: Path | None, points: Path | None, progress: Progress
) -> "Tracker":
    from lipfold.tracking.landmarks import LandmarkTracker
    from lipfold.tracking.track import LEARNED_TRACKERS, learn_tracker, new_tracker
    from lipfold.tracking.video import learn_from_video

    if book and points:
        raise InputError("a tracker learns from --book or from --points, not from both")
    if book:
        from lipfold.phrases.book import Phrasebook

        phrasebook = Phrasebook(book)
        phrasebook.check_exists()
        name = name or phrasebook.settings.tracker
    name = name or "landmarks"
    check_choice("tracker", name, ("landmarks", *LEARNED_TRACKERS))
    if name == "landmarks":
        if points:
            raise InputError("only snake and aam learn from --points: name one of them with --tracker")
        return LandmarkTracker(key_interval=0)
    if not book:
        return learn_from_video(video, name, points=points, progress=progress)
    fitted = phrasebook.fitted(progress)
    if name == fitted.tracker:
        return new_tracker(name, fitted.learned)
    return new_tracker(name, learn_tracker(name, [phrasebook.take(entry.id) for entry in fitted.entries]))
