"""`lipfold read`."""

from lipfold.cli import options
from lipfold.cli.console import working
from lipfold.cli.results import print_results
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
    with working() as progress:
        results = phrasebook.read_clips(clips, strictness=strictness, progress=progress)
        print_results(clips, results, in_words, json=json)


def in_words(reading: Reading) -> str:
    if reading.label is not None:
        return reading.label
    guesses = ", ".join(f'"{candidate.label}"' for candidate in reading.candidates[:3])
    return f"not sure (closest: {guesses})" if guesses else "not sure (the lips never moved)"
