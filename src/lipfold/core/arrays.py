"""Arrays by name, and their storage as safetensors. Nothing is ever pickled."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = dict[str, Array]


def to_bytes(arrays: Mapping[str, Array], metadata: dict[str, str] | None = None) -> bytes:
    # safetensors silently scrambles arrays that are not C-contiguous.
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    return safetensors.numpy.save(contiguous, metadata)


def from_bytes(data: bytes) -> Arrays:
    return safetensors.numpy.load(data)


def nest(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    """Name a part's arrays so that they can be stored beside those of other parts."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    start = f"{prefix}."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
