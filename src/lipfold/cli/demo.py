"""`lipfold demo`."""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Annotated

from typer import Option

from lipfold.cli.console import working

PORTRAIT_SIDE = 36  # In pixels, two to a line of text.


def command(
    keep: Annotated[
        Path | None, Option(metavar="FOLDER", help="Keep the videos and the phrasebook in this folder.")
    ] = None,
) -> None:
    """Teach and read a synthetic talker. Needs no camera and no data.

    \b
    Examples:
      lipfold demo
      lipfold demo --keep lipfold-demo
    """
    from lipfold.demo.files import check_room

    if keep is not None:
        check_room(keep)
    _show_talker()
    with TemporaryDirectory(prefix="lipfold-") if keep is None else nullcontext(str(keep)) as folder:
        _teach_and_read(Path(folder))
    print("\nA drawn face is easier to read than a real one. Try next:")
    ideas = {"lipfold app": "teach it your own phrases at a webcam"}
    if keep is None:
        ideas["lipfold demo --keep lipfold-demo"] = "keep these files to play with"
    else:
        ideas[f'cd "{keep}"'] = "where the files are"
        ideas["lipfold read demo.lipfold new.mp4"] = "read one clip"
        ideas["lipfold watch demo.lipfold conversation.mp4"] = "find each phrase in a longer video"
    for line, purpose in ideas.items():
        print(f"  {line:<{max(map(len, ideas))}}   {purpose}")


def _teach_and_read(folder: Path) -> None:
    from lipfold.demo.files import BOOK, PHRASES, TAKES_EACH, UNSEEN, write_demo_videos
    from lipfold.phrases.book import Phrasebook

    print(f"1. Filming {len(PHRASES)} phrases, {TAKES_EACH} takes each, varying tempo, pose and light.")
    with working() as progress:
        write_demo_videos(folder, progress=progress)

    print("2. Teaching a phrasebook from those videos.")
    book = Phrasebook(folder / BOOK)
    with working() as progress:
        book.teach(folder / "takes", refit=True, progress=progress)
        book.warm_up()

    print("3. Reading takes that it has not seen.\n")
    print(f"   {'mouthed':<18}{'read as':<18}{'confidence':>10}{'time':>9}")
    right = 0
    for text, name in UNSEEN.items():
        start = perf_counter()
        reading = book.read(folder / name)
        took = f"{1000 * (perf_counter() - start):.0f} ms"
        right += reading.label == text
        note = "" if text in PHRASES else "   (never taught)"
        print(f"   {text:<18}{reading.label or 'not sure':<18}{reading.confidence:>10.0%}{took:>9}{note}")
    print(f"\n   {right} of {len(PHRASES)} taught phrases read correctly.")


def _show_talker() -> None:
    import cv2
    from rich.console import Console
    from rich.text import Text

    from lipfold.demo.talker import Talker

    console = Console()
    if console.color_system == "truecolor" and console.encoding.startswith("utf") and not console.no_color:
        frame = next(iter(Talker(size=(216, 216), zoom=1.15, noise=0).say("e", rest=0)))
        pixels = cv2.resize(frame.image, (PORTRAIT_SIDE, PORTRAIT_SIDE), interpolation=cv2.INTER_AREA)
        for upper, lower in zip(pixels[::2], pixels[1::2], strict=True):
            styles = (f"#{bytes(a).hex()} on #{bytes(b).hex()}" for a, b in zip(upper, lower, strict=True))
            console.print(Text.assemble("   ", *(("▀", style) for style in styles)))
        print()
    print("The talker is synthetic: a drawn face. The decoder, tracker and reader are the real ones.\n")
