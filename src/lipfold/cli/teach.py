"""`lipfold teach`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from lipfold.cli import options
from lipfold.cli.console import say, working
from lipfold.cli.wording import counted
from lipfold.core.errors import InputError


def command(
    book: options.Book,
    sources: Annotated[
        list[Path] | None,
        Argument(
            metavar="SOURCE",
            help="Clips, folders of phrase folders, or CSV manifests.",
            show_default=False,
        ),
    ] = None,
    label: Annotated[str | None, Option(metavar="TEXT", help="The phrase that every clip shows.")] = None,
    ignore: Annotated[
        bool, Option("--ignore", help="The clips show what must get no answer, such as chewing.")
    ] = False,
    speaker: Annotated[str | None, Option(metavar="NAME", help="Who is in the clips.")] = None,
    split: Annotated[bool, Option("--split", help="Each clip repeats its phrase, with pauses.")] = False,
    strictness: Annotated[
        float | None, Option(metavar="0..1", help='Higher says "not sure" more often. A new book has 0.5.')
    ] = None,
    reader: options.Reader = None,
    tracker: options.Tracker = None,
    points: Annotated[
        Path | None, Option(metavar="POINTS.csv", help="One clip's corrected contours, from `lipfold track`.")
    ] = None,
) -> None:
    """Add takes to a phrasebook, making it if need be. The book remembers its settings.

    \b
    Examples:
      lipfold teach me.lipfold takes/
      lipfold teach me.lipfold water.mp4 --label "water, please"
      lipfold teach me.lipfold five-times.mp4 --label "thank you" --split
      lipfold teach me.lipfold chewing.mp4 --ignore
      lipfold teach me.lipfold --strictness 0.7
    """
    from lipfold.media.sources import find_clips
    from lipfold.phrases.book import Phrasebook

    phrasebook = Phrasebook(book)
    if not sources:
        if (reader, tracker, strictness) == (None, None, None):
            raise InputError("name something to teach: a clip, a folder of phrase folders or a manifest")
        phrasebook.check_exists()
    with working() as progress:
        lesson = phrasebook.teach_clips(
            find_clips(sources or []), label, ignore=ignore, speaker=speaker, split=split, reader=reader,
            tracker=tracker, strictness=strictness, points=points, refit=True, progress=progress,
        )  # fmt: skip
        takes = phrasebook.takes()
        taught = {take.label for take in takes if take.active} - {None}
        usable = lesson.added or not lesson.errors
        advice = phrasebook.advice().sentences() if taught and usable else []
    for error in lesson.errors:
        say(f"error: {error}")
    known = f" ({lesson.known} already there)" if lesson.known else ""
    print(
        f"Added {counted(len(lesson.added), 'take')}{known}. "
        f"{book} has {counted(len(takes), 'take')} and reads {counted(len(taught), 'phrase')}."
    )
    for sentence in advice:
        print(sentence)
    if lesson.errors:
        raise Exit(1)
