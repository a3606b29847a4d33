"""What `tidyimb compare` prints in the terminal."""

import textwrap
from collections.abc import Iterator

from tidyimb.report.analysis import Analysis, format_threshold

_COLUMNS = {
    "average_precision": "AP",
    "roc_auc": "AUC",
    "brier_class": "Brier",
    "f_meas": "F1",
}


def summary_lines(analysis: Analysis) -> Iterator[str]:
    """The results table and the verdict, 80 characters wide."""
    comparison = analysis.comparison
    has_event = comparison.classes.has_event
    titles = "".join(f"{title:>7}" for title in _COLUMNS.values())
    yield f"{'model':9}{'strategy':10}{'cut' * has_event:>8}{titles}{'AP - none':>15}  finding"
    for row in comparison.table.iter_rows(named=True):
        scores = "".join(" " * 7 if row[name] is None else f"{row[name]:7.3f}" for name in _COLUMNS)
        difference, upper = row[".difference"], row[".upper"]
        change = "" if upper is None else f"{difference:+.3f} ±{upper - difference:.3f}"
        finding = "" if row["strategy"] == "none" else row["finding"]
        cut = format_threshold(row["threshold"])
        yield f"{row['model']:9}{row['strategy']:10}{cut:>8}{scores}{change:>15}  {finding}".rstrip()
    if has_event:
        yield "\ncut is the threshold that maximises F1, and AP is average precision.\n"
    else:
        yield "\nAP (average precision) and F1 are macro averages, and AUC is Hand and Till's."
        yield "Pass --event to score one class against the rest.\n"
    for line in comparison.verdict.splitlines():
        yield textwrap.fill(line, 80, subsequent_indent="  ")
    if (remark := analysis.drift_remark) is not None:
        yield "\n" + textwrap.fill(remark, 80, break_on_hyphens=False)
