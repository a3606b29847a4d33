"""What `tidyimb compare` prints in the terminal: what to do, the verdict, and then the figures behind them."""

from collections.abc import Iterator

from tidyimb.cli.summary.layout import Section, class_section, format_table, print_sections, wrapped
from tidyimb.metrics.definitions.probability_metrics import average_precision, brier_class, roc_auc
from tidyimb.report.compare.advice import write_advice, write_cautions
from tidyimb.report.compare.analysis import CompareAnalysis
from tidyimb.report.parts.advice import format_score, format_threshold
from tidyimb.tuning.compare.comparison import StrategyComparison
from tidyimb.tuning.compare.metric_names import readable_name
from tidyimb.tuning.compare.verdict import BASELINE, write_verdict

_USUAL_METRICS, _MOST_METRICS = (average_precision, roc_auc, brier_class), 4


def print_summary(analysis: CompareAnalysis) -> None:
    remarks = analysis.remarks  # a fault in the table shows here, before anything is printed
    print_sections(f"Comparing strategies on {analysis.title}.", _sections(analysis), remarks)


def _sections(analysis: CompareAnalysis) -> Iterator[Section]:
    comparison = analysis.comparison
    yield "What to do", wrapped([*write_advice(analysis), *write_cautions(analysis)])
    yield "Verdict", wrapped(write_verdict(comparison, "--report lists the failures.").splitlines())
    yield "Scores on held-out rows", [*_score_table(analysis), *wrapped(_score_notes(comparison))]
    yield from class_section("Each class, for the winner", analysis.winner_rows)


def _score_table(analysis: CompareAnalysis) -> list[str]:
    """The metrics of the aim, after as many of the usual ones as there is room for."""
    comparison = analysis.comparison
    aimed = {metric.label: metric for metric in [*comparison.judged, *analysis.threshold_metrics]}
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
            *(format_score(row[label]) for label in shown),
            "" if row["finding"] == BASELINE else row["finding"],
        ]
        for row in comparison.table.iter_rows(named=True)
    ]
    return format_table(header, rows, texts=[0, 1, len(header) - 1])


def _score_notes(comparison: StrategyComparison) -> list[str]:
    notes = ["The strategy none is the model alone, or untreated."]
    if not comparison.classes.has_event:
        notes.append(
            "These are macro averages: each class counts the same. Pass --event to score one class against the rest."
        )
    return notes
