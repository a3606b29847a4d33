"""Keeping the predictors that are most related to the outcome."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, Number, OneOf
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.libraries import SCIPY, SKLEARN
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.core.threads import in_threads, one_blas_thread
from tidyimb.data.durations import predictor_kind
from tidyimb.data.frames import pick
from tidyimb.data.levels import codes_of, has_at_most, observed_levels
from tidyimb.data.matrices import floats_of, matrix_of
from tidyimb.data.outcome import classes_in
from tidyimb.data.training import TrainingData
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.recipes.steps.filter.predictor_scores import Scorer, Target, forest_importance, scorer_for
from tidyimb.recipes.steps.filter.removal import FittedRemoval
from tidyimb.selectors import Columns, all_predictors
from tidyimb.splits.strata import is_classes

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

Score = Literal[
    "pval",
    "aov_pval",
    "aov_fstat",
    "xtab_pval_chisq",
    "roc_auc",
    "cor_pearson",
    "cor_spearman",
    "info_gain",
    "gain_ratio",
    "sym_uncert",
    "imp_rf",
]

_BLOCK_CELLS = 2**17
_ROUNDING = 1e-9


def step_predictor_best(
    self: "Recipe",
    *columns: Columns,
    score: Score = "pval",
    prop_terms: float = 0.5,
    update_prop: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Keep the share of the columns (default: predictors) that are most related to the outcome.

    In a workflow each resample selects anew from its analysis rows, so its scores do not flatter the model. Put it
    before any sampler. A score leaves out the rows that lack its column or the outcome, and counts frequency
    weights. `tidy` gives each of the `terms`, whether it was `removed`, and its `score`, which is null if undefined,
    as for a constant.

    Args:
        columns: The columns to choose among. By default, the predictors.
        score: A name from R's filtro. A p value is given as -log10(p), so higher is always better. Columns of a
            kind that the score cannot judge stay, with a warning, and do not count towards the share.

            - "pval": the p value of the test that suits each column: ANOVA, chi-squared or correlation.
            - "aov_pval", "aov_fstat": ANOVA, between a number and classes or levels.
            - "roc_auc": for the same pairs, in the better direction, and averaged over pairs of classes.
            - "xtab_pval_chisq": the chi-squared test, between levels and classes.
            - "cor_pearson", "cor_spearman": between a number and an amount or two classes. Its size counts.
            - "info_gain", "gain_ratio", "sym_uncert": mutual information in nats; that over the column's entropy;
              and over the mean of both entropies. A number is cut into tenths, so a U shape shows too.
              "info_gain" favours text with many levels, such as an identifier, and the other two allow for that.
            - "imp_rf": the fall in impurity in a random forest, which alone sees interactions, but favours columns
              with many values.
        prop_terms: The share to keep, rounded down. Columns that tie with the last stay too. It can be tuned.
        update_prop: Keep at least one column.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added.

    >>> rec = ti.recipe("Status ~ .").step_predictor_best(prop_terms=0.25)
    >>> rec.prep(ti.datasets.credit_data()).juice().columns
    ['Seniority', 'Records', 'Job', 'Status']
    """
    step = PredictorBest(
        columns=columns or all_predictors(),
        score=score,
        prop_terms=prop_terms,
        update_prop=update_prop,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("step.predictor_best")
@attrs.frozen(kw_only=True)
class PredictorBest(Step):
    accepts = ("logical", "nominal", "numeric")
    _may_read_outcome = True
    _takes_numbers = False  # the columns that stay are left as they are

    score: Score = attrs.field(validator=OneOf(*get_args(Score)))
    prop_terms: float = attrs.field(validator=Number(at_least=0, at_most=1), metadata=searched(0.05, 1))
    update_prop: bool = attrs.field(validator=FLAG)

    @property
    def imports(self) -> tuple[str, ...]:  # type: ignore[override]
        return SKLEARN if self.score == "imp_rf" else SCIPY

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        if not columns:
            return FittedSelection([], [], np.empty(0))
        if data.outcome in columns:
            raise ArgumentError(f"It selects the outcome {data.outcome!r}. Use all_predictors().")
        scores = self._scores(data, columns)
        if not scores:
            raise DataError(
                f'score="{self.score}" suits none of these columns and {data.outcome!r}. Try "pval".'
            )
        if unjudged := [name for name in columns if name not in scores]:
            warn(
                f'score="{self.score}" cannot judge {format_list(unjudged)}, which stay. "pval" judges any column.'
            )
        # A column without a score comes last.
        strengths = np.nan_to_num(np.abs(list(scores.values())), nan=-1)
        count = max(math.floor(self.prop_terms * len(scores) + _ROUNDING), int(self.update_prop))
        least = np.sort(strengths)[-count] if count else np.inf
        if least < 0 <= strengths.max() and count < len(scores):  # or all those would tie, and stay
            least = 0
        is_kept = strengths >= min(least, least * (1 - _ROUNDING))
        removals = [name for name, kept in zip(scores, is_kept, strict=True) if not kept]
        return FittedSelection(removals, columns, np.array([scores.get(name, np.nan) for name in columns]))

    def _scores(self, data: TrainingData, columns: list[str]) -> dict[str, float]:
        """Of the columns that this score can judge."""
        frame, target = _rows_with_outcome(data, columns, prefers_amounts=self.score.startswith("cor_"))
        is_nominal = {name: predictor_kind(data.schema[name]) != "numeric" for name in columns}
        if self.score == "imp_rf":
            each = [_read(frame, [name], is_nominal[name])[:, 0] for name in columns]
            return dict(zip(columns, forest_importance(each, target), strict=True))
        scores: dict[str, float] = {}
        for nominal in (False, True):
            if scorer := scorer_for(self.score, nominal, target.classes):
                names = [name for name in columns if is_nominal[name] == nominal]
                width = max(_BLOCK_CELLS // frame.height, 1)
                blocks = [names[first : first + width] for first in range(0, len(names), width)]
                with one_blas_thread():
                    found = in_threads(partial(_score_block, scorer, frame, target, nominal), blocks)
                scores.update(zip(names, (score for block in found for score in block), strict=True))
        return {name: scores[name] for name in columns if name in scores}


@saved_as("fitted.predictor_best")
@attrs.frozen(eq=False)
class FittedSelection(FittedRemoval):
    terms: list[str]
    scores: Floats

    def tidy(self) -> dict[str, Any]:
        terms = pl.Series(self.terms, dtype=pl.String)
        removed, scores = terms.is_in(self.removals), pl.Series(self.scores, nan_to_null=True)
        return {"terms": terms, "removed": removed, "score": scores}


def _rows_with_outcome(
    data: TrainingData, columns: list[str], *, prefers_amounts: bool
) -> tuple[pl.DataFrame, Target]:
    frame, outcome, cases = pick(data.frame, columns), data.values(data.outcome), data.frequencies
    cases = np.ones(frame.height) if cases is None else cases
    if outcome.has_nulls():
        known = outcome.is_not_null()
        frame, outcome, cases = frame.filter(known), outcome.filter(known), cases[known.to_numpy()]
    if has_at_most(outcome, 1):
        raise DataError(
            f"The outcome {data.outcome!r} does not vary, so no predictor can be scored against it."
        )
    if not is_classes(outcome) or (prefers_amounts and outcome.dtype.is_numeric()):
        return frame, Target(_finite(floats_of(outcome)[:, None], [data.outcome])[:, 0], 0, cases)
    levels = classes_in(data.outcome, outcome)
    return frame, Target(codes_of(outcome, levels).astype(np.float64), len(levels), cases)


def _score_block(
    scorer: Scorer, frame: pl.DataFrame, target: Target, is_nominal: bool, names: list[str]
) -> Floats:
    with np.errstate(all="ignore"):  # an undefined score is NaN
        return scorer(_read(frame, names, is_nominal), target)


def _read(frame: pl.DataFrame, names: list[str], is_nominal: bool) -> Floats:
    """Numbers, or the codes of levels, with NaN for null."""
    if not is_nominal:
        return _finite(matrix_of(frame, names), names)
    codes = np.array([codes_of(each, observed_levels(each)) for each in map(frame.get_column, names)]).T
    return np.where(codes < 0, np.nan, codes)


def _finite(x: Floats, names: list[str]) -> Floats:
    if (is_infinite := np.isinf(x).any(axis=0)).any():
        raise DataError(f"{names[int(is_infinite.argmax())]!r} holds infinite values. Replace or drop them.")
    return x
