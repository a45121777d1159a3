"""One self-contained HTML page of figures, tables and plots. It has no script and loads nothing."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from lipfold.evaluation.tables import Table
from lipfold.media.files import replacing

INK, ACCENT = "#727d7c", "#2a9187"  # They show on the light page and on the dark one.


class Plot(NamedTuple):
    title: str
    caption: str
    source: str  # A data URL.
    legend: Sequence[tuple[str, str]] = ()  # (colour, name). Users' text is the browser's to draw.


class Matrix(NamedTuple):
    title: str
    caption: str
    rows: Sequence[str]
    columns: Sequence[str]
    counts: Sequence[Sequence[int]]


def new_axes() -> Axes:
    axes = Figure(figsize=(5, 3.8), layout="constrained").add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_prop_cycle(color=[ACCENT, "#d9772e"])
    return axes


def plot(title: str, caption: str, figure: Figure | Axes, legend: Sequence[tuple[str, str]] = ()) -> Plot:
    whole = figure if isinstance(figure, Figure) else figure.figure.figure
    for text in whole.findobj(Text):
        text.set_color(INK)
    for axes in whole.axes:
        axes.spines[:].set_color(INK)
        axes.tick_params(colors=INK)
    picture = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "lipfold"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        whole.savefig(picture, format="svg", metadata={"Date": None}, transparent=True)
    source = f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
    return Plot(title, caption, source, legend)


def write_page(
    path: Path,
    *,
    title: str,
    headlines: Sequence[tuple[str, str]],
    parts: Sequence[Table | Plot | Matrix],
    settings: Mapping[str, object],
    note: str = "",
) -> None:
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, trim_blocks=True, undefined=StrictUndefined).from_string(source)
    page = template.render(title=title, note=note, headlines=headlines, parts=parts, settings=settings)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
