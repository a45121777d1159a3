"""`lipfold corpus`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lipfold.cli.console import say
from lipfold.cli.wording import counted
from lipfold.core.errors import InputError


def command(
    name: Annotated[
        str,
        Argument(
            metavar="NAME",
            help="avletters, miracl, miracl-words, miracl-phrases, grid, grid-commands or grid-digits; "
            "or any name with --pattern.",
        ),
    ],
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that holds the corpus.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MANIFEST", help="The CSV file to write.")],
    pattern: Annotated[
        str | None,
        Option(metavar="TEXT", help="How paths end, with {label} and any of {speaker} {take} {fold} *."),
    ] = None,
) -> None:
    """Write the manifest of a corpus.

    \b
    Examples:
      lipfold corpus avletters avletters/ -o avletters.csv
      lipfold corpus grid-digits grid/ -o digits.csv
      lipfold corpus mine clips/ --pattern "{speaker}/{label}_{take}.avi" -o mine.csv
    """
    from lipfold.media.corpora import CORPORA, corpus_clips, pattern_clips
    from lipfold.media.manifest import write_manifest

    if pattern is None and name.lower() not in CORPORA:
        raise InputError(f"unknown corpus {name!r}: choose from {', '.join(CORPORA)}, or give a --pattern")
    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: a manifest's name must end in .csv")
    clips = corpus_clips(name.lower(), folder) if pattern is None else pattern_clips(pattern, folder)
    write_manifest(output, clips)
    phrases, speakers = len({clip.label for clip in clips}), len({clip.speaker for clip in clips})
    held = counted(len(clips), "clip"), counted(phrases, "phrase"), counted(speakers, "speaker")
    say(f"Wrote {output}: {', '.join(held)}.")
