"""A template as one HTML page that needs no other file and runs no script."""

from collections.abc import Callable
from typing import Any

import jinja2
import polars as pl

from tidyimb import __version__
from tidyimb.report.parts.advice import (
    format_amount,
    format_count,
    format_score,
    format_share,
    format_threshold,
)
from tidyimb.report.parts.by_class import CLASS_METRICS, figures_by_class
from tidyimb.report.parts.glossary import explain_metric
from tidyimb.tuning.compare.metric_names import readable_name


def render_page(template: str, **values: Any) -> str:
    """`template` is in `report/templates`. It extends `base.html`, and takes its sections from `parts.html`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tidyimb.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    helpers = {
        "name_of": readable_name,
        "explain_metric": explain_metric,
        "format_amount": format_amount,
        "format_count": format_count,
        "format_score": format_score,
        "format_share": format_share,
        "format_threshold": format_threshold,
        "figures_by_class": figures_by_class,
        "class_metrics": CLASS_METRICS,
        "version": __version__,
    }
    environment.globals.update(helpers)
    return environment.get_template(template).render(values)


def count_notes(notes: pl.DataFrame, source: str, reword: Callable[[str], str]) -> list[tuple[str, str, int]]:
    """Each different note of `collect_notes`, with the `source` of its first and its count."""
    counted = notes.group_by("note", maintain_order=True).agg(pl.first(source), pl.len())
    return [(reword(note), first, count) for note, first, count in counted.rows()]
