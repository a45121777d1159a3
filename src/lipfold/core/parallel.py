"""The one map over clips and folds."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import TypeAlias, TypeVar

from lipfold.core.errors import ClipError

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress: TypeAlias = Callable[[str, int, int], None]
"""Told what is being done, how many items are finished and how many there are."""


class _OneBlasThread:
    """For work that fills the cores itself, beside which BLAS's threads only spin.

    The limit holds for the whole process, so the last of overlapping users lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.RLock(), 0, ExitStack()

    def __enter__(self) -> None:
        from threadpoolctl import threadpool_limits

        with self._lock:
            if not self._users:
                self._limit.enter_context(threadpool_limits(1, "blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


one_blas_thread = _OneBlasThread()


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    progress: Progress | None = None,
    doing: str = "Working",
) -> Iterator[Result]:
    """Results in input order: on all cores, or on the backend that `joblib.parallel_config` names."""
    several = len(items) > 1  # One clip should not pay for joblib's import.
    with one_blas_thread if several else nullcontext():
        for done, result in enumerate(_spread(function, items) if several else map(function, items), 1):
            if progress:
                progress(doing, done, len(items))
            yield result


def _spread(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    import joblib

    # Threads, since the decoder, the face mesh and the kernels all release the GIL.
    run = joblib.Parallel(n_jobs=-1, prefer="threads", return_as="generator")
    return run(joblib.delayed(function)(item) for item in items)


def or_clip_error(function: Callable[[Item], Result]) -> Callable[[Item], Result | ClipError]:
    """`function`, returning an unusable clip's error so that the rest of a batch goes on."""
    return partial(_attempt, function)


def _attempt(function: Callable[[Item], Result], item: Item) -> Result | ClipError:
    try:
        return function(item)
    except ClipError as error:
        return error
