"""`lipfold read`."""

from typer import Exit

from lipfold.cli import options
from lipfold.cli.console import print_json, say, working
from lipfold.core.errors import ClipError
from lipfold.phrases.reading import Reading


def command(
    book: options.Book,
    sources: options.Sources,
    json: options.Json = False,
    strictness: options.Strictness = None,
) -> None:
    """Print the phrase that each clip shows, or "not sure".

    \b
    Examples:
      lipfold read me.lipfold new.mp4
      lipfold read me.lipfold clips.csv --json
    """
    from lipfold.media.sources import find_clips
    from lipfold.phrases.book import Phrasebook

    phrasebook = Phrasebook(book)
    phrasebook.check_exists()
    clips = find_clips(sources)
    failed = False
    with working() as progress:
        results = phrasebook.read_clips(clips, strictness=strictness, progress=progress)
        for clip, result in zip(clips, results, strict=True):
            if isinstance(result, ClipError):
                failed = True
                say(f"error: {result}")
                if json:
                    print_json({"path": str(clip.path), "error": str(result)})
            elif json:
                print_json({"path": str(clip.path)} | result.to_json())
            else:
                print(f"{clip.path}: {in_words(result)}" if len(clips) > 1 else in_words(result), flush=True)
    if failed:
        raise Exit(1)


def in_words(reading: Reading) -> str:
    if reading.label is not None:
        return reading.label
    guesses = ", ".join(f'"{candidate.label}"' for candidate in reading.candidates[:3])
    return f"not sure (closest: {guesses})" if guesses else "not sure (the lips never moved)"
