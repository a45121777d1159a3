"""The `lipfold` program. Command modules import their heavy dependencies only when they run."""

from importlib import import_module
from importlib.util import find_spec

import typer

from lipfold.cli.console import fail, prepare_streams
from lipfold.core.errors import LipfoldError

COMMANDS = (
    "demo", "app", "teach", "read", "watch", "book", "corpus", "evaluate", "track", "interpolate", "speech",
)  # fmt: skip


def build_program() -> typer.Typer:
    program = typer.Typer(
        help="Offline lipreading that you teach.",
        epilog="Start with: lipfold demo",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    program.callback()(lambda: None)
    for name in COMMANDS:
        if not find_spec(f"lipfold.cli.{name}"):
            continue
        command = import_module(f"lipfold.cli.{name}").command
        if isinstance(command, typer.Typer):
            program.add_typer(command, name=name)
        else:
            program.command(name)(command)
    return program


def main() -> None:
    prepare_streams()
    try:
        build_program()(prog_name="lipfold")
    except LipfoldError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
