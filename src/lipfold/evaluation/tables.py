"""A summary's figures in words and tables, for the console and the report alike."""

from typing import Any, NamedTuple


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def headlines(summary: dict[str, Any]) -> list[tuple[str, str]]:
    """(what, its figure)"""
    interval = "95% interval {} to {}".format(*map(percent, summary["interval"]))
    if summary["speaker_interval"]:
        interval += "; over speakers {} to {}".format(*map(percent, summary["speaker_interval"]))
    lines = [
        ("Accuracy", f"{percent(summary['accuracy'])}% of {summary['clips']} clips ({interval})"),
        ("Top 3", f"{percent(summary['top3'])}%"),
        ("Chance", f"{percent(summary['chance'])}%"),
        ("Answered rightly", f"{percent(summary['answered_right'])}%"),
        ("Answered wrongly", f"{percent(summary['answered_wrong'])}%"),
        ("Not sure", f"{percent(summary['unanswered'])}%"),
    ]
    if count := summary["untaught_clips"]:
        lines.append(("Untaught answered", f"{percent(summary['untaught_answered'])}% of {count} clips"))
    lines.append(("Calibration error", f"{percent(summary['calibration_error'])} points"))
    if summary["unusable"]:
        lines.append(("Unusable clips", f"{summary['unusable']} (not taught, or counted as wrong)"))
    return lines


def group_tables(summary: dict[str, Any], kinds: tuple[str, ...]) -> list[Table]:
    """For each of `changes`, `speakers` and `folds` that is asked for and has something to compare."""
    titles = {"changes": "Simulated change", "speakers": "Speaker", "folds": "Fold"}
    columns = {"accuracy": "Accuracy", "lost": "Lost", "top3": "Top 3", "answered_right": "Answered rightly"}
    columns |= {"answered_wrong": "Wrongly", "untaught_answered": "Untaught answered"}
    tables = []
    for kind in kinds:
        groups = summary[kind]
        if len(groups) > 1 and (kind != "folds" or groups.keys() != summary["speakers"].keys()):
            used = [key for key in columns if any(group.get(key) is not None for group in groups.values())]
            rows = [[name, str(g["clips"]), *(percent(g[key]) for key in used)] for name, g in groups.items()]
            header = [titles[kind], "Clips", *(columns[key] for key in used)]
            tables.append(Table(f"By {titles[kind].lower()}, %", header, rows))
    return tables


def calibration_table(summary: dict[str, Any]) -> Table:
    rows = [
        [f"{b['low']:.0%} to {b['high']:.0%}", str(b["clips"]), percent(b["confidence"]), percent(b["right"])]
        for b in summary["calibration"]
    ]
    return Table("Confidence, %", ["Confidence", "Clips", "Claimed", "Right"], rows)


def used_settings(summary: dict[str, Any]) -> dict[str, Any]:
    settings = summary["settings"] | summary["settings"]["options"]
    return {name: value for name, value in settings.items() if name != "options" and value is not None}


def as_text(table: Table) -> str:
    lines = [table.header, *table.rows]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines)
