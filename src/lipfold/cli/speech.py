"""`lipfold speech`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer
from typer.core import TyperCommand

from lipfold.cli import options
from lipfold.cli.console import print_json, say, working
from lipfold.cli.results import print_results
from lipfold.cli.settings import Set, parse_settings
from lipfold.cli.wording import counted
from lipfold.core.errors import InputError

if TYPE_CHECKING:
    from lipfold.speech.model import SpeechModel

command = Typer(help="Recognise whole sentences from lips and sound.", no_args_is_help=True)

Model = Annotated[Path, Argument(metavar="MODEL", help="The speech model's file.")]
Grammar = Annotated[Path | None, Option(metavar="FILE.jsgf", help="The sentences that can be said, in JSGF.")]
Lexicon = Annotated[Path | None, Option(metavar="FILE", help="A word and its phones on each line.")]


@command.command()
def train(
    model: Model,
    manifest: options.Manifest,
    grammar: Grammar = None,
    units: Annotated[str | None, Option(metavar="words|phones", help="Default: words.")] = None,
    lexicon: Lexicon = None,
    preset: Annotated[
        str, Option(metavar="NAME", help="default, or slides: Bregler and Omohundro's.")
    ] = "default",
    no_align: Annotated[bool, Option("--no-align", help="Pass over .align files beside the clips.")] = False,
    tracker: Annotated[str | None, Option(metavar="NAME", help="landmarks, or none for mouth clips.")] = None,
    set_: Set = None,
) -> None:
    """Train a model on clips whose labels are their transcripts.

    \b
    Examples:
      lipfold speech train me.speech train.csv --grammar commands.jsgf
      lipfold speech train me.speech train.csv --units phones --lexicon words.dict
      lipfold speech train slides.speech train.csv --preset slides --set project=false
    """
    from lipfold.speech.storage import check_replaceable
    from lipfold.speech.teaching import train_model

    check_replaceable(model)
    chosen = {"units": units, "tracker": tracker, "use_times": False if no_align else None}
    settings = parse_settings(set_) | {name: value for name, value in chosen.items() if value is not None}
    with working() as progress:
        trained = train_model(manifest, grammar, lexicon, preset, settings, progress)
    trained.save(model)
    say(f"{model} knows {counted(len(trained.words), 'word')}, from {' and '.join(trained.streams)}.")


@command.command()
def transcribe(
    model: Model,
    sources: options.Sources,
    streams: Annotated[
        str, Option(metavar="audio|video|both", help="With both, it makes do with those that a clip has.")
    ] = "both",
    grammar: Grammar = None,
    lexicon: Lexicon = None,
    json: options.Json = False,
) -> None:
    """Print the words of each video or sound file. A long one is cut at its pauses.

    \b
    Examples:
      lipfold speech transcribe me.speech new.mp4
      lipfold speech transcribe me.speech test.csv --streams video --json
    """
    from lipfold.media.sources import find_clips

    loaded = _load(model, grammar, lexicon)
    clips = find_clips(sources, sounds=True)
    with working() as progress:
        results = loaded.transcribe_clips(clips, streams=streams, progress=progress)
        print_results(clips, results, lambda transcript: transcript.text, json=json)


class _ManySnrs(TyperCommand):
    """Reads `--snr 10 0 -10` and `--snr 10,0,-10` as the option given three times."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        for argument in args:
            after_snr = spread[-1:] == ["--snr"] or (spread and spread[-1].startswith("--snr="))
            if after_snr and re.fullmatch(r"[-+]?[\d.][-+\d.,]*", argument):
                spread = spread[:-1] if spread[-1] == "--snr" else spread
                spread += [f"--snr={number}" for number in argument.split(",") if number]
            else:
                spread.append(argument)
        return super().parse_args(ctx, spread)


@command.command(cls=_ManySnrs)
def evaluate(
    model: Model,
    manifest: options.Manifest,
    noise: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A noise, or a folder to draw from. May be repeated.")
    ] = None,
    snr: Annotated[
        list[float] | None, Option(metavar="DB...", help="Default: 20 to -10 in steps of 5.")
    ] = None,
    grammar: Grammar = None,
    lexicon: Lexicon = None,
    seed: Annotated[int, Option(min=0, help="Seeds which stretch of noise each clip gets.")] = 0,
    report: options.Report = None,
    json: options.Json = False,
) -> None:
    """Measure word error for sound, lips and both, clean and in noise.

    \b
    Examples:
      lipfold speech evaluate me.speech test.csv
      lipfold speech evaluate me.speech test.csv --noise car.wav --snr 20 10 0 -10 --report noise.html
    """
    from lipfold.evaluation.speech import evaluate_speech, noise_conditions
    from lipfold.evaluation.speech_report import KEY, error_table, write_speech_report
    from lipfold.evaluation.tables import as_text
    from lipfold.media.files import check_writable

    if report:
        check_writable(report)
        inputs = filter(None, (model, manifest, grammar, lexicon, *(noise or [])))
        if report.resolve() in map(Path.resolve, inputs):
            raise InputError(f"{report}: that is an input; name another file to write")
    loaded = _load(model, grammar, lexicon)
    conditions = noise_conditions(noise or [], snr or [])
    with working() as progress:
        result = evaluate_speech(loaded, manifest, conditions, seed=seed, progress=progress)
    for error in result.unusable:
        say(f"error: {error}")
    if json:
        for row in result.rows:
            print_json(row)
    else:
        print(
            f"Word error, %, of {result.rows[0]['words']} words\n{as_text(error_table(result.rows))}\n\n{KEY}"
        )
    if report:
        write_speech_report(report, result, loaded.settings, title=f"{model.name} on {manifest.name}")
    if result.unusable:
        raise Exit(1)


def _load(model: Path, grammar: Path | None, lexicon: Path | None) -> "SpeechModel":
    from lipfold.speech.model import SpeechModel

    if lexicon and not grammar:
        raise InputError("--lexicon gives the phones of a grammar's new words, so it needs --grammar")
    loaded = SpeechModel.load(model)
    return loaded.with_grammar(grammar, lexicon=lexicon) if grammar else loaded
