"""Timing that all benchmarks share. Run one benchmark at a time."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path


def data_folder() -> Path:
    folder = os.environ.get("LIPFOLD_DATA") or sys.exit("Set LIPFOLD_DATA to the folder of real corpora.")
    return Path(folder).resolve()


def best_seconds(
    *rivals: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Each rival's best time. They take turns, so that a busy moment cannot favour one of them."""
    best = [float("inf")] * len(rivals)
    for _ in range(repeats):
        for index, rival in enumerate(rivals):
            start = clock()
            rival()
            best[index] = min(best[index], clock() - start)
    return best
