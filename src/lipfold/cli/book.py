"""`lipfold book`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from lipfold.cli import options
from lipfold.cli.console import print_json, working
from lipfold.cli.wording import counted
from lipfold.core.errors import InputError

if TYPE_CHECKING:
    from lipfold.phrases.editing import BookContents
    from lipfold.phrases.store import Entry

command = Typer(help="List, rename, remove and export what a phrasebook holds.", no_args_is_help=True)

IGNORED = "(to ignore)"


@command.command("list")
def list_contents(
    book: options.Book,
    takes: Annotated[bool, Option("--takes", help="List every take, with its id.")] = False,
    json: options.Json = False,
) -> None:
    """List the phrases and how many takes each has.

    \b
    Examples:
      lipfold book list me.lipfold
      lipfold book list me.lipfold --takes --json
    """
    contents = _open(book)
    entries = contents.takes()
    counts = Counter(entry.label for entry in entries)
    labels = [*contents.labels, *([None] if counts[None] else [])]
    if json:
        for record in map(asdict, entries) if takes else ({"label": x, "takes": counts[x]} for x in labels):
            print_json(record)
        return
    if takes:
        lines = [*map(_describe, entries)]
    elif contents.read_only:
        lines = contents.labels
    else:
        lines = [f"{counted(counts[label], 'take'):>9}  {label or IGNORED}" for label in labels]
    held = "A read-only export" if contents.read_only else counted(len(entries), "take")
    summary = "{}; reader {reader}, tracker {tracker}, strictness {strictness:g}"
    print(*lines, summary.format(held, **asdict(contents.settings)), sep="\n")


@command.command()
def rename(
    book: options.Book,
    old: Annotated[str, Argument(metavar="OLD", help="The phrase, or with --take a take's id.")],
    new: Annotated[str, Argument(metavar="NEW", help="Its new text.")],
    merge: Annotated[bool, Option("--merge", help="NEW is another phrase: give it the takes.")] = False,
    take: Annotated[bool, Option("--take", help="Move only the take whose id is OLD.")] = False,
) -> None:
    """Rename a phrase, or move a mislabelled take.

    \b
    Examples:
      lipfold book rename me.lipfold water "water, please"
      lipfold book rename me.lipfold --take 3fa81c02 "thank you"
    """
    if take:
        _open(book).relabel([old], new)
    else:
        _open(book).rename(old, new, merge=merge)
    print(f'Take {old} now shows "{new}".' if take else f'"{old}" is now "{new}".')


@command.command()
def remove(
    book: options.Book,
    phrases: Annotated[list[str] | None, Argument(metavar="PHRASE", show_default=False)] = None,
    take: Annotated[list[str] | None, Option(metavar="ID", help="One take; see `book list --takes`.")] = None,
    ignored: Annotated[bool, Option("--ignored", help="All of the takes to ignore.")] = False,
    keep_backups: Annotated[
        bool, Option("--keep-backups", help="Leave the app's backups as they are.")
    ] = False,
) -> None:
    """Erase phrases or takes for good, from the book and from its backups.

    \b
    Examples:
      lipfold book remove me.lipfold "water, please"
      lipfold book remove me.lipfold --take 3fa81c02
    """
    if not (phrases or take or ignored):
        raise InputError("name a phrase to remove, or a take with --take")
    contents = _open(book)
    ids = [*(take or []), *(entry.id for entry in contents.takes() if ignored and entry.label is None)]
    removed = contents.remove(*(phrases or []), take_ids=ids, keep_backups=keep_backups)
    print(f"Removed {counted(len(removed.voices), 'phrase')} and {counted(len(removed.takes), 'take')}.")


@command.command()
def export(
    book: options.Book,
    target: Annotated[Path, Argument(metavar="TARGET", help="A new folder, or with --no-pictures a file.")],
    no_pictures: Annotated[
        bool, Option("--no-pictures", help="Write a read-only book without takes, to ship in an application.")
    ] = False,
) -> None:
    """Write the takes as videos with a manifest, or a read-only book without pictures.

    \b
    Examples:
      lipfold book export me.lipfold my-takes/
      lipfold book export me.lipfold kiosk.lipfold --no-pictures
    """
    from lipfold.phrases.book import Phrasebook

    if not no_pictures and target.suffix == ".lipfold":
        raise InputError(f"{target}: takes are exported to a folder; for a read-only book add --no-pictures")
    phrasebook = Phrasebook(book)
    write = phrasebook.export_read_only if no_pictures else phrasebook.export_takes
    with working() as progress:
        write(target, progress=progress)
    print(f"Wrote {target}")


def _open(book: Path) -> "BookContents":
    from lipfold.phrases.editing import BookContents

    contents = BookContents(book)
    contents.check_exists()
    return contents


def _describe(take: "Entry") -> str:
    notes = ", ".join(filter(None, [take.source, take.speaker, None if take.active else "switched off"]))
    return f"{take.id[:8]}  {take.date[:10]}  {take.seconds:4.1f} s  {take.label or IGNORED}  ({notes})"
