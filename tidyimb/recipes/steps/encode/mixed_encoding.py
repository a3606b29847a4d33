"""Target encoding in which a mixed model shrinks each level towards the others."""

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.saved import saved_as
from tidyimb.data.training import TrainingData
from tidyimb.recipes.steps.encode.target_encoding import CrossFitted, LencodeGlm, Target, shared_fields
from tidyimb.selectors import Columns

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_MAX_SD = 100.0  # the levels' standard deviation in log-odds, which grows without end if each has one class


def step_lencode_mixed(
    self: "Recipe",
    *columns: Columns,
    outcome: "Columns | None" = None,
    folds: int | None = 5,
    seed: int | None = None,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace each level by the outcome's log-odds or mean there, drawn towards that of the average level.

    It is like :meth:`step_lencode_glm`, but a level with few rows is shrunk, so it suits columns with many small
    levels. The values are those of a model with a random intercept for each level, as lme4 fits it: by Laplace's
    approximation for two classes, and by REML for a numeric outcome. Importance weights are scaled to a mean of 1.
    Put this step before any sampler that adds rows.

    Args:
        columns: The columns to encode. By default, the nominal predictors.
        outcome: The column to learn from, which is numeric or has two classes. By default, the outcome.
        folds: The training rows are cut into this many folds, and each is encoded from the others. None encodes
            them like new data, as R does.
        seed: Fixes the folds. By default it comes from the stream of `set_seed`.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms`, and the `value`
        of each `level`, with "..new" for the rest.

    >>> rec = ti.recipe("Status ~ Records").step_lencode_mixed(folds=None)
    >>> rec.prep(ti.datasets.credit_data()).tidy(1).select("level", pl.col("value").round(2)).rows()
    [('no', -1.24), ('yes', 0.21), ('..new', -0.51)]
    """
    shared = shared_fields(columns, outcome, skip, id)
    return self.add_step(
        LencodeMixed(**shared) if folds is None else CrossFittedMixed(**shared, folds=folds, seed=seed)
    )


@saved_as("step.lencode_mixed")
@attrs.frozen(kw_only=True)
class LencodeMixed(LencodeGlm):
    @property
    def type(self) -> str:
        return "lencode_mixed"

    def target(self, data: TrainingData, columns: list[str]) -> Target:
        return _PooledTarget(**attrs.asdict(super().target(data, columns), recurse=False))


@saved_as("step.lencode_mixed_cross_fitted")
@attrs.frozen(kw_only=True)
class CrossFittedMixed(LencodeMixed, CrossFitted):
    pass


@attrs.frozen(eq=False)
class _PooledTarget(Target):
    def tally(self, codes: Ints, count: int) -> Floats:
        """With a third row: the weighted sum of squares around the overall mean."""
        squares = np.bincount(codes, self.weights * (self.y - self.mean) ** 2, count)
        return np.vstack([super().tally(codes, count), squares])

    def coefficients(self, tallies: Floats) -> Floats:
        pooled, seen = tallies[:2].copy(), tallies[:2].any(axis=0)
        sums, others, squares = tallies[:, seen] / self.one_case
        totals = sums + others if self.is_binary else others
        if len(np.unique(means := sums / totals)) > 1:  # or there is nothing to pool
            # These are tallies from which a plain GLM gives the pooled values.
            if self.is_binary:
                pooled[:, seen] = np.exp(np.outer([0.5, -0.5], _pooled_log_odds(means, totals)))
            else:
                within = max(squares.sum() - totals @ (means - self.mean) ** 2, 0)
                pooled[:, seen] = _pooled_means(means, totals, within), np.ones(len(means))
        return super().coefficients(pooled)


def _pooled_log_odds(rates: Floats, totals: Floats) -> Floats:
    from scipy.optimize import minimize

    # Levels with the same rate and size have the same estimate, so solve for each such pair once.
    (rate, total), kind, copies = np.unique([rates, totals], axis=1, return_inverse=True, return_counts=True)

    def at(centre: float, spread: float) -> tuple[float, Floats]:
        """The deviance, and each level's most likely log-odds."""
        variance, log_odds = min(abs(spread), _MAX_SD) ** 2, np.full(len(rate), centre)
        for _ in range(200):
            p = (1 + np.tanh(log_odds / 2)) / 2
            slope, curvature = total * (rate - p), 1 + variance * total * p * (1 - p)
            step = (variance * slope - (log_odds - centre)) / curvature
            if np.abs(step).max() < 1e-11:
                break
            log_odds = log_odds + step.clip(-1, 1)  # a longer one can overshoot
        misfit = 2 * total * (np.logaddexp(0, log_odds) - rate * log_odds)
        return float(copies @ (misfit + (log_odds - centre) * slope + np.log(curvature))), log_odds

    overall = float(np.average(rates, weights=totals))
    centre = np.log(overall / (1 - overall))
    simplex = np.array([[centre, 1], [centre + 0.5, 1], [centre, 0.5]], np.float64)

    def deviance(point: Floats) -> float:
        return at(*point)[0]

    options: Any = {"initial_simplex": simplex, "xatol": 1e-6, "fatol": 1e-7}
    best = minimize(deviance, simplex[0], method="Nelder-Mead", options=options)
    return at(*best.x)[1][kind.ravel()]


def _pooled_means(means: Floats, totals: Floats, within: float) -> Floats:
    """`within` is the sum of squares around each level's own mean."""
    from scipy.optimize import minimize_scalar

    def at(share: float) -> tuple[float, Floats]:
        """The REML criterion and the levels' values, if this share of the variance lies between levels."""
        ratio = share / (1 - share)
        precisions = totals / (1 + ratio * totals)
        residuals = means - np.average(means, weights=precisions)
        squares = within + precisions @ residuals**2
        criterion = (
            np.log1p(ratio * totals).sum() + np.log(precisions.sum()) + (totals.sum() - 1) * np.log(squares)
        )
        return float(criterion), means - residuals / (1 + ratio * totals)

    best = minimize_scalar(lambda share: at(share)[0], bounds=(0, 1), options={"xatol": 1e-10})
    # With one row per level, every share fits as well, and the rows say nothing about their levels.
    return at(0 if at(0)[0] <= best.fun + 1e-7 else best.x)[1]
