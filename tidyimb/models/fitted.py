"""A fitted model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, nonfinite_rows
from tidyimb.core.checks import FLAG, OPEN_PROPORTION, OneOf, public_methods
from tidyimb.core.errors import ArgumentError, TidyimbError, warn, without_warnings
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.levels import labelled
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.predictions import PRED, class_predictions, event_columns
from tidyimb.data.schema import Schema, conform
from tidyimb.data.spellings import as_text, respellings
from tidyimb.data.summaries.training import TrainingSummary
from tidyimb.formula.functions import evaluate
from tidyimb.formula.syntax import Name, columns_in
from tidyimb.models.engine import EngineFit, Problem, RawPredictions
from tidyimb.models.inputs import ModelInput
from tidyimb.models.predictor import Predictor
from tidyimb.models.source import TrainingSource
from tidyimb.verbs.functions import autoplot

if TYPE_CHECKING:
    from plotnine import ggplot

    from tidyimb.models.spec import ModelSpec

ConfMethod = Literal["profile", "wald"]


@saved_as("fitted_model")
@public_methods
@attrs.frozen(repr=False, eq=False)
class ModelFit(Predictor):
    """A model after fitting. It keeps training rows only if it is made of them, or needs them for profiling.

    :meth:`ModelSpec.fit` makes one, and so does `extract_fit_parsnip` of a fitted workflow.

    >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
    >>> fit.event, fit.predictors
    ('Died', ['Age', 'OpYear', 'AxNodes'])
    """

    spec: "ModelSpec"
    input: ModelInput
    engine_fit: EngineFit
    natural_shares: Floats | None = None  # of the classes, before samplers and importance weights
    trained_shares: Floats | None = None  # as the engine weighed them
    follows_shares: bool = True  # whether its probabilities move by the whole gap between those two
    source: TrainingSource | None = None
    trained_on: TrainingSummary | None = None

    @property
    def outcome(self) -> Outcome:
        """The outcome's name and, for classes, its levels and its event."""
        return self.input.outcome

    @property
    def _extra_types(self) -> list[str]:
        return list(self.engine_fit.extra_columns())

    def _scores(self, frame: pl.DataFrame) -> RawPredictions:
        return self._scores_by_size(frame, ())[0]

    def _scores_by_size(self, frame: pl.DataFrame, smaller: Sequence[int]) -> list[RawPredictions]:
        """With each of these smaller numbers of trees or neighbours, and last with the fit's own."""
        fit, x, flawed = self._engine_input(frame)
        if flawed.all():
            return [self._with_gaps(None, flawed) for _ in range(len(smaller) + 1)]
        if flawed.any():
            x = np.asfortranarray(x[~flawed])
        sizes = [*smaller, self.spec._size or 0] if smaller else []
        found = fit.evaluate_reduced(x, sizes) if sizes else [fit.evaluate(x)]
        checked = [self._checked(scores, len(x)) for scores in found]
        return [self._with_gaps(scores, flawed) for scores in checked] if flawed.any() else checked

    def _engine_input(self, frame: pl.DataFrame) -> tuple[EngineFit, Floats, Bools]:
        """The engine's fit, its `x`, and the rows of that which it cannot score."""
        design, fit = self.input.design_for(self.spec._backend), self.engine_fit
        if design is not self.input.design:
            fit = fit.taking_codes(design.level_counts)
        frame = conform(frame, design.inputs, design.input_labels)
        is_raw = self.spec._backend.takes_raw_columns
        x = design.raw_matrix(frame) if is_raw else design.matrix(frame)
        flawed = np.zeros(len(x), bool) if is_raw else nonfinite_rows(x)
        if self.spec._backend.missing == "allow" and flawed.any():  # a new level is not a missing value
            flawed = np.isinf(x).any(axis=1) | design.has_new_level(frame)
        return fit, x, flawed

    def _linear_model(self, frame: pl.DataFrame, type: str) -> tuple[EngineFit, Floats, Bools]:
        fit, x, flawed = self._engine_input(frame)
        return fit, x[~flawed], flawed

    def _submodel(self, size: int | None) -> "ModelFit":
        """The fit with fewer trees or neighbours."""
        if size is None or size == self.spec._size:
            return self
        return attrs.evolve(self, spec=self.spec._resized(size), engine_fit=self.engine_fit.reduced(size))

    def _with_gaps(self, found: RawPredictions | None, flawed: Bools) -> RawPredictions:
        extras = {
            type: {name: np.full(len(flawed), np.nan) for name in names}
            for type, names in self.engine_fit.extra_columns().items()
        }
        values = np.full(self._shape(len(flawed)), np.nan)
        if found is not None:
            values[~flawed] = found.values
            for type, columns in found.extras.items():
                for name, column in columns.items():
                    extras[type][name][~flawed] = column
        return RawPredictions(values, extras)

    def _checked(self, found: RawPredictions, rows: int) -> RawPredictions:
        values = np.asarray(found.values, np.float64)
        if values.shape != (shape := self._shape(rows)):
            raise TidyimbError(
                f"The engine {self.spec._backend.name!r} predicted the shape {values.shape}, not {shape}."
            )
        return RawPredictions(values, found.extras)

    def _shape(self, rows: int) -> tuple[int, ...]:
        return (rows, len(self.classes)) if self.classes else (rows,)

    @property
    def predictors(self) -> list[str]:
        return list(self.input.design.inputs)

    @property
    def _input_types(self) -> Schema:
        design = self.input.design
        return {
            name: pl.Enum(seen) if dtype == pl.String and (seen := design.levels.get(Name(name))) else dtype
            for name, dtype in design.inputs.items()
        }

    def _truth(self, frame: pl.DataFrame) -> pl.Series | None:
        formula = self.input.formula
        left = formula.left if formula and formula.left else Name(self.outcome.name)
        if not all(name in frame for name in columns_in(left)):
            return None
        values = evaluate(left, frame)
        changes = respellings(self.outcome.name, values, self.classes) if self.classes else {}
        return as_text(values, changes) if changes else values

    def _describe_null_causes(self, frame: pl.DataFrame) -> list[str]:
        design = self.input.design
        return design.describe_null_causes(conform(frame, design.inputs, design.input_labels))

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

        A :func:`decision_tree` gives the rule of each leaf instead.

        Args:
            exponentiate: Give odds ratios. As in R, `std.error` stays on the log-odds scale.
            conf_int: Add `conf.low` and `conf.high`.
            conf_level: Their confidence level.
            conf_method: "profile" gives R's profile-likelihood limits, by refitting about twelve times per term. "wald"
                gives the estimate plus or minus a multiple of its standard error.
            data: The training frame, for profiling a fit that was loaded or unpickled, and so has no rows.

        >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
        >>> odds = fit.tidy(exponentiate=True, conf_int=True).filter(term="AxNodes")
        >>> odds.select(pl.col("estimate", "conf.low", "conf.high").round(2)).row(0)
        (0.92, 0.88, 0.95)
        """
        FLAG.check("exponentiate", exponentiate)
        FLAG.check("conf_int", conf_int)
        OPEN_PROPORTION.check("conf_level", conf_level)
        OneOf("profile", "wald").check("conf_method", conf_method)
        table = self.engine_fit.tidy()
        if conf_int:
            problem = (
                self._training_problem(data)
                if conf_method == "profile" and self.engine_fit.profiles
                else None
            )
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
        """One row that describes the fit, with R's columns: deviances, `logLik`, `AIC`, `BIC` and `nobs`.

        A forest gives `trees`, `leaves`, and ranger's out-of-bag error as `oob_metric` and `oob_error`.

        >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
        >>> fit.glance().select(pl.col("AIC").round(1), "nobs").row(0)
        (336.3, 306)
        """
        return self.engine_fit.glance()

    def oob_predictions(self) -> pl.DataFrame:
        """A forest's prediction for each row that it was fitted to, by the trees that did not draw that row.

        The outcome comes last, so metrics can score the result. A row that every tree drew gets null.
        :func:`auto_ml` gives its blend's held-out predictions, and null for a row that no fold held out.

        >>> fit = ti.rand_forest(seed=1).fit("Class ~ .", ti.datasets.two_class_dat())
        >>> ti.roc_auc(fit.oob_predictions(), "Class")[".estimate"].round(1).item()
        0.9
        """
        if (oob := self.engine_fit.out_of_bag()) is None:
            raise ArgumentError(
                "This fit has no out-of-bag predictions. Only a forest has them, or auto_ml(), until it is saved. A "
                "forest has none if they would flatter it: with groups, times, a sampler's or a bootstrap's copies, or "
                "levels that are ordered by outcome. Use fit_resamples()."
            )
        if not isinstance(outcome := self.outcome, Classes):
            return pl.DataFrame(
                [pl.Series(PRED, oob.values, nan_to_null=True), pl.Series(outcome.name, oob.truth)]
            )
        predicted = class_predictions(outcome, oob.values, self.threshold)
        truth = labelled(outcome.name, oob.truth.astype(np.int64), outcome.levels)
        return pl.DataFrame([*predicted, *event_columns(outcome, len(truth)), truth])

    def history(self) -> pl.DataFrame:
        """The loss after each epoch or boosting round: `iteration`, `training` and any `validation`.

        :func:`mlp` and :func:`boost_tree` can keep one.

        >>> spec = ti.boost_tree(trees=3).set_engine("xgboost", history=True)
        >>> spec.fit("Survival ~ .", ti.datasets.haberman()).history()["iteration"].to_list()
        [1, 2, 3]
        """
        return self.engine_fit.history()

    def autoplot(self, depth: int | None = None) -> "ggplot":
        """Draw a :func:`decision_tree`, with each node's prediction and its number of training rows.

        Args:
            depth: The most splits to draw above a node. By default, as many as give at most 16 branches.

        >>> plot = ti.decision_tree().fit("Class ~ .", ti.datasets.two_class_dat()).autoplot(depth=2)
        """
        return autoplot(self, depth)

    def extract_fit_engine(self) -> EngineFit:
        """The engine's own fit, an :class:`EngineFit`, which works on arrays and holds what was learned.

        >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
        >>> isinstance(fit.extract_fit_engine(), ti.EngineFit)
        True
        """
        return self.engine_fit

    def extract_spec_parsnip(self) -> "ModelSpec":
        """The specification that was fitted.

        >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
        >>> fit.extract_spec_parsnip()
        logistic_reg().set_engine('glm')  # classification, by NumPy
        """
        return self.spec

    def _training_problem(self, data: "AnyFrame | None") -> Problem | None:
        if self.source is None or (data is None and self.source.reference is None):
            warn(
                "A loaded fit has no training rows, so these are Wald intervals. Pass the rows as data= for "
                'R\'s profile intervals, or choose conf_method="wald".'
            )
            return None
        if data is None:
            return self.source.reference
        with without_warnings():  # the fit has given them already
            return self.input.problem(
                self.source.preprocessor._model_rows(self.spec, as_frame(data)), self.spec._backend
            )

    def __repr__(self) -> str:
        outcome = f"Outcome: {self.outcome.name}"
        if isinstance(self.outcome, Classes):
            outcome += (
                f", with the classes {format_list(self.outcome.levels)}. {self.outcome.describe_event()}"
            )
        lines = [f"Fitted {self.spec!r}", outcome, self.engine_fit.describe()]
        if self.source is not None and (related_by := self.source.preprocessor.related_by):
            lines.append(f"Rows are held out {related_by.describe()}.")
        return "\n".join(filter(None, lines))
