"""Tracked takes of a corpus, kept on disk so that a second or an interrupted run tracks nothing twice.

The cache holds pictures of faces, so only corpus work uses it, and only its owner can read it.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path
from safetensors import SafetensorError

from lipfold.core.arrays import from_bytes, to_bytes
from lipfold.core.errors import ClipError
from lipfold.core.parallel import Progress, or_clip_error, parallel_map
from lipfold.evaluation.changes import CHANGES_VERSION, changed_frames
from lipfold.media.clip import Clip
from lipfold.media.digest import clip_digest
from lipfold.media.files import replacing
from lipfold.tracking.take import Take
from lipfold.tracking.track import TRACKING_VERSION, new_tracker, track_clip, track_frames


@dataclass(frozen=True)
class TakeCache:
    """`folder` is None for a cache that keeps nothing."""

    folder: Path | None

    @classmethod
    def default(cls) -> "TakeCache":
        """In the folder that LIPFOLD_CACHE names, nowhere if it says `off`, else among the user's caches."""
        named = os.environ.get("LIPFOLD_CACHE")
        if named == "off":
            return cls(None)
        return cls(Path(named).absolute() if named else user_cache_path("lipfold", appauthor=False))

    def take(self, clip: Clip, tracker: str = "landmarks") -> Take:
        if tracker == "none" or clip.path.suffix.lower() == ".mat":
            return track_clip(clip, "none")  # Decoding a mouth is as quick as loading its larger take.
        return self._kept(clip, tracker, partial(track_clip, clip, tracker))

    def changed_take(self, clip: Clip, tracker: str, change: str, seed: int) -> Take:
        def track() -> Take:
            clean = self.take(clip, tracker)
            frames = changed_frames(clip, clean, change, seed=seed)
            return track_frames(
                frames, new_tracker(tracker if clean.has_face else "none"), name=str(clip.path)
            )

        return self._kept(clip, f"{tracker}-{change}{CHANGES_VERSION}-{seed}", track)

    def _kept(self, clip: Clip, recipe: str, track: Callable[[], Take]) -> Take:
        if self.folder is None:
            return track()
        path = self.folder / f"takes-{TRACKING_VERSION}" / f"{clip_digest(clip)}-{recipe}.safetensors"
        with suppress(OSError, SafetensorError, ValueError, TypeError):  # Absent or damaged: track again.
            return Take(**from_bytes(path.read_bytes()))
        take = track()
        with suppress(OSError):  # A full or read-only disk costs time, not the run.
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with replacing(path, private=True) as scratch:
                scratch.write_bytes(to_bytes({k: v for k, v in vars(take).items() if v is not None}))
        return take


def cached_takes(
    clips: Sequence[Clip],
    tracker: str = "landmarks",
    *,
    cache: TakeCache | None = None,
    progress: Progress | None = None,
) -> Iterator[Take | ClipError]:
    """Each clip's take, or its error, in order. The tracker is `landmarks` or `none`."""
    take = partial((cache or TakeCache.default()).take, tracker=tracker)
    return parallel_map(or_clip_error(take), clips, progress=progress, doing="Tracking")
