"""The one map over clips and folds."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

from lipfold.core.errors import ClipError

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress: TypeAlias = Callable[[str, int, int], None]
"""Told what is being done, how many items are finished and how many there are."""


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    progress: Progress | None = None,
    doing: str = "Working",
) -> Iterator[Result]:
    """Results in input order: on all cores, or on the backend that `joblib.parallel_config` names."""
    results: Iterator[Result] = map(function, items)
    if len(items) > 1:
        import joblib  # One clip should not pay for this import.

        # Threads, since the decoder, the face mesh and the kernels all release the GIL.
        run = joblib.Parallel(n_jobs=-1, prefer="threads", return_as="generator")
        results = run(joblib.delayed(function)(item) for item in items)
    for done, result in enumerate(results, 1):
        if progress:
            progress(doing, done, len(items))
        yield result


def or_clip_error(function: Callable[[Item], Result]) -> Callable[[Item], Result | ClipError]:
    """`function`, returning an unusable clip's error so that the rest of a batch goes on."""
    return partial(_attempt, function)


def _attempt(function: Callable[[Item], Result], item: Item) -> Result | ClipError:
    try:
        return function(item)
    except ClipError as error:
        return error
