"""What tuning, `as_sklearn` and the like need of anything that can be fitted."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import attrs
import polars as pl

from tidyimb.core.keys import Run, run_directly
from tidyimb.models.engine import RawPredictions
from tidyimb.models.predictor import Predictor
from tidyimb.splits.raw import RawRows
from tidyimb.verbs.methods import Resampled
from tidyimb.workflows.summarising import summarised

if TYPE_CHECKING:
    from tidyimb.workflows.workflow import Workflow


class Estimator(Resampled):
    """A workflow, or something made of workflows. It is a frozen attrs class, in which `tune()` can be found.

    A subclass defines the first three members. It can then be resampled and tuned, and its fit explained and saved.
    """

    @property
    def _workflows(self) -> Sequence["Workflow"]:
        """The first decides the outcome, the event and the frequency weights."""
        raise NotImplementedError

    def _map_workflows(self, change: Callable[["Workflow"], "Workflow"]) -> Self:
        raise NotImplementedError

    def _fit_rows(
        self, rows: RawRows, calibration: pl.DataFrame | None = None, run: Run = run_directly
    ) -> Predictor:
        raise NotImplementedError

    def _fit_final(self, rows: RawRows, calibration: pl.DataFrame | None = None) -> Predictor:
        """A fit for the user to keep, which unlike those in resamples has a summary of its rows."""
        return summarised(self._fit_rows(rows, calibration), self._workflows, rows.frame, None)

    @property
    def _size(self) -> int | None:
        """Its number of trees or neighbours, if a smaller model can be read off its fit."""
        return None

    def _fit_shared(
        self, rows: RawRows, calibration: pl.DataFrame | None, run: Run, smaller: Sequence[int]
    ) -> "SharedFit":
        return SharedFit(self._fit_rows(rows, calibration, run))


@attrs.frozen(eq=False)
class SharedFit:
    """One fit, from which tuning takes the fits and predictions of a job's candidates. This one serves just one."""

    fit: Predictor

    def finish(self, estimator: Any = None) -> Predictor:
        return self.fit

    def predict(self, frame: pl.DataFrame) -> Mapping[int | None, RawPredictions]:
        """For each size of the model."""
        return {None: self.fit._scores(frame)}

    def adjusted(self, fit: Any, predictions: RawPredictions) -> RawPredictions:
        """What the result of `finish` predicts, from the result of `predict`."""
        return predictions

    def truth(self, frame: pl.DataFrame) -> pl.Series | None:
        return self.fit._truth(frame)
