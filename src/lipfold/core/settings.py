"""Changing and checking frozen dataclasses of settings, with values as users type them."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from lipfold.core.errors import InputError, check_choice

Settings = TypeVar("Settings")


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """A copy with `changes` as JSON would hold them, each checked to be of its setting's kind."""
    assert is_dataclass(settings) and not isinstance(settings, type)
    for name in changes:
        check_choice("setting", name, [item.name for item in fields(settings)])
    return replace(
        settings, **{name: _like(name, getattr(settings, name), new) for name, new in changes.items()}
    )


def check_ranges(settings: object, **ranges: tuple[float, float]) -> None:
    for name, (least, most) in ranges.items():
        value = getattr(settings, name)
        if not all(least <= item <= most for item in (value if isinstance(value, tuple) else [value])):
            raise InputError(f"the setting {name} runs from {least:g} to {most:g}, not {value!r}")


def _like(name: str, old: Any, new: Any) -> Any:
    if is_dataclass(old) and isinstance(new, dict):
        return changed(old, new)
    if isinstance(old, tuple):
        return tuple(_like(name, 0, item) for item in (new if isinstance(new, list | tuple) else [new]))
    new = new.item() if hasattr(new, "item") else new  # A NumPy number.
    if type(new) is type(old) or (type(old), type(new)) == (float, int):
        return new
    raise InputError(f"the setting {name} is like {old!r}, not {new!r}")
