"""`lipfold interpolate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lipfold.cli.console import say, working
from lipfold.cli.outputs import check_outputs
from lipfold.core.errors import InputError, check_choice

MODES = {"manifold": "snake", "linear": "linear", "free-fall": "free-fall", "walk": "walk"}


def command(
    video: Annotated[
        Path, Argument(metavar="VIDEO", help="A video file, a folder of frames or a .mat file.")
    ],
    fps: Annotated[float, Option(metavar="N", help="The new frame rate, from 1 to 1000.")],
    output: Annotated[Path, Option("--output", "-o", metavar="OUT.mp4", help="The mouth video to write.")],
    mode: Annotated[
        str, Option(metavar="NAME", help="manifold, linear, or the manifold's other paths: free-fall, walk.")
    ] = "manifold",
    picture: Annotated[
        Path | None, Option(metavar="OUT.png", help="Also draw linear and manifold frames side by side.")
    ] = None,
    tracker: Annotated[
        str, Option(metavar="NAME", help="landmarks, snake, aam, or none for a clip cut to the mouth.")
    ] = "landmarks",
) -> None:
    """Write the mouth's video at a new frame rate, along the manifold of its own frames.

    \b
    Examples:
      lipfold interpolate new.mp4 --fps 100 -o mouth.mp4
      lipfold interpolate new.mp4 --fps 100 -o mouth.mp4 --picture both.png
      lipfold interpolate new.mp4 --fps 60 -o mouth.mp4 --mode linear
    """
    import cv2

    from lipfold.features.mouth_video import Stretch, at_rate, side_by_side, stretches
    from lipfold.media.files import replacing
    from lipfold.media.manifest import MAX_FPS
    from lipfold.media.video import write_video
    from lipfold.tracking.track import LEARNED_TRACKERS, new_tracker
    from lipfold.tracking.video import learn_from_video, reported_frames, sightings

    check_choice("mode", mode, MODES)
    if not 1 <= fps <= MAX_FPS:
        raise InputError(f"--fps is {fps:g}, not between 1 and {MAX_FPS}")
    if picture and picture.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{picture}: a picture's name must end in .png or .jpg")
    check_outputs([output, picture], inputs=[video])
    tracker = "none" if video.suffix.lower() == ".mat" else tracker
    with working() as progress:
        learns = tracker in LEARNED_TRACKERS
        follower = learn_from_video(video, tracker, progress=progress) if learns else new_tracker(tracker)
        tracked = sightings(reported_frames(video, progress, "Interpolating"), follower, name=str(video))
        shown: list[Stretch] = []

        def windows() -> Iterator[Stretch]:
            for stretch in stretches(tracked, learn=mode != "linear" or bool(picture)):
                if picture and not (shown and shown[0].space):
                    shown[:] = [stretch]
                yield stretch

        write_video(output, at_rate(windows(), fps, method=MODES[mode]))
        if picture:
            drawn = side_by_side(shown[0], method=MODES["manifold" if mode == "linear" else mode])
            with replacing(picture) as scratch:
                scratch.write_bytes(cv2.imencode(picture.suffix, drawn[..., ::-1])[1].tobytes())
    say(f"Wrote {output} at {fps:g} frames a second.")
