"""The audio-visual MLP/HMM recogniser."""

from typing import TYPE_CHECKING

from lipfold.core.lazy import lazy_exports

if TYPE_CHECKING:
    from lipfold.speech.estimator import HybridRecogniser
    from lipfold.speech.model import SpeechModel, Transcript

__all__ = ["HybridRecogniser", "SpeechModel", "Transcript"]

__getattr__ = lazy_exports(
    __name__, {"HybridRecogniser": "estimator", "SpeechModel": "model", "Transcript": "model"}
)
