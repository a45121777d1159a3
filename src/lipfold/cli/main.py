"""The `lipfold` program. Command modules import their heavy dependencies only when they run."""

import atexit
import gc
import os
from importlib import import_module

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
        command = import_module(f"lipfold.cli.{name}").command
        if isinstance(command, typer.Typer):
            program.add_typer(command, name=name)
        else:
            program.command(name)(command)
    return program


def main() -> None:
    # Clips and folds fill the cores, and OpenBLAS's own threads would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Numba's import leaves so many lasting objects that searching them for garbage slows start and exit.
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    atexit.register(gc.freeze)
    prepare_streams()
    try:
        build_program()(prog_name="lipfold")
    except LipfoldError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
