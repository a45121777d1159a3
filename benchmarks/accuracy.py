"""The tables of docs/accuracy.md, through the command line. Arguments choose rows by part of their name."""

import json
import subprocess
import sys

from timing import data_folder

DIGITS, COMMANDS, LETTERS, DEPTH = "grid/digits", "grid/commands", "avletters/clips", "miracl_rgbd/clips"
MOUTHS, WORDS, PHRASES = (f"miracl_mouths/{name}" for name in ("clips", "words", "phrases"))
CORPORA = {
    "GRID digits": DIGITS,
    "GRID commands": COMMANDS,
    "MIRACL mouths": MOUTHS,
    "MIRACL with depth": DEPTH,
}
RUNS = {
    **{f"{name}, {k} takes": (corpus, f"--takes {k}") for name, corpus in CORPORA.items() for k in (1, 3, 5)},
    "MIRACL without its depth, 3 takes": (DEPTH, "--set channels=edges+change"),
    "AVLetters, seen speakers": (LETTERS, "--protocol seen"),
    "AVLetters, unseen speakers": (LETTERS, "--protocol unseen"),
    "MIRACL words, unseen speakers": (WORDS, "--protocol unseen"),
    "MIRACL phrases, unseen speakers": (PHRASES, "--protocol unseen"),
    "Control: MIRACL mouths, shuffled labels": (MOUTHS, "--shuffle-labels"),
    "Changed: GRID digits, 5 takes": (DIGITS, "--protocol changed --takes 5"),
    **{
        f"Untaught: MIRACL mouths, {k} takes": (MOUTHS, f"--protocol untaught --takes {k}") for k in (1, 3, 5)
    },
    "Untaught: MIRACL mouths, unseen speakers": (MOUTHS, "--protocol untaught-unseen"),
    "Untaught: GRID digits, 3 takes": (DIGITS, "--protocol untaught"),
    "Untaught: GRID commands, 3 takes": (COMMANDS, "--protocol untaught"),
}
SHARES = ("accuracy", "top3", "answered_right", "answered_wrong", "untaught_answered", "calibration_error")


def summary(corpus: str, options: str) -> dict:
    tracker = ["--tracker", "none"] if corpus.startswith("miracl_mouths") else []
    command = ["lipfold", "evaluate", data_folder() / f"{corpus}.csv", *options.split(), *tracker, "--json"]
    done = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True, check=False)
    return json.loads(done.stdout.splitlines()[-1]) if done.stdout else sys.exit(done.stderr)


def row(name: str, figures: dict) -> str:
    shares = [f"{key} {100 * figures[key]:.1f}" for key in SHARES if figures.get(key) is not None]
    low, high = figures["interval"]
    return (
        f"{name}: {figures['clips']} clips, {', '.join(shares)}, interval {100 * low:.0f} to {100 * high:.0f}"
    )


if __name__ == "__main__":
    bands = {}
    for name, run in RUNS.items():
        if all(part in name for part in sys.argv[1:]):
            figures = summary(*run)
            print(row(name, figures), flush=True)
            for change, changed in figures["changes"].items():
                print(row(f"  {change}", changed))
            for band in figures["calibration"] if run[1].startswith("--takes") else ():
                bands.setdefault(band["low"], []).append(band)
    for low, parts in sorted(bands.items()):
        clips = sum(part["clips"] for part in parts)
        claimed, right = (sum(p["clips"] * p[key] for p in parts) / clips for key in ("confidence", "right"))
        print(f"confidence from {low:.1f}: {clips} clips, mean {100 * claimed:.1f}, right {100 * right:.1f}")
