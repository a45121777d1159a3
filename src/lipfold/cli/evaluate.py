"""`lipfold evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from lipfold.cli import options
from lipfold.cli.console import print_json, say, working
from lipfold.cli.settings import Set, parse_settings
from lipfold.core.errors import InputError


def command(
    manifest: options.Manifest,
    protocol: Annotated[
        str, Option(metavar="NAME", help="takes, seen, unseen, untaught, untaught-unseen, changed or folds.")
    ] = "takes",
    takes: Annotated[
        int | None, Option(metavar="K", help="Teach takes 1 to K: 3, or all for seen, unseen and folds.")
    ] = None,
    read_from: Annotated[
        int | None, Option(metavar="N", min=1, help="Read take N and up: 6, or K + 1 if there is no take 6.")
    ] = None,
    reader: options.Reader = None,
    tracker: options.Tracker = None,
    set_: Set = None,
    strictness: Annotated[float, Option(metavar="0..1", help='Higher says "not sure" more often.')] = 0.5,
    seed: Annotated[int, Option(help="Seeds the reader, the changes and the control.")] = 0,
    shuffle_labels: Annotated[
        bool, Option("--shuffle-labels", help="The control: teach shuffled labels, to score at chance.")
    ] = False,
    predictions: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write each clip's prediction, with the settings.")
    ] = None,
    report: options.Report = None,
    as_json: options.Json = False,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="Keep tracked takes here, not in the user's cache folder.")
    ] = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Keep no pictures of the corpus.")] = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    ] = None,
) -> None:
    """Measure accuracy on a corpus, under a fixed protocol.

    \b
    Examples:
      lipfold evaluate clips.csv --protocol takes --takes 3 --report report.html
      lipfold evaluate mouths.csv --protocol unseen --tracker none --json
      lipfold evaluate clips.csv --reader rfma --set channels=hog+lbp --seed 1
    """
    from lipfold import evaluation
    from lipfold.media.files import check_writable
    from lipfold.media.sources import find_clips

    settings = evaluation.Settings(
        protocol=protocol,
        takes=takes,
        read_from=read_from,
        reader=reader or "aligned",
        tracker=tracker or "landmarks",
        strictness=strictness,
        seed=seed,
        shuffle_labels=shuffle_labels,
        options=parse_settings(set_),
    )
    for output in filter(None, (predictions, report)):
        check_writable(output)
        if output.resolve() == manifest.resolve():
            raise InputError(f"{output}: that is the manifest; name another file to write")
    clips = find_clips([manifest])
    store = evaluation.TakeCache.default()
    if cache or no_cache:
        store = evaluation.TakeCache(cache.absolute() if cache and not no_cache else None)
    with working() as progress, evaluation.on_cluster(scheduler):
        result = evaluation.evaluate(clips, settings, cache=store, progress=progress)
    summary = evaluation.summarise(result)
    for _, error in result.unusable:
        say(f"error: {error}")
    if as_json:
        for record in result.records():
            print_json(record)
        print_json(summary)
    else:
        _print_summary(summary)
    if predictions:
        result.write_predictions(predictions)
    if report:
        evaluation.write_report(report, result, title=manifest.name)
    if store.folder and store.folder.is_dir() and (result.settings.tracker != "none" or summary["changes"]):
        say(f"Tracked takes, with their pictures, are kept in {store.folder}; it is safe to delete.")
    if result.unusable:
        raise Exit(1)


def _print_summary(summary: dict[str, Any]) -> None:
    from lipfold.evaluation.tables import as_text, group_tables, headlines, used_settings

    for what, figure in headlines(summary):
        print(f"{what:<19}{figure}")
    for table in group_tables(summary, ("changes", "speakers")):
        print(f"\n{as_text(table)}")
    print("\nSettings:", ", ".join(f"{name}={value}" for name, value in used_settings(summary).items()))
