"""`model_card`."""

import html
import os
from collections.abc import Sequence

import attrs
import polars as pl

from tidyimb.core.checks import FLAG, Number, check_type, public, public_methods
from tidyimb.core.errors import without_warnings
from tidyimb.core.text import indented
from tidyimb.core.writing import write_atomically
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.relations import RelatedBy, mark_of
from tidyimb.metrics.fairness.bands import Breaks
from tidyimb.metrics.metric import Metrics, as_metric_set
from tidyimb.models.predictor import Predictor
from tidyimb.report.card import performance
from tidyimb.report.card.description import describe_columns, describe_fit
from tidyimb.report.card.explanations import explain_fit
from tidyimb.report.card.rows import CardRows
from tidyimb.report.card.subgroups import score_subgroups, subgroup_labels, subgroup_metrics
from tidyimb.report.parts.figures import (
    Figure,
    amounts_figure,
    calibration_figure,
    curve_figures,
    threshold_figures,
)
from tidyimb.report.parts.render import render_page
from tidyimb.report.parts.scores import Score, score_rows
from tidyimb.workflows.summarising import summary_of


@public_methods
@attrs.frozen(repr=False, eq=False)
class ModelCard:
    """The page that :func:`model_card` makes. A notebook shows it, and `print` gives its opening lines."""

    html: str
    """The whole page."""
    _opening: list[str]
    _scores: list[Score]

    def tidy(self) -> pl.DataFrame:
        """The scores that the card gives for all the test rows.

        Returns:
            A row for each `.metric`, with its `.estimate` and the 95% limits `.lower` and `.upper`.

        >>> data = ti.datasets.two_class_dat()
        >>> fit = ti.linear_reg().fit("A ~ B", data.head(700))
        >>> card = ti.model_card(fit, data.tail(91), by=[], explanations=False, times=40)
        >>> card.tidy()[".metric"].to_list()
        ['rmse', 'mae', 'rsq']
        """
        schema = pl.Schema(
            {".metric": pl.String} | dict.fromkeys((".estimate", ".lower", ".upper"), pl.Float64)
        )
        return pl.DataFrame([(metric.label, *own) for metric, own in self._scores], schema, orient="row")

    def __repr__(self) -> str:
        return "\n".join(["Model card", *map(indented, self._opening)])

    def _repr_html_(self) -> str:
        """In a frame, so that the page and the notebook keep their own styles."""
        style = "width: 100%; height: 40rem; border: 1px solid #dfe3e7"
        return (
            f'<iframe sandbox title="Model card" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
        )


@public
def model_card(
    fit: Predictor,
    test: AnyFrame,
    path: str | os.PathLike[str] | None = None,
    *,
    title: str | None = None,
    intended_use: str | None = None,
    limitations: str | None = None,
    by: str | Sequence[str] | None = None,
    breaks: Breaks | None = None,
    metrics: Metrics | None = None,
    group: str | None = None,
    time: str | None = None,
    explanations: bool = True,
    times: int = 1000,
    seed: int = 1,
) -> ModelCard:
    """One HTML page about a fit, for those who will use it or approve it.

    It has the intended use, the data, scores with 95% intervals, calibration, the counts of the fit's decisions,
    subgroups and the variables that matter most. It needs no other file, runs no script, and holds no training or test
    row. Your own text is shown as plain text. See :doc:`/model-card`.

    Args:
        fit: A fitted model, workflow or stack, loaded or not.
        test: Rows with the outcome that took no part in fitting or choosing the model. The fit's frequency weights
            count, if their column is there.
        path: The file to write, such as "card.html". Without it, the page is only returned.
        title: The page's heading. By default it names the outcome.
        intended_use: Who is to use the model, on whom, and for what decision.
        limitations: What it must not be used for, and what else a reader should know.
        by: Columns of `test`, such as sex and age, each of which gets a table of subgroups. They need not be
            predictors. By default, three predictors with few values. `[]` gives none.
        breaks: Where to cut numeric columns of `by`, as in `{"age": [40, 65]}`. By default, near their thirds.
        metrics: A metric, a `metric_set` or a list of metrics, to show after the usual ones.
        group: The column of units, such as patients, whose rows the intervals resample together. By default the fit's.
        time: The column of times, of which the intervals resample blocks. By default the fit's.
        explanations: False leaves out the Shapley values, which take long for a slow model with many predictors.
        times: The number of resamples for each interval. With many rows, the calibration slope gets as few as 200.
        seed: For the resamples and the explanations.

    Returns:
        The card, with the page in `html` and its scores in `tidy()`.

    >>> split = ti.initial_split(ti.datasets.two_class_dat(), seed=1)
    >>> fit = ti.logistic_reg().fit("Class ~ .", split.training(), event="Class2")
    >>> ti.model_card(fit, split.testing(), intended_use="For teaching only.", by="A", times=200)
    Model card
      The model flags a row as 'Class' = 'Class2' when its probability is 0.500 or more.
      On 198 test rows, it catches ... of the ... that are 'Class2', and raises ... false alarms.
    """
    check_type("fit", fit, Predictor, "a fitted model, workflow or stack")
    check_type("path", path, (str, os.PathLike, type(None)), "the name of a file")
    texts = {"title": title, "intended_use": intended_use, "limitations": limitations}
    for name, text in texts.items():
        check_type(name, text, (str, type(None)), "text")
    FLAG.check("explanations", explanations)
    Number(whole=True).check("seed", seed)
    added, columns = list(as_metric_set(metrics)._members) if metrics else [], _as_names(by)

    rows = CardRows.of(fit, as_frame(test, "test"), RelatedBy(group=group, time=time), mark_of(test))
    labels, held_out = subgroup_labels(fit, rows.raw, columns, breaks), rows.held_out
    scores = score_rows(rows.scored, performance.choose_metrics(fit, rows, added), seed, times)
    calibration = performance.score_calibration(held_out, times, seed)
    summary = performance.write_summary(fit, rows, scores)
    cautions = list(performance.write_cautions(rows, scores, calibration))
    with without_warnings():  # predicting has given them
        figures = _draw_figures(fit, rows)
        level = None if held_out is None else held_out.classes.event
        explained = explain_fit(fit, rows.raw, level, seed) if explanations else None
    page = render_page(
        "card.html",
        **texts,
        fit=fit,
        rows=rows,
        summary=summary,
        cautions=cautions,
        training=summary_of(fit),
        tailor=performance.tailor_of(fit),
        description=list(describe_fit(fit)),
        columns=describe_columns(fit, rows.raw),
        scores=scores,
        calibration=calibration,
        expected=performance.expected_counts(rows),
        figures=figures,
        subgroups=[score_subgroups(rows, labels, name, times, seed) for name in labels.columns],
        subgroup_metrics=subgroup_metrics(rows),
        has_named_subgroups=by is not None,
        explained=explained,
    )
    if path is not None:
        with write_atomically(path) as temporary:
            temporary.write_text(page, encoding="utf-8", errors="replace")
    by_label = {score.metric.label: score for score in (*scores, *calibration)}
    return ModelCard(page, [*summary, *cautions], list(by_label.values()))


def _draw_figures(fit: Predictor, rows: CardRows) -> dict[str, list[Figure]]:
    if (held_out := rows.held_out) is None:
        return {"calibration": [amounts_figure(rows.scored)]}
    return {
        "curves": list(curve_figures([("this model", held_out)])),
        "calibration": [calibration_figure(held_out, "the test rows")],
        "threshold": list(threshold_figures(held_out, fit.threshold)),
    }


def _as_names(by: str | Sequence[str] | None) -> list[str] | None:
    check_type("by", by, (str, list, tuple, type(None)), "a column's name or a list of names")
    names = None if by is None else [by] if isinstance(by, str) else list(by)
    for name in names or ():
        check_type("each of by", name, str, "a column's name")
    return names
