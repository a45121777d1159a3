"""Manifests: CSV files that list clips, as people and spreadsheets save them."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from lipfold.core.errors import InputError
from lipfold.media.clip import Clip
from lipfold.media.files import read_text, replacing
from lipfold.media.text import cell_text, clean_label, spreadsheet_cell, tidy

COLUMNS = tuple(field.name for field in fields(Clip))
MAX_MANIFEST_BYTES = 64_000_000
MAX_FPS = 1000

_NUMBER = re.compile(r"\+?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,2})?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")


def read_manifest(path: Path) -> list[Clip]:
    """The clips in the order of their rows. A row that cannot be understood stops the whole manifest."""
    text = read_text(path, max_bytes=MAX_MANIFEST_BYTES)
    delimiter = _delimiter(path, text)
    rows = _rows(text, delimiter)
    clips, header = [], None
    for line, cells in rows:
        try:
            if isinstance(cells, csv.Error):
                raise InputError(f"its quotation marks do not pair up ({cells})")
            if header is None:
                header = _header(cells)
            elif any(map(tidy, cells)) and _names(cells) != header:
                clips.append(_clip(path.parent, _record(header, cells), delimiter))
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    if not clips:
        raise InputError(f"{path}: the manifest lists no clips")
    return clips


def write_manifest(path: Path, clips: Sequence[Clip]) -> None:
    """Write the columns that are in use. Clips within the manifest's folder get relative paths."""
    folder = Path(os.path.abspath(path)).parent  # noqa: PTH100 (links stay as the user named them)
    used = [name for name in COLUMNS if name in ("path", "label") or _in_use(name, clips)]
    rows = ([_value(getattr(clip, name), folder) for name in used] for clip in clips)
    write_table(path, used, rows)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A CSV file whose text a spreadsheet shows with its accents and never runs."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        table = [header, *([spreadsheet_cell(c) if isinstance(c, str) else c for c in row] for row in rows)]
        if not all(str(cell).isascii() for row in table for cell in row):
            file.write("\ufeff")  # Excel takes a file without this mark for a legacy encoding.
        csv.writer(file).writerows(table)


def _in_use(name: str, clips: Sequence[Clip]) -> bool:
    return any(getattr(clip, name) is not None for clip in clips)


def _value(value: object, folder: Path) -> object:
    if not isinstance(value, Path):
        return value
    whole = Path(os.path.abspath(value))  # noqa: PTH100
    return (whole.relative_to(folder) if whole.is_relative_to(folder) else whole).as_posix()


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str] | csv.Error]]:
    """Each row with its first line's number, ending with the error if one is malformed."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        yield line, error


def _delimiter(path: Path, text: str) -> str:
    """The one under which a row has a `path` column. Titles may stand above that row."""
    for line in text.split("\n", 100)[:100]:
        for delimiter in ",;\t|":
            if "path" in _names([cell.strip(' "') for cell in line.split(delimiter)]):
                return delimiter
    raise InputError(
        f'{path}: no header row with a `path` column; a manifest is "CSV UTF-8" such as path,label'
    )


def _names(cells: list[str]) -> list[str]:
    return [tidy(cell).casefold() for cell in cells]


def _header(cells: list[str]) -> list[str] | None:
    names = _names(cells)
    if "path" not in names:
        return None
    for name in names:
        if name in COLUMNS and names.count(name) > 1:
            raise InputError(f"two columns are named `{name}`")
        # Passing over such a column would silently read the whole file.
        if (meant := re.match(r"(start|end)[ _(\[]", name)) and meant[1] not in names:
            raise InputError(f"rename the column {name!r} to `{meant[1]}`, in seconds, or remove it")
    return names


def _record(header: list[str], cells: list[str]) -> dict[str, str]:
    named = max(index for index, name in enumerate(header) if name) + 1
    if any(map(tidy, cells[named:])):
        raise InputError("more cells than the header has names; put quotes around a cell with a comma in it")
    pairs = zip(header, cells, strict=False)
    return {name: cell_text(cell.strip()) for name, cell in pairs if name in COLUMNS and tidy(cell)}


def _clip(folder: Path, record: dict[str, str], delimiter: str) -> Clip:
    if "path" not in record:
        raise InputError("the `path` is empty")
    take, start, end, fps = (
        _number(name, record[name], delimiter) if name in record else None
        for name in ("take", "start", "end", "fps")
    )
    if take is not None and not take.is_integer():
        raise InputError(f"`take` is {record['take']!r}, not a whole number")
    if end is not None and end <= (start or 0):
        raise InputError(f"`end` ({end:g}) is not after `start` ({start or 0:g})")
    if fps is not None and not 1 <= fps <= MAX_FPS:
        raise InputError(f"`fps` is {fps:g}, not between 1 and {MAX_FPS}")
    return Clip(
        _local_path(folder, record["path"]),
        label=clean_label(record["label"]) if "label" in record else None,
        speaker=tidy(record.get("speaker", "")) or None,
        take=None if take is None else int(take),
        fold=tidy(record.get("fold", "")) or None,
        start=start,
        end=end,
        fps=fps,
        depth=_local_path(folder, record["depth"]) if "depth" in record else None,
    )


def _number(name: str, cell: str, delimiter: str) -> float:
    if not _NUMBER.fullmatch(cell) or len(cell) > 40:
        raise InputError(f"`{name}` is {cell!r}; write a plain number from 0 up, such as 2 or 1.5")
    if delimiter != ";" and _MAYBE_THOUSANDS.fullmatch(cell):
        either = f"{cell.replace(',', '')} or {cell.replace(',', '.')}"
        raise InputError(f"`{name}` is {cell!r}, which is ambiguous; write {either}")
    return float(cell.replace(",", "."))


def _local_path(folder: Path, cell: str) -> Path:
    """Windows separators and either way of writing accents name the same file."""
    if re.search(r"[\0\n]", cell):
        raise InputError(f"the path {cell[:80]!r} holds a line break or a NUL")
    slashed = cell.replace("\\", "/")
    if cell.isascii() and slashed == cell:
        return folder / cell
    spellings = (cell, slashed, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed))
    return next((folder / name for name in spellings if os.path.exists(folder / name)), folder / slashed)  # noqa: PTH110
