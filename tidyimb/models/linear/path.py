"""glmnet's path of penalties (Friedman, Hastie and Tibshirani, 2010), from which R reads off a fit."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.numerics.elastic_net import Objective, fit_elastic_net

_LENGTH = 100
_SHORTEST = 5
_LEAST_MIXTURE = 1e-3  # no penalty zeroes a ridge's coefficients, so its path starts as for this mixture
_LEAST_GAIN = 1e-5
_MOST_EXPLAINED = 0.999
_HUGE = 1e33  # times the first penalty, it leaves too little of a ridge's coefficients to tell rows apart


@attrs.frozen(eq=False)
class Path:
    penalties: Floats  # falling
    coefficients: list[Floats]
    iterations: int
    converged: bool

    @classmethod
    def of(
        cls,
        objective: Objective,
        lasso: Floats,
        ridge: Floats,
        penalties: Sequence[float],
        *,
        is_default: bool,
        has_intercept: bool,
        maxit: int,
    ) -> Self:
        """`lasso` and `ridge` multiply each column's penalty. The default path ends when the fit stops improving."""
        from tidyimb.numerics.coordinate_descent import Descent

        solver = Descent(objective, has_intercept, maxit)
        null_loss = objective.likelihood.at(objective.x, objective.start).loss
        fits, previous = [], 0.0
        for number, penalty in enumerate(penalties, 1):
            strength = penalty * _HUGE if is_default and number == 1 else penalty
            coefficients, loss = solver.solve(strength * lasso, strength * ridge)
            fits.append(coefficients)
            explained = 1 - loss / null_loss
            # Least squares compares the gain with what is explained so far, and the other families with the whole.
            least = _LEAST_GAIN * (explained if objective.likelihood.is_quadratic else 1)
            if (
                is_default
                and number >= _SHORTEST
                and (explained - previous < least or explained > _MOST_EXPLAINED)
            ):
                break
            previous = explained
        return cls(np.array(penalties[: len(fits)]), fits, solver.sweeps, solver.converged)

    def at(self, penalty: float) -> Floats:
        """The coefficients on the line between the two nearest fits, or those of the nearer end."""
        below = int((self.penalties > penalty).sum())
        if below in (0, len(self.penalties)):
            return self.coefficients[-1 if below else 0]
        share = (penalty - self.penalties[below]) / (self.penalties[below - 1] - self.penalties[below])
        mixed: Floats = share * self.coefficients[below - 1] + (1 - share) * self.coefficients[below]
        return mixed


def default_penalties(
    objective: Objective, strengths: Floats, mixture: float, *, is_wide: bool
) -> list[float]:
    """From the least at which a lasso keeps only the columns without a penalty. `strengths` multiply each column's."""
    x, likelihood, free = objective.x, objective.likelihood, strengths == 0
    scores: Floats = objective.start @ x.T
    if free[1:].any() or (free[0] and np.ptp(x[:, 0]) > 0):
        none = np.zeros(free.sum())
        unpenalised = Objective(x[:, free], likelihood, objective.start[:, free])
        scores = fit_elastic_net(unpenalised, none, none, maxit=100).point.scores
    _, slopes = likelihood.of_scores(slice(None), scores)
    first = (np.abs(slopes @ x).max(axis=0)[~free] / strengths[~free]).max(initial=0) / max(
        mixture, _LEAST_MIXTURE
    )
    return list(first * np.geomspace(1, 0.01 if is_wide else 1e-4, _LENGTH))
