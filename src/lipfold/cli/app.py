"""`lipfold app`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lipfold.cli.console import say, working


def command(
    book: Annotated[
        Path | None, Argument(metavar="BOOK", help="The phrasebook. Default: one in your data folder.")
    ] = None,
    port: Annotated[int | None, Option(metavar="N", min=0, max=65535, help="Default: the last one.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the link.")] = False,
) -> None:
    """Teach at the webcam, mouth a phrase and hear it spoken. Everything stays on this computer.

    \b
    Examples:
      lipfold app
      lipfold app me.lipfold --port 8000 --no-browser
    """
    import threading
    import webbrowser

    from lipfold.app.access import claim, data_folder, write_launcher
    from lipfold.app.server import create_app, serve
    from lipfold.media.files import check_writable
    from lipfold.phrases.book import Phrasebook

    path = book or data_folder() / "phrasebook.lipfold"
    check_writable(path)
    phrasebook = Phrasebook(path)
    access, listener = claim(path, port)

    def show() -> None:
        say(f"Phrasebook: {path}\nIf no page opens, put this link in a browser. Keep it to yourself.")
        print(access.link, flush=True)
        if not no_browser:
            # Opening some browsers does not return until they are closed.
            page = write_launcher(path, access).as_uri()
            threading.Thread(target=webbrowser.open, args=[page], daemon=listener is not None).start()

    if listener is None:
        say("The app is already running.")
        show()
        return
    with listener, suppress(KeyboardInterrupt):
        with working():
            app = create_app(phrasebook, access)
        say("The app is running. Leave this window open; Ctrl+C stops it.")
        show()
        serve(app, listener)
