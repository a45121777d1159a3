"""Results go to stdout; progress and messages go to stderr. Users' text is never taken for markup."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, NoReturn

from lipfold.core.parallel import Progress


def prepare_streams() -> None:
    # A console that cannot show a phrase's letters must not end the run.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def fail(message: str) -> NoReturn:
    say(f"error: {message}")
    raise SystemExit(1)


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record, allow_nan=False), flush=True)


@cache
def announce_compiling() -> None:
    from lipfold.core.kernel import on_first_compile

    on_first_compile(lambda: say("Compiling for this computer. Only the first run is slow."))


@contextmanager
def working() -> Iterator[Progress]:
    """Wraps a command's work: says when it compiles, and shows a bar for each batch on a terminal."""
    announce_compiling()
    with ExitStack() as stack:

        @cache
        def bars() -> Any:
            from rich.console import Console
            from rich.progress import Progress as Bars

            console = Console(stderr=True)
            return stack.enter_context(
                Bars(console=console, transient=True, redirect_stdout=sys.stdout.isatty())
            )

        @cache
        def bar(doing: str) -> Any:
            return bars().add_task(doing)

        def progress(doing: str, done: int, total: int) -> None:
            if total > 1 and sys.stderr.isatty():
                bars().update(bar(doing), completed=done, total=total)

        yield progress
