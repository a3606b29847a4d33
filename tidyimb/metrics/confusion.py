"""The confusion matrix as users see it."""

from html import escape
from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import public, public_methods
from tidyimb.core.errors import DataError, error_context
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.levels import labelled
from tidyimb.data.outcome import EventChoice, EventLevel, Label
from tidyimb.data.predictions import PRED_CLASS
from tidyimb.metrics.columns import find_class_columns
from tidyimb.metrics.definitions import rates
from tidyimb.metrics.definitions.class_metrics import accuracy, kap, mcc
from tidyimb.metrics.metric import metric_set
from tidyimb.metrics.request import MetricArguments, MetricInputs
from tidyimb.metrics.scored import ConfusionTables
from tidyimb.metrics.tables import Counts
from tidyimb.verbs import functions as verbs

if TYPE_CHECKING:
    from plotnine import ggplot

_SUMMARY = metric_set(
    accuracy,
    kap,
    rates.sens,
    rates.spec,
    rates.ppv,
    rates.npv,
    mcc,
    rates.j_index,
    rates.bal_accuracy,
    rates.detection_prevalence,
    rates.precision,
    rates.recall,
    rates.f_meas,
)


@public_methods
@attrs.frozen(repr=False, eq=False)
class ConfusionMatrix:
    """The counts of :func:`conf_mat`, with predictions in rows and the truth in columns, as in R.

    That is the transpose of scikit-learn's layout.

    Attributes:
        levels: The classes, with the event first.
        counts: The counts as a square array, in the order of `levels`.

    >>> table = ti.conf_mat(pl.DataFrame({"y": [1, 0, 0, 0], ".pred_class": [1, 1, 0, 0]}), "y")
    >>> table.levels, table.counts.tolist()
    (('1', '0'), [[1.0, 1.0], [0.0, 2.0]])
    """

    levels: tuple[str, ...]
    counts: Floats
    order: tuple[str, ...]  # the levels as the outcome has them
    is_named: bool = False  # whether the event was singled out among three or more classes

    @property
    def cells(self) -> pl.DataFrame:
        """One row per cell, with `Prediction`, `Truth` and `n`."""
        truth, prediction = np.divmod(np.arange(self.counts.size), len(self.levels))
        n = pl.Series("n", self.counts[prediction, truth])
        return pl.DataFrame(
            [
                labelled("Prediction", prediction, self.levels),
                labelled("Truth", truth, self.levels),
                n.cast(pl.Int64) if (n == n.round()).all() else n,
            ]
        )

    def tidy(self) -> pl.DataFrame:
        """The counts in R's long form. `cells` gives them with the names of the classes.

        Returns:
            The `name` of each cell, which is `cell_<row>_<column>`, and its `value`.

        >>> table = ti.conf_mat(pl.DataFrame({"y": [1, 0, 0, 0], ".pred_class": [1, 1, 0, 0]}), "y")
        >>> table.tidy().rows()
        [('cell_1_1', 1), ('cell_2_1', 0), ('cell_1_2', 1), ('cell_2_2', 2)]
        """
        row, column = (pl.col(name).to_physical().cast(pl.Int64) + 1 for name in ("Prediction", "Truth"))
        return self.cells.select(name=pl.format("cell_{}_{}", row, column), value="n")

    def summary(
        self, *, estimator: str | None = None, prevalence: float | None = None, beta: float = 1
    ) -> pl.DataFrame:
        """R's thirteen class metrics of this table, from `accuracy` to `f_meas`.

        Args:
            estimator: How to average over more than two classes, such as "macro".
            prevalence: The share of events at which to work out `ppv` and `npv`. By default the table's own.
            beta: How many times as much recall matters as precision in `f_meas`.

        Returns:
            A row for each metric, with `.metric`, `.estimator` and `.estimate`.

        >>> table = ti.conf_mat(pl.DataFrame({"y": [1, 0, 0, 0], ".pred_class": [1, 1, 0, 0]}), "y")
        >>> table.summary().row(0)
        ('accuracy', 'binary', 0.75)
        """
        cells = self.cells.rename({"Prediction": PRED_CLASS}).cast({"Truth": pl.Enum(self.order)})
        event = self.levels[0] if self.is_named else None
        return _SUMMARY(
            cells,
            "Truth",
            case_weights="n",
            estimator=estimator,
            event=event,
            prevalence=prevalence,
            beta=beta,
        )

    def report(self) -> pl.DataFrame:
        """The main metrics of each class, which an average over the classes would hide.

        Returns:
            A row for each `class`, with its true count `n`, its `predicted` count, and its `precision`, `recall`,
            `specificity` and `f_meas` against the rest. A value that is undefined is null.

        >>> table = ti.conf_mat(pl.DataFrame({"y": [1, 0, 0, 0], ".pred_class": [1, 1, 0, 0]}), "y")
        >>> table.report().select("class", "n", "precision").rows()
        [('1', 1, 0.5), ('0', 3, 1.0)]
        """
        table = {"class": labelled("class", np.arange(len(self.levels)), self.levels)}
        for name, axis in (("n", 0), ("predicted", 1)):
            table[name] = pl.Series(self.counts.sum(axis=axis)).cast(self.cells["n"].dtype)
        counts = Counts.per_class(self.counts)
        each = ConfusionTables(
            np.array([[counts.tp, counts.fp], [counts.fn, counts.tn]]).transpose(2, 0, 1),
            self.levels,
            self.order,
        )
        for metric in (rates.precision, rates.recall, rates.specificity, rates.f_meas):
            table[metric.name] = pl.Series(metric._compute(each, "binary"), nan_to_null=True)
        return pl.DataFrame(table)

    def autoplot(self, type: Literal["mosaic", "heatmap"] = "mosaic") -> "ggplot":
        """Draw the counts.

        Args:
            type: "mosaic" gives each cell an area in proportion to its count. "heatmap" gives all the same area,
                which is easier to read when a class is rare.

        Returns:
            A plotnine plot.

        >>> table = ti.conf_mat(pl.DataFrame({"y": [1, 0, 0, 0], ".pred_class": [1, 1, 0, 0]}), "y")
        >>> plot = table.autoplot("heatmap")
        """
        return verbs.autoplot(self, type)

    def _text_rows(self) -> list[list[str]]:
        body = [[level, *map(count_text, row)] for level, row in zip(self.levels, self.counts, strict=True)]
        return [["Prediction", *self.levels], *body]

    def __repr__(self) -> str:
        rows = self._text_rows()
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = [" ".join([label.ljust(first), *map(str.rjust, cells, widths)]) for label, *cells in rows]
        return "\n".join([" " * first + " Truth", *lines])

    def _repr_html_(self) -> str:
        header, *body = ([escape(cell) for cell in row] for row in self._text_rows())
        lines = [
            f'<th></th><th colspan="{len(self.levels)}">Truth</th>',
            "".join(f"<th>{c}</th>" for c in header),
        ]
        lines += [f"<th>{label}</th>" + "".join(f"<td>{c}</td>" for c in cells) for label, *cells in body]
        return '<table class="dataframe">' + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def count_text(count: float) -> str:
    return f"{count:.0f}" if count == round(count) or count >= 1000 else f"{count:.4g}"


@public
def conf_mat(
    data: AnyFrame,
    truth: str,
    estimate: str | None = None,
    *,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | None = None,
) -> ConfusionMatrix:
    """The confusion matrix: the number of rows with each predicted and true class.

    Predictions are in rows and the truth is in columns, as in R, and the event comes first. Rows with a missing
    value are dropped, with a warning.

    Args:
        data: A frame with the outcome and the predictions, such as `augment` returns.
        truth: The column of true outcomes.
        estimate: The column of predicted classes. By default `.pred_class`.
        case_weights: A column of weights. Whole weights equal repeated rows.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.

    Returns:
        A :class:`ConfusionMatrix`, which has `summary`, `report`, `tidy` and `autoplot`.

    >>> df = pl.DataFrame({"y": [1, 0, 0, 0], "guess": [1, 1, 0, 0]})
    >>> ti.conf_mat(df, "y", "guess")
               Truth
    Prediction 1 0
    1          1 1
    0          0 2
    """
    with error_context("conf_mat()"):
        frame = as_frame(data)
        request = MetricArguments(truth, (), estimate, case_weights, EventChoice(event, event_level))
        if (scored := find_class_columns(frame, request, MetricInputs(classes=True)).read(frame)) is None:
            raise DataError("There are no complete rows to count.")
    is_named = scored.event_only and len(scored.levels) > 2
    return ConfusionMatrix(scored.levels, scored.confusion.counts, scored.order, is_named)


@public
def class_report(
    data: AnyFrame,
    truth: str,
    estimate: str | None = None,
    *,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | None = None,
) -> pl.DataFrame:
    """The main metrics of each class, like scikit-learn's `classification_report`.

    Use it with several classes, where an average can hide that a rare one is never found. It is
    :meth:`ConfusionMatrix.report` of :func:`conf_mat`.

    Args:
        data: A frame with the outcome and the predictions, such as `augment` returns.
        truth: The column of true outcomes.
        estimate: The column of predicted classes. By default `.pred_class`.
        case_weights: A column of weights. Whole weights equal repeated rows.
        event: The class to list first. By default the fit's event.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.

    Returns:
        A row for each `class`, with its true count `n`, its `predicted` count, and its `precision`, `recall`,
        `specificity` and `f_meas` against the rest. A value that is undefined is null.

    >>> rows = pl.DataFrame({"y": ["a", "a", "b", "c"], ".pred_class": ["a", "a", "b", "a"]})
    >>> ti.class_report(rows, "y").sort("recall").select("class", "n", "recall").row(0)
    ('c', 1, 0.0)
    """
    return conf_mat(
        data, truth, estimate, case_weights=case_weights, event=event, event_level=event_level
    ).report()
