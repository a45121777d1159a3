"""The phrasebook and its readers."""

from typing import TYPE_CHECKING

from lipfold.core.lazy import lazy_exports

if TYPE_CHECKING:
    from lipfold.phrases.estimators import SequenceClassifier

__all__ = ["SequenceClassifier"]
__getattr__ = lazy_exports(__name__, {"SequenceClassifier": "estimators"})
