"""A fitted model."""

import warnings
from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, flawed_rows
from tidyimb.core.checks import FLAG, OPEN_PROPORTION, OneOf, public_methods
from tidyimb.core.errors import TidyimbWarning, warn
from tidyimb.core.text import listing
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.schema import conform
from tidyimb.engines.base import EngineFit, Problem
from tidyimb.models.predictor import Predictor
from tidyimb.models.problem import ModelInput
from tidyimb.models.source import TrainingSource

if TYPE_CHECKING:
    from tidyimb.models.spec import ModelSpec

ConfMethod = Literal["profile", "wald"]


@public_methods
@attrs.frozen(repr=False, eq=False)
class ModelFit(Predictor):
    """A model after fitting. It keeps no training rows."""

    spec: "ModelSpec"
    input: ModelInput
    engine_fit: EngineFit
    source: TrainingSource | None = None

    @property
    def outcome(self) -> Outcome:
        return self.input.outcome

    def scores(self, frame: pl.DataFrame) -> Floats:
        design = self.input.design
        x = design.matrix(conform(frame, design.inputs))
        flawed = np.isinf(x).any(axis=1) if self.spec.backend.missing == "allow" else flawed_rows(x)
        if len(x) and not flawed.any():
            return self.engine_fit.predict(x)
        shape = (len(x), len(self.outcome.levels)) if isinstance(self.outcome, Classes) else (len(x),)
        scores = np.full(shape, np.nan)
        if not flawed.all():
            scores[~flawed] = self.engine_fit.predict(x[~flawed])
        return scores

    def describe_faults(self, frame: pl.DataFrame) -> list[str]:
        return self.input.design.describe_faults(conform(frame, self.input.design.inputs))

    def tidy(
        self,
        *,
        exponentiate: bool = False,
        conf_int: bool = False,
        conf_level: float = 0.95,
        conf_method: ConfMethod = "profile",
        data: "AnyFrame | None" = None,
    ) -> pl.DataFrame:
        """The coefficients: `term`, `estimate`, `std.error`, `statistic` and `p.value`.

        Args:
            exponentiate: Give odds ratios. As in R, `std.error` stays on the log-odds scale.
            conf_int: Add `conf.low` and `conf.high`.
            conf_level: Their confidence level.
            conf_method: "profile" gives R's profile-likelihood limits, by refitting about twelve times per
                term. "wald" gives the estimate plus or minus a multiple of its standard error.
            data: The training frame. Profiling needs it, and a fit does not keep it alive; pass it if the
                fit was unpickled or no variable holds the frame any more.
        """
        FLAG.check("exponentiate", exponentiate)
        FLAG.check("conf_int", conf_int)
        OPEN_PROPORTION.check("conf_level", conf_level)
        OneOf("profile", "wald").check("conf_method", conf_method)
        table = self.engine_fit.tidy()
        if conf_int:
            problem = self._training_problem(data) if conf_method == "profile" else None
            limits = zip(
                ("conf.low", "conf.high"), self.engine_fit.intervals(conf_level, problem), strict=True
            )
            table = table.with_columns(pl.Series(name, values, nan_to_null=True) for name, values in limits)
        if exponentiate:
            table = table.with_columns(
                pl.selectors.by_name("estimate", "conf.low", "conf.high", require_all=False).exp()
            )
        return table

    def glance(self) -> pl.DataFrame:
        """One row that describes the fit, with R's columns: deviances, `logLik`, `AIC`, `BIC` and `nobs`."""
        return self.engine_fit.glance()

    def extract_fit_engine(self) -> EngineFit:
        """The engine's own fit."""
        return self.engine_fit

    def extract_spec_parsnip(self) -> "ModelSpec":
        """The specification that was fitted."""
        return self.spec

    def _training_problem(self, data: "AnyFrame | None") -> Problem | None:
        if self.source is None or (data := self.source.frame if data is None else data) is None:
            warn(
                "The training frame is gone, so these are Wald intervals. Pass it as data= for R's profile "
                'intervals, or choose conf_method="wald".'
            )
            return None
        with warnings.catch_warnings(
            action="ignore", category=TidyimbWarning
        ):  # the fit has given them already
            return self.input.problem(self.source.prepare(as_frame(data)), self.spec.backend)

    def __repr__(self) -> str:
        outcome = f"Outcome: {self.outcome.name}"
        if isinstance(self.outcome, Classes):
            outcome += f", with the classes {listing(self.outcome.levels)}. The event is {self.event!r}."
        return "\n".join(filter(None, [f"Fitted {self.spec!r}", outcome, self.engine_fit.describe()]))
