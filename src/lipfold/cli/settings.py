"""The option `--set NAME=VALUE`."""

import json
from typing import Annotated, Any

from typer import Option

from lipfold.core.errors import InputError

Set = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting of the method. Can be repeated.")
]


def parse_settings(texts: list[str] | None) -> dict[str, Any]:
    """A value is a number, true, false, none or a list of those in brackets; anything else is text."""
    return dict(map(_setting, texts or []))


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise InputError(f"--set takes NAME=VALUE, not {text!r}")
    try:
        parsed = json.loads(value.lower().replace("none", "null"))
        json.dumps(parsed, allow_nan=False)  # Settings are written out again, and 1e999 cannot be.
    except ValueError:
        parsed = value
    return name.replace("-", "_"), parsed
