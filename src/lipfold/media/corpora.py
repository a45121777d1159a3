"""Public corpora in their original layouts, and any other corpus by the pattern of its file names."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from lipfold.core.errors import InputError, check_choice
from lipfold.media.alignments import read_alignment
from lipfold.media.clip import Clip
from lipfold.media.files import visible_entries
from lipfold.media.sources import is_clip
from lipfold.media.text import clean_label, tidy

MIRACL_LABELS = {
    "words": "begin, choose, connection, navigation, next, previous, start, stop, hello, web",
    "phrases": "stop navigation, excuse me, i am sorry, thank you, good bye, i love this game, "
    "nice to meet you, you are welcome, how are you, have a good time",
}
# A GRID file's name spells its sentence, one letter for each word.
GRID_WORDS = (
    {word[0]: word for word in ("bin", "lay", "place", "set")},
    {word[0]: word for word in ("blue", "green", "red", "white")},
    {word[0]: word for word in ("at", "by", "in", "with")},
    {letter: letter for letter in "abcdefghijklmnopqrstuvxyz"},
    dict(zip("z123456789", "zero one two three four five six seven eight nine".split(), strict=True)),  # noqa: SIM905
    {word[0]: word for word in ("again", "now", "please", "soon")},
)
GRID_MARGIN = 0.08  # Seconds kept either side of the words that are cut out.

_FIELDS = {"label": "[^/]+?", "speaker": "[^/]+?", "fold": "[^/]+?", "take": "[0-9]{1,9}"}


def corpus_clips(name: str, folder: Path) -> list[Clip]:
    check_choice("corpus", name, CORPORA)
    clips = list(CORPORA[name](folder))
    if not clips:
        raise InputError(f"{folder}: found no clips named like {_EXAMPLES[name.partition('-')[0]]}")
    seen: dict[object, Clip] = {}
    for clip in clips:
        twin = seen.setdefault((clip.speaker, clip.label, clip.path.stem), clip)
        if twin is not clip:  # A copy could be taught while its twin is scored.
            raise InputError(f"{twin.path} and {clip.path} are the same take; name a folder with one copy")
    return counted_takes(clips) if clips[0].take is None else clips


def pattern_clips(pattern: str, folder: Path) -> list[Clip]:
    """The clips whose path ends like `pattern`, such as `{speaker}/{label}_{take}.avi`. `*` is any text."""
    clips = [
        Clip(
            path,
            label=clean_label(found["label"]),
            speaker=tidy(found.get("speaker", "")) or None,
            take=int(found["take"]) if "take" in found else None,
            fold=tidy(found.get("fold", "")) or None,
        )
        for path, found in _matching(_expression(pattern), folder)
    ]
    if not clips:
        first = next(_walk(folder), None)
        hint = f"the first is {first.relative_to(folder).as_posix()}" if first else "it holds none"
        raise InputError(f"{folder}: no clip's path ends like {pattern}; {hint}")
    return counted_takes(clips) if clips[0].take is None else clips


def counted_takes(clips: Iterable[Clip]) -> list[Clip]:
    """Takes numbered from 1, in the order of each speaker's clips of each phrase."""
    counts: Counter[object] = Counter()
    counted = []
    for clip in clips:
        counts[clip.speaker, clip.label] += 1
        counted.append(replace(clip, take=counts[clip.speaker, clip.label]))
    return counted


def _avletters(folder: Path) -> Iterator[Clip]:
    for path, found in _matching(r"(?P<label>[A-Z])(?P<take>[0-9])_(?P<speaker>[^/]+)-lips\.mat", folder):
        yield Clip(path, found["label"].upper(), found["speaker"], int(found["take"]))


def _miracl(kinds: str, folder: Path) -> Iterator[Clip]:
    layout = rf"(?P<speaker>[FM][0-9]+)/(?P<kind>{kinds})/(?P<number>0[1-9]|10)/(?P<take>[0-9]+)"
    for path, found in _matching(layout, folder):
        label = MIRACL_LABELS[found["kind"].lower()].split(", ")[int(found["number"]) - 1]
        yield Clip(path, label, found["speaker"], int(found["take"]))


def _grid(cut: slice | None, folder: Path) -> Iterator[Clip]:
    code = "".join(f"[{''.join(words)}]" for words in GRID_WORDS)
    aligned = {(_grid_speaker(path), path.stem): path for path in _walk(folder, _is_alignment)} if cut else {}
    for path, _ in _matching(rf"{code}\.\w+", folder):
        words = [choices[letter] for choices, letter in zip(GRID_WORDS, path.stem.lower(), strict=True)]
        clip = Clip(path, " ".join(words[cut or slice(None)]), _grid_speaker(path))
        if cut is None:
            yield clip
            continue
        timings = aligned.get((clip.speaker, path.stem))
        if timings is None:
            raise InputError(f"{path}: found no {path.stem}.align in a folder of {clip.speaker}")
        said = read_alignment(timings)
        if [word.word for word in said] != words:
            raise InputError(f"{timings}: its words are not those of its name, {' '.join(words)!r}")
        start, end = said[cut][0].start - GRID_MARGIN, said[cut][-1].end + GRID_MARGIN
        yield replace(clip, start=round(max(start, 0), 3), end=round(end, 3))


def _grid_speaker(path: Path) -> str | None:
    names = (re.match(r"s[0-9]+(?![0-9a-z])", parent.name) for parent in path.absolute().parents)
    return next((name[0] for name in names if name), None)


def _is_alignment(path: Path) -> bool:
    return path.suffix == ".align"


CORPORA: dict[str, Callable[[Path], Iterator[Clip]]] = {
    "avletters": _avletters,
    "miracl": partial(_miracl, "words|phrases"),
    "miracl-words": partial(_miracl, "words"),
    "miracl-phrases": partial(_miracl, "phrases"),
    "grid": partial(_grid, None),
    "grid-commands": partial(_grid, slice(0, 2)),
    "grid-digits": partial(_grid, slice(4, 5)),
}
_EXAMPLES = {
    "avletters": "A1_Anya-lips.mat",
    "miracl": "F01/words/01/01/color_001.jpg",
    "grid": "s1/bbaf2n.mpg",
}


def _expression(pattern: str) -> str:
    expression, named = "", set()
    for part in re.split(r"(\{[^{}]*\}|\*+)", pattern.replace("\\", "/").strip("/")):
        if part.startswith("{") and part.endswith("}"):
            name = part[1:-1]
            check_choice("field in the pattern", name, _FIELDS)
            expression += f"(?P={name})" if name in named else f"(?P<{name}>{_FIELDS[name]})"
            named.add(name)
        else:
            expression += "[^/]*?" if part.startswith("*") else re.escape(part)
    if "label" not in named:
        raise InputError(f"the pattern {pattern} must say where the {{label}} is")
    return expression


def _matching(expression: str, folder: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    ending = re.compile(f"/{expression}$", re.IGNORECASE)
    for path in _walk(folder):
        if found := ending.search(Path(os.path.abspath(path)).as_posix()):  # noqa: PTH100
            yield path, found.groupdict()


def _is_item(path: Path) -> bool:
    return path.suffix.lower() == ".npy" or is_clip(path)


def _walk(folder: Path, wanted: Callable[[Path], bool] = _is_item) -> Iterator[Path]:
    """In natural order, following links but entering no folder twice."""
    entered, waiting = set(), visible_entries(folder)[::-1]
    while waiting:
        path = waiting.pop()
        if wanted(path):
            yield path
        if path.is_dir() and path.resolve() not in entered:
            entered.add(path.resolve())
            waiting += visible_entries(path)[::-1]
