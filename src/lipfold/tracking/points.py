"""Points files: a CSV row for each frame, with the lip, jaw and anchor points in the frame's pixels."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO, TypeAlias

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import InputError
from lipfold.media.clip import Frame
from lipfold.media.files import read_text, replacing
from lipfold.tracking.mesh import picture_pose
from lipfold.tracking.pose import Pose, cut
from lipfold.tracking.take import (
    ANCHORS,
    INNER_LIPS,
    JAW,
    N_POINTS,
    OUTER_LIPS,
    PICTURE_HEIGHT,
    PICTURE_WIDTH,
    Sighting,
    Tracker,
)

PARTS = {"outer": OUTER_LIPS, "inner": INNER_LIPS, "jaw": JAW, "anchor": ANCHORS}
COORDINATES = [
    f"{name}{index}_{axis}"
    for name, rows in PARTS.items()
    for index in range(rows.stop - rows.start)
    for axis in "xy"
]
MAX_POINTS_BYTES = 200_000_000
SAME_TIME = 0.002  # Seconds within which a row belongs to a frame.

Record: TypeAlias = Callable[[float, Sighting | None], None]


def frame_points(sighting: Sighting) -> Array:
    """The sighting's points in the pixels of the upright frame."""
    return Pose.of(sighting.transform).inverse().move(sighting.points)


def points_writer(file: TextIO) -> Record:
    """A function that writes one frame's row. Without a face the row's points are empty."""
    pending_header = [["time", "seen", *COORDINATES]]
    writer = csv.writer(file, lineterminator="\n")

    def record(time: float, sighting: Sighting | None) -> None:
        cells = (
            [f"{value:.2f}" for value in frame_points(sighting).ravel().tolist()]
            if sighting
            else [""] * len(COORDINATES)
        )
        writer.writerows([*pending_header, [f"{time:.4f}", int(bool(sighting and sighting.seen)), *cells]])
        pending_header.clear()

    return record


@contextmanager
def points_file(path: Path) -> Iterator[Record]:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        yield points_writer(file)


def read_points(path: Path) -> tuple[Array, Array]:
    """The rising times (n,) and the points (n, N_POINTS, 2) of the rows in which the face was seen."""
    lines = read_text(path, max_bytes=MAX_POINTS_BYTES).splitlines() or [""]
    reader = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count), skipinitialspace=True)
    rows = []
    try:
        header = [name.strip().casefold() for name in next(reader)]
        if missing := [name for name in ("time", *COORDINATES) if name not in header]:
            raise InputError(f"no column `{missing[0]}`; a points file is what `lipfold track -o` writes")
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError("more cells than the header has names")
            record = dict(zip(header, map(str.strip, cells), strict=False))
            if record.get("seen", "").casefold() not in ("0", "false") and any(map(record.get, COORDINATES)):
                rows.append(_numbers(record))
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    if not rows:
        raise InputError(f"{path}: no row holds the points of a face that was seen")
    table = np.array(sorted(rows, key=lambda row: row[0]))
    return table[:, 0], table[:, 1:].reshape(-1, N_POINTS, 2)


def _numbers(record: dict[str, str]) -> Array:
    numbers = np.full(1 + len(COORDINATES), np.nan)
    for index, name in enumerate(("time", *COORDINATES)):
        with suppress(ValueError):
            numbers[index] = float(record.get(name, "").replace(",", "."))
        if not abs(numbers[index]) < 1e6:
            raise InputError(f"`{name}` is {record.get(name, '')[:40]!r}; write a plain number, such as 12.5")
    points = numbers[1:].reshape(N_POINTS, 2)
    for what, (left, right) in (("eye", points[ANCHORS][:2]), ("mouth", points[OUTER_LIPS][::10])):
        if np.linalg.norm(right - left) < 2:
            raise InputError(f"the two {what} corners lie on one spot")
    return numbers


class ListedPoints:
    """A tracker that takes a frame's points from `read_points`, and leaves other frames to `otherwise`."""

    def __init__(self, times: Array, points: Array, *, otherwise: Tracker | None = None) -> None:
        self._times, self._points, self._otherwise = times, points, otherwise
        self.n_used = 0

    def push(self, frame: Frame) -> Sighting | None:
        row = np.searchsorted(self._times, frame.time - SAME_TIME)
        if row == len(self._times) or self._times[row] > frame.time + SAME_TIME:
            return self._otherwise.push(frame) if self._otherwise else None
        self.n_used += 1
        pose = picture_pose(self._points[row])
        picture = cut(frame.image, pose, (PICTURE_WIDTH, PICTURE_HEIGHT))
        return Sighting(frame.time, picture, pose.matrix, pose.move(self._points[row]), True)
