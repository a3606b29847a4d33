"""The members' weights: a non-negative regression on their held-out log-odds, shrunk towards their plain mean.

With few events it stays close to that mean, which is hard to beat. With many, it follows the data.
"""

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.stacking.blend import Blend, BlendRegression, BlendRows

# Precisions of the prior: for a weight's distance from the weights' mean, and for their sum's distance from 1.
_TOWARDS_EQUAL, _TOWARDS_ONE = 15, 10
_TOWARDS_NO_SHIFT = 0.1  # keeps an intercept finite if its class is not among the rows
_FLOOR_SHARE = 0.01  # of the rarest class's share. It is added to probabilities, since a forest can say 0


def floor_for(class_totals: Floats) -> float:
    return float(_FLOOR_SHARE * class_totals.min() / class_totals.sum())


def shrunken_blend(rows: BlendRows, floor: float | None) -> Blend:
    """`floor` is None for amounts."""
    from scipy.optimize import minimize

    members = len(rows.predictions)
    regression = BlendRegression.of(rows, None if floor is None else np.full(members, floor))
    count, spreads, means = regression.intercepts, regression.spreads, regression.means
    unit = 1.0
    if floor is None:  # amounts count in the errors of the best member
        errors = [np.average((each - rows.truth) ** 2, weights=rows.cases) for each in rows.predictions]
        unit = float(np.sqrt(min(errors))) + 1e-6 * regression.outcome_spread
    scales = np.append(np.full(count, unit), spreads)

    def objective(values: Floats) -> tuple[float, Floats]:
        point, weights = regression.likelihood.at(regression.x, (values * scales)[None]), values[count:]
        uneven, excess = weights - weights.mean(), weights.sum() - 1
        shifts = (values[:count] - means @ weights) * (floor is not None)
        prior = (
            _TOWARDS_EQUAL * uneven @ uneven + _TOWARDS_ONE * excess**2 + _TOWARDS_NO_SHIFT * shifts @ shifts
        )
        pull = _TOWARDS_EQUAL * uneven + _TOWARDS_ONE * excess - _TOWARDS_NO_SHIFT * shifts @ means
        size = regression.cases / unit**2
        gradient = size * point.gradient[0] * scales + np.append(_TOWARDS_NO_SHIFT * shifts, pull)
        return size * point.loss + prior / 2, gradient

    start = np.append(means.mean(axis=1) / unit, np.full(members, 1 / members))
    bounds = [(None, None)] * count + [(0, None)] * members
    found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 200})
    return regression.blend((found.x * scales)[None])
