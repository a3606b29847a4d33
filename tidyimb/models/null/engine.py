"""The engine of the null model, which looks only at the outcome."""

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.saved import saved_as
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.predictions import class_predictions
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem


@saved_as("engine.null")
@attrs.frozen(eq=False)
class NullFit(EngineFit):
    outcome: Outcome
    prediction: Floats  # the classes' shares, or the mean alone

    def predict(self, x: Floats) -> Floats:
        return np.full((len(x), *self.prediction.shape), self.prediction)

    def tidy(self) -> pl.DataFrame:
        if not isinstance(self.outcome, Classes):
            return pl.DataFrame({"value": [float(self.prediction)]})
        return pl.DataFrame(
            {"value": class_predictions(self.outcome, self.prediction[None])[0].cast(pl.String)}
        )

    def describe(self) -> str:
        return f"Always predicts {self.tidy().item()!r}."


class Null(Engine):
    name = "parsnip"
    library = "NumPy"
    nominal = "codes"
    missing = "allow"
    takes_weights = True
    counts_frequencies = True
    needs_predictors = False

    def fit(self, problem: Problem, arguments: Arguments) -> NullFit:
        if not problem.classes:
            return NullFit(problem.outcome, np.array(np.average(problem.y, weights=problem.weights)))
        totals = problem.class_totals
        return NullFit(problem.outcome, totals / totals.sum())
