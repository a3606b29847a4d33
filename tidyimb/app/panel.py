"""The results: a panel for the imbalanced data and one for the balanced."""

from collections.abc import Mapping

from htmltools import HTML, Tag, TagChild, TagList, tags

from tidyimb.app.boundary import boundary_legend, boundary_plot, rows_seen
from tidyimb.app.choices import CLASS_METRICS, PROBABILITY_METRICS, STRATEGIES
from tidyimb.app.curves import precision_recall_plot, roc_plot
from tidyimb.app.fitting import ExperimentFit, Failure, fit_experiment
from tidyimb.app.scoring import ThresholdScores, score_at
from tidyimb.app.script import script
from tidyimb.app.settings import Experiment
from tidyimb.app.svg import circle, legend_key, path
from tidyimb.metrics.metric import Metric


def results(experiment: Experiment, threshold: float) -> TagList:
    return TagList(
        tags.p(STRATEGIES[experiment.strategy].guidance, id="guidance"),
        tags.section(panel("Imbalanced", experiment, threshold), id="imbalanced"),
        tags.section(panel("Balanced", experiment.balanced(), threshold), id="balanced"),
    )


def panel(title: str, experiment: Experiment, threshold: float) -> TagList:
    heading = tags.h2(title, tags.span(f"{experiment.percent}% events"))
    fitted = fit_experiment(experiment)
    if isinstance(fitted, Failure):
        return TagList(heading, notice(fitted))
    scores = score_at(fitted.predictions, threshold)
    return TagList(
        heading,
        tags.div([tags.p(tags.b("Warning: "), text, class_="warning") for text in fitted.warnings]),
        tags.div(
            _figure("Training rows", boundary_plot(fitted, threshold)),
            tags.div(_legend(boundary_legend(fitted)), tags.p(rows_seen(fitted)), class_="counts"),
            _confusion_matrix(fitted, scores),
            _metrics(scores),
            class_="fit",
        ),
        tags.div(
            _figure("ROC curve", roc_plot(fitted, scores)),
            _figure("Precision-recall curve", precision_recall_plot(fitted, scores)),
            _legend(
                [
                    (legend_key(path("current", f"M0 0{circle(5.5)}")), f"threshold {threshold}"),
                    (legend_key(path("chance", "M-7 0h14")), "random guessing"),
                ]
            ),
            class_="curves",
        ),
        tags.p(_comment(scores), class_="reading"),
        tags.div(
            tags.h3("The code for these numbers"),
            tags.button("Copy", type="button", class_="copy", aria_live="polite"),
            tags.pre(script(experiment, threshold), tabindex="0"),
            class_="code",
        ),
    )


def notice(failure: Failure) -> Tag:
    detail = tags.p("tidyimb says: ", failure.detail, class_="detail") if failure.detail else None
    return tags.div(tags.p(failure.message), detail, class_="notice", role="alert")


def _figure(caption: str, plot: str) -> Tag:
    return tags.figure(tags.figcaption(caption), HTML(plot))


def _legend(entries: list[tuple[str, str]]) -> Tag:
    return tags.ul([tags.li(HTML(symbol), text) for symbol, text in entries], class_="legend")


def _confusion_matrix(fitted: ExperimentFit, scores: ThresholdScores) -> Tag:
    def row(prediction: str, *cells: Tag) -> Tag:
        return tags.tr(tags.th(f"Predicted {prediction}", scope="row"), *cells)

    def cell(count: int, meaning: str, style: str) -> Tag:
        return tags.td(tags.b(f"{count:,}"), tags.small(meaning), class_=style)

    return tags.table(
        tags.caption(f"{fitted.predictions.height:,} new test rows"),
        tags.tr(tags.td(), tags.th("Is event", scope="col"), tags.th("Is other", scope="col")),
        row("event", cell(scores.tp, "found", "right"), cell(scores.fp, "false alarm", "wrong")),
        row("other", cell(scores.fn, "missed", "wrong"), cell(scores.tn, "cleared", "right")),
        class_="confusion",
    )


def _metrics(scores: ThresholdScores) -> Tag:
    def group(labels: Mapping[Metric, str]) -> Tag:
        return tags.tbody([_metric(metric, label, scores) for metric, label in labels.items()])

    caption = tags.caption("On the test rows")
    return tags.table(
        caption, group(CLASS_METRICS), group(PROBABILITY_METRICS), class_="metrics", aria_label="Metrics"
    )


def _metric(metric: Metric, label: str, scores: ThresholdScores) -> Tag:
    value = scores.metrics[metric.name]
    bar: TagChild = tags.div(tags.div(style=f"width: {value or 0:.1%}"), class_="bar")
    if metric.direction == "minimize":
        bar = tags.small("low is good")
    elif value is None:
        bar = tags.small("undefined")
    return tags.tr(
        tags.th(label, scope="row"),
        tags.td(bar),
        tags.td("–" if value is None else f"{value:.3f}", class_="value"),
        data_metric=metric.name,
    )


def _comment(scores: ThresholdScores) -> str:
    events, others = scores.tp + scores.fn, scores.fp + scores.tn
    if not scores.tp and not scores.fp:
        return "No test row is predicted to be an event, so precision is undefined."
    return f"Always predicting “other” would have an accuracy of {others / (events + others):.3f}."
