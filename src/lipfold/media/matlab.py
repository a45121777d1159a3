"""AVLetters' clips: MATLAB files of grey `vid` (pixels, frames) with `siz` (height, width, frames)."""

from pathlib import Path

import numpy as np

from lipfold.core.arrays import Array
from lipfold.core.errors import ClipError
from lipfold.media.files import check_file

MAX_VALUES = 50_000_000
_AVLETTERS_SIZE = (60, 80)


def read_mat(path: Path) -> Array:
    """(frames, height, width) uint8"""
    from scipy.io import loadmat, whosmat

    check_file(path)
    try:
        with path.open("rb") as file:
            declared = {name: np.prod(shape, dtype=float) for name, shape, _ in whosmat(file)}
            too_large = max(declared.get("vid", 0), declared.get("siz", 0)) > MAX_VALUES
            content = {} if too_large else loadmat(file, variable_names=("vid", "siz"))
    except Exception as error:  # SciPy raises a dozen unrelated kinds on a damaged file.
        raise ClipError(f"{path}: not a MATLAB file up to version 7, or cut off: {error}") from None
    if too_large:
        raise ClipError(f"{path}: its clip is over the limit of {MAX_VALUES:,} values")
    try:
        height, width = map(int, np.ravel(content.get("siz", _AVLETTERS_SIZE))[:2])
        pixels = np.reshape(content["vid"], (height, width, -1), order="F").transpose(2, 0, 1)
        if pixels.dtype != np.uint8:
            if not 0 <= pixels.min() <= pixels.max() <= 255:
                raise ValueError
            pixels = np.rint(pixels * (255.0 if pixels.max() <= 1 else 1.0))
    except (KeyError, ValueError, TypeError):
        raise ClipError(f"{path}: holds no `vid` of grey levels from 0 to 255 that fits its `siz`") from None
    return pixels.astype(np.uint8, order="C")
