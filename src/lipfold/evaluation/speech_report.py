"""A speech evaluation as a table, and as a page with a plot of error against SNR."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lipfold.evaluation.metrics import wilson_interval
from lipfold.evaluation.speech import SpeechResult
from lipfold.evaluation.tables import Table, percent
from lipfold.speech.settings import SpeechSettings

if TYPE_CHECKING:
    from lipfold.evaluation.page import Plot

Rows = Sequence[dict[str, Any]]

TITLES = {"video": "Lips alone", "audio": "Acoustic", "still": "Eigenlips", "both": "Delta lips"}
LINES = {
    "video": ("#009e73", ":"),
    "audio": ("#d55e00", "--"),
    "still": ("#999999", "-."),
    "both": ("#0072b2", "-"),
}
KEY = (
    "Acoustic is the sound alone. Eigenlips adds the face's grey levels, and Delta lips their movement too: "
    "that is the whole system. The reduction is that of Delta lips against Acoustic."
)


def error_table(rows: Rows) -> Table:
    cells = [
        [
            _name(row),
            *(percent(row[s] and row[s]["error"]) for s in TITLES),
            percent(row["relative_reduction"]),
        ]
        for row in rows
    ]
    return Table("Word error, %", ["Condition", *TITLES.values(), "Relative error reduction"], cells)


def write_speech_report(path: Path, result: SpeechResult, settings: SpeechSettings, *, title: str) -> None:
    from lipfold.evaluation.page import write_page  # Matplotlib is slow to import.

    rows, clean = result.rows, result.rows[0]
    low, high = wilson_interval(
        min(round(clean["both"]["error"] * clean["words"]), clean["words"]), clean["words"]
    )
    headlines = [
        (
            "Word error, clean",
            f"{percent(clean['both']['error'])}% (95% interval {percent(low)} to {percent(high)})",
        ),
        ("Scored", f"{clean['words']} words in {clean['clips']} clips"),
    ]
    if result.unusable:
        headlines.append(("Unusable clips", f"{len(result.unusable)} (their words count as deleted)"))
    kinds = ("wrong", "inserted", "deleted")
    counts = [[_name(row), *(str(row["both"][kind]) for kind in kinds)] for row in rows]
    noises = dict.fromkeys(row["noise"] for row in rows if row["noise"] is not None)
    parts: list[Table | Plot] = [] if noises else [error_table(rows)]
    for noise in noises:
        own = [row for row in rows if row["noise"] == noise]
        _, header, cells = error_table([clean, *own])
        for line, row in zip(cells[1:], own, strict=True):
            line[0] = f"{row['snr']:g} dB"
        parts += [Table(f"Word error, %: {noise}", header, cells), _error_plot(noise, own, clean)]
    parts.append(
        Table("The whole system's errors, words", ["Condition", *map(str.capitalize, kinds)], counts)
    )
    write_page(path, title=title, headlines=headlines, parts=parts, settings=asdict(settings), note=KEY)


def _error_plot(noise: str, rows: Rows, clean: dict[str, Any]) -> "Plot":
    from lipfold.evaluation.page import new_axes, plot

    axes = new_axes()
    rows = sorted(rows, key=lambda row: row["snr"])
    snrs = [row["snr"] for row in rows]
    places = [*snrs, snrs[-1] + max(5, (snrs[-1] - snrs[0]) / 5)]
    for system, (colour, dashes) in LINES.items():
        if clean[system]:
            errors = [100 * row[system]["error"] for row in (*rows, clean)]
            axes.plot(places, errors, dashes, marker="o", markersize=4, color=colour, label=TITLES[system])
    axes.set_yscale("symlog", linthresh=1, linscale=0.3)
    ticks = [0, 1, 2, 5, 10, 20, 50, 100]
    axes.set_yticks(ticks, list(map(str, ticks)))
    axes.set_xticks(places, [*(f"{snr:g}" for snr in snrs), "clean"])
    axes.set(xlabel="SNR, dB", ylabel="Word error, %", ylim=(0, None))
    axes.legend(frameon=False)
    return plot(f"Error against SNR: {noise}", "The SNR is the power ratio over the whole clip.", axes)


def _name(row: dict[str, Any]) -> str:
    return "clean" if row["noise"] is None else f"{row['noise']}, {row['snr']:g} dB"
