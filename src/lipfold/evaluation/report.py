"""The HTML report of an evaluation. It holds labels and scores, and no picture of anyone."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from lipfold.evaluation.metrics import calibration, confusions, summarise, trade_off, unchanged
from lipfold.evaluation.page import Matrix, Plot, new_axes, plot, write_page
from lipfold.evaluation.predictions import Evaluation, Prediction
from lipfold.evaluation.tables import Table, calibration_table, group_tables, headlines, used_settings
from lipfold.media.text import natural_key

MOST_PAIRS = 12
MOST_MATRIX_PHRASES = 60
MOST_EMBEDDED_CLIPS = 500


def write_report(path: Path, evaluation: Evaluation, *, title: str = "Corpus") -> None:
    summary, clean = summarise(evaluation), unchanged(evaluation.predictions)
    unusable = [[error] for _, error in evaluation.unusable]
    parts = [
        *group_tables(summary, ("changes", "speakers")),
        _confused_pairs(clean),
        _confusion_matrix(clean),
        _trade_off(clean),
        _embedding(clean),
        _calibration(clean),
        calibration_table(summary),
        *group_tables(summary, ("folds",)),
        Table("Unusable clips", ["Error"], unusable),
    ]
    note = 'Accuracy is that of the best candidate, "not sure" aside.'
    if evaluation.settings.shuffle_labels:
        note += " This is the control with shuffled labels, which should score at chance."
    if summary["changes"]:
        note += " The changes are simulated; all other figures are for the unaltered clips."
    write_page(
        path,
        title=f"{title}: protocol {evaluation.settings.protocol}",
        note=note,
        headlines=headlines(summary),
        parts=[part for part in parts if part and (isinstance(part, Plot) or part.rows)],
        settings=used_settings(summary),
    )


def _confused_pairs(predictions: Sequence[Prediction]) -> Table:
    counts = confusions(predictions)
    pairs: Counter[tuple[str, str]] = Counter()
    for (said, read), count in counts.items():
        if read not in (said, None):
            pairs[min(said, read), max(said, read)] += count
    rows = [[a, b, str(counts[a, b]), str(counts[b, a])] for (a, b), _ in pairs.most_common(MOST_PAIRS)]
    return Table("Most confused pairs", ["Phrase A", "Phrase B", "A read as B", "B read as A"], rows)


def _confusion_matrix(predictions: Sequence[Prediction]) -> Matrix:
    counts = confusions(predictions)
    labels = sorted({label for pair in counts for label in pair if label})
    caption = "Rows: what was said. Columns: the best candidate."
    if len(labels) > MOST_MATRIX_PHRASES:
        mistakes = Counter(p.clip.label for p in predictions if not p.within(1))
        labels = sorted(labels, key=lambda label: -mistakes[label])[:MOST_MATRIX_PHRASES]
        caption += f" Only the {MOST_MATRIX_PHRASES} phrases with most mistakes are shown."
    labels.sort(key=natural_key)
    columns = [*labels, None] if any(read is None for _, read in counts) else [*labels]
    table = [[counts[said, read] for read in columns] for said in labels]
    return Matrix("Confusion matrix", caption, labels, [name or "(not read)" for name in columns], table)


def _trade_off(predictions: Sequence[Prediction]) -> Plot:
    unanswered, wrong = trade_off(predictions)
    answers = [p for p in predictions if p.reading.label is not None]
    here = np.array([len(predictions) - len(answers), sum(not p.within(1) for p in answers)])
    axes = new_axes()
    axes.plot(100 * unanswered, 100 * wrong)
    axes.plot(*100 * here / len(predictions), "o", clip_on=False)
    axes.set(xlabel="Unanswered, % of clips", ylabel="Answered wrongly, % of clips", xlim=(0, 100))
    axes.set_ylim(0, max(105 * wrong.max(), 1))
    caption = "More confidence is asked for from left to right. The dot is this run's strictness."
    if any(prediction.untaught for prediction in predictions):
        caption += " Any answer to an untaught phrase is wrong."
    return plot("Wrong answers against unanswered", caption, axes)


def _calibration(predictions: Sequence[Prediction]) -> Plot:
    bins = calibration(predictions)
    claimed, right = [100 * row.confidence for row in bins], [100 * row.right for row in bins]
    axes = new_axes()
    axes.plot((0, 100), (0, 100), ":", color="grey")
    axes.plot(claimed, right, linewidth=1)
    axes.scatter(claimed, right, [10 + 500 * row.clips / len(predictions) for row in bins], clip_on=False)
    axes.set(xlabel="Confidence, %", ylabel="Best candidate right, %", xlim=(0, 104), ylim=(0, 106))
    return plot("Calibration", "On the dotted line, confidence means what it says. Areas count clips.", axes)


def _embedding(predictions: Sequence[Prediction]) -> Plot | None:
    """Scores are what every reader has in common, and what folds with different models can share."""
    from sklearn.manifold import TSNE

    ranked = [prediction for prediction in predictions if prediction.best and not prediction.untaught]
    ranked = [ranked[i] for i in np.random.default_rng(0).permutation(len(ranked))[:MOST_EMBEDDED_CLIPS]]
    if len(ranked) < 4:
        return None
    known = {c.label for p in ranked for c in p.reading.candidates} | {p.clip.label or "" for p in ranked}
    places = {label: place for place, label in enumerate(sorted(sorted(known), key=natural_key))}
    scores = np.zeros((len(ranked), len(places)))
    for row, prediction in zip(scores, ranked, strict=True):
        candidates = prediction.reading.candidates
        own = np.array([candidate.score for candidate in candidates])
        row[[places[candidate.label] for candidate in candidates]] = (own - own.mean()) / (own.std() or 1)
    embedder = TSNE(perplexity=min(20, len(ranked) / 3), init="random", max_iter=500, random_state=0)
    x, y = embedder.fit_transform(scores).T
    palette = [to_hex(colour) for name in ("tab10", "tab20b") for colour in colormaps[name].colors]  # type: ignore[attr-defined]
    colours = {label: palette[place % len(palette)] for label, place in places.items()}
    own_colours = np.array([colours[prediction.clip.label or ""] for prediction in ranked])
    right = np.array([prediction.within(1) for prediction in ranked])
    axes = new_axes()
    for chosen, marker in ((right, "o"), (~right, "x")):
        axes.scatter(x[chosen], y[chosen], 14, own_colours[chosen].tolist(), marker=marker)
    axes.set_axis_off()
    caption = f"t-SNE of the scores of {len(ranked)} clips, coloured by what was said. Crosses were misread."
    legend = [(colour, label) for label, colour in colours.items()] if len(colours) <= len(palette) else []
    return plot("Embedding", caption, axes, legend)
