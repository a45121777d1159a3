"""One family of errors. Each message names the file, where there is one, and the cause."""

from collections.abc import Collection


class LipfoldError(Exception):
    """Anything that the user can put right. The command line prints it without a traceback."""


class InputError(LipfoldError, ValueError):
    """A setting, array, manifest or grammar cannot be used."""


class ClipError(InputError):
    """One clip cannot be used; the others of a batch go on."""


class BookError(LipfoldError):
    """A phrasebook or a speech model cannot be opened or changed."""


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"unknown {what} {value!r}: choose from {', '.join(choices)}")
