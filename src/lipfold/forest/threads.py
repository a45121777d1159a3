"""Kernels on several threads. A joblib call alone would outlast the growth of a small forest."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ROWS_WORTH_A_THREAD = 2048


def thread_map(
    function: Callable[[Item], Result], items: Sequence[Item], n_threads: int, n_rows: int
) -> Generator[Result, None, None]:
    """Results in order, from work on `n_rows`. Closing the generator cancels what has not begun."""
    if min(n_threads, len(items)) <= 1 or n_rows < ROWS_WORTH_A_THREAD:
        yield from map(function, items)
    else:
        with ThreadPoolExecutor(n_threads) as pool:
            yield from pool.map(function, items)


def map_spans(function: Callable[[slice], Result], n_rows: int, n_threads: int) -> list[Result]:
    """`function` on consecutive spans that cover `n_rows`, one a thread."""
    n_spans = max(1, min(n_threads, n_rows // ROWS_WORTH_A_THREAD))
    edges = [n_rows * index // n_spans for index in range(n_spans + 1)]
    return list(thread_map(function, [slice(*span) for span in pairwise(edges)], n_threads, n_rows))
