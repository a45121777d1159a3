"""Printing a result or an error for each clip of a batch."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from typer import Exit

from lipfold.cli.console import print_json, say
from lipfold.core.errors import ClipError

if TYPE_CHECKING:
    from lipfold.media.clip import Clip


class Printable(Protocol):
    def to_json(self) -> dict[str, Any]: ...


Result = TypeVar("Result", bound=Printable)


def print_results(
    clips: Sequence["Clip"],
    results: Iterable[Result | ClipError],
    in_words: Callable[[Result], str],
    *,
    json: bool,
) -> None:
    """Each as it comes. After the last, any error makes the exit status 1."""
    failed = False
    for clip, result in zip(clips, results, strict=True):
        if isinstance(result, ClipError):
            failed = True
            print_error(str(clip.path), result, json=json)
        elif json:
            print_json({"path": str(clip.path)} | result.to_json())
        else:
            print(f"{clip.path}: {in_words(result)}" if len(clips) > 1 else in_words(result), flush=True)
    if failed:
        raise Exit(1)


def print_error(path: str, error: ClipError, *, json: bool) -> None:
    say(f"error: {error}")
    if json:
        print_json({"path": path, "error": str(error)})
