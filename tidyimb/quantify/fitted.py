"""A fitted quantifier, and its one pass over the new rows."""

from collections.abc import Iterable, Iterator
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OPEN_PROPORTION, public_methods
from tidyimb.core.errors import DataError, warn
from tidyimb.core.saved import saved_as
from tidyimb.core.text import indented, pluralize
from tidyimb.data.frames import AnyFrame, as_frame, col
from tidyimb.data.levels import labelled
from tidyimb.data.outcome import Classes
from tidyimb.postprocess.calibration import FittedCalibration
from tidyimb.postprocess.tailor import FittedTailor
from tidyimb.quantify.estimate import Batch, PrevalenceEstimator
from tidyimb.quantify.untailored import first_workflow
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.tailored import Tailored

METHODS = {
    "cc": "classify and count",
    "pcc": "probabilistic classify and count",
    "acc": "adjusted classify and count",
    "pacc": "probabilistic adjusted classify and count",
    "emq": "expectation maximisation",
}
_BATCH_ROWS = 100_000


@attrs.define
class _Tally:
    scored: float = 0.0
    unscored: float = 0.0
    causes: str = ""  # in the first batch that has any


@saved_as("fitted_quantifier")
@public_methods
@attrs.frozen(repr=False, eq=False)
class QuantifierFit:
    """A fitted :func:`quantifier`, which counts the classes in new rows. It can be saved with :func:`save`.

    It holds the fitted workflow, and a summary of how that behaves on held-out rows, which are not kept.

    >>> data = ti.datasets.two_class_dat()
    >>> spec = ti.quantifier(ti.workflow("Class ~ .", ti.logistic_reg()))
    >>> fit = spec.fit(data.head(400), data.slice(400, 200))
    >>> fit.method, fit.level
    ('pcc', 0.95)
    """

    method: str
    level: float
    workflow: Tailored  # a fitted workflow or stack
    classes: Classes
    correction: FittedTailor | None
    estimator: PrevalenceEstimator
    held_out: str

    def predict(self, new_data: AnyFrame, *, level: float | None = None) -> pl.DataFrame:
        """Estimate how many rows of `new_data` are in each class.

        Rows that cannot be scored are counted, with a warning. The estimate takes them to be like the rest, and the
        limits allow them to be of any class. If the workflow has frequency weights and `new_data` has their column,
        each row counts that often.

        Args:
            new_data: Rows with the predictors. A `LazyFrame` is read once, in batches, and only "emq" keeps anything
                for each row.
            level: The confidence level of the limits. By default the quantifier's.

        Returns:
            A row for each `.class`, the event first. `.prevalence` is the class's share, and `.count` is that times
            the number of rows. `.lower` and `.upper` are limits for the share *in these rows*, not in a population
            that they were drawn from.

        >>> data = ti.datasets.two_class_dat()
        >>> spec = ti.quantifier(ti.workflow("Class ~ .", ti.logistic_reg()))
        >>> fit = spec.fit(data.head(400), data.slice(400, 200))
        >>> round(fit.predict(data.tail(191))[".count"].sum())
        191
        """
        level = self.level if level is None else level
        OPEN_PROPORTION.check("level", level)
        tally = _Tally()
        estimate = self.estimator.estimate(self._batches(new_data, tally), level)
        rows = tally.scored + tally.unscored
        if tally.unscored:
            warn(
                f"{tally.unscored:,.0f} of {pluralize(rows, 'row')} could not be scored: {tally.causes}. The estimate "
                "takes them to be like the rest, and the limits allow them to be of any class."
            )
        unknown = tally.unscored / rows
        columns = {
            ".prevalence": estimate.prevalence,
            ".count": estimate.prevalence * rows,
            ".lower": estimate.lower * (1 - unknown),
            ".upper": estimate.upper + (1 - estimate.upper) * unknown,
        }
        levels = self.classes.event_first
        order = [self.classes.levels.index(name) for name in levels]
        names = labelled(".class", np.arange(len(levels)), levels)
        return pl.DataFrame([names, *(pl.Series(name, values[order]) for name, values in columns.items())])

    def extract_workflow(self) -> WorkflowFit | Any:
        """The fitted workflow or stack, which predicts single rows without the quantifier's calibration.

        >>> data = ti.datasets.two_class_dat()
        >>> spec = ti.quantifier(ti.workflow("Class ~ .", ti.logistic_reg()))
        >>> fit = spec.fit(data.head(400), data.slice(400, 200))
        >>> fit.extract_workflow().predict(data.tail(2)).columns
        ['.pred_class']
        """
        return self.workflow

    def _batches(self, new_data: AnyFrame, tally: _Tally) -> Iterator[Batch]:
        for piece in _pieces(new_data):
            frame, weights = self._weighted(as_frame(piece, "new_data"))
            own = self.workflow._scores(frame).values
            if (unscored := np.isnan(own[:, 0])).any():
                if not tally.causes:
                    faults = self.workflow._describe_null_causes(frame.filter(unscored))
                    tally.causes = "; ".join(faults) or "values too large to compute with"
                tally.unscored += weights[unscored].sum()
                own, weights = own[~unscored], weights[~unscored]
            if len(own):
                tally.scored += weights.sum()
                yield Batch(own, own if self.correction is None else self.correction._apply(own), weights)
        if not tally.scored:
            raise DataError(
                f"No row of `new_data` could be scored: {tally.causes}."
                if tally.unscored
                else "`new_data` has no rows to count."
            )

    def _weighted(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, Floats]:
        weights = first_workflow(self.workflow).workflow._frequency_weights
        if weights is None or weights.column not in frame:
            return frame, np.ones(frame.height)
        if frame.schema[weights.column].is_numeric():
            frame = frame.filter(col(weights.column).ne_missing(0))  # a whole batch may weigh nothing
        return frame, weights.read(frame)

    def __repr__(self) -> str:
        added = () if self.correction is None else self.correction.adjustments
        lines = [
            f"Event: {self.classes.event!r}",
            f"Held out: {self.held_out}",
            *(each.describe() for each in added if isinstance(each, FittedCalibration)),
            *self.estimator.describe(),
            self.workflow,
        ]
        return "\n".join([f"Fitted quantifier: {headline(self.method, self.level)}", *map(indented, lines)])


def _pieces(data: AnyFrame) -> Iterable[AnyFrame]:
    return data.collect_batches(chunk_size=_BATCH_ROWS) if isinstance(data, pl.LazyFrame) else [data]


def headline(method: str, level: float) -> str:
    return f"{METHODS[method]} ({method!r}), with {100 * level:.6g}% limits"
