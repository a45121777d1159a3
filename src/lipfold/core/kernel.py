"""The decorator for compiled loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets loops vectorise, but not the assumption that no value is NaN or infinite.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk where that is possible.

    A kernel calls only kernels of its own file: Numba's cache misses edits to any other.
    """
    compiled = numba.njit(nogil=True, fastmath=FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # Nowhere is writable: compile in every process instead.
        compiled.enable_caching()
    return cast(Function, compiled)


def on_first_compile(notify: Callable[[], None]) -> None:
    """Call `notify` once, when a kernel is first compiled instead of loaded from the cache."""
    pending = [notify]

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            while pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())
