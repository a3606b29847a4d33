"""The page of `tidyimb fit`."""

from collections.abc import Callable

from tidyimb.core.errors import without_warnings
from tidyimb.report.fit import advice
from tidyimb.report.fit.analysis import FitAnalysis
from tidyimb.report.fit.contents import column_shares, member_shares
from tidyimb.report.parts.figures import calibration_figure, curve_figures, threshold_figures
from tidyimb.report.parts.render import count_notes, render_page
from tidyimb.report.parts.scores import threshold_metrics


def write_page(analysis: FitAnalysis, reword: Callable[[str], str] = str) -> str:
    """`reword` is given each note from the fits."""
    rows, fit = analysis.rows, analysis.fit
    models = {"this model": rows, "logistic regression": analysis.plain_rows}
    aimed = threshold_metrics(fit.workflow.postprocessor)
    with without_warnings():  # the run has given them
        figures = {
            "curves": list(curve_figures((name, each) for name, each in models.items() if each is not None)),
            "calibration": [calibration_figure(rows, "this model")],
            "threshold": list(threshold_figures(rows, analysis.threshold, aimed)),
        }
    return render_page(
        "fit.html",
        analysis=analysis,
        rows=rows,
        advice=advice.write_advice(analysis),
        cautions=advice.write_cautions(analysis),
        verdict=advice.write_verdict(analysis),
        scoring=advice.describe_scoring(analysis),
        blend=advice.describe_blend(analysis),
        members=member_shares(fit),
        columns=column_shares(fit),
        figures=figures,
        notes=count_notes(analysis.notes, "id", reword),
    )
