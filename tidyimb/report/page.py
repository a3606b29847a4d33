"""The report, as one HTML page that needs no other file and runs no script."""

from collections.abc import Callable
from importlib.resources import files

import jinja2
import polars as pl

from tidyimb import __version__
from tidyimb.core.errors import without_warnings
from tidyimb.report import glossary
from tidyimb.report.advice import write_advice, write_cautions
from tidyimb.report.analysis import Analysis, format_threshold
from tidyimb.report.by_class import CLASS_METRICS, figures_by_class
from tidyimb.report.figures import draw_figures
from tidyimb.tuning.compare.metric_names import readable_name
from tidyimb.tuning.compare.verdict import write_verdict

_MOST_NOTES = 10


def write_page(analysis: Analysis, reword: Callable[[str], str] = str) -> str:
    """`reword` is given each note from the fits."""
    comparison = analysis.comparison
    template = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(
        files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    )
    notes = (
        comparison.collect_notes().group_by("note", maintain_order=True).agg(pl.first("wflow_id"), pl.len())
    )
    with without_warnings():  # the run has given them
        figures = draw_figures(analysis)
    return template.render(
        analysis=analysis,
        comparison=comparison,
        advice=write_advice(analysis),
        cautions=write_cautions(analysis),
        verdict=write_verdict(comparison, "The notes below say why.").splitlines(),
        metrics=comparison._shown_metrics,
        name_of=readable_name,
        glossary=glossary,
        by_class=figures_by_class(analysis),
        class_metrics=CLASS_METRICS,
        format_threshold=format_threshold,
        confusion=analysis.confusion,
        folds=len(comparison.results_of()._table.resamples),
        scored=int(analysis.confusion.counts.sum()),
        figures=figures,
        notes=[(reword(note), *rest) for note, *rest in notes.head(_MOST_NOTES).rows()],
        more_notes=max(notes.height - _MOST_NOTES, 0),
        version=__version__,
    )
