"""What `tidyimb compare` prints in the terminal: what to do, the verdict, and then the figures behind them."""

import sys
import textwrap
from collections.abc import Iterator, Sequence

from tidyimb.cli.messages import print_to
from tidyimb.metrics.definitions.probability_metrics import average_precision, brier_class, roc_auc
from tidyimb.report.advice import threshold_metrics, write_advice, write_cautions
from tidyimb.report.analysis import Analysis, format_threshold
from tidyimb.report.by_class import CLASS_METRICS, figures_by_class
from tidyimb.tuning.compare.comparison import StrategyComparison
from tidyimb.tuning.compare.metric_names import readable_name
from tidyimb.tuning.compare.verdict import BASELINE, write_verdict

_WIDTH, _LABEL_WIDTH = 80, 24
_USUAL_METRICS, _MOST_METRICS = (average_precision, roc_auc, brier_class), 4


def print_summary(analysis: Analysis) -> None:
    remarks = analysis.remarks  # a fault in the table shows here, before anything is printed
    print_to(f"Comparing strategies on {analysis.title}.\n", sys.stdout)
    try:
        for title, lines in _sections(analysis):
            print_to("\n".join([title, *lines, ""]), sys.stdout)
    finally:  # what was done to the data may explain a failure
        print_to("\n".join(["The data", *remarks]), sys.stdout)


def _sections(analysis: Analysis) -> Iterator[tuple[str, Sequence[str]]]:
    comparison = analysis.comparison
    yield "What to do", _wrapped([*write_advice(analysis), *write_cautions(analysis)])
    yield "Verdict", _wrapped(write_verdict(comparison, "--report lists the failures.").splitlines())
    yield "Scores on held-out rows", [*_score_table(comparison), *_wrapped(_score_notes(comparison))]
    if classes := figures_by_class(analysis):
        header = ["class", "rows", "caught", "false alarms", *map(readable_name, CLASS_METRICS)]
        rows = [
            [level, *(f"{count:,}" for count in counts), *map(_score, scores)]
            for level, *counts, scores in classes
        ]
        yield "Each class, for the winner", _table(header, rows, texts=[0])


def _score_table(comparison: StrategyComparison) -> list[str]:
    """The metrics of the aim, after as many of the usual ones as there is room for."""
    aimed = {metric.label: metric for metric in [*comparison.judged, *threshold_metrics(comparison)]}
    shown = {metric.label: metric for metric in [*_USUAL_METRICS, *aimed.values()]}
    if len(shown) > _MOST_METRICS and average_precision.label not in aimed:
        del shown[average_precision.label]
    has_event = comparison.classes.has_event
    header = ["model", "strategy", *["threshold"] * has_event, *map(readable_name, shown.values()), "finding"]
    rows = [
        [
            row["model"],
            row["strategy"],
            *[format_threshold(row["threshold"])] * has_event,
            *(_score(row[label]) for label in shown),
            "" if row["finding"] == BASELINE else row["finding"],
        ]
        for row in comparison.table.iter_rows(named=True)
    ]
    return _table(header, rows, texts=[0, 1, len(header) - 1])


def _score_notes(comparison: StrategyComparison) -> list[str]:
    notes = ["The strategy none is the model alone, or untreated."]
    if not comparison.classes.has_event:
        notes.append(
            "These are macro averages: each class counts the same. Pass --event to score one class against the rest."
        )
    return notes


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], texts: Sequence[int]) -> list[str]:
    """Text goes to the left and wraps. The header's last line has one word a column, so that scripts can split it."""
    titles = [title.rpartition(" ") for title in header]
    grid = [[above for above, _, _ in titles], [below for _, _, below in titles]]
    for row in rows:
        cells = [textwrap.wrap(cell, _LABEL_WIDTH, subsequent_indent="  ") for cell in row]
        grid += [[" ".join(cell[n : n + 1]) for cell in cells] for n in range(max(map(len, cells)))]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    sides = ["<" if place in texts else ">" for place in range(len(header))]
    lines = (
        " ".join(f"{cell:{side}{width}}" for cell, side, width in zip(line, sides, widths, strict=True))
        for line in grid
    )
    return [line.rstrip() for line in lines if line.strip()]


def _score(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _wrapped(lines: Sequence[str]) -> list[str]:
    return [textwrap.fill(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in lines]
