"""Checking the files that a command is about to write."""

from collections.abc import Sequence
from pathlib import Path

from lipfold.core.errors import InputError


def check_outputs(outputs: Sequence[Path | None], *, inputs: Sequence[Path | None]) -> None:
    """Refuse, before any work, an output that cannot be written or would replace another of these files."""
    from lipfold.media.files import check_writable

    others = [path for path in inputs if path]
    for path in filter(None, outputs):
        check_writable(path)
        if any(_same_file(path, other) for other in others):
            raise InputError(f"{path}: this command also uses that file; write to another name")
        others.append(path)


def _same_file(first: Path, second: Path) -> bool:
    return (
        first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()
    )
