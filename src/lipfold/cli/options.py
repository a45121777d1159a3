"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Book = Annotated[Path, Argument(metavar="BOOK", help="The phrasebook file.")]
Sources = Annotated[
    list[Path], Argument(metavar="SOURCE", help="Clips, folders of phrase folders, or CSV manifests.")
]
Manifest = Annotated[Path, Argument(metavar="MANIFEST", help="A CSV file with the columns path and label.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Reader = Annotated[
    str | None, Option(metavar="NAME", help="aligned (the default), rfma, rfma-printed or hmm.")
]
Tracker = Annotated[
    str | None,
    Option(metavar="NAME", help="landmarks (the default), snake, aam, or none for clips cut to the mouth."),
]
Strictness = Annotated[
    float | None, Option(metavar="0..1", help='Higher says "not sure" more often. Default: the book\'s.')
]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a self-contained report.")]
