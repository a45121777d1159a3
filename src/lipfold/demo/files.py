"""The videos that the demo teaches and reads, which the manual's examples use too."""

from pathlib import Path

from lipfold.core.errors import InputError
from lipfold.core.parallel import Progress, parallel_map
from lipfold.demo.talker import Script, Talker
from lipfold.media.video import write_video

PHRASES = ("water, please", "thank you", "I am cold", "call the nurse", "good morning")
UNTAUGHT = "open the window"
TAKES_EACH = 3
BOOK = "demo.lipfold"
UNSEEN = {text: f"unseen/{text}.mp4" for text in (*PHRASES, UNTAUGHT)}
CONVERSATION = ("good morning", "I am cold", "thank you")


def check_room(folder: Path) -> None:
    """Refuse a folder in which the demo would touch anything that is already there."""
    for name in sorted({BOOK, *(Path(name).parts[0] for name in _videos())}):
        if (folder / name).exists():
            raise InputError(f"{folder / name}: already there; choose a new or empty folder for the demo")


def write_demo_videos(folder: Path, *, progress: Progress | None = None) -> None:
    videos = _videos()

    def film(name: str) -> None:
        script, seed = videos[name]
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_video(folder / name, Talker().perform(script, seed=seed), crf=23)

    list(parallel_map(film, list(videos), progress=progress, doing="Filming"))


def _videos() -> dict[str, tuple[Script, int]]:
    """Each file's script and seed. No two are the same take."""
    numbers = range(1, TAKES_EACH + 1)
    takes = {f"takes/{text}/{number}.mp4": (text, number) for text in PHRASES for number in numbers}
    takes |= {name: (text, 10) for text, name in UNSEEN.items()}
    takes |= {"water.mp4": (PHRASES[0], 11), "new.mp4": (PHRASES[0], 12)}
    conversation: Script = [0.6, *(part for text in CONVERSATION for part in (text, 1.0))]
    return {"conversation.mp4": (conversation, 13)} | {
        name: ([0.4, text, 0.4], seed) for name, (text, seed) in takes.items()
    }
