"""Users' text, kept as text in labels, spreadsheets and file names."""

import hashlib
import re
import unicodedata

from lipfold.core.errors import InputError

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff"))
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. \-~]|[. ]$')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_NAME_LETTERS = 48  # Four bytes each still fit any file system.


def tidy(text: str) -> str:
    """One spelling for texts that look the same: composed accents and single spaces."""
    return unicodedata.normalize("NFC", " ".join(text.translate(_INVISIBLE).split()))


def clean_label(text: str) -> str:
    """The phrase as it is stored and compared. `NA`, `007` and `null` stay as typed."""
    label = tidy(text)
    if not label:
        raise InputError("a phrase cannot be empty")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in label):
        raise InputError(f"the phrase {label!r} holds a control character or is not valid text")
    return label


def spreadsheet_cell(text: str) -> str:
    """`text` behind an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def cell_text(cell: str) -> str:
    """Undoes `spreadsheet_cell`."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def safe_file_name(text: str) -> str:
    """A name for one visible file or folder on any system. A name that had to change ends in a hash."""
    name = _UNSAFE_IN_NAME.sub("_", text[:_NAME_LETTERS])
    if _WINDOWS_DEVICE.match(name):
        name = f"_{name}"
    if name and name == text:
        return name
    return f"{name}_{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"


def natural_key(name: str) -> list[str | int]:
    """Sorts `frame 10` after `frame 9`."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
