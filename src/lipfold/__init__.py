"""Offline lipreading that you teach."""

from lipfold.core.errors import BookError, ClipError, InputError, LipfoldError
from lipfold.core.lazy import lazy_exports

__all__ = ["BookError", "ClipError", "InputError", "LipfoldError"]

__getattr__ = lazy_exports(
    __name__,
    {
        "Phrasebook": "phrases.book",
        "Reading": "phrases.reading",
        "SpeechModel": "speech.model",
        "warm_up": "phrases.book",
    },
)
