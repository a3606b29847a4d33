"""What `tidyimb fit` prints in the terminal: what to do, the scores, and what is in the model."""

from collections.abc import Iterator

from tidyimb.cli.summary.layout import Section, class_section, format_table, print_sections, wrapped
from tidyimb.report.fit import advice
from tidyimb.report.fit.analysis import FitAnalysis
from tidyimb.report.fit.contents import column_shares, member_shares
from tidyimb.report.parts.advice import format_score
from tidyimb.tuning.compare.metric_names import readable_name


def print_summary(analysis: FitAnalysis) -> None:
    remarks = analysis.remarks  # a fault in the table shows here, before anything is printed
    opening = f"Fitting a model to {analysis.title}, in {analysis.scored_folds + 1} fits."
    print_sections(opening, _sections(analysis), remarks)


def _sections(analysis: FitAnalysis) -> Iterator[Section]:
    yield "What to do", wrapped([*advice.write_advice(analysis), *advice.write_cautions(analysis)])
    notes = wrapped([advice.write_verdict(analysis), advice.describe_scoring(analysis)])
    yield "Scores on held-out rows", [*_score_table(analysis), *notes]
    yield from class_section("Each class", analysis.rows)
    members = [f"{each.percent:>4} {each.name}: {each.meaning}" for each in member_shares(analysis.fit)]
    yield "What is in the model", wrapped([advice.describe_blend(analysis), *members])
    if columns := column_shares(analysis.fit):
        yield "The columns that matter most", [f"{each.percent:>4} {each.name!r}" for each in columns]


def _score_table(analysis: FitAnalysis) -> list[str]:
    plain = {each.metric.label: [format_score(each.other), each.finding] for each in analysis.contrasts}
    rows = [
        [
            readable_name(metric),
            format_score(own.value),
            own.describe_range(),
            *plain.get(metric.label, ["", ""]),
        ]
        for metric, own in analysis.scores
    ]
    return format_table(
        ["score", "value", "likely range", "logistic regression", "finding"], rows, texts=[0, 4]
    )
