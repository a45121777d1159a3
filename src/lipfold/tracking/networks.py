"""Runs MediaPipe's face models."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import cv2

from lipfold.core.arrays import Array

MODELS = Path(__file__).with_name("models")

_interpreters = threading.local()  # An interpreter serves one thread.
_first_load = threading.Lock()


def run_network(name: str, picture: Array, low: float) -> list[Array]:
    """A model's outputs for an RGB picture, stretched to [low, 1] so that dim light does not matter."""
    if not hasattr(_interpreters, name):
        with _first_load:
            _spend_banner()
        setattr(_interpreters, name, _load(name))
    interpreter, source, outputs = getattr(_interpreters, name)
    cv2.normalize(picture, interpreter.tensor(source)()[0], low, 1, cv2.NORM_MINMAX, cv2.CV_32F)
    interpreter.invoke()
    return [interpreter.get_tensor(output)[0] for output in outputs]


def _load(name: str) -> tuple[Any, int, list[int]]:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=(MODELS / f"{name}.tflite").read_bytes(), num_threads=1)
    interpreter.allocate_tensors()
    outputs = [output["index"] for output in interpreter.get_output_details()]
    return interpreter, interpreter.get_input_details()[0]["index"], outputs


@cache
def _spend_banner() -> None:
    """LiteRT's native code announces itself once a process, and has no switch for that."""
    with suppress(OSError), _muted_stderr():
        _load("face_landmark")


@contextmanager
def _muted_stderr() -> Iterator[None]:
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
